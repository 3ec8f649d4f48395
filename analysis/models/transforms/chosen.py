"""The features that passed a filter."""

from collections.abc import Sequence
from typing import Literal

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.models.recipe import Transform


class Chosen(Transform):
    kind: Literal["chosen"] = "chosen"
    features: list[str]
    rule: str = ""

    def apply(self, layer: Layer, cohort: Cohort) -> Layer:
        positions = layer.features.find(self.features)
        return layer.take_found(positions)

    def describe(self) -> str:
        return f"keeping the {len(self.features):,} features {self.rule}".strip()

    def only(self, features: Sequence[str] | None) -> tuple[Transform | None, Sequence[str] | None]:
        return (self, self.features) if features is None else (None, features)


KIND = Chosen
