"""The mean of a gene set, less that of a second set if there is one.

On ranks within the sample, this is the single-sample rank score.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from analysis.errors import listed
from analysis.models.kinds.linear import weighted_sum
from analysis.models.model import Model


class Mean(Model):
    kind: Literal["mean"] = "mean"
    down: int = Field(0, ge=0)  # So many of the last columns are the set that counts against.

    def check(self, columns: Sequence[str]) -> None:
        if not columns or self.down > len(columns):
            raise ValueError("a mean needs genes, and cannot subtract more than it has")

    def score(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        up = len(columns) - self.down
        return weighted_sum(x, [1 / up if i < up else -1 / self.down for i in range(x.shape[1])], 0)

    def describe(self, columns: Sequence[str]) -> str:
        up = len(columns) - self.down
        sides = (("", columns[:up]), ("− ", columns[up:]))
        means = (f"{sign}mean({listed(names, 200)})" for sign, names in sides if names)
        return f"score = {' '.join(means)}"


KIND = Mean
