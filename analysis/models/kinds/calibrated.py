"""Another model's score, with a Cox model of that score fitted on a new cohort."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from analysis.models.baseline import Baseline
from analysis.models.model import AnyModel, Model


class Calibrated(Model):
    """The log hazard ratio is `slope` × (score − `centre`)."""

    kind: Literal["calibrated"] = "calibrated"
    model: AnyModel
    centre: float
    slope: float
    baseline: Baseline

    def check(self, columns: Sequence[str]) -> None:
        self.model.check(columns)

    def score(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        return self.model.score(x, columns)

    def why_undefined(self, row: np.ndarray, columns: Sequence[str]) -> str:
        return self.model.why_undefined(row, columns)

    def survival(self, x: np.ndarray, columns: Sequence[str], times: np.ndarray) -> np.ndarray:
        return self.baseline.survival(self.slope * (self.score(x, columns) - self.centre), times)

    def describe(self, columns: Sequence[str]) -> str:
        return (
            f"{self.model.describe(columns)}\nRecalibrated: survival at t = exp(−H₀(t) × "
            f"exp({self.slope:.6g} × (score − c))), with c = {self.centre:.6g}"
        )


KIND = Calibrated
