import numpy as np
import pytest

from analysis.errors import InputError
from analysis.models.folds import NEVER, Folds, make_folds
from analysis.models.resampling import (
    OutOfFold,
    auc_metric,
    c_metric,
    cross_validate,
    held_out_gain,
)
from analysis.stats.bootstrap import bootstrap
from analysis.stats.inference import Estimate
from analysis.stats.survival.concordance import harrell_c
from analysis.stats.survival.cox import fit_cox

IDS = np.array([f"p{i:03}" for i in range(120)], dtype=object)


@pytest.mark.parametrize("scheme", [5, "loo", "hold-out"])
def test_folds_keep_a_patient_together_in_any_row_order(scheme):
    random = np.random.default_rng(0)
    patients, case = random.choice(IDS, 200), random.random(200) < 0.3
    order = random.permutation(200)
    folds = make_folds(patients, scheme, 1, strata=[case], repeats=3)
    again = make_folds(patients[order], scheme, 1, strata=[case[order]], repeats=3)
    assert (folds.labels[:, order] == again.labels).all()
    assert all(fold.held_out.isdisjoint(patients[fold.train]) for fold in folds.each)


def test_strata_are_spread_evenly():
    case, gleason = np.arange(120) < 20, np.arange(120) % 2
    for labels in make_folds(IDS, 5, 1, strata=[case], repeats=4).labels:
        assert np.bincount(labels[case]).tolist() == [4] * 5
    for labels in make_folds(IDS, "hold-out", 1, strata=[case, gleason], repeats=4).labels:
        assert np.bincount((2 * case + gleason)[labels != NEVER]).tolist() == [15, 15, 3, 3]


def test_more_folds_than_patients_are_refused():
    with pytest.raises(InputError, match="at least 10 patients"):
        make_folds(IDS[:6], 10, 1)


def test_only_pairs_within_a_fold_count():
    folds = Folds(IDS[:4], np.array([[0, 0, 1, 1]]))
    found = OutOfFold.of(folds, [np.array([9.0, 8, 0, 0]), np.array([0.0, 0, 99, 98])])
    assert found.estimate(c_metric(np.arange(1.0, 5), np.ones(4, bool))).value == 1


def test_leave_one_out_of_an_empty_model_ties_everyone():
    case = np.arange(120) < 37
    found = cross_validate(
        lambda fold: ({"empty": np.full(120, case[fold.train].mean())}, None),
        make_folds(IDS, "loo", 1),
    ).models["empty"]
    assert found.estimate(auc_metric(case)).value == 0.5


def test_leave_one_out_does_not_rank_patients_of_one_stage_backwards():
    random = np.random.default_rng(2)
    stage = random.integers(2, size=120) * 1.0
    time, event = random.exponential(np.exp(-2 * stage)), random.random(120) < 0.8

    def learn(fold):
        fit = fit_cox(stage[fold.train], time[fold.train], event[fold.train])
        return {"stage": stage * fit.coefficients[0]}, None

    found = cross_validate(learn, make_folds(IDS, "loo", 1)).models["stage"]
    measured, plain = found.estimate(c_metric(time, event)), harrell_c(stage, time, event)
    assert (measured.value, measured.se) == pytest.approx((plain.value, plain.se))
    assert harrell_c(found.scores[0], time, event).value < plain.value - 0.01


def test_the_interval_is_that_of_a_bootstrap_of_patients_however_many_repeats():
    random = np.random.default_rng(1)
    score = random.normal(size=120)
    time, event = random.exponential(np.exp(-score)), random.random(120) < 0.7
    folds = make_folds(IDS, 5, 1, strata=[event], repeats=50)
    found = OutOfFold.of(folds, [score] * 250).estimate(c_metric(time, event))
    drawn = bootstrap(lambda w: harrell_c(score, time, event, weights=w).value, 120, 1, 400)
    assert found.se == pytest.approx(drawn.draws[:, 0].std(ddof=1), rel=0.15)


def test_beating_a_baseline_that_is_worse_than_chance_is_no_gain():
    model, useless = Estimate(0.5, np.array([0.03, 0.04])), Estimate(0.3, np.array([0.04, 0.0]))
    gain = held_out_gain(model, useless)
    assert (gain.value, gain.se) == pytest.approx((0, 0.05 * np.sqrt(2)))
