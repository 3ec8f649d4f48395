"""How often the survival tests reject at 0.05 when outcomes are shuffled.

Run with `python -m tests.benchmarks.study_survival`. The first part needs ../shared.
"""

from dataclasses import replace

import numpy as np

from analysis.stats.inference import ChiSquare
from tests.studies import make_cohort, run_one, run_steps, shared_cohort

LEVEL = 0.05


def shuffled_genome(shuffles=300):
    cohort = shared_cohort("tcga-glioma")
    rng = np.random.default_rng(1)
    for _ in range(shuffles):
        survival = cohort.endpoint().take(rng.permutation(len(cohort)))
        shuffled = replace(cohort, endpoints={"os": survival})
        genes = run_one(shuffled, "gene-screen", cut_points=True).table("genes")
        yield {
            "Genes with a Wald p below 0.05": np.mean(genes["p"].dropna() < LEVEL),
            "Screens with any Wald q below 0.05": (genes["q"] < LEVEL).any(),
            "Screens that select any gene": genes["selected"].any(),
            "Genes whose best cut has a corrected p below 0.05": np.mean(
                genes["p_cut"].dropna() < LEVEL
            ),
        }


def searched_cuts(cohorts=400, patients=100):
    for seed in range(cohorts):
        rng = np.random.default_rng(seed)
        outcome = rng.exponential(size=patients), rng.random(patients) < 0.6
        results = run_steps(
            make_cohort(None, *outcome, x=rng.normal(size=patients)),
            {"id": "cut", "analysis": "cut-point", "marker": "x"},
            {"id": "curves", "analysis": "kaplan-meier", "group": "cut.group", "shuffles": 39},
            seed=seed,
        )
        test = results["curves"].table("tests").iloc[0]
        yield {
            "cut-point on noise": results["cut"].table("cut")["p_corrected"][0] <= LEVEL,
            "kaplan-meier on its groups": test["p"] <= LEVEL,
            "A plain log-rank test on its groups": ChiSquare(test["statistic"], 1).p <= LEVEL,
        }


if __name__ == "__main__":
    for study in (shuffled_genome, searched_cuts):
        runs = list(study())
        for name in runs[0]:
            rates = np.array([run[name] for run in runs], dtype=float)
            print(f"{name}: {rates.mean():.3f} ± {rates.std(ddof=1) / np.sqrt(rates.size):.3f}")
