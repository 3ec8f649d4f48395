"""The Mann-Whitney test of every row, exact wherever that is feasible."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from analysis.stats.jit import kernel

# Up to here the recurrence in `_lower_tail` keeps ten digits; beyond, cancellation eats them.
MOST_EXACT_PAIRS = 20_000
# Ties that take less than this share of U's variance are treated as the Nikas papers do.
_SLIGHT_TIES = 0.01
_MOST_TIED_STEPS = 1_500_000


@dataclass(frozen=True)
class MannWhitney:
    """`u` counts the pairs in which the case is higher, ties as half; `z` has its sign."""

    u: np.ndarray
    z: np.ndarray
    p: np.ndarray
    exact: np.ndarray


def count_pairs(case: np.ndarray, control: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """U, and Σ(t³ − t) over runs of t tied values. Rows must be sorted, with NaN last."""
    u, ties = np.empty(len(case)), np.empty(len(case))
    _count_pairs(case, control, u, ties)
    return u, ties


def mann_whitney(case: np.ndarray, control: np.ndarray, exact: bool = True) -> MannWhitney:
    """Two-sided tests of sorted rows, with NaN last. An exact p is twice the smaller tail."""
    m, n = (np.count_nonzero(~np.isnan(group), axis=1) for group in (case, control))
    u, ties = count_pairs(case, control)
    total, shift = m + n, u - m * n / 2
    with np.errstate(invalid="ignore", divide="ignore"):
        tied_share = ties / (total**3 - total)
        sd = np.sqrt(m * n * (total + 1) / 12 * (1 - tied_share))
        z = np.where(sd > 0, (shift - 0.5 * np.sign(shift)) / sd, np.nan)
    p, is_exact = 2 * ndtr(-np.abs(z)), np.zeros(len(u), dtype=bool)
    if not exact:
        return MannWhitney(u, z, p, is_exact)
    testable = ~np.isnan(z)
    # The normal curve is badly wrong for a gene that is zero in nearly everyone.
    for row in np.flatnonzero(testable & (ties > 0)):
        tied = _tied_p(case[row, : m[row]], control[row, : n[row]])
        if not math.isnan(tied):
            p[row], is_exact[row] = tied, True
    untied = testable & ~is_exact & (tied_share <= _SLIGHT_TIES) & (m * n <= MOST_EXACT_PAIRS)
    for size_m, size_n in set(zip(m[untied].tolist(), n[untied].tolist(), strict=True)):
        rows = untied & (m == size_m) & (n == size_n)
        p[rows] = exact_p(u[rows], size_m, size_n)
    return MannWhitney(u, z, p, is_exact | untied)


def exact_p(u: np.ndarray | float, m: int, n: int) -> np.ndarray:
    """2·P(U ≤ ⌊u⌋) for the smaller of the two U, among m and n untied values."""
    smaller = np.floor(np.minimum(u, m * n - u)).astype(np.intp)
    return np.minimum(2 * _lower_tail(min(m, n), max(m, n))[smaller], 1.0)


@lru_cache(maxsize=512)
def _lower_tail(m: int, n: int) -> np.ndarray:
    """P(U ≤ u) up to the centre, from the coefficients of Π (1 − q^(n+i)) / (1 − q^i)."""
    chance = np.zeros(m * n // 2 + 1)
    _untied_distribution(m, n, chance)
    return np.cumsum(chance)


@kernel
def _untied_distribution(m: int, n: int, chance: np.ndarray) -> None:
    chance[0] = 1.0
    for i in range(1, m + 1):
        centre = i * n // 2
        for u in range(centre, n + i - 1, -1):
            chance[u] -= chance[u - n - i]
        for u in range(i, centre + 1):
            chance[u] += chance[u - i]
        for u in range(centre + 1):
            chance[u] *= i / (n + i)
        # The upper half comes from symmetry: computed, it would be all rounding error.
        for u in range(centre + 1, min(i * n + 1, len(chance))):
            chance[u] = chance[i * n - u]


@kernel
def _count_pairs(case: np.ndarray, control: np.ndarray, u: np.ndarray, ties: np.ndarray) -> None:
    for row in range(len(case)):
        x, y = case[row], control[row]
        m, n = len(x), len(y)
        while m and math.isnan(x[m - 1]):
            m -= 1
        while n and math.isnan(y[n - 1]):
            n -= 1
        i = j = 0
        wins = cubes = 0.0
        while i < m or j < n:
            value = x[i] if j == n or (i < m and x[i] < y[j]) else y[j]
            i0, j0 = i, j
            while i < m and x[i] == value:
                i += 1
            while j < n and y[j] == value:
                j += 1
            run = float(i - i0 + j - j0)
            wins += (i - i0) * (j + j0) / 2
            cubes += run * run * run - run
        u[row], ties[row] = wins, cubes


@kernel
def _doubled_ranks(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, int, int, int]:
    """Twice the mid-ranks in rising order, their sum over x, and the longest run's place."""
    m, n = len(x), len(y)
    ranks = np.empty(m + n, np.int64)
    i = j = observed = start = longest = 0
    while i < m or j < n:
        value = x[i] if j == n or (i < m and x[i] < y[j]) else y[j]
        i0, first = i, i + j
        while i < m and x[i] == value:
            i += 1
        while j < n and y[j] == value:
            j += 1
        for place in range(first, i + j):
            ranks[place] = first + i + j + 1
        observed += (i - i0) * (first + i + j + 1)
        if i + j - first > longest:
            start, longest = first, i + j - first
    return ranks, observed, start, longest


@kernel
def _tied_p(x: np.ndarray, y: np.ndarray) -> float:
    """The permutation p-value given the ties, or NaN where it would take too long.

    Subsets of the values outside the longest run are counted by size and rank sum; the run
    fills the rest of the smaller group, in a binomial number of ways.
    """
    if len(x) > len(y):
        x, y = y, x
    ranks, observed, start, run = _doubled_ranks(x, y)
    m, total = len(x), len(ranks)
    least = ranks[run] if start == 0 else ranks[0]
    most = ranks[start - 1] if start + run == total else ranks[total - 1]
    depth = min(m, total - run)
    width = depth * (most - least) + 1
    if (total - run) * depth * width > _MOST_TIED_STEPS or total - run > 1000:
        return math.nan
    ways = np.zeros((depth + 1, width))
    ways[0, 0] = 1.0
    seen = 0
    for place in range(total):
        if start <= place < start + run:
            continue
        step = ranks[place] - least
        seen += 1
        for size in range(min(seen, depth), 0, -1):
            source, target = ways[size - 1], ways[size, step:]
            for rank_sum in range((size - 1) * step + 1):
                target[rank_sum] += source[rank_sum]
    below = above = 0.0
    subsets = math.lgamma(total + 1) - math.lgamma(m + 1) - math.lgamma(total - m + 1)
    for size in range(max(0, m - run), depth + 1):
        rest = m - size
        fills = math.lgamma(run + 1) - math.lgamma(rest + 1) - math.lgamma(run - rest + 1)
        share = math.exp(fills - subsets)
        needed = observed - rest * ranks[start] - size * least
        for rank_sum in range(width):
            if rank_sum <= needed:
                below += share * ways[size, rank_sum]
            if rank_sum >= needed:
                above += share * ways[size, rank_sum]
    return min(2 * min(below, above), 1.0)
