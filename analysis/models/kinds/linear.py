"""A weighted sum. With a baseline it is a Cox model, and the sum is a log hazard ratio."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from analysis.models.baseline import Baseline
from analysis.models.model import Model


class Linear(Model):
    kind: Literal["linear"] = "linear"
    weights: list[float]
    intercept: float = 0.0
    baseline: Baseline | None = None

    def check(self, columns: Sequence[str]) -> None:
        if len(self.weights) != len(columns):
            raise ValueError(f"there are {len(self.weights)} weights for {len(columns)} inputs")

    def score(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        return weighted_sum(x, self.weights, self.intercept)

    def describe(self, columns: Sequence[str]) -> str:
        text = f"score = {sum_words(self.intercept, self.weights, columns)}"
        return f"{text}; survival at t = exp(−H₀(t) × exp(score))" if self.baseline else text

    def survival(
        self, x: np.ndarray, columns: Sequence[str], times: np.ndarray
    ) -> np.ndarray | None:
        return self.baseline.survival(self.score(x, columns), times) if self.baseline else None


def weighted_sum(x: np.ndarray, weights: Sequence[float], intercept: float) -> np.ndarray:
    # Rows that lie together in memory are summed in the same order, alone or in a batch.
    return np.ascontiguousarray(x * np.array(weights)).sum(axis=1) + intercept


def sum_words(intercept: float, weights: Sequence[float], columns: Sequence[str]) -> str:
    terms = [(intercept, ""), *((w, f" × {c}") for w, c in zip(weights, columns, strict=True))]
    text = " ".join(f"{'−' if w < 0 else '+'} {abs(w):.6g}{name}" for w, name in terms if w)
    return ("−" if text.startswith("−") else "") + text[2:] or "0"


KIND = Linear
