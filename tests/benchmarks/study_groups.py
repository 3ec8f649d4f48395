"""False-positive rates with labels shuffled on the glioma cohort, and coverage of AUC intervals.

python -m tests.benchmarks.study_groups
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.stats.groups.roc import delong
from tests.studies import run_steps, shared_cohort

SHUFFLES = 40
TESTS = ["mann-whitney", "student", "welch", "moderated", "adaptive"]


def shuffled_rates(rng):
    cohort, rates = shared_cohort("tcga-glioma"), []
    compare = {"analysis": "differential-expression", "group": "study", "case": "LGG"}
    sets = {"analysis": "enrichment", "genes": TESTS[0], "collections": ["hallmark"]}
    for _ in range(SHUFFLES):
        labels = cohort.clinical["study"].array[rng.permutation(len(cohort))]
        shuffled = replace(cohort, clinical=cohort.clinical.assign(study=labels))
        results = run_steps(shuffled, *(compare | {"id": t, "test": t} for t in TESTS), sets)
        tables = {test: results[test].table("genes") for test in TESTS}
        tables["gene sets"] = ranks = results["enrichment"].table("ranks")
        for name, table in tables.items():
            rates.append((name, (table["p"].dropna() < 0.05).mean(), (table["q"] < 0.05).any()))
        rates.append(("gene sets, as independent", (ranks["p_independent"] < 0.05).mean(), np.nan))
    frame = pd.DataFrame(rates, columns=["test", "p < 0.05", "any q < 0.05"])
    return frame.groupby("test", sort=False).mean()


def coverage(rng, truth, cases, controls, runs=1500):
    case = np.arange(cases + controls) < cases
    scores = rng.normal(size=(runs, len(case))) + case * 2**0.5 * ndtri(truth)
    found = {
        way: [delong(s, case, interval=way) for s in scores] for way in ("auto", "wald", "logit")
    }
    covered = {
        way: np.mean([a.low <= truth <= a.high for a in areas]) for way, areas in found.items()
    }
    return {"auc": truth, "cases": cases, "controls": controls} | covered


if __name__ == "__main__":
    random = np.random.default_rng(1)
    designs = [(a, *sizes) for a in (0.7, 0.9, 0.98) for sizes in ((15, 15), (59, 12), (100, 100))]
    print(pd.DataFrame([coverage(random, *design) for design in designs]).round(3), flush=True)
    print(shuffled_rates(random).round(3))
