"""Residuals of a Cox fit, and the test of proportional hazards as R's `cox.zph` makes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.stats.inference import Z95, ChiSquare, score_test
from analysis.stats.survival.cox import CoxFit
from analysis.stats.survival.kaplan_meier import product_limit


@dataclass(frozen=True)
class Schoenfeld:
    """A row for each death, by rising time. `scaled` estimates each coefficient at that time."""

    time: np.ndarray
    transformed_time: np.ndarray
    residuals: np.ndarray
    scaled: np.ndarray
    scaled_variance: np.ndarray

    def trend(self, column: int, points: int = 60) -> tuple[np.ndarray, ...]:
        """(time, coefficient, low, high): a cubic in the transformed time, with its 95% band."""
        distinct, first = np.unique(self.transformed_time, return_index=True)
        grid = np.linspace(distinct[0], distinct[-1], points)
        terms = min(4, distinct.size)
        projection = np.vander(grid, terms) @ np.linalg.pinv(
            np.vander(self.transformed_time, terms)
        )
        fitted = projection @ self.scaled[:, column]
        margin = Z95 * np.sqrt(self.scaled_variance[column] * (projection**2).sum(axis=1))
        return np.interp(grid, distinct, self.time[first]), fitted, fitted - margin, fitted + margin


@dataclass(frozen=True)
class HazardsTest:
    terms: tuple[ChiSquare, ...]
    overall: ChiSquare


def schoenfeld(fit: CoxFit) -> Schoenfeld:
    likelihood, sets = fit.likelihood, fit.likelihood.sets
    residuals = _standard_residuals(fit) * fit.scale
    scaled = fit.beta + fit.events * residuals @ fit.covariance
    time = likelihood.sets.time[sets.event]
    rising = np.argsort(time, kind="stable")
    return Schoenfeld(
        time[rising],
        _transformed_time(fit)[rising],
        residuals[rising],
        scaled[rising],
        fit.events * fit.se**2,
    )


def proportional_hazards_test(
    fit: CoxFit, terms: Sequence[Sequence[int]] | None = None
) -> HazardsTest:
    """The score test for coefficients that drift with 1 − KM(t−).

    `terms` lists the columns that are tested together; by default each is tested alone. Columns
    with no finite estimate are left out.
    """
    likelihood, kept = fit.likelihood, np.flatnonzero(fit.estimable)
    g = _transformed_time(fit)
    g = g - g.mean()
    a, b, c = (likelihood.information(g**power)[np.ix_(kept, kept)] for power in (0, 1, 2))
    score = (g @ _standard_residuals(fit))[kept]
    variance = c - b @ np.linalg.solve(a, b)

    def test(columns: Sequence[int]) -> ChiSquare:
        chosen = np.isin(kept, columns)
        return score_test(score[chosen], variance[np.ix_(chosen, chosen)])

    columns = range(fit.coefficients.size)
    return HazardsTest(tuple(map(test, terms or [[k] for k in columns])), test(columns))


def _transformed_time(fit: CoxFit) -> np.ndarray:
    sets = fit.likelihood.sets
    return 1 - product_limit(sets.time, sets.event).before(sets.time[sets.event])


def _standard_residuals(fit: CoxFit) -> np.ndarray:
    """Each death's values less the mean of its risk set, which tied deaths share."""
    likelihood, sets = fit.likelihood, fit.likelihood.sets
    tied = sets.blocks[:, 2] - sets.blocks[:, 1]
    means = np.add.reduceat(likelihood.means, np.cumsum(tied) - tied) / tied[:, None]
    return likelihood.x[sets.event] - np.repeat(means, tied, axis=0)
