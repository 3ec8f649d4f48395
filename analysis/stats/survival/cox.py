"""The Cox proportional hazards model, fitted as R's `coxph` fits it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.inference import Z95, ChiSquare, two_sided_p
from analysis.stats.survival.cox_likelihood import Likelihood, Ties, invert
from analysis.stats.survival.risk_sets import RiskSets
from analysis.work import Progress

_CONVERGED = 1e-9  # relative change of the log-likelihood, as in R
_MOST_STEPS = 60
# Information for each death, on columns of unit spread, below which a column says nothing.
ALIASED = 1e-11
_COLLAPSED = 1e-14


@dataclass(frozen=True)
class BaselineHazard:
    """The cumulative hazard of a patient whose linear predictor is zero."""

    time: np.ndarray
    cumulative: np.ndarray

    def at(self, times: ArrayLike) -> np.ndarray:
        return np.append(0.0, self.cumulative)[np.searchsorted(self.time, times, side="right")]

    def survival(self, linear_predictor: ArrayLike, times: ArrayLike) -> np.ndarray:
        """Predicted survival, as patients × times."""
        risk = np.exp(np.minimum(np.asarray(linear_predictor, dtype=float), 300.0))
        return np.exp(-np.multiply.outer(risk, self.at(times)))


@dataclass(frozen=True)
class CoxFit:
    """A fitted model.

    `coefficients` always predict: zero for an aliased column, and the last finite step for an
    infinite one. `beta` and all that follows from it are for reporting, and are missing for both.
    """

    coefficients: np.ndarray
    covariance: np.ndarray
    aliased: np.ndarray
    infinite: np.ndarray
    centre: np.ndarray
    null_loglik: float
    score_test: ChiSquare
    likelihood: Likelihood  # at the optimum, on centred columns divided by `scale`
    scale: np.ndarray

    @property
    def n(self) -> int:
        return self.likelihood.risk.size

    @property
    def events(self) -> int:
        return self.likelihood.hazard.size

    @property
    def loglik(self) -> float:
        return self.likelihood.loglik

    @property
    def df(self) -> int:
        return int(np.count_nonzero(~self.aliased))

    @property
    def estimable(self) -> np.ndarray:
        return ~(self.aliased | self.infinite)

    @property
    def beta(self) -> np.ndarray:
        return np.where(self.estimable, self.coefficients, np.nan)

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(np.where(self.estimable, np.diag(self.covariance), np.nan))

    @property
    def p(self) -> np.ndarray:
        return two_sided_p(self.beta, self.se)

    @property
    def likelihood_ratio_test(self) -> ChiSquare:
        return ChiSquare(2 * (self.loglik - self.null_loglik), self.df)

    @property
    def wald_test(self) -> ChiSquare:
        scaled = self.coefficients * self.scale
        statistic = float(scaled @ self.likelihood.information() @ scaled)
        return ChiSquare(np.nan if self.infinite.any() else statistic, self.df)

    def gain_over(self, smaller: "CoxFit") -> ChiSquare:
        """The likelihood-ratio test against a model nested in this one."""
        if (self.n, self.events) != (smaller.n, smaller.events):
            raise ValueError("nested models must be fitted on the same patients")
        return ChiSquare(max(2 * (self.loglik - smaller.loglik), 0.0), self.df - smaller.df)

    def linear_predictor(self, x: ArrayLike) -> np.ndarray:
        """The log hazard ratio against the average training patient, without any offset."""
        return (_as_columns(x) - self.centre) @ self.coefficients

    def baseline(self, stratum: int = 0) -> BaselineHazard:
        """The baseline of the stratum at this place among the sorted labels."""
        sets = self.likelihood.sets
        inside = sets.stratum[sets.event] == stratum
        time, slot = np.unique(sets.time[sets.event][inside], return_inverse=True)
        hazard = self.likelihood.hazard[inside] * np.exp(-self.likelihood.shift)
        return BaselineHazard(time, np.cumsum(np.bincount(slot, hazard)))


def hazard_ratios(beta: np.ndarray, se: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hazard ratios with their lower and upper 95% Wald limits."""
    with np.errstate(over="ignore"):
        return np.exp(beta), np.exp(beta - Z95 * se), np.exp(beta + Z95 * se)


def fit_cox(
    x: ArrayLike,
    time: ArrayLike,
    event: ArrayLike,
    *,
    strata: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    ties: Ties = "efron",
    progress: Progress | None = None,
) -> CoxFit:
    """Fit patients × terms (or one vector), complete cases only. No terms gives the null model."""
    sets = RiskSets.of(time, event, strata)
    x = _as_columns(x)
    offset = np.zeros(len(x)) if offset is None else np.asarray(offset, dtype=float)
    if len(x) != sets.order.size or not (np.isfinite(x).all() and np.isfinite(offset).all()):
        raise ValueError("every patient needs a finite value of every term")
    x, offset = x[sets.order], offset[sets.order]
    standard, centre, scale = standardised(x)

    null = Likelihood.at(sets, standard, offset, ties == "efron")
    score, inverse = null.score(), invert(null.information(), ALIASED * max(null.hazard.size, 1))
    aliased = np.diag(inverse) == 0
    at_zero = ChiSquare(float(score @ inverse @ score), int(np.count_nonzero(~aliased)))
    if aliased.any():
        standard[:, aliased] = 0.0
        null = Likelihood.at(sets, standard, offset, null.efron)

    null_variance = np.diag(inverse)
    best, beta, step, inverse = _maximise(null, offset, inverse, progress or Progress())
    # At a finite optimum the next Newton step vanishes. On the way to infinity it never shrinks,
    # until the information is lost in rounding.
    moving = np.abs(step) > 1e-3 * np.maximum(np.abs(beta), 1.0)
    infinite = ~aliased & (moving | (np.diag(inverse) <= 0))
    if infinite.any():  # A term that varies only where the risk has gone to zero is lost with it.
        infinite |= np.diag(inverse) > 1e4 * null_variance
    covariance = inverse / np.outer(scale, scale)
    return CoxFit(
        beta / scale, covariance, aliased, infinite, centre, null.loglik, at_zero, best, scale
    )


def baseline_hazard(
    linear_predictor: ArrayLike, time: ArrayLike, event: ArrayLike, ties: Ties = "breslow"
) -> BaselineHazard:
    """The baseline that goes with a linear predictor fitted elsewhere, such as by the lasso."""
    nothing = np.empty((np.size(time), 0))
    return fit_cox(nothing, time, event, offset=linear_predictor, ties=ties).baseline()


def standardised(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Columns with mean 0 and spread 1 (constant ones all zero), their centres and scales."""
    if len(x) == 0:
        return x.copy(), np.zeros(x.shape[1]), np.ones(x.shape[1])
    centre = x.mean(axis=0)
    centred = x - centre
    scale = np.sqrt((centred**2).mean(axis=0))
    constant = scale <= 1e-13 * np.abs(centre)
    centred[:, constant], scale[constant] = 0.0, 1.0
    return np.ascontiguousarray(centred / scale), centre, scale


def _as_columns(x: ArrayLike) -> np.ndarray:
    x = np.asarray(x, dtype=float)
    return x[:, None] if x.ndim == 1 else x


def _maximise(
    best: Likelihood, offset: np.ndarray, inverse: np.ndarray, progress: Progress
) -> tuple[Likelihood, np.ndarray, np.ndarray, np.ndarray]:
    """Newton's method from zero with step halving.

    Returns the likelihood and coefficients reached, the next step and the inverse information.
    """
    beta, step, length = np.zeros(len(inverse)), inverse @ best.score(), 1.0
    for _ in range(_MOST_STEPS if step.any() else 0):
        progress.check()
        candidate = beta + length * step
        trial = Likelihood.at(best.sets, best.x, best.x @ candidate + offset, best.efron)
        usable = np.isfinite(trial.loglik) and trial.hazard.max() < 1e290
        converged = length == 1 and abs(trial.loglik - best.loglik) <= -_CONVERGED * best.loglik
        if not usable or (trial.loglik < best.loglik and not converged):
            length /= 2
            continue
        best, beta, length = trial, candidate, 1.0
        inverse = invert(best.information(), _COLLAPSED * best.hazard.size)
        step = inverse @ best.score()
        if converged:
            break
    return best, beta, step, inverse
