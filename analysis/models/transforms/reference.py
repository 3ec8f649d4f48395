"""Every gene relative to reference genes: −ΔCt for qPCR, a log2 ratio otherwise."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.errors import listed
from analysis.models.recipe import Transform, rows_for


class Reference(Transform):
    kind: Literal["reference"] = "reference"
    genes: list[str] = Field(min_length=1)

    unit_free: ClassVar[bool] = True

    def apply(self, layer: Layer, cohort: Cohort) -> Layer:
        level = sum(rows_for(layer, self.genes)) / len(self.genes)
        return layer.mapped(lambda values, span: values - level, "log2", "log2", "ratio")

    def describe(self) -> str:
        return f"log2 ratios to the geometric mean of {listed(self.genes, 20)}"

    def only(self, features: Sequence[str] | None) -> tuple[Transform | None, Sequence[str] | None]:
        return self, None if features is None else list(dict.fromkeys([*features, *self.genes]))


KIND = Reference
