"""Gene-set tests. A set is an array of places among the genes that were measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from analysis.stats.assumptions import Moments
from analysis.work import Progress, spread


@dataclass(frozen=True)
class Overlap:
    observed: np.ndarray
    expected: np.ndarray
    p: np.ndarray


@dataclass(frozen=True)
class RankEnrichment:
    """`auc` is the chance that a gene of the set has a higher statistic than one outside it."""

    auc: np.ndarray
    p_up: np.ndarray
    p_down: np.ndarray

    @property
    def p(self) -> np.ndarray:
        return np.minimum(2 * np.minimum(self.p_up, self.p_down), 1)


def overlap_p(
    observed: np.ndarray, first: np.ndarray, second: np.ndarray, genes: int
) -> np.ndarray:
    """The chance that lists of these sizes, drawn from `genes`, share so many genes or more."""
    from scipy.stats import hypergeom

    return hypergeom.sf(observed - 1, genes, first, second)


def over_representation(hits: np.ndarray, sets: Sequence[np.ndarray]) -> Overlap:
    """One-sided Fisher tests; `hits` marks the listed genes among all that were measured."""
    sizes = np.array([len(members) for members in sets])
    observed = np.array([np.count_nonzero(hits[members]) for members in sets])
    return Overlap(observed, sizes * hits.mean(), overlap_p(observed, sizes, hits.sum(), len(hits)))


def rank_enrichment(
    statistic: np.ndarray,
    sets: Sequence[np.ndarray],
    correlation: np.ndarray | float = 0.0,
    df: float = np.inf,
) -> RankEnrichment:
    """Rank-sum tests of each set against all other genes.

    With no correlation this is limma's `geneSetTest`. Genes of a set that vary together widen
    the null distribution as in limma's `camera` (Wu and Smyth 2012); `df` belongs to the
    estimate of their mean correlation.
    """
    _, tie, runs = np.unique(statistic, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(runs) - (runs - 1) / 2)[tie]
    total = float(len(statistic))
    m = np.array([len(members) for members in sets], dtype=float)
    n = np.where(m < total, total - m, np.nan)
    shift = np.array([ranks[members].sum() for members in sets]) - m * (total + 1) / 2
    rho = np.clip(correlation, 0, 1)
    within = (m - 1) * ((n - 1) * np.arcsin(rho / 2) + np.arcsin((rho + 1) / 2))
    variance = m * n * (np.arcsin(1) + (n - 1) * np.arcsin(0.5) + within) / (2 * np.pi)
    variance *= 1 - (runs**3.0 - runs).sum() / max(total**3 - total, 1)
    sd = np.sqrt(np.where(variance > 0, variance, np.nan))
    return RankEnrichment(
        0.5 + shift / (m * n), stdtr(df, (0.5 - shift) / sd), stdtr(df, (0.5 + shift) / sd)
    )


def unit_rows(values: np.ndarray) -> np.ndarray:
    """Rows centred and of length 1, so that their products are correlations; 0 if unknown."""
    rows = Moments.of(np.asarray(values, dtype=float))
    return rows.centred / np.sqrt(np.where(rows.squares > 0, rows.squares, 1))[:, None]


def mean_correlation(
    unit: np.ndarray, sets: Sequence[np.ndarray], progress: Progress | None = None
) -> np.ndarray:
    """The mean correlation between two genes of each set, from `unit_rows` of genes × patients."""
    lengths = np.einsum("ij,ij->i", unit, unit, dtype=float)

    def of_set(members: np.ndarray) -> float:
        total = unit[members].sum(axis=0, dtype=float)
        pairs = len(members) * (len(members) - 1)
        return (total @ total - lengths[members].sum()) / max(pairs, 1)

    batches = [sets[start : start + 100] for start in range(0, len(sets), 100)]
    return np.concatenate(spread(lambda batch: list(map(of_set, batch)), batches, progress))
