"""Hsu's search: from survival genes that two groups share to a few ratios to reference genes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.errors import InputError, listed
from analysis.models.learners.screens import cox_screened, top_candidates, usable
from analysis.models.learners.training import Training, filled
from analysis.models.transforms.ratios import Ratios
from analysis.options import CohortRef, Options, option
from analysis.stats.groups.two_groups import compare_groups
from analysis.stats.learning.logistic import Selection, backward_aic
from analysis.work import Progress

Pair = tuple[str, str]
ratio_option = partial(option, when={"method": ["ratio-logistic"]}, rare=True)


class SearchSettings(Options):
    references: list[str] = ratio_option(
        ["TBP", "IPO8", "GAPDH", "RPL13A", "SDHA"],
        "Reference genes",
        "Genes whose level hardly changes in this tissue. The default is Hsu's, for brain.",
        min_length=1,
        max_length=50,
        rare=False,
    )
    cox_p: float = ratio_option(0.01, "Cox screen: p under", gt=0, le=1)
    protective: bool = ratio_option(
        False, "Keep protective genes too", "The paper keeps only hazard ratios over 1."
    )
    t_test_p: float = ratio_option(0.05, "t-test around the horizon: p under", gt=0, le=1)
    majority: float = ratio_option(
        0.5,
        "Majority rule",
        "A gene has to be above its reference gene in more than this share of one group, and "
        "below it in more than this share of the other.",
        ge=0,
        lt=1,
    )
    consistency: list[CohortRef] = ratio_option(
        [],
        "Further cohorts for the majority rule",
        "They help to choose the ratios, so they count as training and cannot validate.",
    )
    consistent_in: int = ratio_option(1, "The rule has to hold in so many of them", ge=1)
    most_ratios: int = ratio_option(
        30, "Most ratios for the AIC search", "Those with the clearest majorities.", ge=1, le=100
    )


class Stage(NamedTuple):
    name: str
    words: str
    left: int


class Outcome(NamedTuple):
    """Death by one group's horizon. Weights average 1 over those whose fate is known."""

    name: str
    rows: np.ndarray
    horizon: float
    died: np.ndarray
    weights: np.ndarray


@dataclass
class Search:
    pairs: list[Pair] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)
    shared: tuple[str, ...] = ()  # The genes that passed the screens and the t-tests.
    # The ratios that entered the AIC search, and their shares above zero in the two groups.
    entered: list[Pair] = field(default_factory=list)
    shares: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    selection: Selection | None = None

    def count(self, name: str, words: str, left: int) -> None:
        self.stages.append(Stage(name, words, int(left)))


def search_ratios(
    data: Training, outcomes: Sequence[Outcome], settings: SearchSettings, progress: Progress
) -> Search:
    search = Search()
    references = reference_genes(data.whole, settings.references)
    search.shared = _shared_genes(search, data, outcomes, settings, progress.part(0, 0.8))
    pairs = [(g, r) for g in search.shared if g not in references for r in references]
    search.count("ratios", f"Ratios to {listed(references, 10)}", len(pairs))
    # With one group of patients, its short and long survivors take the place of the two groups.
    case, weights = outcomes[0].died, outcomes[0].weights
    if data.groups:
        case, weights = data.groups.case == 1, np.ones(len(data.cohort))
    values = ratio_values(data.whole, pairs, data.cohort)
    sides = (case & (weights > 0), ~case & (weights > 0))
    margins = _margins(values, sides)
    direction, passed = margins.argmax(axis=0), margins.max(axis=0) > settings.majority
    passed &= usable(values)
    words = f"Over {settings.majority:.0%} above the reference on one side, and below on the other"
    search.count("majority", words, passed.sum())
    if data.further:
        passed &= _agreeing(data, pairs, direction, settings.majority) >= settings.consistent_in
        words = f"The same in at least {settings.consistent_in} of {listed(settings.consistency)}"
        search.count("consistency", words, passed.sum())
    ranked = np.argsort(-np.where(passed, margins.max(axis=0), -1), kind="stable")
    chosen = np.sort(ranked[: min(passed.sum(), settings.most_ratios)])
    if len(chosen) < passed.sum():
        search.count("clearest", "Those with the clearest majorities", len(chosen))
    if len(chosen):
        search.entered = [pairs[i] for i in chosen]
        search.shares = np.column_stack([_share(values[chosen][:, side], 1) for side in sides])
        x = filled(values[chosen].T)[0]
        search.selection = backward_aic(x, case, weights, progress=progress.silent())
        search.pairs = [search.entered[i] for i in search.selection.columns]
    search.count("aic", "After backward elimination by AIC", len(search.pairs))
    return search


def reference_genes(layer: Layer, names: Sequence[str]) -> list[str]:
    """Those that the layer has, as it spells them."""
    found = [layer.names[at] for at in layer.features.find(names) if at >= 0]
    if not found:
        raise InputError(
            f"The layer '{layer.name}' has none of the reference genes {listed(names)}. Name "
            "genes that it has in 'references'."
        )
    return list(dict.fromkeys(found))


def ratio_values(layer: Layer, pairs: Sequence[Pair], cohort: Cohort) -> np.ndarray:
    if not pairs:
        return np.empty((0, len(layer.columns)))
    return Ratios(pairs=list(pairs)).apply(layer, cohort).log2()


def _shared_genes(
    search: Search,
    data: Training,
    outcomes: Sequence[Outcome],
    settings: SearchSettings,
    progress: Progress,
) -> tuple[str, ...]:
    search.count("genes", "Genes to start from", len(data.candidates.names))
    layer = top_candidates(data, progress.silent())
    if layer is not data.candidates:
        search.count("top", "The best by a Cox screen of all patients", len(layer.names))
    signs = []
    rule = f"{'' if settings.protective else 'hazard ratio over 1 and '}p under {settings.cox_p:g}"
    for number, outcome in enumerate(outcomes):
        part = progress.item(number, len(outcomes))
        rows = outcome.rows
        effect, p = cox_screened(layer.take_samples(rows), data.survival.take(rows), part)
        passed = (p < settings.cox_p) & (settings.protective | (effect > 0))
        signs.append(np.where(passed, np.sign(effect), 0))
        search.count(f"cox_{number + 1}", f"Cox screen in {outcome.name}: {rule}", passed.sum())
    shared = np.flatnonzero(np.abs(np.sum(signs, axis=0)) == len(outcomes))
    if len(outcomes) > 1:
        search.count("overlap", "In both, with the same direction", len(shared))
    for outcome in outcomes:
        values = layer.log2(shared)[:, outcome.rows][:, outcome.weights > 0]
        died = outcome.died[outcome.weights > 0]
        if len(shared) and died.any() and not died.all():
            p = compare_groups(values[:, died], values[:, ~died], "student").p
            shared = shared[p < settings.t_test_p]
        else:
            shared = shared[:0]
    words = f"Different in short and long survivors: t-test p under {settings.t_test_p:g}"
    search.count("t_test", words, len(shared))
    return tuple(sorted(layer.names[i] for i in shared))


def _share(values: np.ndarray, sign: int) -> np.ndarray:
    return (sign * values > 0).sum(axis=1) / np.maximum(np.isfinite(values).sum(axis=1), 1)


def _margins(values: np.ndarray, sides: Sequence[np.ndarray]) -> np.ndarray:
    """The smaller of the two majorities: for high in cases and low in controls, and the reverse."""
    cases, controls = (values[:, side] for side in sides)
    return np.array([np.minimum(_share(cases, s), _share(controls, -s)) for s in (1, -1)])


def _agreeing(
    data: Training, pairs: Sequence[Pair], direction: np.ndarray, majority: float
) -> np.ndarray:
    """For each ratio, the number of further cohorts in which the rule holds the same way."""
    count = np.zeros(len(pairs), dtype=int)
    for other in data.further:
        margins = _margins(ratio_values(other.layer, pairs, other.cohort), other.groups.masks)
        count += margins[direction, np.arange(len(pairs))] > majority
    return count
