"""Gene-set tests. A set is an array of places among the genes that were measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from analysis.work import Progress, spread


@dataclass(frozen=True)
class Overlap:
    observed: np.ndarray
    expected: np.ndarray
    p: np.ndarray


@dataclass(frozen=True)
class SetTests:
    """For each set, the one-sided p-values of its lying above and below the other genes."""

    p_up: np.ndarray
    p_down: np.ndarray

    @property
    def p(self) -> np.ndarray:
        return np.minimum(2 * np.minimum(self.p_up, self.p_down), 1)

    def __and__(self, other: "SetTests") -> "SetTests":
        """Both tests must reject, in the same direction: valid under the null of either."""
        return SetTests(np.maximum(self.p_up, other.p_up), np.maximum(self.p_down, other.p_down))


@dataclass(frozen=True)
class RankTests(SetTests):
    auc: np.ndarray  # The chance that a gene of the set ranks above one outside it.


def overlap_p(
    observed: np.ndarray | int, first: np.ndarray | int, second: np.ndarray | int, genes: int
) -> np.ndarray:
    """The chance that lists of these sizes, drawn from `genes`, share so many genes or more."""
    from scipy.stats import hypergeom

    return hypergeom.sf(observed - 1, genes, first, second)


def over_representation(hits: np.ndarray, sets: Sequence[np.ndarray]) -> Overlap:
    """One-sided Fisher tests; `hits` marks the listed genes among all that were measured."""
    sizes = np.array([len(members) for members in sets])
    owner = np.repeat(np.arange(len(sets)), sizes)
    observed = np.bincount(owner[hits[np.concatenate(sets)]], minlength=len(sets))
    # Each p is slow to compute, and thousands of sets have the same two counts.
    distinct, which = np.unique(observed * (len(hits) + 1) + sizes, return_inverse=True)
    common, size = np.divmod(distinct, len(hits) + 1)
    return Overlap(
        observed, sizes * hits.mean(), overlap_p(common, size, hits.sum(), len(hits))[which]
    )


def against_random_sets(statistic: np.ndarray, sets: Sequence[np.ndarray]) -> RankTests:
    """Rank-sum tests, as limma's `geneSetTest`. They take the genes to be independent."""
    _, tie, runs = np.unique(statistic, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(runs) - (runs - 1) / 2)[tie]
    total = float(len(statistic))
    m = np.array([len(members) for members in sets], dtype=float)
    n = np.where(m < total, total - m, np.nan)
    shift = np.array([ranks[members].sum() for members in sets]) - m * (total + 1) / 2
    variance = m * n * (total + 1) / 12 * (1 - (runs**3.0 - runs).sum() / max(total**3 - total, 1))
    sd = np.sqrt(np.where(variance > 0, variance, np.nan))
    return RankTests(ndtr((0.5 - shift) / sd), ndtr((0.5 + shift) / sd), 0.5 + shift / (m * n))


def against_shuffled_patients(
    z: np.ndarray, unit: np.ndarray, sets: Sequence[np.ndarray], progress: Progress | None = None
) -> SetTests:
    """Test each set's mean z against that of all genes, allowing for genes that vary together.

    With outcomes shuffled, two genes' z-scores are correlated as their values are. So a
    contrast wᵀz has the standard deviation ‖wᵀU‖, where U holds the genes' `unit_rows`.
    """
    mean_z, mean_row = z.mean(), unit.mean(axis=0, dtype=float)

    def standardised(members: np.ndarray) -> float:
        sd = np.linalg.norm(unit[members].mean(axis=0, dtype=float) - mean_row)
        return (z[members].mean() - mean_z) / sd if sd > 1e-9 else np.nan

    batches = [sets[start : start + 100] for start in range(0, len(sets), 100)]
    shift = np.concatenate(spread(lambda some: list(map(standardised, some)), batches, progress))
    return SetTests(ndtr(-shift), ndtr(shift))
