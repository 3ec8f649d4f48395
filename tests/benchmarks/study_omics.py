"""The multi-omic model on simulated data: `python -m tests.benchmarks.study_omics [NAME …]`."""

import sys

import numpy as np

from analysis.models.scoring import score_cohort
from analysis.models.signature_file import signature_from
from analysis.stats.bayes.gibbs import sample_posterior
from analysis.stats.bayes.gibbs_sweep import PRIOR_DF
from analysis.stats.survival.kaplan_meier import product_limit
from tests.omic_data import drawn_model, omic_cohort
from tests.studies import run_one

SETS = 200


def coverage():
    """The variances are drawn from the prior, so 95% intervals should cover 95% of them."""
    scales, covered, censored = (PRIOR_DF + 2) * np.array([0.25, 0.15, 0.4]), [], []
    for seed in range(SETS):
        truth = scales / np.random.default_rng([1, seed]).chisquare(PRIOR_DF, 3)
        model = drawn_model(seed, 150, (400, 30), truth, scales=scales)
        draws = sample_posterior(model, seed, 8000).variances
        low, high = np.quantile(draws, [0.025, 0.975], axis=(0, 1))
        covered.append((low <= truth) & (truth <= high))
        censored.append(1 - model.event.mean())
    shares = np.mean(covered, axis=0)
    print(f"Coverage (two kernels, residual), {np.mean(censored):.0%} censored: {shares}")
    return bool(((shares >= 0.9) & (shares <= 0.99)).all())


def compared(seed, layer, signal, covariates):
    options = {"covariates": covariates, "repeats": 3, "iterations": 500, "horizon": 150}
    result = run_one(omic_cohort(seed, 150, signal), "compare-layers", layers=[layer], **options)
    gain, share = result.table("gains").iloc[0], result.table("variance")["share"].iloc[-2]
    se = (gain["high"] - gain["low"]) / 3.92
    return "improved on" in result.finding, gain["estimate"], se, share


def noise():
    holds = True
    for covariates in (["age"], []):
        rows = np.array([compared(seed, "protein", 0, covariates) for seed in range(SETS)])
        claimed, gain, se, share = rows.T
        print(
            f"Noise beside {covariates}: gain claimed in {claimed.mean():.1%}; mean gain "
            f"{gain.mean():+.4f}, SD {gain.std():.4f}, mean SE {se.mean():.4f}; "
            f"share of the variance {share.mean():.0%}"
        )
        holds &= claimed.mean() <= 0.05
    return holds


def power():
    claimed = np.mean([compared(seed, "rna", 0.6, ["age"])[0] for seed in range(50)])
    print(f"A layer as strong as the residual: gain claimed in {claimed:.0%}")
    return claimed >= 0.8


def calibration():
    """Predicted and Kaplan-Meier survival at a year in new patients, by fifth of the prediction."""
    gaps = []
    for seed in range(20):
        options = {"layers": ["rna", "protein"], "covariates": ["age"]}
        result = run_one(omic_cohort(seed, 200, 0.6, 300), "multi-omic", **options)
        signature, new = (
            signature_from(result.outputs.signature, ""),
            omic_cohort(100 + seed, 2000, 0.6, 300),
        )
        x, survival = score_cohort(signature, new).x, new.endpoint()
        predicted = signature.model.survival(x, signature.columns, np.array([365.0]))[:, 0]
        gaps.append(
            [
                predicted[rows].mean()
                - product_limit(survival.time[rows], survival.event[rows]).survival_at(365.0)
                for rows in np.split(np.argsort(predicted), 5)
            ]
        )
    mean = np.mean(gaps, axis=0).ravel()
    print(f"Predicted less observed survival, by fifth: {mean.round(3)}")
    return bool(np.abs(mean).max() < 0.05)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (coverage, noise, power, calibration)}
    sys.exit(not all([studies[name]() for name in sys.argv[1:] or studies]))  # noqa: C419
