"""Preparation that was fitted once and can be applied to one new patient."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.models.tagged import Tagged, of_its_kind
from analysis.options import Options


class Transform(Tagged):
    """Frozen: a sample's new values depend on that sample alone."""

    def apply(self, layer: Layer, cohort: Cohort) -> Layer:
        """The new layer. What cannot be computed for a sample is NaN."""
        raise NotImplementedError

    def describe(self) -> str:
        """A phrase for a methods paragraph."""
        raise NotImplementedError

    def only(
        self, features: Sequence[str] | None
    ) -> tuple["Transform | None", Sequence[str] | None]:
        """This transform cut down to give just `features`, and the features that it then reads.

        None for the features means the whole layer; None for the transform, that it can go.
        """
        return self, None


AnyTransform = Annotated[
    SerializeAsAny[Transform], BeforeValidator(partial(of_its_kind, "analysis.models.transforms"))
]


class Recipe(Options):
    """How a derived layer comes from an imported one."""

    source: str
    transforms: list[AnyTransform] = []

    def then(self, *transforms: Transform) -> "Recipe":
        return Recipe(source=self.source, transforms=[*self.transforms, *transforms])

    def layer_in(self, cohort: Cohort) -> Layer:
        """The layer to start from: the one of the same name, or else the cohort's only one."""
        return cohort.layer(self.source if self.source in cohort.layers else None)

    def apply(self, cohort: Cohort, name: str) -> Layer:
        return replace(transformed(self.layer_in(cohort), self.transforms, cohort), name=name)

    def only(self, features: Sequence[str]) -> tuple["Recipe", Sequence[str] | None]:
        """The least recipe that gives `features`, and the imported features that it reads."""
        needed: Sequence[str] | None = features
        kept: list[Transform] = []
        for transform in reversed(self.transforms):
            smaller, needed = transform.only(needed)
            kept = [smaller, *kept] if smaller else kept
        return Recipe(source=self.source, transforms=kept), needed


def transformed(layer: Layer, transforms: Sequence[Transform], cohort: Cohort) -> Layer:
    for transform in transforms:
        layer = transform.apply(layer, cohort)
    return layer
