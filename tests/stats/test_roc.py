import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri

from analysis.stats.bootstrap import bootstrap
from analysis.stats.groups.classification import Confusion, classification, predictive_values
from analysis.stats.groups.roc import auc, auc_limits, compare_aucs, delong, roc_curve
from analysis.stats.inference import proportion
from analysis.work import CancelledError, Progress
from tests.shared_data import FIXTURES

R = json.loads((FIXTURES / "groups.json").read_text("utf-8"))["roc"]
A, B, CASE = np.array(R["a"]), np.array(R["b"], dtype=float), np.array(R["case"]) == 1


def test_curve_area_and_paired_test_match_proc():
    area, curve = delong(A, CASE, interval="wald"), roc_curve(A, CASE)
    assert_allclose([area.low, area.estimate, area.high, area.se], [*R["wald"], R["se"]], 1e-10)
    assert_allclose(curve.sensitivity, R["sensitivity"])
    assert_allclose(1 - curve.false_positive_rate, R["specificity"])
    paired = compare_aucs(A, B, CASE)
    assert_allclose([paired.z, paired.p], [R["z"], R["p"]], 1e-10)
    assert_allclose([paired.difference.low, paired.difference.high], R["difference"], 1e-10)


def test_direction_is_fixed():
    assert_allclose(delong(-A, CASE).estimate, 1 - R["wald"][1])


@pytest.mark.parametrize(
    ("interval", "limits"), [("fisher-z", [0.95998, 0.99049]), ("logit", [0.96011, 0.99051])]
)
def test_limits_of_the_prostate_papers_auc(interval, limits):
    ours = auc_limits(1 - 231 / 11808, 0.0071771, 328, 36, interval=interval)
    assert_allclose(ours, limits, atol=1e-5)


def test_interval_covers_a_true_auc_near_one():
    rng, case = np.random.default_rng(3), np.arange(30) < 15
    areas = [delong(rng.normal(size=30) + case * 2**0.5 * ndtri(0.98), case) for _ in range(400)]
    assert any(area.estimate == 1 for area in areas)
    assert np.mean([area.low <= 0.98 <= area.high <= 1 for area in areas]) > 0.93


def test_weights_and_groups_agree_with_counting_pairs():
    rng = np.random.default_rng(4)
    weights, folds = rng.random(len(B)), rng.choice(["a", "b", "c"], len(B))
    known = weights * ~np.isnan(B)
    pairs = np.outer(known * CASE, known * ~CASE) * (folds[:, None] == folds)
    wins = (B[:, None] > B) + 0.5 * (B[:, None] == B)
    assert_allclose(auc(B, CASE, weights, folds), (pairs * wins).sum() / pairs.sum())
    assert np.isnan(auc(A, CASE, groups=CASE))


def test_proportions_match_binom_test():
    for successes, trials, low, high in R["binomial"]:
        ours = proportion(successes, trials)
        assert_allclose([ours.low, ours.high], [low, high], 1e-10)


def test_the_prostate_papers_confusion_table():
    counts = Confusion(442, 26, 3, 48)
    result = classification(counts)
    found = [result.sensitivity.estimate, result.specificity.estimate, result.mcc.estimate]
    assert_allclose(found, [0.9444, 0.9412, 0.7540], atol=5e-5)
    ppv, npv = predictive_values(counts, 468 / 519)
    assert_allclose([ppv.estimate, npv.estimate], [442 / 445, 48 / 74])


def test_mcc_and_predictive_value_intervals_cover():
    rng, covered = np.random.default_rng(5), []
    truth = (0.09 / (0.09 + 0.045), 0.855 / 0.865, 0.85 / (0.95 * 1.05) ** 0.5)
    for tp, fp in zip(rng.binomial(30, 0.9, 120), rng.binomial(30, 0.05, 120), strict=True):
        counts = Confusion(tp, 30 - tp, fp, 30 - fp)
        found = (*predictive_values(counts, 0.1), classification(counts).mcc)
        covered.append([e.low <= true <= e.high for e, true in zip(found, truth, strict=True)])
    assert np.mean(covered, axis=0).min() > 0.9


def test_bootstrap_of_a_mean_has_its_standard_error():
    result = bootstrap(lambda weights: np.average(A, weights=weights), len(A), seed=1)
    assert_allclose(result.draws[:, 0].std(ddof=1), A.std() / len(A) ** 0.5, 0.05)
    assert result.interval().low < A.mean() == result.interval().estimate < result.interval().high


def test_bootstrap_keeps_strata_and_patients_whole(monkeypatch):
    def run():
        patients, strata = np.repeat(np.arange(6), 2), np.arange(12) < 4
        return bootstrap(lambda w: w, 12, 1, 120, strata=strata, patients=patients).draws

    draws = run()
    assert (draws[:, :4].sum(axis=1) == 4).all() and (draws[:, ::2] == draws[:, 1::2]).all()
    monkeypatch.setenv("PROGNOMICS_THREADS", "1")
    assert (run() == draws).all()


def test_bootstrap_can_be_cancelled():
    progress = Progress()
    with pytest.raises(CancelledError):
        bootstrap(lambda weights: progress.cancel() or 0, 10, 1, progress=progress)
