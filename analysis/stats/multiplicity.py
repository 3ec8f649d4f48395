"""Corrections for many tests. A missing p-value stays missing and does not count as a test."""

import numpy as np
from numpy.typing import ArrayLike


def bonferroni(p: ArrayLike) -> np.ndarray:
    p = np.asarray(p, dtype=float)
    return np.minimum(p * np.count_nonzero(~np.isnan(p)), 1.0)


def holm(p: ArrayLike) -> np.ndarray:
    p, rising = _ranked(p)
    adjusted = np.full(p.shape, np.nan)
    adjusted[rising] = np.maximum.accumulate(p[rising] * np.arange(rising.size, 0, -1))
    return np.minimum(adjusted, 1.0)


def benjamini_hochberg(p: ArrayLike) -> np.ndarray:
    """The q-values: the lowest false discovery rate at which each test is a discovery."""
    p, rising = _ranked(p)
    falling = rising[::-1]
    q = np.full(p.shape, np.nan)
    q[falling] = np.minimum.accumulate(p[falling] * rising.size / np.arange(rising.size, 0, -1))
    return np.minimum(q, 1.0)


def _ranked(p: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    p = np.asarray(p, dtype=float)
    return p, np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
