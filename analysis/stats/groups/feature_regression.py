"""Least squares of every feature on one variable, each on its own known values."""

import numpy as np

from analysis.stats.groups.t_statistics import TTests
from analysis.stats.scaling import Moments


def regress_features(
    values: np.ndarray, variable: np.ndarray, covariates: np.ndarray | None = None
) -> TTests:
    """The slope of each row (features × patients), adjusted for patients × covariates.

    The variable and covariates must be complete. The slope is NaN where, among a feature's
    patients, the variable is constant or follows from the covariates.
    """
    rows = Moments.of(np.asarray(values, dtype=float))
    columns = np.column_stack([variable] if covariates is None else [variable, covariates])
    scale = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
    standard = (columns - columns.mean(axis=0)) / scale
    x, others = standard[:, 0], np.column_stack([np.ones(len(standard)), standard[:, 1:]])
    complete = rows.n == len(x)
    sums = np.empty((4, len(rows.n)))
    sums[:, complete] = _partial_sums(rows.centred[complete], np.ones((1, len(x))), x, others)
    if not complete.all():
        known = ~np.isnan(values[~complete]) * 1.0
        sums[:, ~complete] = _partial_sums(rows.centred[~complete], known, x, others)
    xx, xy, explained, rank = sums
    xx = np.where(xx > 1e-9 * np.maximum(rows.n, 1), xx, np.nan)
    residual = rows.squares - explained - xy**2 / xx
    residual[residual < 1e-13 * rows.squares] = 0
    df = rows.n - rank - 1
    variance = residual / np.where(df > 0, df, np.nan)
    return TTests(xy / xx / scale[0], variance, 1 / xx / scale[0] ** 2, df)


def _partial_sums(
    y: np.ndarray, known: np.ndarray, x: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """x′x and x′y after `others` are taken out, what those explain of y′y, and their rank."""
    gram = np.stack([(known * column) @ others for column in others.T], axis=1)
    sizes, axes = np.linalg.eigh(gram)
    kept = sizes > 1e-10 * sizes[:, -1:]
    whiten = axes / np.sqrt(np.where(kept, sizes, np.inf))[:, None, :]
    on_x = (((known * x) @ others)[:, None, :] @ whiten)[:, 0]
    on_y = ((y @ others)[:, None, :] @ whiten)[:, 0]
    xx = known @ x**2 - (on_x**2).sum(axis=1)
    xy = y @ x - (on_x * on_y).sum(axis=1)
    return np.array(np.broadcast_arrays(xx, xy, (on_y**2).sum(axis=1), kept.sum(axis=1)))
