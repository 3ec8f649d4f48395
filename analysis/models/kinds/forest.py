"""A random survival forest. The score is its mortality."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from analysis.errors import InputError, listed
from analysis.models.model import Model
from analysis.stats.learning.forest_model import Forest


def _read(stored: Any) -> Forest:
    if isinstance(stored, Forest):
        return stored
    if not isinstance(stored, dict) or not isinstance(stored.get("features"), int):
        raise ValueError("a forest needs its number of inputs and its trees")
    try:
        arrays = {name: values for name, values in stored.items() if name != "features"}
        return Forest.from_lists(arrays, stored["features"])
    except InputError as error:
        raise ValueError(str(error)) from None


def _write(forest: Forest) -> dict[str, Any]:
    return {"features": forest.features, **forest.to_lists()}


class ForestModel(Model):
    kind: Literal["forest"] = "forest"
    trees: Annotated[Forest, PlainValidator(_read), PlainSerializer(_write)]

    def check(self, columns: Sequence[str]) -> None:
        if self.trees.features != len(columns):
            raise ValueError(f"the forest takes {self.trees.features} inputs, not {len(columns)}")

    def score(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        return self.trees.predict_mortality(x)

    def survival(self, x: np.ndarray, columns: Sequence[str], times: np.ndarray) -> np.ndarray:
        return self.trees.predict_survival(x, times)

    def describe(self, columns: Sequence[str]) -> str:
        return (
            f"score = the mean, over {len(self.trees.roots):,} survival trees, of the mortality "
            f"(summed cumulative hazard) of the patient's leaf. The trees split on "
            f"{listed(columns, 60)}; the signature file holds every split."
        )


KIND = ForestModel
