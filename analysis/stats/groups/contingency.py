"""Tests of independence in tables of counts, and of a measurement across several groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, gammaln

from analysis.stats.inference import Interval
from analysis.work import Progress

TableTest = Literal["auto", "fisher", "chi-square"]

SIMULATED_TABLES = 100_000
_MOST_TABLES = 2_000_000


@dataclass(frozen=True)
class Association:
    """`p` is NaN where fewer than two groups or levels have patients."""

    test: str
    statistic: float = math.nan
    df: float = math.nan
    p: float = math.nan


def table_test(
    counts: ArrayLike, test: TableTest = "auto", seed: int = 0, progress: Progress | None = None
) -> Association:
    """`auto` is Fisher's test for a 2 × 2 table or any expected count under 5."""
    table = _occupied(counts)
    if min(table.shape) < 2:
        return Association("none")
    if test == "chi-square" or (test == "auto" and table.size > 4 and expected(table).min() >= 5):
        return _chi_square(table)
    return _fisher(table, seed, progress or Progress())


def expected(table: np.ndarray) -> np.ndarray:
    return np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()


def cramers_v(counts: ArrayLike) -> float:
    table = _occupied(counts)
    if min(table.shape) < 2:
        return math.nan
    return math.sqrt(_pearson(table, 0) / table.sum() / (min(table.shape) - 1))


def odds_ratio(counts: ArrayLike, level: float = 0.95) -> Interval:
    """Of a 2 × 2 table: the conditional estimate and exact limits of R's `fisher.test`."""
    from scipy.stats import contingency

    fit = contingency.odds_ratio(np.asarray(counts, dtype=np.int64))
    return Interval(float(fit.statistic), *map(float, fit.confidence_interval(level)))


def rank_test(groups: Sequence[np.ndarray]) -> Association:
    """Mann-Whitney between two groups, Kruskal-Wallis among more. NaN values are left out."""
    known = [group[~np.isnan(group)] for group in groups if not np.isnan(group).all()]
    if len(known) < 2 or np.ptp(np.concatenate(known)) == 0:
        return Association("none")
    if len(known) == 2:
        from analysis.stats.groups.two_groups import (
            compare_groups,  # Every report would load numba.
        )

        result = compare_groups(known[0], known[1])
        return Association("Mann-Whitney", float(result.u[0]), p=float(result.p[0]))
    from scipy.stats import kruskal

    statistic, p = kruskal(*known)
    return Association("Kruskal-Wallis", float(statistic), len(known) - 1, float(p))


def _occupied(counts: ArrayLike) -> np.ndarray:
    table = np.asarray(counts, dtype=np.int64)
    return table[table.sum(axis=1) > 0][:, table.sum(axis=0) > 0]


def _pearson(table: np.ndarray, correction: float) -> float:
    fitted = expected(table)
    return float((np.maximum(np.abs(table - fitted) - correction, 0) ** 2 / fitted).sum())


def _chi_square(table: np.ndarray) -> Association:
    """With Yates' correction for a 2 × 2 table, as in R."""
    statistic = _pearson(table, 0.5 if table.size == 4 else 0)
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    return Association("chi-square", statistic, df, float(chdtrc(df, statistic)))


def _fisher(table: np.ndarray, seed: int, progress: Progress) -> Association:
    """The chance of a table with these margins that is no likelier than the one seen."""
    rows, columns = sorted((np.sort(table.sum(axis=1)), np.sort(table.sum(axis=0))), key=len)
    log_factorial = gammaln(np.arange(table.sum() + 1) + 1)
    seen = log_factorial[table].sum() - 1e-7
    every = _tables(rows, columns, log_factorial, None, progress)
    if len(every):
        margins = log_factorial[rows].sum() + log_factorial[columns].sum() - log_factorial[-1]
        return Association("Fisher", p=min(float(np.exp(margins - every[every >= seen]).sum()), 1))
    drawn = _tables(rows, columns, log_factorial, np.random.default_rng(seed), progress)
    return Association("Fisher (simulated)", p=float(1 + (drawn >= seen).sum()) / (1 + len(drawn)))


def _tables(
    rows: np.ndarray,
    columns: np.ndarray,
    log_factorial: np.ndarray,
    rng: np.random.Generator | None,
    progress: Progress,
) -> np.ndarray:
    """Σ ln(cell!) of random tables or, with no `rng`, of all tables (none if too many)."""
    left = np.tile(rows.astype(np.int32), (SIMULATED_TABLES if rng else 1, 1))
    total = np.zeros(len(left))
    for column in columns[:-1]:
        wanted, later = np.full(len(left), column), left.sum(axis=1)
        for row in range(len(rows)):
            progress.check()
            later = later - left[:, row]
            if rng:
                cell = rng.hypergeometric(left[:, row], later, wanted)
            else:
                least = np.maximum(wanted - later, 0)
                choices = np.minimum(left[:, row], wanted) - least + 1
                if choices.sum() > _MOST_TABLES:
                    return np.empty(0)
                parent = np.repeat(np.arange(len(left)), choices)
                cell = np.arange(len(parent)) + (least + choices - np.cumsum(choices))[parent]
                left, total = left[parent], total[parent]
                wanted, later = wanted[parent], later[parent]
            left[:, row] -= cell
            wanted -= cell
            total += log_factorial[cell]
    return total + log_factorial[left].sum(axis=1)
