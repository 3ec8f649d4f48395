"""Whether predicted risks come true, and whether acting on them helps.

`risk` is each patient's predicted chance of an event by the horizon.
"""

from typing import NamedTuple

import numpy as np

from analysis.stats.inference import Z95, Interval
from analysis.stats.survival.cox import fit_cox
from analysis.stats.survival.kaplan_meier import kaplan_meier, product_limit

_PER_GROUP, _MOST_GROUPS = 25, 10


class RiskGroup(NamedTuple):
    n: int
    predicted: float
    observed: float
    low: float
    high: float


def observed_risk(time: np.ndarray, event: np.ndarray, horizon: float) -> Interval:
    survival, low, high = map(float, kaplan_meier(time, event).at(horizon))
    return Interval(1 - survival, 1 - high, 1 - low)


def calibration_groups(
    risk: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float
) -> list[RiskGroup]:
    """Patients in groups of about equal size by predicted risk; equal risks stay together."""
    count = min(max(len(risk) // _PER_GROUP, 2), _MOST_GROUPS)
    group = np.searchsorted(np.quantile(risk, np.arange(1, count) / count), risk)
    groups = []
    for rows in (group == label for label in np.unique(group)):
        seen = observed_risk(time[rows], event[rows], horizon)
        groups.append(RiskGroup(rows.sum(), risk[rows].mean(), seen.estimate, seen.low, seen.high))
    return groups


def observed_over_expected(
    risk: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float
) -> Interval:
    seen, expected = observed_risk(time, event, horizon), float(risk.mean()) or np.nan
    return Interval(seen.estimate / expected, seen.low / expected, seen.high / expected)


def net_benefit(
    treated: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float, threshold: float
) -> float:
    """True positives less false ones at the threshold's odds, per patient (Vickers et al. 2008)."""
    if not treated.any():
        return 0.0
    survival = float(product_limit(time[treated], event[treated]).survival_at(horizon))
    return float(treated.mean() * (1 - survival - survival * threshold / (1 - threshold)))


def calibration_slope(
    risk: np.ndarray, time: np.ndarray, event: np.ndarray, horizon: float
) -> Interval:
    """The Cox coefficient of the predicted log cumulative hazard, up to the horizon."""
    predicted = np.log(-np.log1p(-np.clip(risk, 1e-12, 1 - 1e-12)))
    fit = fit_cox(predicted, np.minimum(time, horizon), event & (time <= horizon))
    slope, reach = float(fit.beta[0]), Z95 * float(fit.se[0])
    return Interval(slope, slope - reach, slope + reach)
