"""Hsu's risk models: for each group, logistic regression of early death on log2 gene ratios."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import expit

from analysis.data.survival import Survival
from analysis.models.kinds.logistic import HIGH, Logistic, RiskModel
from analysis.models.learners.ratio_search import (
    Outcome,
    Search,
    SearchSettings,
    ratio_option,
    ratio_values,
    search_ratios,
)
from analysis.models.learners.screens import usable
from analysis.models.learners.training import Learnt, Training, filled, median_cut
from analysis.models.transforms.ratios import Ratios
from analysis.options import Time
from analysis.stats.learning.logistic import fit_logistic
from analysis.stats.survival.censoring import censoring_weights
from analysis.stats.survival.kaplan_meier import product_limit
from analysis.work import Progress

_EVENTS_PER_WEIGHT = 5


class Settings(SearchSettings):
    horizons: list[Time] = ratio_option(
        [],
        "Horizons",
        "Death by this time is high risk: one for the cases, then one for the controls. By "
        "default, each group's median survival.",
        max_length=2,
    )
    cutoffs: list[Annotated[float, Field(gt=0, lt=1)]] = ratio_option(
        [],
        "Cut-offs",
        "The probability over which the risk is high, in the same order. By default, each "
        "group's median.",
        max_length=2,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class LearntRatios(Learnt):
    model: Logistic
    search: Search
    centres: np.ndarray  # Each group's mean log odds.

    @property
    def genes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(gene for gene, _ in self.search.pairs))

    def predict(self, data: Training) -> tuple[np.ndarray, np.ndarray]:
        """Log odds without the group's intercept, which leave-one-out must not see."""
        x = self.x(data)
        risk = self.model.log_odds(x) - self.centres[self.model.part(x)]
        return risk, self.model.classify(x, ()) == HIGH


def learn(data: Training, settings: Settings, seed: int, progress: Progress) -> LearntRatios:
    names = data.groups.names if data.groups else ("all patients",)
    outcomes = [
        outcome_of(name, rows, data.survival, horizon)
        for name, rows, horizon in zip(names, data.strata, _each(settings.horizons), strict=False)
    ]
    search = Search(list(data.ratios))
    if not data.ratios:
        search = search_ratios(data, outcomes, settings, progress)
    values = ratio_values(data.whole, search.pairs, data.cohort)
    kept = np.flatnonzero(usable(values))
    search.pairs, values = [search.pairs[i] for i in kept], values[kept]
    ratios = Ratios(pairs=search.pairs) if search.pairs else None
    x, means = filled(np.hstack([values.T, data.clinical]))
    parts, notes = [], []
    for outcome, cutoff in zip(outcomes, _each(settings.cutoffs), strict=False):
        part, remarks = risk_model(x[outcome.rows], outcome, cutoff)
        parts.append(part if data.groups else part.model_copy(update={"group": ""}))
        notes += remarks
    levels = [int(not case) for case in data.groups.level_is_case] if data.groups else [0]
    odds = [part.log_odds(x[o.rows]) for part, o in zip(parts, outcomes, strict=True)]
    return LearntRatios(
        model=Logistic(parts=parts, part_of_level=levels),
        features=ratios.names if ratios else (),
        fill=means,
        transforms=(ratios,) if ratios else (),
        follow_up=max(part.horizon for part in parts),
        notes=notes,
        search=search,
        centres=np.array([one[0] + np.mean(one - one[0]) for one in odds]),
    )


def _each(values: list[float]) -> list[float | None]:
    """A value for each of two groups, from none, one for both, or two."""
    return [values[0], values[-1]] if values else [None, None]


def outcome_of(name: str, rows: np.ndarray, survival: Survival, horizon: float | None) -> Outcome:
    time, event = survival.time[rows], survival.event[rows]
    if horizon is None:
        median = product_limit(time, event).median_time()
        # Where more than half live on, the time to which a quarter were followed.
        horizon = float(f"{median if median < time.max() else np.quantile(time, 0.75):.2g}") or 1.0
    weights = censoring_weights(time, event, horizon)
    if weights.any():
        weights /= weights[weights > 0].mean()
    return Outcome(name, rows, horizon, time <= horizon, weights)


def risk_model(
    x: np.ndarray, outcome: Outcome, cutoff: float | None
) -> tuple[RiskModel, list[str]]:
    """With what the user has to know about it."""
    known = outcome.weights > 0
    died, weights, inputs = outcome.died[known], outcome.weights[known], x.shape[1]
    fewer, notes = min(died.sum(), (~died).sum()), []
    intercept, coefficients = float(np.log((died.sum() + 0.5) / ((~died).sum() + 0.5))), [0.0]
    if not fewer:
        coefficients *= inputs
        notes.append(
            f"In {outcome.name}, nobody is known to have {'outlived' if died.any() else 'died by'} "
            f"the horizon of {outcome.horizon:g}, so everyone there gets the same risk."
        )
    else:
        fit = fit_logistic(x[known], died, weights)
        if fit.separated:
            # Clogg et al. (1991): one made-up patient for each coefficient, shared among all rows.
            extra = fit.rank / (2 * len(died))
            both = np.append(weights * died, weights * ~died) + extra
            fit = fit_logistic(np.tile(x[known], (2, 1)), np.arange(len(both)) < len(died), both)
            notes.append(
                f"In {outcome.name}, the inputs separate short from long survivors perfectly, so "
                "plain logistic regression has no finite answer. The weights were shrunk instead."
            )
        intercept, coefficients = fit.intercept, fit.coefficients.tolist()
    if 0 < fewer < _EVENTS_PER_WEIGHT * inputs:
        notes.append(
            f"In {outcome.name}, {inputs} weights rest on {died.sum()} short and {(~died).sum()} "
            "long survivors. That is too few: the probabilities will be too extreme."
        )
    part = RiskModel(
        group=outcome.name,
        intercept=intercept,
        weights=coefficients,
        horizon=outcome.horizon,
        cutoff=1.0,
    )
    cutoff = cutoff or median_cut(expit(part.log_odds(x))) or 1.0
    return part.model_copy(update={"cutoff": cutoff}), notes
