"""Quantile normalisation to a frozen target, with preprocessCore's rule for ties."""

from typing import Literal

import numpy as np
from pydantic import Field

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.models.recipe import WholeLayer
from analysis.work import check_cancelled, spread

_AT_ONCE = 16  # samples


class Quantile(WholeLayer):
    kind: Literal["quantile"] = "quantile"
    target: list[float] = Field(min_length=2)  # Rising; linear values or log2 ones.
    linear: bool = False

    @classmethod
    def fit(cls, layer: Layer) -> "Quantile":
        """The mean over samples of each one's sorted values, stretched where some are missing."""
        linear, count = layer.scale in ("linear", "counts"), len(layer.features)
        known = (
            np.sort(column[np.isfinite(column)])
            for column in layer.read("linear" if linear else "log2").T
        )
        total, samples = np.zeros(count), 0
        for column in known:
            check_cancelled()
            if column.size > 1:
                total += np.interp(
                    np.linspace(0, column.size - 1, count), np.arange(column.size), column
                )
                samples += 1
        return cls(features=count, target=(total / max(samples, 1)).tolist(), linear=linear)

    def apply(self, layer: Layer, cohort: Cohort) -> Layer:
        self.check_size(layer)
        values, target = layer.read("linear" if self.linear else "log2"), np.array(self.target)
        places = np.arange(len(target), dtype=float)

        def normalise(start: int) -> None:
            samples = values[:, start : start + _AT_ONCE].T.copy()  # Each together in memory.
            for sample in samples:
                known = np.isfinite(sample)
                _, which, ties = np.unique(sample[known], return_inverse=True, return_counts=True)
                mid_ranks = np.cumsum(ties) - (ties + 1) / 2
                at = mid_ranks * ((len(target) - 1) / max(known.sum() - 1, 1))
                sample[known] = np.interp(at, places, target)[which]
            values[:, start : start + _AT_ONCE] = samples.T

        spread(normalise, range(0, values.shape[1], _AT_ONCE))
        return layer.with_values(
            values, "linear" if self.linear else layer.log2_scale, "quantile-normalised"
        )

    def describe(self) -> str:
        return "quantile normalisation to the mean distribution of the training samples"


KIND = Quantile
