"""The subtype whose centre is nearest. Its score is that distance, and says nothing of risk."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from analysis.errors import listed
from analysis.models.model import Model


class Centroids(Model):
    kind: Literal["centroids"] = "centroids"
    centres: dict[str, list[float]]  # For each subtype, the mean of each input.
    weights: list[PositiveFloat]  # Of each input's squared difference from a centre.

    def check(self, columns: Sequence[str]) -> None:
        if len(self.centres) < 2:
            raise ValueError("there have to be at least two subtypes")
        if any(len(values) != len(columns) for values in (self.weights, *self.centres.values())):
            raise ValueError(f"the weights and each centre need {len(columns)} values")

    def distances(self, x: np.ndarray) -> np.ndarray:
        """Patients × subtypes."""
        x, weights = np.ascontiguousarray(x), np.array(self.weights)
        squares = [((x - centre) ** 2 * weights).sum(axis=1) for centre in self.centres.values()]
        return np.sqrt(np.column_stack(squares))

    def score(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        return self.distances(x).min(axis=1)

    def classify(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        return np.array(list(self.centres), dtype=object)[self.distances(x).argmin(axis=1)]

    def describe(self, columns: Sequence[str]) -> str:
        return (
            f"class = the nearest of {len(self.centres)} subtype centres in {listed(columns)}; "
            "score = the distance to it in SDs, which is no measure of risk"
        )


KIND = Centroids
