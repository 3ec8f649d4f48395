"""Follow-up times and events."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from analysis.errors import InputError

TimeUnit = Literal["days", "weeks", "months", "years"]
ENDPOINT_NAMES = ("os", "pfs", "pfi", "efs", "dfs", "dfi", "rfs", "dss")  # The usual ones.
DAYS: dict[str, float] = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}


def length_in(unit: TimeUnit, of: TimeUnit) -> float:
    """How many of `unit` make one of `of`."""
    return DAYS[of] / DAYS[unit]


def years_in(unit: TimeUnit, count: float) -> float:
    """So many years as a horizon; in whole days, so that one year is day 365."""
    return count * 365.0 if unit == "days" else count * DAYS["years"] / DAYS[unit]


@dataclass(frozen=True, eq=False)
class Survival:
    """One endpoint, aligned with a cohort's samples."""

    name: str
    unit: TimeUnit
    time: np.ndarray  # float64
    event: np.ndarray  # bool
    competing: np.ndarray  # bool: follow-up ended with a competing event, so `event` is False
    problem: np.ndarray  # Why a sample's follow-up cannot be used, or "".

    @classmethod
    def of(cls, name: str, unit: TimeUnit, time: np.ndarray, event: np.ndarray) -> "Survival":
        """An endpoint with complete follow-up and no competing events."""
        none, fine = np.zeros(len(time), dtype=bool), np.full(len(time), "", dtype=object)
        return cls(
            name, unit, np.asarray(time, dtype=float), np.asarray(event, dtype=bool), none, fine
        )

    def take(self, rows: np.ndarray) -> "Survival":
        arrays = (self.time, self.event, self.competing, self.problem)
        return Survival(self.name, self.unit, *(array[rows] for array in arrays))

    def in_unit(self, unit: TimeUnit) -> "Survival":
        return replace(self, unit=unit, time=self.time * length_in(unit, of=self.unit))

    def years(self, count: float) -> float:
        return years_in(self.unit, count)

    def horizons(self) -> list[float]:
        """Round times with events before them and at least a tenth of the patients beyond."""
        usable = self.problem == ""
        time, event = self.time[usable], self.event[usable]
        return [
            at
            for at in (self.years(count) for count in (0.5, 1, 2, 3, 5, 10))
            if (time > at).sum() >= max(1, 0.1 * len(time)) and (event & (time <= at)).any()
        ]

    def check_horizon(self, at: float) -> None:
        last = float(np.nanmax(self.time))
        if at >= last:
            offer = ", ".join(f"{valid:g}" for valid in self.horizons()) or "an earlier time"
            raise InputError(
                f"No patient was followed beyond {at:g} {self.unit}: follow-up for '{self.name}' "
                f"ends at {last:g}. Try {offer}."
            )
