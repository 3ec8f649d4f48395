"""Each gene's rank among all the genes of its own sample."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from analysis.data.cohort import Cohort
from analysis.data.features import Features
from analysis.data.layer import Layer
from analysis.errors import InputError
from analysis.models.recipe import Transform, rows_for

_FEWEST = 200  # A panel of chosen genes is no background to rank against.


class Ranks(Transform):
    """From −0.5 for a sample's lowest gene to 0.5 for its highest; ties share their mean rank."""

    kind: Literal["ranks"] = "ranks"
    features: list[str] = Field(min_length=1)

    unit_free: ClassVar[bool] = True

    def apply(self, layer: Layer, cohort: Cohort) -> Layer:
        if len(layer.features) < (needed := max(_FEWEST, 2 * len(self.features))):
            raise InputError(
                f"A rank score sets its genes against the rest of the sample, and the layer "
                f"'{layer.name}' has only {len(layer.features):,}. It needs {needed:,} or more."
            )
        own = rows_for(layer, self.features)
        halves, known = np.zeros(own.shape), np.zeros(own.shape[1])
        for block in layer.blocks():
            ordered = np.sort(block.T, axis=1)
            for sample, values in enumerate(ordered):
                halves[:, sample] += np.searchsorted(values, own[:, sample], "left")
                halves[:, sample] += np.searchsorted(values, own[:, sample], "right")
            known += (~np.isnan(block)).sum(axis=0)
        ranks = halves / (2 * np.where(known >= needed, known, np.nan)) - 0.5
        ranks[np.isnan(own)] = np.nan
        return layer.with_values(ranks, "as-is", "rank", Features(tuple(self.features)))

    def describe(self) -> str:
        return "each gene's rank within its own sample, from −0.5 to 0.5"

    def only(self, features: Sequence[str] | None) -> tuple[Transform | None, Sequence[str] | None]:
        return self, None


KIND = Ranks
