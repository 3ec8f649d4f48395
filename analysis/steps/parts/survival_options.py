"""Options that several survival analyses share, and the patients that they choose."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort
from analysis.data.survival import Survival
from analysis.data.variable import Variable
from analysis.errors import InputError, listed
from analysis.options import option
from analysis.results.wording import number_text
from analysis.steps.frame.context import Context

STRATA = option(
    [], "Strata", "Compare patients only within the same levels of these, such as site.", rare=True
)
TIES = option("efron", "Tied times", "How events at the same time are handled.", rare=True)
REFERENCE = option(
    {},
    "Reference levels",
    "For each categorical variable, the level that the others are compared with. By default, the "
    "first in sorted order.",
    rare=True,
)
TIMES = option([], "Times", "By default, round times within the follow-up.", max_length=20)
LANDMARK = option(
    None,
    "Landmark time",
    "Use only the patients still followed after this time. Needed when a variable, such as a "
    "treatment, is only known by then.",
    rare=True,
)
SPLIT = option(
    "median",
    "Split numbers at",
    "How a variable with many different numbers is made into groups.",
    rare=True,
)

_MOST_NUMBERED_GROUPS = 6
_PARTS = {"median": 2, "tertiles": 3, "quartiles": 4}


def followed_from(
    context: Context,
    variables: Iterable[str],
    landmark: float | None,
    layers: Iterable[str] = (),
    positive: bool = False,
) -> tuple[Cohort, Survival]:
    """`context.survival`, without those whose follow-up ended by the landmark."""
    cohort, survival = context.survival(variables, layers, positive)
    if landmark is not None:
        survival.check_horizon(landmark)
        reason = f"Follow-up ended by the landmark ({landmark:g} {survival.unit})"
        cohort = context.analysed = cohort.excluding(survival.time <= landmark, reason)
        context.events = int(cohort.endpoint(survival.name).event.sum())
    return cohort, cohort.endpoint(survival.name)


def landmark_words(landmark: float | None, survival: Survival) -> str:
    if landmark is None:
        return ""
    return f" Only patients followed beyond the landmark of {landmark:g} {survival.unit} were used."


def strata_words(strata: Sequence[str]) -> str:
    return f", stratified by {listed(strata)}" if strata else ""


def chosen_times(times: Sequence[float], survival: Survival) -> list[float]:
    """The user's times, which have to lie within the follow-up, or else round ones."""
    for at in times:
        survival.check_horizon(at)
    return sorted(set(times)) or survival.horizons()


def as_groups(variable: Variable, split: str = "median") -> Variable:
    """Categories, and a few distinct numbers, are groups already; others are cut at quantiles."""
    if not variable.is_number or variable.values.nunique() <= _MOST_NUMBERED_GROUPS:
        return variable
    values, parts = variable.numbers(), _PARTS[split]
    cuts = np.unique(np.nanquantile(values, np.arange(1, parts) / parts))
    # Where most patients share the highest value, the cut goes just below it.
    cuts = np.unique(np.minimum(cuts, values[values < np.nanmax(values)].max()))
    edges = [number_text(cut) for cut in cuts]
    if len(set(edges)) < len(edges):
        edges = [repr(float(cut)) for cut in cuts]
    between = (f"{low} to {high}" for low, high in pairwise(edges))
    labels = [f"≤ {edges[0]}", *between, f"> {edges[-1]}"]
    codes = np.where(variable.present, np.searchsorted(cuts, values), -1)
    return Variable.of_codes(variable.name, codes, labels, variable.values.index)


def in_order(group: Variable, order: Sequence[str]) -> Variable:
    """The groups in the order given, which has to name each one once."""
    if not order:
        return group
    levels = [group.levels[group.level(label)] for label in order]
    if sorted(levels) != sorted(group.levels):
        raise InputError(f"'order' has to name each of {listed(group.levels, 20)} once.")
    reordered = group.categories.reorder_categories(levels)
    return replace(group, values=pd.Series(reordered, index=group.values.index))
