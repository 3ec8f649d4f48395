import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.stats.learning import breslow
from analysis.stats.learning.lasso import TIGHT, cross_validate_lasso, fit_lasso, lasso_path
from analysis.work import CancelledError, Progress
from tests.shared_data import FIXTURES

R = json.loads((FIXTURES / "learners.json").read_text(encoding="utf-8"))


def cohort(name):
    return tuple(np.array(R["cohorts"][name][key]) for key in ("x", "time", "event"))


def case(name):
    answer = R["paths"][name]
    options = {"alpha": answer["alpha"], "penalty_factors": answer["factors"]}
    return cohort(answer["cohort"]), options, answer


def simulated(seed, rows, features):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features)) + rng.random() * 2 * rng.normal(size=(rows, 1))
    time = np.ceil(20 * rng.exponential(size=rows) * np.exp(-x[:, 0] / 2))
    return x * rng.uniform(0.1, 10, features), time, rng.random(rows) < 0.7


def optimality_gap(x, time, event, beta, lam, alpha, factors):
    """The largest breach of the Karush-Kuhn-Tucker conditions, straight from the definition."""
    sd = x.std(axis=0)
    eta = (x - x.mean(axis=0)) @ beta
    shares = (time >= time[event, None]) * np.exp(eta)
    means = shares @ x / shares.sum(axis=1, keepdims=True)
    penalty = lam * factors * len(factors) / factors.sum()
    slope = (x[event] - means).sum(axis=0) / sd / len(x) - (1 - alpha) * penalty * beta * sd
    pull = alpha * penalty
    return np.where(beta == 0, abs(slope) - pull, abs(slope - pull * np.sign(beta))).max()


@pytest.fixture
def at_beta():
    x, time, event = cohort("tall")
    order = np.argsort(-time)
    last_tied = np.searchsorted(-time[order], -time[order], side="right") - 1
    sets = breslow.subset(last_tied, event[order] == 1, np.ones(len(x), bool))
    loglik = breslow.log_likelihood(sets, x[order] @ R["breslow"]["beta"])
    residuals = np.empty(len(x))
    breslow.residuals(sets, residuals)
    return x[order], order, sets, loglik, residuals


def test_likelihood_matches_coxph(at_beta):
    assert at_beta[3] == pytest.approx(R["breslow"]["loglik"], rel=1e-9)


def test_gradient_matches_coxph(at_beta):
    _, order, _, _, residuals = at_beta
    assert residuals == pytest.approx(np.array(R["breslow"]["residuals"])[order], abs=1e-8)


def test_information_matches_coxph(at_beta):
    x, _, sets, _, _ = at_beta
    product = np.empty(len(x))
    for column, expected in zip(x.T, R["breslow"]["information"], strict=True):
        breslow.information_times(sets, column.copy(), product)
        assert product @ x == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("name", R["paths"])
def test_path_matches_glmnet(name):
    data, options, answer = case(name)
    path = lasso_path(*data, count=answer["count"], smallest_ratio=answer["ratio"], **options)
    assert path.lambdas == pytest.approx(answer["lambdas"], rel=1e-6)
    assert path.deviance_explained == pytest.approx(answer["explained"], abs=1e-4)
    ours, theirs = path.coefficients[answer["steps"]], np.array(answer["beta"])
    assert ours == pytest.approx(theirs, abs=1e-5)
    assert np.array_equal(ours == 0, abs(theirs) < 1e-7)


@pytest.mark.parametrize("name", R["paths"])
def test_fit_at_one_lambda_matches_glmnet(name):
    data, options, answer = case(name)
    beta = fit_lasso(*data, answer["lambdas"][answer["steps"][-1]], **options)
    assert beta == pytest.approx(answer["beta"][-1], abs=1e-5)


@pytest.mark.parametrize("name", R["paths"])
def test_cross_validation_matches_glmnet(name):
    data, options, answer = case(name)
    options |= {"count": answer["count"], "smallest_ratio": answer["ratio"]}
    chosen = cross_validate_lasso(*data, answer["folds"], **options)
    assert (chosen.index_min, chosen.index_1se) == (answer["index_min"], answer["index_1se"])
    assert chosen.deviance == pytest.approx(answer["deviance"], rel=1e-3)
    assert chosen.standard_error == pytest.approx(answer["error"], rel=2e-3)


@given(
    st.integers(0, 10_000),
    st.integers(15, 80),
    st.integers(2, 200),
    st.sampled_from([1, 0.5, 0.05]),
    st.booleans(),
    st.booleans(),
)
def test_every_fit_is_optimal(seed, rows, features, alpha, unpenalised, duplicated):
    x, time, event = simulated(seed, rows, features)
    if duplicated:
        x = np.column_stack([x, x[:, 0], x[:, 0] - x[:, 1]])
    factors = np.ones(x.shape[1])
    factors[1] = not unpenalised
    path = lasso_path(x, time, event, alpha=alpha, penalty_factors=factors, count=25)
    assert not path.coefficients[0, factors > 0].any()
    assert len(path.lambdas) >= 5
    for lam, beta in zip(path.lambdas, path.coefficients, strict=True):
        rounding = np.finfo(np.float32).eps * (1 + abs(beta) @ x.std(axis=0))
        assert optimality_gap(x, time, event, beta, lam, alpha, factors) < TIGHT + rounding


@pytest.mark.parametrize(("name", "ratio"), [("tall", 1e-4), ("wide", 0.01)])
def test_the_default_grid_depends_on_the_shape(name, ratio):
    lambdas = lasso_path(*cohort(name)).lambdas
    assert (lambdas[1] / lambdas[0]) ** 99 == pytest.approx(ratio)


def test_order_and_units_do_not_matter():
    x, time, event = simulated(1, 60, 12)
    rows = np.random.default_rng(2).permutation(60)
    moved = fit_lasso(1000 * x[rows, ::-1] + 1e6, time[rows], event[rows], 0.03)
    assert 1000 * moved[::-1] == pytest.approx(fit_lasso(x, time, event, 0.03), abs=1e-7)


def test_threads_do_not_matter(monkeypatch):
    answers = []
    for threads in "13":
        monkeypatch.setenv("PROGNOMICS_THREADS", threads)
        answers.append(cross_validate_lasso(*simulated(3, 70, 20), np.arange(70) % 5).deviance)
    assert np.array_equal(*answers)


def test_constant_features_stay_out_even_when_constant_in_one_fold_only():
    x, time, event = simulated(4, 50, 5)
    x[:, 2], x[:, 3] = 0.1, np.arange(50) == 7
    chosen = cross_validate_lasso(x, time, event, np.arange(50) % 5)
    assert not chosen.path.coefficients[:, 2].any()
    assert np.isfinite(chosen.deviance).all()


@pytest.mark.parametrize(("deaths", "features"), [(0, 4), (1, 4), (20, 0)])
def test_nothing_to_learn_gives_an_empty_model(deaths, features):
    x, time, _ = simulated(5, 30, 4)
    chosen = cross_validate_lasso(x[:, :features], time, np.arange(30) < deaths, np.arange(30) % 3)
    assert chosen.path.coefficients[chosen.index_1se].tolist() == [0] * features


def test_a_large_penalty_leaves_only_the_unpenalised_terms():
    x, time, event = simulated(6, 60, 4)
    beta = fit_lasso(x, time, event, 50, penalty_factors=[0, 1, 1, 1])
    alone = lasso_path(x[:, :1], time, event, penalty_factors=[0]).coefficients
    assert beta.tolist() == [pytest.approx(alone.item()), 0, 0, 0]
    assert beta[0] > 0


def test_folds_can_have_their_own_columns():
    x, time, event = simulated(9, 80, 12)
    folds = np.arange(80) % 4
    plain = cross_validate_lasso(x[:, :4], time, event, folds)

    def with_columns(columns):
        fold_x = dict.fromkeys(range(4), x[:, columns])
        return cross_validate_lasso(x[:, :4], time, event, folds, fold_x=fold_x)

    assert with_columns([3, 2, 1, 0]).deviance == pytest.approx(plain.deviance, rel=1e-4)
    flat = cross_validate_lasso(x[:, :4], time, event, folds, fold_x=dict.fromkeys(range(4), 0 * x))
    assert np.ptp(flat.deviance) < 1e-12 < np.ptp(plain.deviance)
    assert np.array_equal(flat.path.coefficients, plain.path.coefficients)


def test_overflow_is_a_likelihood_of_minus_infinity(at_beta):
    for level in (-800.0, 800.0):
        assert breslow.log_likelihood(at_beta[2], np.full(90, level)) == -np.inf


def test_collinear_unpenalised_terms_give_the_same_scores_as_independent_ones():
    x, time, event = simulated(10, 60, 6)
    wider = np.column_stack([x, x[:, 0] + x[:, 1]])
    beta = fit_lasso(x, time, event, 0.02 * 7 / 6, penalty_factors=[0, 0, 1, 1, 1, 1])
    shared = fit_lasso(wider, time, event, 0.02, penalty_factors=[0, 0, 1, 1, 1, 1, 0])
    assert wider @ shared == pytest.approx(x @ beta, abs=1e-4)
    assert abs(shared * wider.std(axis=0)).max() < 5


def test_an_unpenalised_group_with_no_deaths_counts_as_never_at_risk():
    x, time, event = simulated(11, 100, 6)
    spared = ~event & (np.arange(100) % 2 == 0)
    path = lasso_path(np.column_stack([x, spared]), time, event, penalty_factors=[1] * 6 + [0])
    without = lasso_path(x[~spared], time[~spared], event[~spared])
    assert path.coefficients[-1, :6] == pytest.approx(without.coefficients[-1], abs=0.02)
    assert path.coefficients[-1, 6] < -10


def test_missing_values_are_refused():
    x, time, event = simulated(7, 20, 3)
    x[4, 1] = np.nan
    with pytest.raises(ValueError, match="finite"):
        lasso_path(x, time, event)


def test_a_long_path_can_be_cancelled_part_way():
    progress = Progress(lambda fraction, _: progress.cancel() if fraction > 0 else None)
    with pytest.raises(CancelledError):
        lasso_path(*simulated(8, 300, 1000), progress=progress)
