"""New clinical variables from existing ones: bins of a number, or merged levels."""

from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from analysis.data.variable import Variable
from analysis.errors import InputError
from analysis.options import Labels, Options, VariableRef, option


class DerivedSpec(Options):
    """With neither `bins` nor `merge`, number codes simply become categories."""

    source: VariableRef = option(..., "From", "The variable to start from.")
    bins: list[float] = option([], "Cut at", "A value at a cut goes into the bin above it.")
    labels: list[str] = option([], "Bin names", "One more than there are cuts.", rare=True)
    merge: dict[str, Labels] = option({}, "Merge", "Each new level, with the levels that it takes.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.bins and self.merge:
            raise ValueError("give 'bins' or 'merge', not both")
        if any(low >= high for low, high in pairwise(self.bins)):
            raise ValueError("the cuts in 'bins' have to rise")
        if self.labels and not len(set(self.labels)) == len(self.labels) == len(self.bins) + 1:
            raise ValueError("'labels' needs different names, one more than 'bins' has cuts")
        return self


def derive(spec: DerivedSpec, variable: Variable) -> pd.Categorical:
    if spec.bins:
        between = [f"{low:g} to under {high:g}" for low, high in pairwise(spec.bins)]
        labels = spec.labels or [f"under {spec.bins[0]:g}", *between, f"{spec.bins[-1]:g} and over"]
        codes = np.searchsorted(spec.bins, variable.numbers(), side="right")
        return pd.Categorical.from_codes(np.where(variable.present, codes, -1), labels)
    new_level: dict[int, str] = {}
    for level, members in spec.merge.items():
        for member in members:
            if new_level.setdefault(variable.level(member), level) != level:
                raise InputError(f"'{member}' of '{spec.source}' is merged into two levels.")
    levels = variable.categories.categories  # Merging is the remedy for too many.
    names = {code: new_level.get(code, old) for code, old in enumerate(levels)}
    order = list(dict.fromkeys([*spec.merge, *names.values()]))
    return pd.Categorical([names.get(code) for code in variable.codes], categories=order)
