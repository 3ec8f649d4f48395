import json
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from analysis.stats.groups.assumptions import anderson_darling
from analysis.stats.groups.feature_regression import regress_features
from analysis.stats.groups.mann_whitney import exact_p
from analysis.stats.groups.t_statistics import moderated
from analysis.stats.groups.two_groups import compare_groups, signed_fold_change
from analysis.stats.scaling import Moments
from tests.shared_data import FIXTURES

MARKERS = json.loads((FIXTURES / "groups.json").read_text("utf-8"))["markers"]
LIMMA = {
    name: np.array(values, dtype=float)
    for name, values in json.loads((FIXTURES / "limma.json").read_text("utf-8")).items()
}
TESTS = ["mann-whitney", "student", "welch", "paired", "moderated", "adaptive"]


def marker(name):
    return {key: np.array(value, dtype=float) for key, value in MARKERS[name].items()}


@pytest.mark.parametrize("name", MARKERS)
def test_every_test_matches_r(name):
    r = marker(name)
    x, y = r["x"], r["y"]
    pairs = min(len(x), len(y))
    ranks, adaptive = compare_groups(x, y), compare_groups(x, y, "adaptive")
    ours = {
        "student": compare_groups(x, y, "student").p,
        "welch": compare_groups(x, y, "welch").p,
        "paired": compare_groups(x[:pairs], y[:pairs], "paired").p,
        "normal": compare_groups(x, y, exact=False).p,
        "exact": ranks.p,
        "u": ranks.u,
        "ad_x": adaptive.p_normal_case,
        "ad_y": adaptive.p_normal_control,
        "levene": adaptive.p_equal_variance,
    }
    assert ranks.exact[0]
    for key, value in ours.items():
        assert_allclose(value[0], r[key], 1e-9, err_msg=key)


@pytest.mark.parametrize(
    ("name", "test", "answer"),
    [
        ("plain", "student", "student"),
        ("unequal", "welch", "welch"),
        ("skewed", "mann-whitney", "exact"),
        ("tiny", "mann-whitney", "exact"),
    ],
)
def test_adaptive_chooses_as_the_paper_does(name, test, answer):
    r = marker(name)
    result = compare_groups(r["x"], r["y"], "adaptive")
    assert result.test[0] == test
    assert_allclose(result.p[0], r[answer], 1e-9)


@pytest.mark.parametrize(
    ("u", "printed"), [(1, 1.07e-28), (142, 9.09e-18), (56.5, 1.87e-22), (947, 4.46e-2)]
)
def test_nikas_table_1_p_values_come_out_of_their_u(u, printed):
    control = np.arange(62.0)
    case = np.full(40, -1.0) - np.arange(40)
    whole, rest = divmod(u, 62)
    case[: int(whole)] = 100 + np.arange(whole)
    case[int(whole)] = rest - 0.5
    result = compare_groups(case, control)
    assert result.u[0] == u
    assert float(f"{result.p[0]:.2e}") == printed


def test_normal_approximation_gives_the_prostate_papers_p():
    case = np.append(-1.0 - np.arange(35), 230.5)
    assert f"{compare_groups(case, np.arange(328.0), exact=False).p[0]:.2e}" == "2.93e-21"


def test_exact_distribution_keeps_its_digits_at_the_size_limit():
    m = n = 141
    ways = np.zeros(m * n // 2 + 1, dtype=object)
    ways[0] = 1
    for i in range(1, m + 1):
        ways[n + i :] = ways[n + i :] - ways[: -n - i]
        padded = np.append(ways, np.zeros(-len(ways) % i, dtype=object))
        ways = padded.reshape(-1, i).cumsum(axis=0).ravel()[: len(ways)]
    expected = (2 * ways.cumsum() / math.comb(m + n, m)).astype(float)
    assert_allclose(exact_p(np.arange(len(ways)), m, n), expected, 1e-10)


def test_one_stray_count_is_no_discovery():
    case, control = np.array([0, 0, 0, 0, 3.0]), np.zeros(95)
    assert compare_groups(case, control, exact=False).p[0] < 1e-4
    assert_allclose(compare_groups(case, control).p[0], 2 * 5 / 100)


def test_an_extreme_outlier_fails_normality():
    row = np.append(np.zeros(4999), 1e6)[None]
    assert anderson_darling(Moments.of(row))[0] == 3.7e-24


@pytest.mark.parametrize("test", TESTS)
def test_untestable_rows_get_no_p_and_disturb_no_other(test):
    values = np.random.default_rng(1).normal(size=(6, 20))
    values[0], values[1], values[2, :10] = 0.1, np.nan, np.nan
    together = compare_groups(values[:, :10], values[:, 10:], test)
    assert np.isnan(together.p[:3]).all()
    assert_allclose(together.p[3:], compare_groups(values[3:, :10], values[3:, 10:], test).p)


@pytest.mark.parametrize("test", TESTS)
def test_noise_is_rejected_at_the_nominal_rate(test):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(20_000, 50)) * rng.gamma(4, size=(20_000, 1))
    values[rng.random(values.shape) < 0.05] = np.nan
    result = compare_groups(values[:, :25], values[:, 25:], test)
    assert 0.04 < np.mean(result.p < 0.05) < 0.06
    assert_allclose(compare_groups(values[:, 25:], values[:, :25], test).p, result.p)


def test_moderated_t_matches_limma():
    values, case = LIMMA["values"].reshape(60, 12), LIMMA["case"] == 1
    result = compare_groups(values[:, case], values[:, ~case], "moderated")
    assert_allclose(result.p, LIMMA["moderated"], 1e-7)
    adjusted = moderated(regress_features(values[:-1], LIMMA["case"], LIMMA["age"]))
    assert_allclose(adjusted.p, LIMMA["adjusted"], 1e-7)


def test_regression_matches_lm():
    values = LIMMA["values"].reshape(60, 12)
    fit = regress_features(values, LIMMA["age"], LIMMA["batch"])
    for ours, name in ((fit.effect, "slope"), (fit.se, "se"), (fit.p, "p")):
        assert_allclose(ours[:-1], LIMMA[name], 1e-9)
    assert np.isnan(fit.p[-1])


def test_regression_gives_no_slope_for_a_variable_that_the_covariates_explain():
    values, age = LIMMA["full"].reshape(60, 12), LIMMA["age"]
    assert np.isnan(regress_features(values, age, 2 * age).effect).all()
    twice = np.column_stack([LIMMA["batch"], LIMMA["batch"]])
    assert_allclose(
        regress_features(values, age, twice).p, regress_features(values, age, twice[:, 0]).p
    )


def test_fold_change_is_signed_as_in_table_1():
    ratios = np.array([2357.65 / 79.11, 1302.95 / 2452.22, 1])
    assert_allclose(signed_fold_change(ratios), [29.801, -1.882, 1], 1e-4)
