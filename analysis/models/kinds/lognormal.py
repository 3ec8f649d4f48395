"""A log-normal survival model. The score is the log of how much sooner the event is expected."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.special import ndtr

from analysis.errors import listed
from analysis.models.kinds.linear import weighted_sum
from analysis.models.model import Model


class LogNormal(Model):
    kind: Literal["lognormal"] = "lognormal"
    means: list[float]
    sds: list[PositiveFloat]
    weights: list[float]  # The change in log time for one SD of each input.
    intercept: float  # The log time expected at a score of zero.
    spread: PositiveFloat  # The SD of a new patient's log time about what is expected.
    landmark: float = Field(0.0, ge=0)  # The model's clock starts here, for those still at risk.

    def check(self, columns: Sequence[str]) -> None:
        if any(len(values) != len(columns) for values in (self.means, self.sds, self.weights)):
            raise ValueError(f"the means, SDs and weights each need {len(columns)} values")

    def score(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        return -weighted_sum((x - self.means) / self.sds, self.weights, 0.0)

    def describe(self, columns: Sequence[str]) -> str:
        clock = f"t − {self.landmark:g}" if self.landmark else "t"
        given = f", for a patient still at risk at {self.landmark:g}" if self.landmark else ""
        return (
            f"score = −Σ weight × (value − mean)/SD over {listed(columns, 3)}, as listed in the "
            f"signature file\nsurvival at t = 1 − Φ((ln({clock}) − {self.intercept:.6g} + score)"
            f"/{self.spread:.6g}){given}"
        )

    def survival(self, x: np.ndarray, columns: Sequence[str], times: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            log_time = np.log(np.maximum(np.asarray(times, dtype=float) - self.landmark, 0))
        return ndtr((self.intercept - self.score(x, columns)[:, None] - log_time) / self.spread)


KIND = LogNormal
