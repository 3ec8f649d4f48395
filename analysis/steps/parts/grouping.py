"""Any variable as the groups of a survival analysis."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from analysis.data.variable import Variable
from analysis.errors import InputError, listed
from analysis.results.wording import number_text

_MOST_NUMBERED_GROUPS = 6
_PARTS = {"median": 2, "tertiles": 3, "quartiles": 4}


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
