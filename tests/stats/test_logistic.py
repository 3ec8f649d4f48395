import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import expit

from analysis.stats.learning.logistic import backward_aic, fit_logistic
from tests.shared_data import FIXTURES

R = json.loads((FIXTURES / "learners.json").read_text(encoding="utf-8"))["logistic"]
X, Y = np.array(R["x"]), np.array(R["y"])


def test_two_by_two_table_has_its_closed_form():
    fit = fit_logistic(np.array([[0], [0], [1], [1]]), [0, 1, 0, 1], [30, 10, 5, 15])
    assert fit.intercept == pytest.approx(np.log(1 / 3))
    assert fit.coefficients == pytest.approx([np.log(9)])
    assert fit.standard_errors == pytest.approx([np.sqrt(1 / 30 + 1 / 10 + 1 / 5 + 1 / 15)])
    assert fit.aic == pytest.approx(4 - 2 * (45 * np.log(0.75) + 15 * np.log(0.25)))


def test_weighted_fit_with_an_aliased_ratio_matches_glm():
    answer = R["weighted"]
    fit = fit_logistic(X[:, :8], Y, answer["weights"])
    assert np.flatnonzero(fit.aliased).tolist() == [5]
    assert fit.coefficients[5] == 0
    assert np.isnan(fit.standard_errors[5])
    assert [fit.intercept, *fit.coefficients[~fit.aliased]] == pytest.approx(answer["beta"])
    assert fit.standard_errors[~fit.aliased] == pytest.approx(answer["errors"][1:], rel=1e-5)
    assert fit.deviance == pytest.approx(answer["deviance"], rel=1e-9)


def test_aliasing_is_seen_through_single_precision_and_in_constants():
    x = np.column_stack([(X[:, :8] + 10).astype(np.float32), np.full(len(X), 0.1), 0 * Y])
    assert np.flatnonzero(fit_logistic(x, Y).aliased).tolist() == [5, 8, 9]


@pytest.mark.parametrize("answer", R["steps"])
def test_backward_selection_matches_step(answer):
    chosen = backward_aic(X, Y, answer["weights"], terms=[*range(9), 8])
    assert [removal.term for removal in chosen.removals] == answer["removed"]
    assert [removal.term for removal in chosen.removals if removal.aliased] == [5]
    aics = [chosen.start_aic, *(removal.aic for removal in chosen.removals)]
    assert aics == pytest.approx(answer["aic"], rel=1e-8)
    assert [chosen.fit.intercept, *chosen.fit.coefficients] == pytest.approx(answer["beta"], 1e-5)


def test_selection_may_leave_only_the_intercept():
    chosen = backward_aic(np.array([[0.0], [1], [0], [1], [0], [1]]), [1, 1, 0, 0, 0, 0])
    assert len(chosen.columns) == 0
    assert chosen.fit.intercept == pytest.approx(np.log(0.5))


@pytest.mark.parametrize(
    ("x", "y", "weights", "separated"),
    [
        ([1, 2, 3, 4], [0, 0, 1, 1], None, True),
        ([1, 2, 2, 3], [0, 0, 1, 1], None, True),
        ([1, 2, 3, 4], [1, 1, 1, 1], None, True),
        ([1, 2, 3, 4], [0, 1, 0, 1], [1, 0, 1, 1], True),
        ([1, 2, 3, 4, 500], [0, 1, 0, 1, 1], None, False),
    ],
)
def test_separation(x, y, weights, separated):
    fit = fit_logistic(np.array(x)[:, None], y, weights)
    assert fit.separated == separated
    assert np.isfinite(fit.coefficients).all()
    assert np.isnan(fit.standard_errors).all() == separated


@given(st.integers(0, 10_000), st.integers(8, 50), st.integers(1, 12), st.booleans())
def test_fit_is_stationary_and_separation_agrees_with_linear_programming(seed, n, p, binary):
    rng = np.random.default_rng(seed)
    x = 1.0 * (rng.random((n, p)) < 0.3) if binary else rng.normal(5, 2, (n, p))
    y, weights = rng.random(n) < expit(x[:, 0] - x[:, 0].mean()), rng.uniform(0.5, 3, n)
    fit = fit_logistic(x, y, weights)
    design = np.column_stack([np.ones(n), x])
    residuals = weights * (y - expit(fit.intercept + x @ fit.coefficients))
    assert residuals @ design == pytest.approx(0, abs=1e-7)
    # Konis (2007): the classes separate if some direction moves nobody the wrong way.
    signed = design * np.where(y, 1, -1)[:, None]
    best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(n), bounds=(-1, 1))
    assert fit.separated == (best.fun < -1e-7)


def test_missing_values_are_refused():
    with pytest.raises(ValueError, match="finite"):
        fit_logistic(np.array([[1.0], [np.nan]]), [0, 1])
