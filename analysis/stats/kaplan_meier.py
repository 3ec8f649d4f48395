"""The Kaplan-Meier curve and what is read from it, by R's conventions with log-log bands."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.inference import Z95
from analysis.stats.risk_sets import checked_outcome, from_here_on

_ROUNDING = float(np.sqrt(np.finfo(float).eps))


class Median(NamedTuple):
    """Each of the three is missing where its curve does not reach one half."""

    estimate: float
    low: float
    high: float


class RestrictedMean(NamedTuple):
    estimate: float
    se: float


@dataclass(frozen=True)
class KaplanMeier:
    """A row for each distinct time, of events or of censoring. The curve starts at 1 before it."""

    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def at(self, times: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Survival and its limits. Past the follow-up they are missing, unless all have died."""
        slot = np.searchsorted(self.time, times, side="right")
        unknown = (np.asarray(times) > self.time[-1]) & (self.survival[-1] > 0)
        survival, low, high = (
            np.where(unknown, np.nan, np.append(1.0, curve)[slot])
            for curve in (self.survival, self.low, self.high)
        )
        return survival, low, high

    def before(self, times: ArrayLike) -> np.ndarray:
        """Survival just before each time."""
        return np.append(1.0, self.survival)[np.searchsorted(self.time, times)]

    def at_risk_at(self, times: ArrayLike) -> np.ndarray:
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, times)]

    def median(self) -> Median:
        return Median(*map(self._halfway, (self.survival, self.low, self.high)))

    def restricted_mean(self, horizon: float) -> RestrictedMean:
        """The area under the curve up to `horizon`; missing where the curve is unknown there."""
        if np.isnan(self.at(horizon)[0]):
            return RestrictedMean(np.nan, np.nan)
        inside = self.time <= horizon
        widths = np.diff(np.concatenate([[0.0], self.time[inside], [horizon]]))
        area_after = from_here_on(widths * np.append(1.0, self.survival[inside]))
        variance = area_after[1:] ** 2 @ greenwood_terms(self.at_risk, self.events)[inside]
        return RestrictedMean(float(area_after[0]), float(np.sqrt(variance)))

    def _halfway(self, curve: np.ndarray) -> float:
        """Where `curve` falls to one half; the midpoint of a stretch at exactly one half."""
        reached = self.time[curve < 0.5 + _ROUNDING]
        if reached.size == 0:
            return np.nan
        passed = self.time[curve < 0.5 - _ROUNDING]
        return float(reached[0] + (passed[0] if passed.size else self.time[-1])) / 2


def kaplan_meier(time: ArrayLike, event: ArrayLike) -> KaplanMeier:
    time, event = checked_outcome(time, event)
    times, slot, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(slot[event], minlength=times.size)
    at_risk = from_here_on(leaving)
    survival = np.cumprod(1 - events / at_risk)
    low, high = log_log_band(survival, np.sqrt(np.cumsum(greenwood_terms(at_risk, events))))
    return KaplanMeier(times, at_risk, events, leaving - events, survival, low, high)


def median_follow_up(time: ArrayLike, event: ArrayLike) -> Median:
    """The median of the reverse Kaplan-Meier curve, in which censoring is the event."""
    time, event = checked_outcome(time, event)
    return kaplan_meier(time, ~event).median()


def greenwood_terms(at_risk: np.ndarray, events: np.ndarray) -> np.ndarray:
    """d / (n (n − d)), and 0 where the curve ends."""
    left = at_risk - events
    return np.divide(events / at_risk, left, out=np.zeros(left.size), where=left > 0)


def log_log_band(share: np.ndarray, se_of_log: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """95% limits of a proportion: both 1 where it is 1, and missing where it is 0."""
    inside = (share > 0) & (share < 1)
    safe = np.where(inside, share, 0.5)
    power = np.exp(np.minimum(Z95 * se_of_log / -np.log(safe), 700.0))
    edge = np.where(share >= 1, 1.0, np.nan)
    return np.where(inside, safe**power, edge), np.where(inside, safe ** (1 / power), edge)
