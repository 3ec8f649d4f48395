"""Each row's tests of normality and of equal variance."""

import numpy as np
from scipy.special import fdtrc, log_ndtr, ndtr

from analysis.stats.scaling import Moments

FEWEST_FOR_NORMALITY = 8


def anderson_darling(sorted_rows: Moments) -> np.ndarray:
    """The p-value of R's `nortest::ad.test`; NaN for a constant row or under eight values."""
    n = sorted_rows.n
    testable = (n >= FEWEST_FOR_NORMALITY) & (sorted_rows.squares > 0)
    size = np.where(testable, n, np.nan)
    z = sorted_rows.centred / np.sqrt(np.where(testable, sorted_rows.variance, 1))[:, None]
    # One normal tail gives both logarithms: ln Φ(−|z|) and ln Φ(|z|).
    tail = ndtr(-np.abs(z))
    far, near = np.log(np.maximum(tail, 1e-300)), np.log1p(-tail)
    far[tail < 1e-300] = log_ndtr(-np.abs(z[tail < 1e-300]))
    place = np.arange(z.shape[1])
    if (n < z.shape[1]).any():
        missing = place >= n[:, None]
        far[missing] = near[missing] = 0
    # Σ (2i−1)·ln Φ(z) + (2n+1−2i)·ln Φ(−z), regrouped around n.
    log_odds = np.copysign(near - far, z)
    total = log_odds @ (2.0 * place + 1) + n * (far + near - log_odds).sum(axis=1)
    b = (-size - total / size) * (1 + 0.75 / size + 2.25 / size**2)
    c = np.minimum(b, 10)
    return np.select(
        [b < 0.2, b < 0.34, b < 0.6, b < 10, b >= 10],
        [
            -np.expm1(-13.436 + 101.14 * c - 223.73 * c**2),
            -np.expm1(-8.318 + 42.796 * c - 59.938 * c**2),
            np.exp(0.9177 - 4.279 * c - 1.38 * c**2),
            np.exp(1.2937 - 5.709 * c + 0.0186 * c**2),
            3.7e-24,
        ],
        np.nan,
    )


def levene(first: Moments, second: Moments) -> np.ndarray:
    """The p-value of Levene's test on absolute distances from each group's mean."""
    m, n = first.n, second.n
    with np.errstate(invalid="ignore", divide="ignore"):
        a, b = np.abs(first.centred).sum(axis=1) / m, np.abs(second.centred).sum(axis=1) / n
        within = np.maximum(first.squares - m * a**2 + second.squares - n * b**2, 0)
        return fdtrc(1, m + n - 2, (a - b) ** 2 * m * n / (m + n) * (m + n - 2) / within)
