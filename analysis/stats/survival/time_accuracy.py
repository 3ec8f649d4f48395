"""How well a score foretells death by a horizon: ROC curve, AUC and Brier score.

As in R's riskRegression, cases died by the horizon (T ≤ t), controls were followed beyond it, and
both are weighted by the inverse of their chance to be uncensored. A higher score means a higher
risk. `groups` and `weights` are as in `concordance`. Without a case or a control, the value is
missing.
"""

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.groups.roc import roc_curve
from analysis.stats.inference import Estimate
from analysis.stats.survival.censoring import Censoring
from analysis.stats.survival.concordance import concordant_share


def time_auc(
    score: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    horizon: float,
    *,
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
) -> Estimate:
    censoring = Censoring.of(time, event, weights)
    weight, control = censoring.weights * censoring.until(horizon), censoring.time > horizon
    auc = concordant_share(score, control.astype(float), ~control, weight, weight, groups)
    return _estimate(auc.value, auc.influence + censoring.influence(auc.influence, horizon))


def time_roc(
    score: ArrayLike, time: ArrayLike, event: ArrayLike, horizon: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(cut-off, 1 − specificity, sensitivity) of calling a score at or above each cut-off."""
    censoring = Censoring.of(time, event)
    weight, control = censoring.until(horizon), censoring.time > horizon
    curve = roc_curve(score, ~control, weight)
    return curve.threshold, curve.false_positive_rate, curve.sensitivity


def brier_score(
    risk: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    horizon: float,
    *,
    weights: ArrayLike | None = None,
) -> Estimate:
    """The mean squared error of `risk`, each patient's predicted chance of death by `horizon`."""
    censoring = Censoring.of(time, event, weights)
    died = censoring.time <= horizon
    if died.all():
        return Estimate(np.nan, np.full(died.size, np.nan))
    share = censoring.weights / censoring.weights.sum()
    loss = share * censoring.until(horizon) * (died - np.asarray(risk, dtype=float)) ** 2
    brier = float(loss.sum())
    return _estimate(brier, loss - share * brier + censoring.influence(loss, horizon))


def _estimate(value: float, influence: np.ndarray) -> Estimate:
    """riskRegression takes the variance of the influences with n − 1."""
    return Estimate(value, influence * np.sqrt(influence.size / max(influence.size - 1, 1)))
