"""A score written as a formula of its inputs."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

from analysis.errors import InputError, listed
from analysis.models.formula import Expression, parse_formula
from analysis.models.model import Model


@lru_cache(maxsize=64)
def _parsed(formula: str, columns: tuple[str, ...]) -> Expression:
    return parse_formula(formula, frozenset(columns))


class Formula(Model):
    kind: Literal["formula"] = "formula"
    formula: str

    def check(self, columns: Sequence[str]) -> None:
        try:
            names = _parsed(self.formula, tuple(columns)).names
        except InputError as error:
            raise ValueError(str(error)) from None
        if strangers := [name for name in names if name not in columns]:
            raise ValueError(f"the formula uses {listed(strangers)}, not among the inputs")

    def _evaluate(self, x: np.ndarray, columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        values = dict(zip(columns, x.T, strict=True))
        return _parsed(self.formula, tuple(columns)).evaluate(values, len(x))

    def score(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        return self._evaluate(x, columns)[0]

    def describe(self, columns: Sequence[str]) -> str:
        return self.formula

    def why_undefined(self, row: np.ndarray, columns: Sequence[str]) -> str:
        zeros = [name for name, value in zip(columns, row, strict=True) if value == 0]
        hint = f" ({listed(zeros)} {'is' if len(zeros) == 1 else 'are'} 0)" if zeros else ""
        return f"The formula is undefined: {self._evaluate(row[None], columns)[1][0]}{hint}"


KIND = Formula
