from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.stats.survival.censoring import censoring_weights
from analysis.stats.survival.concordance import harrell_c, uno_c
from analysis.stats.survival.kaplan_meier import kaplan_meier
from analysis.stats.survival.time_accuracy import brier_score, time_auc, time_roc
from tests.survival_answers import DATA, OUTCOME, R, assert_matches


def test_concordance_matches_r():
    r, harrell = R["concordance"], harrell_c(DATA.x, *OUTCOME)
    estimates = {
        "harrell": harrell,
        "within": harrell_c(DATA.x, *OUTCOME, groups=DATA.site),
        "uno": uno_c(DATA.x, *OUTCOME, 12),
        "gap": harrell - harrell_c(r["shift_sign"] * DATA.shift, *OUTCOME),
    }
    for name, estimate in estimates.items():
        assert_matches([estimate.value, estimate.se], r[name])


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 2, *[st.booleans()] * 2), min_size=1, max_size=15))
def test_concordance_counts_pairs(patients):
    score, time, event, fold = zip(*patients, strict=True)
    pairs = [
        (np.sign(s - other_s) + 1) / 2
        for s, t, e, f in patients
        for other_s, other_t, other_e, other_f in patients
        if e and f == other_f and (t < other_t or (t == other_t and not other_e))
    ]
    assert_matches(harrell_c(score, time, event, groups=fold).value, np.mean(pairs or np.nan))


@pytest.mark.parametrize("times", ["time", "untied"])
def test_auc_and_brier_match_r(times):
    r, outcome = R["accuracy"][times], (getattr(DATA, times), DATA.event, 8)
    risks = DATA.risk, 1 / (1 + np.exp(-DATA.shift))
    aucs, briers = ([f(risk, *outcome) for risk in risks] for f in (time_auc, brier_score))
    assert_matches([auc.value for auc in aucs], r["auc"])
    assert_matches([brier.value for brier in briers], r["brier"])
    errors = [e.se for e in (*aucs, *briers, aucs[0] - aucs[1])]
    assert_matches(errors, [*r["auc_se"], *r["brier_se"], r["auc_gap_se"]])


@pytest.mark.parametrize(
    "statistic", [harrell_c, *(partial(f, horizon=8) for f in (uno_c, time_auc, brier_score))]
)
def test_weights_count_as_copies(statistic):
    copies = DATA.copies - 1
    rows = np.repeat(np.arange(70), copies)
    copied = statistic(DATA.risk[rows], DATA.time[rows], DATA.event[rows])
    assert_matches(statistic(DATA.risk, *OUTCOME, weights=copies).value, copied.value)


def test_auc_within_folds_ignores_their_levels():
    shifted = time_auc(DATA.x + 100 * DATA.site, *OUTCOME, 8, groups=DATA.site)
    assert_matches(shifted.value, time_auc(DATA.x, *OUTCOME, 8, groups=DATA.site).value)


def test_roc_encloses_the_auc():
    _, false, true = time_roc(DATA.x, *OUTCOME, 8)
    assert_matches(np.trapezoid(true, false), time_auc(DATA.x, *OUTCOME, 8).value)


def test_weighted_deaths_give_the_kaplan_meier_curve():
    weights = censoring_weights(*OUTCOME, 8)
    assert_matches(weights.mean(), 1)
    assert_matches(np.mean(weights * (DATA.time > 8)), kaplan_meier(*OUTCOME).at(8)[0])


def test_no_controls_means_no_value():
    assert np.isnan(time_auc(DATA.x, *OUTCOME, 1e3).value)
    assert np.isnan(brier_score(DATA.risk, *OUTCOME, 1e3).value)
