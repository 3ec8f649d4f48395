"""Weights that let the patients who were followed stand in for those who were censored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.survival.risk_sets import checked_outcome, from_here_on


@dataclass(frozen=True)
class Censoring:
    """G, the Kaplan-Meier curve of censoring. At a tied time, deaths leave its risk set first."""

    time: np.ndarray
    event: np.ndarray
    weights: np.ndarray
    distinct: np.ndarray
    slot: np.ndarray
    at_risk: np.ndarray
    censored: np.ndarray
    uncensored: np.ndarray  # G before each distinct time, and after the last

    @classmethod
    def of(cls, time: ArrayLike, event: ArrayLike, weights: ArrayLike | None = None) -> "Censoring":
        time, event = checked_outcome(time, event)
        weights = np.ones(time.size) if weights is None else np.asarray(weights, dtype=float)
        distinct, slot = np.unique(time, return_inverse=True)
        censored = np.bincount(slot, weights * ~event)
        at_risk = from_here_on(np.bincount(slot, weights))
        hazard = _share(censored, np.append(at_risk[1:], 0.0) + censored)
        uncensored = np.append(1.0, np.cumprod(1 - hazard))
        return cls(time, event, weights, distinct, slot, at_risk, censored, uncensored)

    def until_own_time(self) -> np.ndarray:
        """1 / G(T−) for each patient."""
        return self._inverse(self.slot)

    def until(self, horizon: float) -> np.ndarray:
        """1 / G(T−) for a death by `horizon`, 1 / G(horizon) if followed beyond it, else 0."""
        known = self.event | (self.time > horizon)
        return known * self._inverse(self._times_survived(horizon))

    def influence(self, sensitivity: np.ndarray, horizon: float) -> np.ndarray:
        """Each patient's influence on a statistic through G.

        `sensitivity` is the statistic's derivative by the logarithm of each weight of `until`.
        As in riskRegression, deaths at a tied time count as at risk of censoring here.
        """
        by_times = np.bincount(self._times_survived(horizon), sensitivity, self.distinct.size + 1)
        effect = _share(from_here_on(by_times)[1:], self.at_risk)
        compensator = np.cumsum(effect * _share(self.censored, self.at_risk))
        return self.weights * (~self.event * effect[self.slot] - compensator[self.slot])

    def _times_survived(self, horizon: float) -> np.ndarray:
        return np.minimum(self.slot, np.searchsorted(self.distinct, horizon, side="right"))

    def _inverse(self, times_survived: np.ndarray) -> np.ndarray:
        return _share(np.ones(times_survived.size), self.uncensored[times_survived])


def censoring_weights(time: ArrayLike, event: ArrayLike, horizon: float) -> np.ndarray:
    """Each patient's weight in a question about death by `horizon`; 0 if censored by then."""
    return Censoring.of(time, event).until(horizon)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(part.size), where=whole > 0)
