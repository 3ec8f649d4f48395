"""Simulated cohorts for the signature tests and studies."""

import numpy as np

from tests.studies import make_cohort

REFERENCES = ["TBP", "IPO8"]
# So loose that noise gives a model.
LOOSE = {
    "lasso-cox": {},
    "forest": {},
    "ratio-logistic": {"cox_p": 0.5, "t_test_p": 0.5, "majority": 0.3, "most_ratios": 10},
    "formula": {"gene_p": 0.5},
}


def simulated(seed, patients=120, genes=60, planted=0, effect=1.7, name="study", **more):
    """The first `planted` genes follow a hidden risk; at this effect their mean has a C of 0.80."""
    random = np.random.default_rng(seed)
    risk = random.normal(size=patients)
    values = random.normal(size=(genes, patients))
    values[:planted] += risk
    values[-2:] *= 0.2  # Reference genes are steady.
    death = 700 * random.exponential(np.exp(-effect * risk * bool(planted)))
    censoring = random.exponential(2000, patients)
    return make_cohort(
        values + 8,
        np.minimum(death, censoring).round(1) + 1,
        death <= censoring,
        name=name,
        genes=[*(f"g{i}" for i in range(genes - 2)), *REFERENCES],
        tissue=np.where(
            random.normal(size=patients) + 2 * risk * bool(planted) > 0, "tumour", "normal"
        ),
        years=random.normal(60, 10, patients),
        **more,
    )


def with_planted_ratios(seed, patients=400, genes=200, name="study"):
    """g0 to g2 are above TBP in grade IV and below it in III, and harmful within both grades.

    Each sample has its own loading, which ratios cancel. IPO8 is far above every other gene.
    """
    random = np.random.default_rng(seed)
    high = np.arange(patients) % 2 == 0
    values = random.normal(size=(genes, patients))
    death = 700 * random.exponential(np.exp(-0.7 * values[:3].sum(axis=0) - high))
    values[:3] += np.where(high, 0.6, -0.6)
    values[-2:] = 0.1 * values[-2:] + [[0], [6]]
    censoring = random.exponential(4000, patients)
    return make_cohort(
        values + 8 + random.normal(0, 0.2, patients),
        np.minimum(death, censoring) + 1,
        death <= censoring,
        name=name,
        genes=[*(f"g{i}" for i in range(genes - 2)), *REFERENCES],
        grade=np.where(high, "IV", "III"),
    )


def metric(result, name):
    return result.table("performance").query("metric == @name").iloc[0]
