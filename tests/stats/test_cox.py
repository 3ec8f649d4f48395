import numpy as np
import pytest

from analysis.stats.survival.concordance import harrell_c
from analysis.stats.survival.cox import baseline_hazard, fit_cox
from analysis.stats.survival.cox_diagnostics import proportional_hazards_test, schoenfeld
from analysis.stats.survival.cox_likelihood import Likelihood
from analysis.stats.survival.risk_sets import RiskSets
from tests.survival_answers import DATA, OUTCOME, R, assert_matches

X = np.column_stack([DATA.x, DATA.age, DATA.arm == 1, DATA.arm == 2])
MODELS = {"efron": {}, "breslow": {"ties": "breslow"}, "strata": {"strata": DATA.site}}


@pytest.mark.parametrize("model", MODELS)
def test_fit_matches_r(model):
    fit, r = fit_cox(X, *OUTCOME, **MODELS[model]), R["cox"][model]
    assert_matches(fit.beta, r["beta"])
    assert_matches(fit.se, r["se"])
    assert_matches([fit.null_loglik, fit.loglik], r["loglik"])
    assert_matches([fit.score_test.statistic, fit.wald_test.statistic], [r["score"], r["wald"]])
    c = harrell_c(fit.linear_predictor(X), *OUTCOME, groups=MODELS[model].get("strata"))
    assert_matches([c.value, c.se], r["c"])
    at_zero = np.exp(fit.linear_predictor(np.zeros((1, 4))))
    assert_matches(fit.baseline(model == "strata").at(r["base_time"]) * at_zero, r["base"])


@pytest.mark.parametrize("model", MODELS)
def test_diagnostics_match_r(model):
    fit, r = fit_cox(X, *OUTCOME, **MODELS[model]), R["cox"][model]
    test = proportional_hazards_test(fit, [[0], [1], [2, 3]])
    assert_matches([t.statistic for t in (*test.terms, test.overall)], r["zph"], rtol=1e-6)
    assert_matches([t.p for t in (*test.terms, test.overall)], r["zph_p"], rtol=1e-6)
    assert_matches(np.sort(schoenfeld(fit).residuals[:, 0]), r["schoenfeld"])


def test_scaled_residuals_and_offset_match_r():
    assert_matches(
        np.sort(schoenfeld(fit_cox(X, *OUTCOME)).scaled[:, 0]), R["cox"]["efron"]["scaled"]
    )
    assert_matches(fit_cox(X[:, :2], *OUTCOME, offset=DATA.shift).beta, R["offset"])


def test_closed_form():
    # Therneau and Grambsch, appendix E.1.
    fit = fit_cox([0, 1, 1, 1, 0, 0], [9, 1, 1, 6, 6, 8], [1, 1, 0, 1, 1, 0], ties="breslow")
    assert fit.beta[0] == pytest.approx(np.log((3 + np.sqrt(33)) / 2))


@pytest.mark.parametrize("efron", [True, False])
def test_derivatives_are_those_of_the_likelihood(efron):
    sets, beta, h = RiskSets.of(*OUTCOME, DATA.site), np.array([0.3, 0.01, -0.2, 0.5]), 1e-6
    x = X[sets.order]
    here, *moved = (
        Likelihood.at(sets, x, x @ (beta + step), efron)
        for step in (0, *(h * np.eye(4)), *(-h * np.eye(4)))
    )
    pairs = list(zip(moved[:4], moved[4:], strict=True))
    assert_matches(here.score(), [(a.loglik - b.loglik) / (2 * h) for a, b in pairs], 1e-5)
    assert_matches(here.information(), [(b.score() - a.score()) / (2 * h) for a, b in pairs], 1e-5)


def test_aliased_columns_are_named_and_change_nothing():
    x = np.column_stack([DATA.x, np.full(70, 0.1), DATA.age, DATA.x - 3 * DATA.age])
    fit = fit_cox(x, *OUTCOME)
    assert fit.aliased.tolist() == [False, True, False, True]
    assert fit.df == 2 and not fit.infinite.any()
    assert_matches(fit.beta[[0, 2]], fit_cox(X[:, :2], *OUTCOME).beta)


def test_a_group_with_no_events_is_infinite_and_the_rest_stands():
    spared = (DATA.event == 0) & (DATA.site == 1)
    fit = fit_cox(np.column_stack([DATA.x, spared]), *OUTCOME)
    assert fit.infinite.tolist() == [False, True]
    assert np.isnan(fit.beta[1]) and 0 < fit.likelihood_ratio_test.p < 0.001
    rest = fit_cox(DATA.x[~spared], DATA.time[~spared], DATA.event[~spared])
    assert_matches(fit.beta[0], rest.beta[0], rtol=1e-6)


@pytest.mark.parametrize("n", [2, 5, 40, 600])
def test_a_marker_that_orders_all_deaths_is_infinite(n):
    time = np.random.default_rng(n).exponential(size=n)
    assert fit_cox(-time, time, np.ones(n)).infinite.all()


def test_no_events_and_no_terms():
    assert fit_cox(X, DATA.time, np.zeros(70)).aliased.all()
    assert_matches(fit_cox(X[:, :0], *OUTCOME).loglik, R["cox"]["efron"]["loglik"][0])


def test_units_and_patient_order_do_not_matter():
    order = np.random.default_rng(0).permutation(70)
    time = DATA.time / 30.4375 + np.where(DATA.site == 1, 1e-13, 0)
    fit = fit_cox(X[order] * 1e6 + 1e7, time[order], DATA.event[order])
    assert_matches(fit.beta * 1e6, R["cox"]["efron"]["beta"])


def test_baseline_of_an_outside_predictor():
    r = R["cox"]["breslow"]
    baseline = baseline_hazard(X @ r["beta"], *OUTCOME)
    assert_matches(baseline.survival([0.0], r["base_time"])[0], np.exp(-np.array(r["base"])))


def test_missing_values_are_refused():
    with pytest.raises(ValueError, match="finite"):
        fit_cox([1, np.nan], [1, 2], [1, 1])
    with pytest.raises(ValueError, match="0 or 1"):
        fit_cox([1, 2], [1, 2], [1, 2])
