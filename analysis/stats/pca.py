"""Principal components of samples, from a Gram matrix gathered one block of features at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from analysis.stats.scaling import Scaling, feature_scaling
from analysis.work import Progress, abandonable, require_memory, spread

_PANEL = 512  # samples to a thread's share of one product
_CHUNK = 2048  # features to a product, which keeps cancelling prompt
_DENSE_UP_TO = 120  # samples; beyond this Lanczos finds a few eigenvectors sooner
_QUICK_UP_TO = 1200  # samples; a larger decomposition would keep a cancel waiting


@dataclass(frozen=True)
class Gram:
    """ZᵀZ (samples × samples), and the number of features that vary and so count in it."""

    matrix: np.ndarray
    features: int


@dataclass(frozen=True)
class Components:
    """Scores (samples × components), each one's share of the variance, and the features used."""

    scores: np.ndarray
    shares: np.ndarray
    features: int


def gram_matrix(
    blocks: Iterable[np.ndarray],
    progress: Progress | None = None,
    *,
    scale: bool = True,
    precision: type[np.floating] = np.float64,
) -> Gram:
    """ZᵀZ of z-scored features (only centred, without `scale`), in blocks of features × samples.

    The blocks are read once. `progress` is only checked for cancelling, since their number is
    not known here: report from the generator that yields them.
    """
    watch = (progress or Progress()).silent()
    matrix, features = np.zeros((0, 0)), 0
    for block in blocks:
        samples = block.shape[1]
        if not matrix.size:
            require_memory(
                16 * samples**2, f"Comparing {samples:,} samples in pairs", "Use fewer samples."
            )
            matrix = np.zeros((samples, samples))
        for start in range(0, len(block), _CHUNK):
            chunk = block[start : start + _CHUNK]
            scaling = feature_scaling(chunk)
            features += int(np.count_nonzero(scaling.sd))
            if not scale:
                scaling = Scaling(scaling.mean, np.sign(scaling.sd))
            z = scaling.z_scores(chunk).astype(precision, copy=False)
            spread(partial(_add_panel, matrix, z), range(0, samples, _PANEL), watch)
    for start in range(_PANEL, len(matrix), _PANEL):
        matrix[:start, start : start + _PANEL] = matrix[start : start + _PANEL, :start].T
    return Gram(matrix, features)


def _add_panel(matrix: np.ndarray, z: np.ndarray, start: int) -> None:
    rows = slice(start, start + _PANEL)
    panel = z[:, rows]
    matrix[rows, :start] += panel.T @ z[:, :start]
    matrix[rows, rows] += panel.T @ panel


def leading_eigenpairs(
    matrix: np.ndarray, count: int, progress: Progress | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A symmetric matrix's largest eigenvalues, falling, and their vectors as columns.

    Each vector's entry of the greatest size is positive.
    """
    size = len(matrix)
    if size <= _DENSE_UP_TO or count > size // 10:
        decompose = partial(np.linalg.eigh, matrix)
        values, vectors = decompose() if size <= _QUICK_UP_TO else abandonable(decompose)
    else:
        from scipy.sparse.linalg import LinearOperator, eigsh

        def product(vector: np.ndarray) -> np.ndarray:
            if progress:
                progress.check()
            return matrix @ vector

        operator = LinearOperator(matrix.shape, product, dtype=matrix.dtype)
        start = np.random.default_rng(0).normal(size=size)
        values, vectors = eigsh(operator, count, which="LA", v0=start, ncv=2 * count + 20)
    order = np.argsort(-values, kind="stable")[:count]
    values, vectors = values[order], vectors[:, order]
    return values, vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), range(len(order))])


def principal_components(
    blocks: Iterable[np.ndarray],
    count: int,
    progress: Progress | None = None,
    *,
    scale: bool = True,
    precision: type[np.floating] = np.float64,
) -> Components:
    """The first `count` components, or as many as the data have: none if nothing varies.

    Single `precision` is twice as quick: good enough for a picture, but not for a test.
    """
    gram = gram_matrix(blocks, progress, scale=scale, precision=precision)
    count = min(count, gram.features, len(gram.matrix) - 1)
    if count < 1:
        return Components(np.zeros((len(gram.matrix), 0)), np.zeros(0), gram.features)
    values, vectors = leading_eigenpairs(gram.matrix, count, progress)
    real = values > 1e-6 * values[0]
    scores = vectors[:, real] * np.sqrt(values[real])
    return Components(scores, values[real] / np.trace(gram.matrix), gram.features)
