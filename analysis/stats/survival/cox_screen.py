"""A Cox fit for every gene, each on its own complete cases.

Genes are fitted side by side, as the lanes of vector instructions. The few that Newton's method
does not settle quickly go to `fit_cox`, which maximises the same likelihood with more care.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.inference import two_sided_p
from analysis.stats.survival.cox import ALIASED, fit_cox, standardised
from analysis.stats.survival.cox_lanes import describe_lanes, gather_lanes, newton_step
from analysis.stats.survival.cox_likelihood import Ties
from analysis.stats.survival.risk_sets import RiskSets
from analysis.work import Progress, spread

FEW_PATIENTS = 5.0
_MOST_STEPS = 16
_SETTLED = 1e-7  # the last step, in standard errors
_LONGEST_STEP = 3.0  # in any patient's log hazard; an outlier makes full steps overshoot


class Reason(IntEnum):
    """Why a gene has no estimate."""

    NONE = 0
    NO_EVENTS = 1
    CONSTANT = 2
    ALIASED = 3
    INFINITE = 4


@dataclass(frozen=True)
class CoxScreen:
    """An entry for each gene.

    `support` is the number of patients who in effect carry the gene's variation, (Σx²)² / Σx⁴
    about its mean: about k where k patients stand out from a constant, and n/3 for normal values.
    """

    n: np.ndarray
    events: np.ndarray
    beta: np.ndarray
    se: np.ndarray
    reason: np.ndarray
    support: np.ndarray
    likelihood_ratio: np.ndarray

    @property
    def p(self) -> np.ndarray:
        return two_sided_p(self.beta, self.se)

    @property
    def p_likelihood_ratio(self) -> np.ndarray:
        """Far in the tail this holds better than Wald's `p`, which skewed genes make too small."""
        return two_sided_p(np.sqrt(self.likelihood_ratio), 1.0)

    @property
    def rests_on_few(self) -> np.ndarray:
        """Estimates that a few outlying patients decide, whose p-values are not to be trusted."""
        outlying = self.support < np.minimum(FEW_PATIENTS, self.n / 6)
        return (self.reason == Reason.NONE) & outlying


def cox_screen(
    values: np.ndarray,
    time: ArrayLike,
    event: ArrayLike,
    *,
    covariates: ArrayLike | None = None,
    strata: ArrayLike | None = None,
    ties: Ties = "efron",
    progress: Progress | None = None,
) -> CoxScreen:
    """Screen genes × patients, with NaN for missing. `covariates` are patients × terms."""
    sets = RiskSets.of(time, event, strata)
    patients = sets.order.size
    if values.shape[1] != patients or patients == 0:
        raise ValueError("values must have a column for each patient")
    z = np.empty((patients, 0)) if covariates is None else np.asarray(covariates, dtype=float)
    z = standardised((z[:, None] if z.ndim == 1 else z)[sets.order])[0]
    without_gene = fit_cox(z, sets.time, sets.event, strata=sets.stratum, ties=ties)
    kept = ~without_gene.aliased
    # An infinite coefficient starts so far out that no gene spends steps on it.
    start = without_gene.coefficients * (1 + without_gene.infinite)
    model = _Model(sets, np.ascontiguousarray(z[:, kept]), start[kept], without_gene.loglik, ties)
    watch = progress or Progress()
    lanes = 256 if z.shape[1] <= 10 else 32  # A sweep has to stay short enough to cancel.
    blocks = spread(
        lambda first: model.fit(values[first : first + lanes], watch),
        range(0, len(values), lanes),
        watch,
    )
    n, events, beta, se, reason, *rest = np.hstack([np.empty((7, 0)), *blocks])
    return CoxScreen(n.astype(int), events.astype(int), beta, se, reason.astype(int), *rest)


@dataclass(frozen=True)
class _Model:
    """What the genes share: risk sets, covariates, and the covariates' fit without a gene."""

    sets: RiskSets
    z: np.ndarray
    start: np.ndarray
    loglik: float
    ties: Ties

    def fit(self, genes: np.ndarray, progress: Progress) -> np.ndarray:
        """The fields of `CoxScreen`, as rows."""
        x = gather_lanes(np.ascontiguousarray(genes, dtype=float), self.sets.order)
        present = np.isfinite(x)
        n, events, scale, reach, support, below_top, above_bottom = describe_lanes(
            x, self.sets.event, self.sets.blocks
        )
        # The likelihood has no maximum if every death has its risk set's highest (or lowest) value.
        reason = np.where((below_top == 0) | (above_bottom == 0), Reason.INFINITE, Reason.NONE)
        reason[(below_top == 0) & (above_bottom == 0)] = Reason.ALIASED
        reason[reach == 0] = Reason.CONSTANT
        reason[events == 0] = Reason.NO_EVENTS
        mask = None if n.min() == len(x) else present
        beta, se, loglik = self._newton(x, mask, reach, reason == Reason.NONE, progress)
        without = np.full(n.size, self.loglik)
        if (partial := (reason == Reason.NONE) & (n < len(x))).any():
            blank, rows = np.zeros((len(x), partial.sum())), present.compress(partial, 1)
            without[partial] = self._newton(blank, rows, blank[0], blank[0] == 0, progress)[2]
        ratio = np.maximum(2 * (loglik - without), 0.0)
        for g in np.flatnonzero((reason == Reason.NONE) & np.isnan(ratio)):
            progress.check()
            beta[g], se[g], ratio[g], reason[g] = self._fit_alone(x[:, g], present[:, g])
        return np.array([n, events, beta / scale, se / scale, reason, support, ratio])

    def _newton(
        self,
        x: np.ndarray,
        present: np.ndarray | None,
        reach: np.ndarray,
        active: np.ndarray,
        progress: Progress,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """β, its standard error and the log-likelihood of the active genes that settle.

        A lane of zeros, whose `reach` is 0, gives the fit of the covariates alone.
        """
        lanes = np.arange(x.shape[1])
        beta, information_at, loglik = np.full((3, lanes.size), np.nan)
        coefficients = np.repeat(np.append(self.start, 0.0)[:, None], lanes.size, axis=1)
        z_reach = np.abs(self.z).max(axis=0)
        deaths = np.count_nonzero(self.sets.event)
        tolerance = ALIASED * deaths
        for steps in range(_MOST_STEPS):
            progress.check()
            # Beyond this the risks could underflow, and a zero risk marks a missing value.
            active &= z_reach @ np.abs(coefficients[:-1]) + reach * np.abs(coefficients[-1]) < 200
            if not active.any():
                break
            if active.sum() <= lanes.size // 2:
                x, coefficients = x.compress(active, 1), coefficients.compress(active, 1)
                present = None if present is None else present.compress(active, 1)
                lanes, reach, active = lanes[active], reach[active], active[active]
            risk = self._risk(x, coefficients * active if steps else None, present)
            chances = np.empty((deaths, lanes.size))
            step, information, gain = newton_step(
                self.sets.blocks, x, self.z, risk, self.ties == "efron", tolerance, chances
            )
            active &= (information > tolerance) | (reach == 0)
            length = z_reach @ np.abs(step[:-1]) + reach * np.abs(step[-1])
            coefficients += step * (_LONGEST_STEP / np.maximum(length, _LONGEST_STEP))
            settled = active & (gain < _SETTLED**2) & (reach * np.abs(step[-1]) < 1e-5)
            beta[lanes[settled]] = coefficients[-1, settled]
            information_at[lanes[settled]] = information[settled]
            loglik[lanes[settled]] = np.log(chances.compress(settled, 1)).sum(axis=0)
            active &= ~settled
        return beta, np.where(information_at > 0, information_at, np.nan) ** -0.5, loglik

    def _risk(
        self, x: np.ndarray, coefficients: np.ndarray | None, present: np.ndarray | None
    ) -> np.ndarray:
        """Patients × genes. Before the first step all genes share the risks of the start."""
        if coefficients is None:
            risk = np.empty_like(x)
            risk[:] = np.exp(self.z @ self.start)[:, None]
        else:
            risk = x * coefficients[-1]
            if self.start.size:
                risk += self.z @ coefficients[:-1]
            np.exp(risk, out=risk)
        if present is not None:
            risk *= present
        return risk

    def _fit_alone(self, gene: np.ndarray, rows: np.ndarray) -> tuple[float, float, float, Reason]:
        time, event, strata = self.sets.time[rows], self.sets.event[rows], self.sets.stratum[rows]
        fit, without = (
            fit_cox(x[rows], time, event, strata=strata, ties=self.ties)
            for x in (np.column_stack([self.z, gene]), self.z)
        )
        if not fit.estimable[-1]:
            return np.nan, np.nan, np.nan, Reason.ALIASED if fit.aliased[-1] else Reason.INFINITE
        return fit.beta[-1], fit.se[-1], fit.gain_over(without).statistic, Reason.NONE
