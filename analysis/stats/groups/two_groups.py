"""Two-group tests, of one marker or of every gene. Each row uses its own known values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.blocks import joined
from analysis.stats.groups.assumptions import anderson_darling, levene
from analysis.stats.groups.mann_whitney import count_pairs, mann_whitney
from analysis.stats.groups.t_statistics import TTests, moderated
from analysis.stats.scaling import Moments
from analysis.work import Progress, spread

Test = Literal["mann-whitney", "student", "welch", "paired", "moderated", "adaptive"]

PRETEST_LEVEL = 0.05
_CELLS_AT_ONCE = 100_000


@dataclass(frozen=True)
class GroupComparison:
    """One entry a row; `p` is NaN where the row is constant or a group too small.

    `statistic` is t, or the Mann-Whitney z: positive where cases are higher. `difference` is that
    of the means, whichever test was used. Only `adaptive` fills the three pre-tests.
    """

    test: np.ndarray
    statistic: np.ndarray
    df: np.ndarray
    p: np.ndarray
    exact: np.ndarray
    u: np.ndarray
    auc: np.ndarray
    n_case: np.ndarray
    n_control: np.ndarray
    difference: TTests
    p_normal_case: np.ndarray
    p_normal_control: np.ndarray
    p_equal_variance: np.ndarray


def compare_groups(
    case: ArrayLike,
    control: ArrayLike,
    test: Test = "mann-whitney",
    exact: bool = True,
    progress: Progress | None = None,
) -> GroupComparison:
    """Test each row of features × patients (or one marker). `paired` matches columns by place."""
    x, y = np.atleast_2d(case), np.atleast_2d(control)
    step = max(1, _CELLS_AT_ONCE // max(x.shape[1] + y.shape[1], 1))
    parts = spread(
        lambda start: compare_block(x[start : start + step], y[start : start + step], test, exact),
        range(0, max(len(x), 1), step),
        progress,
    )
    return gathered(parts, test)


def gathered(parts: Sequence[GroupComparison], test: Test) -> GroupComparison:
    """Join the answers of `compare_block`; only now can variances be moderated."""
    whole = joined(parts)
    if test != "moderated":
        return whole
    shrunk = moderated(whole.difference)
    return replace(whole, difference=shrunk, statistic=shrunk.t, df=shrunk.df, p=shrunk.p)


def compare_block(
    case: np.ndarray, control: np.ndarray, test: Test, exact: bool = True
) -> GroupComparison:
    if test == "paired":
        broken = np.isnan(case) | np.isnan(control)
        case, control = np.where(broken, np.nan, case), np.where(broken, np.nan, control)
    x, y = _sorted(case), _sorted(control)
    first, second = Moments.of(x), Moments.of(y)
    normal_x, normal_y, equal = np.full((3, len(x)), np.nan)
    used = np.full(len(x), test, dtype=object)
    if test == "adaptive":
        normal_x, normal_y = anderson_darling(first), anderson_darling(second)
        equal = levene(first, second)
        used[:] = "student"
        used[equal < PRETEST_LEVEL] = "welch"
        used[~((normal_x >= PRETEST_LEVEL) & (normal_y >= PRETEST_LEVEL))] = "mann-whitney"
    if test == "paired":
        difference = _paired(Moments.of(case - control))
    else:
        difference = _unpaired(first, second, np.isin(used, ("welch", "mann-whitney")))
    statistic, df, p = difference.t, difference.df.copy(), difference.p
    ranked, is_exact = used == "mann-whitney", np.zeros(len(x), dtype=bool)
    ranks = mann_whitney(x[ranked], y[ranked], exact)
    statistic[ranked], df[ranked], p[ranked] = ranks.z, np.nan, ranks.p
    u = np.empty(len(x))
    u[ranked], is_exact[ranked] = ranks.u, ranks.exact
    u[~ranked] = count_pairs(x[~ranked], y[~ranked])[0]
    pairs = first.n * second.n
    area = u / np.where(pairs > 0, pairs, np.nan)
    return GroupComparison(
        used, statistic, df, p, is_exact, u, area, first.n, second.n, difference,
        normal_x, normal_y, equal,
    )  # fmt: skip


def _sorted(values: np.ndarray) -> np.ndarray:
    rows = np.array(values, dtype=float, order="C")
    rows.sort(axis=1)
    return rows


def _unpaired(x: Moments, y: Moments, welch: np.ndarray) -> TTests:
    with np.errstate(invalid="ignore", divide="ignore"):
        a, b = x.variance / x.n, y.variance / y.n
        satterthwaite = (a + b) ** 2 / (a**2 / (x.n - 1) + b**2 / (y.n - 1))
        pooled_df = np.where(np.minimum(x.n, y.n) > 0, x.n + y.n - 2, np.nan)
        return TTests(
            effect=x.mean - y.mean,
            variance=np.where(welch, a + b, (x.squares + y.squares) / pooled_df),
            leverage=np.where(welch, 1, 1 / x.n + 1 / y.n),
            df=np.where(welch, satterthwaite, pooled_df),
        )


def _paired(change: Moments) -> TTests:
    # Differences that agree to rounding error are constant, as in R's `t.test`.
    variance = np.where(change.variance > (1e-12 * change.mean) ** 2, change.variance, 0)
    return TTests(change.mean, variance, 1 / np.maximum(change.n, 1), change.n - 1.0)


def signed_fold_change(ratio: np.ndarray) -> np.ndarray:
    """The Nikas papers' convention: the ratio from 1 up, and −1/ratio below."""
    with np.errstate(divide="ignore"):
        return np.where(ratio >= 1, ratio, -1 / ratio)
