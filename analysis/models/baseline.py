"""A Cox baseline hazard as it is kept in a signature."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from analysis.data.survival import Survival
from analysis.options import Options
from analysis.stats.learning.forest import stored_times
from analysis.stats.survival.cox import baseline_hazard


class Baseline(Options):
    """The cumulative hazard at a log hazard ratio of zero, linear between the times.

    The times are round numbers, so that no training patient's time of death can be read off.
    """

    times: list[float] = Field(min_length=1)
    hazard: list[float]

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if len(self.times) != len(self.hazard):
            raise ValueError("a baseline needs one hazard for each time")
        if min(np.diff(self.times, prepend=0)) <= 0 or min(np.diff(self.hazard, prepend=0)) < 0:
            raise ValueError("a baseline's times have to rise, and its hazards cannot fall")
        return self

    @classmethod
    def fitted(cls, log_ratio: np.ndarray, survival: Survival, exact: Sequence[float]) -> Self:
        """Breslow's estimate, exact at the usual horizons and at the times `exact`."""
        times = stored_times(survival.time, survival.event, [*survival.horizons(), *exact])
        hazard = baseline_hazard(log_ratio, survival.time, survival.event).at(times)
        return cls(times=times.tolist(), hazard=hazard.tolist())

    def survival(self, log_ratio: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Patients × times; missing past the last time."""
        hazard = np.interp(times, [0.0, *self.times], [0.0, *self.hazard], right=np.nan)
        return np.exp(-np.outer(np.exp(np.minimum(log_ratio, 300.0)), hazard))
