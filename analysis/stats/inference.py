"""Large-sample tests and intervals that the survival statistics share."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr

Z95 = 1.959963984540054


def two_sided_p(estimate: np.ndarray | float, se: np.ndarray | float) -> np.ndarray:
    """The Wald p-value against zero; missing where there is no standard error."""
    return 2 * ndtr(-np.abs(estimate) / np.where(np.greater(se, 0), se, np.nan))


@dataclass(frozen=True)
class ChiSquare:
    """A chi-square test. With no degrees of freedom nothing was tested, and `p` is missing."""

    statistic: float
    df: int

    @property
    def p(self) -> float:
        return float(chdtrc(self.df, max(self.statistic, 0.0))) if self.df > 0 else np.nan


def score_test(score: np.ndarray, variance: np.ndarray) -> ChiSquare:
    """UᵀV⁻U, with as many degrees of freedom as the variance has dimensions."""
    values, vectors = np.linalg.eigh(variance)
    kept = values > 1e-10 * max(values.max(initial=0.0), 1e-3)
    statistic = np.sum((score @ vectors[:, kept]) ** 2 / values[kept])
    return ChiSquare(float(statistic), int(kept.sum()))


@dataclass(frozen=True)
class Estimate:
    """A statistic with each patient's influence on it (the infinitesimal jackknife).

    Estimates from the same patients, in the same order, can be subtracted and averaged, and the
    standard error then allows for their correlation.
    """

    value: float
    influence: np.ndarray
    bounds: tuple[float, float] = (0.0, 1.0)

    @property
    def se(self) -> float:
        return float(np.sqrt(self.influence @ self.influence))

    @property
    def low(self) -> float:
        return float(np.maximum(self.value - Z95 * self.se, self.bounds[0]))

    @property
    def high(self) -> float:
        return float(np.minimum(self.value + Z95 * self.se, self.bounds[1]))

    def p(self, null: float = 0.0) -> float:
        return float(two_sided_p(self.value - null, self.se))

    def __sub__(self, other: "Estimate") -> "Estimate":
        bounds = (self.bounds[0] - other.bounds[1], self.bounds[1] - other.bounds[0])
        return Estimate(self.value - other.value, self.influence - other.influence, bounds)
