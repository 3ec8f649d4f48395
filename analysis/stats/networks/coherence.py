"""How strongly a module's genes go together in a data set, beside random sets of as many genes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.stats.networks.coexpression import inverse_lengths, profiles
from analysis.stats.networks.eigengenes import smaller_gram
from analysis.stats.pca import leading_eigenpairs
from analysis.work import Progress, derive_seed, spread

_DENSE_UP_TO = 160  # Without its vectors, a full decomposition is the quicker up to this size.


@dataclass(frozen=True)
class Index:
    """One index for each module, the 95th percentile of random sets, and its p-value."""

    value: np.ndarray
    random_high: np.ndarray
    p: np.ndarray


@dataclass(frozen=True)
class Coherence:
    correlation: Index  # ‖R − I‖²/K² of the K genes' Spearman matrix (Frobenius norm)
    concordance: Index  # the largest eigenvalue of their Pearson matrix, over K


def module_coherence(
    values: np.ndarray,
    modules: Sequence[np.ndarray],
    draws: int,
    seed: int,
    progress: Progress | None = None,
) -> Coherence:
    """For modules given as rows of `values` (genes × samples, all varying).

    Random sets are drawn from all the rows, without replacement.
    """
    watch = progress or Progress()
    ranked, linear = (_unit_rows(values, spearman) for spearman in (True, False))
    sizes, size_of = np.unique([len(genes) for genes in modules], return_inverse=True)

    def indices(genes: np.ndarray) -> tuple[float, float]:
        watch.check()
        return _indices(ranked[genes], linear[genes])

    def draw(number: int) -> list[tuple[float, float]]:
        rng = np.random.default_rng(derive_seed(seed, number))
        genes = rng.choice(len(values), sizes[-1], replace=False)
        return [indices(genes[:size]) for size in sizes]

    observed = np.array([indices(genes) for genes in modules])
    random = np.array(spread(draw, range(draws), watch))[:, size_of]
    return Coherence(*(_against(observed[:, i], random[:, :, i]) for i in (0, 1)))


def module_indices(genes: np.ndarray) -> tuple[float, float]:
    """The correlation and concordance indices of one module's genes × samples."""
    return _indices(_unit_rows(genes, spearman=True), _unit_rows(genes, spearman=False))


def _indices(ranked: np.ndarray, linear: np.ndarray) -> tuple[float, float]:
    count = len(ranked)
    squares = np.square(smaller_gram(ranked)).sum()
    gram = smaller_gram(linear)
    values = (
        np.linalg.eigvalsh(gram) if len(gram) <= _DENSE_UP_TO else leading_eigenpairs(gram, 1)[0]
    )
    return (squares - count) / count**2, values.max() / count


def _unit_rows(values: np.ndarray, spearman: bool) -> np.ndarray:
    rows = profiles(values, spearman)
    rows *= inverse_lengths(rows)[:, None]
    return rows


def _against(observed: np.ndarray, random: np.ndarray) -> Index:
    # A module that holds every gene is its own random set, up to rounding: that is a tie.
    as_large = (random >= observed - 1e-12).sum(axis=0)
    p = (1 + as_large) / (1 + len(random))
    return Index(observed, np.quantile(random, 0.95, axis=0), p)
