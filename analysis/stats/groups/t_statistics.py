"""Effects with standard errors, their t-tests, and limma's moderation of them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, polygamma, stdtr


@dataclass(frozen=True)
class TTests:
    """One test a feature: se² = variance × leverage. NaN where there is no residual spread."""

    effect: np.ndarray
    variance: np.ndarray
    leverage: np.ndarray
    df: np.ndarray

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(np.where(self.variance > 0, self.variance * self.leverage, np.nan))

    @property
    def t(self) -> np.ndarray:
        return self.effect / self.se

    @property
    def p(self) -> np.ndarray:
        return 2 * stdtr(self.df, -np.abs(self.t))


def moderated(tests: TTests) -> TTests:
    """Shrink each variance towards that of all features (Smyth 2004; limma's `eBayes`).

    Constant features are given no test and no say in the prior.
    """
    tested = np.isfinite(tests.effect) & ((tests.variance != 0) | (tests.effect != 0))
    informative = tested & (tests.df > 0) & np.isfinite(tests.variance)
    variance, df = tests.variance[informative], tests.df[informative]
    if np.count_nonzero(variance) < 3:
        return tests
    prior, prior_df = _prior(variance, df)
    own_df = np.where(informative, tests.df, 0)
    own_share = own_df / (own_df + prior_df)
    shrunk = own_share * np.where(informative, tests.variance, 0) + (1 - own_share) * prior
    total_df = np.minimum(own_df + prior_df, df.sum())
    return TTests(tests.effect, np.where(tested, shrunk, np.nan), tests.leverage, total_df)


def _prior(variance: np.ndarray, df: np.ndarray) -> tuple[float, float]:
    """The scaled F distribution that matches the moments of the log variances."""
    variance = np.maximum(variance, 1e-5 * (np.median(variance) or 1))
    logs = np.log(variance) - digamma(df / 2) + np.log(df / 2)
    distinct, counts = np.unique(df, return_counts=True)
    excess = logs.var(ddof=1) - np.average(polygamma(1, distinct / 2), weights=counts)
    if excess <= 0:
        return float(variance.mean()), np.inf
    half = 0.5 + 1 / excess
    for _ in range(50):  # Newton's method for trigamma(half) = excess.
        trigamma = polygamma(1, half)
        half += trigamma * (1 - trigamma / excess) / polygamma(2, half)
    return float(np.exp(logs.mean() + digamma(half) - np.log(half))), float(2 * half)
