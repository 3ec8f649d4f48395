"""How often the survival tests reject at 0.05 when outcomes are shuffled.

Run with `python -m tests.benchmarks.study_survival`. The first part needs ../shared.
"""

import numpy as np

from analysis.stats.cox_screen import cox_screen
from analysis.stats.cut_point import best_cuts
from analysis.stats.inference import ChiSquare
from analysis.stats.multiplicity import benjamini_hochberg
from tests.studies import make_cohort, run_steps, shared_cohort

LEVEL = 0.05


def shuffled_genome(shuffles=200):
    cohort = shared_cohort("tcga-glioma")
    values, survival, rng = cohort.layer().log2(), cohort.endpoint(), np.random.default_rng(1)
    for _ in range(shuffles):
        shuffled = survival.take(rng.permutation(len(cohort)))
        screen = cox_screen(values, shuffled.time, shuffled.event)
        cuts = best_cuts(values, shuffled.time, shuffled.event).p_corrected
        selected = (benjamini_hochberg(screen.p) < LEVEL) & ~screen.rests_on_few
        yield {
            "Screen, all genes": np.mean(screen.p[~np.isnan(screen.p)] < LEVEL),
            "Screen, genes that rest on a few patients": np.mean(
                screen.p[screen.rests_on_few] < LEVEL
            ),
            "Screens that select any gene by FDR": selected.any(),
            "Best cut of each gene, corrected": np.mean(cuts[~np.isnan(cuts)] < LEVEL),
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
