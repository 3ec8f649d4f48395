"""Logistic risk models: one for everyone, or one for each group of patients."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from analysis.models.kinds.linear import sum_words, weighted_sum
from analysis.models.model import Model
from analysis.options import Options

HIGH, LOW = "high", "low"


class RiskModel(Options):
    """The log odds of an event by `horizon`. Over the probability `cutoff` the risk is high."""

    group: str = ""
    intercept: float
    weights: list[float]
    horizon: float = Field(gt=0)
    cutoff: float = Field(ge=0, le=1)

    def log_odds(self, x: np.ndarray) -> np.ndarray:
        return weighted_sum(x[:, : len(self.weights)], self.weights, self.intercept)


class Logistic(Model):
    """The score is a probability, and is comparable only within a group.

    With groups, the signature's last clinical input holds them: `part_of_level` gives the model
    for each of its levels.
    """

    kind: Literal["logistic"] = "logistic"
    parts: list[RiskModel] = Field(min_length=1)
    part_of_level: list[int] = Field([0], min_length=1)

    def check(self, columns: Sequence[str]) -> None:
        if any(len(p.weights) + len(self.part_of_level) - 1 != len(columns) for p in self.parts):
            raise ValueError("a risk model needs one weight for each input but the groups")
        if set(self.part_of_level) != set(range(len(self.parts))):
            raise ValueError("each level needs one of the risk models, and each model a level")

    def part(self, x: np.ndarray) -> np.ndarray:
        """Which of `parts` applies to each row."""
        levels = np.column_stack([np.full(len(x), 0.5), x[:, len(self.parts[0].weights) :]])
        return np.array(self.part_of_level)[levels.argmax(axis=1)]

    def log_odds(self, x: np.ndarray) -> np.ndarray:
        return np.array([part.log_odds(x) for part in self.parts])[self.part(x), np.arange(len(x))]

    def score(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        return expit(self.log_odds(x))

    def classify(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        cutoffs = np.array([part.cutoff for part in self.parts])[self.part(x)]
        return np.where(self.score(x, columns) > cutoffs, HIGH, LOW).astype(object)

    def survival(self, x: np.ndarray, columns: Sequence[str], times: np.ndarray) -> np.ndarray:
        """Known only at the horizon of the patient's group."""
        horizons = np.array([part.horizon for part in self.parts])[self.part(x)]
        known = np.isclose(horizons[:, None], times, rtol=1e-4)
        return np.where(known, 1 - self.score(x, columns)[:, None], np.nan)

    def describe(self, columns: Sequence[str]) -> str:
        return "\n".join(
            f"{part.group + ': ' if part.group else ''}log odds of an event by {part.horizon:g} = "
            f"{sum_words(part.intercept, part.weights, columns[: len(part.weights)])}. "
            "The score is the probability"
            + (f"; over {part.cutoff:.4g} the risk is high." if part.cutoff < 1 else ".")
            for part in self.parts
        )


KIND = Logistic
