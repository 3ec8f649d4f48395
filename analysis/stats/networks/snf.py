"""Similarity network fusion (Wang et al. 2014), as SNFtool 2.3.1 does it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from analysis.stats.jit import kernel, vector_kernel
from analysis.work import Progress, check_cancelled, spread

_EPSILON = float(np.finfo(float).eps)
_UNROLL = 6  # neighbours added in one sweep of a row
_BAND = 16  # rows made before they are written out as columns: one cache line of singles
_PANEL = 256  # columns worked on at a time, so that the rows that are summed stay in the cache


def distances(gram: np.ndarray, squared: bool = False) -> np.ndarray:
    """Euclidean distances between samples, from their Gram matrix."""
    lengths = np.diagonal(gram)
    squares = np.add.outer(lengths, lengths)
    squares -= 2 * gram
    np.maximum(squares, 0, out=squares)
    return squares if squared else np.sqrt(squares, out=squares)


def affinity(distance: np.ndarray, neighbours: int, mu: float) -> np.ndarray:
    """A normal density of each distance, whose SD follows the spacing around its two samples."""
    nearest = np.partition(distance, neighbours, axis=1)[:, : neighbours + 1]
    spacing = np.sort(nearest, axis=1).sum(axis=1) / neighbours + _EPSILON
    check_cancelled()
    sd = np.add.outer(spacing, spacing)
    sd += distance
    sd *= mu / 3
    sd += mu * _EPSILON
    check_cancelled()
    density = distance / sd
    density *= density
    density *= -0.5
    np.exp(density, out=density)
    sd *= np.sqrt(2 * np.pi)
    density /= sd
    return density


def normalised(weights: np.ndarray) -> np.ndarray:
    """Half of each sample's weight on itself and half shared among the rest, made symmetric."""
    check_cancelled()
    result = weights.copy()
    np.fill_diagonal(result, 0)
    sums = result.sum(axis=1)
    quarters = 0.25 / np.where(sums > 0, sums, 1)
    check_cancelled()
    result *= np.add.outer(quarters, quarters)
    check_cancelled()
    np.fill_diagonal(result, 0.5)
    return result


def fuse(
    affinities: Sequence[np.ndarray],
    neighbours: int,
    rounds: int = 20,
    progress: Progress | None = None,
) -> np.ndarray:
    """The fused network of two or more layers' affinities.

    Each round averages positive numbers, so single precision holds seven digits throughout.
    """
    watch = progress or Progress()
    views = spread(lambda weights: _View(weights, neighbours), affinities, watch.silent())
    total = np.empty_like(views[0].status)
    for done in range(rounds):
        watch.report(done / rounds)
        np.add(views[0].status, views[1].status, out=total)
        for view in views[2:]:
            total += view.status
        spread(partial(_View.diffuse, total=total), views, watch.silent())
    mean = views.pop(0).status.astype(float)
    while views:  # Each layer's room is freed as it is added.
        mean += views.pop(0).status
    watch.check()
    mean += mean.T
    return normalised(mean)


class _View:
    """One layer: its fixed nearest neighbours S and its changing network P."""

    def __init__(self, weights: np.ndarray, neighbours: int) -> None:
        status = normalised(weights)
        floor = np.partition(status, -neighbours, axis=1)[:, -neighbours].copy()
        self.nearest, self.shares = _nearest(status, floor, neighbours)
        self.status = status.astype(np.float32)
        self.scratch = np.empty_like(self.status)

    def diffuse(self, total: np.ndarray) -> None:
        """P ← N(S·(the other layers' P)·Sᵀ). N undoes any factor, so a sum serves as the mean."""
        np.subtract(total, self.status, out=self.status)
        _multiply_transposing(self.nearest, self.shares, self.status, self.scratch)
        check_cancelled()
        _multiply_transposing(self.nearest, self.shares, self.scratch, self.status)
        _normalise_in_place(self.status)


@kernel
def _nearest(status: np.ndarray, floor: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` largest entries (the higher index wins a tie), scaled to sum 1."""
    size = len(status)
    width = -(-count // _UNROLL) * _UNROLL
    nearest, shares = np.zeros((size, width), np.uint32), np.zeros((size, width), np.float32)
    for i in range(size):
        ties, total, found = count, 0.0, 0
        for j in range(size):
            if status[i, j] > floor[i]:
                ties -= 1
                total += status[i, j]
        total += ties * floor[i]
        for j in range(size - 1, -1, -1):
            if status[i, j] > floor[i] or (ties and status[i, j] == floor[i]):
                ties -= status[i, j] == floor[i]
                nearest[i, found], shares[i, found] = j, status[i, j] / total
                found += 1
    return nearest, shares


@vector_kernel
def _multiply_transposing(
    nearest: np.ndarray, shares: np.ndarray, source: np.ndarray, target: np.ndarray
) -> None:
    """target ← (S·source)ᵀ."""
    size = len(source)
    panel, band = np.zeros((size, _PANEL), np.float32), np.empty((_BAND, _PANEL), np.float32)
    for left in range(0, size, _PANEL):
        width = min(_PANEL, size - left)
        for i in range(size):
            row = source[i, left:]
            for j in range(width):
                panel[i, j] = row[j]
        for top in range(0, size, _BAND):
            height = min(_BAND, size - top)
            for b in range(height):
                for j in range(_PANEL):
                    band[b, j] = 0
                for k in range(0, nearest.shape[1], _UNROLL):
                    at, by = nearest[top + b, k:], shares[top + b, k:]
                    r0, r1, r2, r3, r4, r5 = at[0], at[1], at[2], at[3], at[4], at[5]
                    s0, s1, s2, s3, s4, s5 = by[0], by[1], by[2], by[3], by[4], by[5]
                    for j in range(_PANEL):
                        band[b, j] += (
                            s0 * panel[r0, j] + s1 * panel[r1, j] + s2 * panel[r2, j]
                        ) + (s3 * panel[r3, j] + s4 * panel[r4, j] + s5 * panel[r5, j])
            for j in range(width):
                column = target[left + j, top:]
                for b in range(height):
                    column[b] = band[b, j]


@vector_kernel
def _normalise_in_place(status: np.ndarray) -> None:
    size = len(status)
    quarters = np.empty(size, np.float32)
    for i in range(size):
        status[i, i] = total = 0.0
        for j in range(size):
            total += status[i, j]
        quarters[i] = 0.25 / max(total, 1e-30)
    for i in range(size):
        for j in range(size):
            status[i, j] *= quarters[i] + quarters[j]
        status[i, i] = 0.5
