"""From genes to the eigengenes of their modules, with frozen means, SDs and loadings."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from analysis.data.cohort import Cohort
from analysis.data.features import Features
from analysis.data.layer import Layer
from analysis.errors import InputError, listed
from analysis.models.recipe import Transform, rows_for
from analysis.options import Options
from analysis.stats.networks.eigengenes import Eigengene
from analysis.stats.scaling import Scaling

NO_MODULES = "No modules were found, so there are no eigengenes. Lower γ in the modules step."


class Module(Options):
    name: str
    genes: list[str]
    means: list[float]
    sds: list[PositiveFloat]
    loadings: list[float]
    share: float  # of the module's variance that its eigengene carried where it was fitted

    @classmethod
    def of(cls, name: str, genes: Sequence[str], fit: Eigengene) -> "Module":
        means, sds, loadings = (v.tolist() for v in (*vars(fit.scaling).values(), fit.loadings))
        return cls(
            name=name, genes=list(genes), means=means, sds=sds, loadings=loadings, share=fit.share
        )

    @model_validator(mode="after")
    def _aligned(self) -> Self:
        if {len(self.means), len(self.sds), len(self.loadings)} != {len(self.genes)}:
            raise ValueError(f"{self.name} needs a mean, an SD and a loading for each gene")
        if not any(self.loadings):
            raise ValueError(f"{self.name} has no loadings")
        return self

    def values(self, layer: Layer) -> np.ndarray:
        genes = rows_for(layer, self.genes)
        scaling = Scaling(np.array(self.means), np.array(self.sds))
        return Eigengene(scaling, np.array(self.loadings), self.share).values(genes)


class Eigengenes(Transform):
    kind: Literal["eigengenes"] = "eigengenes"
    modules: list[Module]

    def apply(self, layer: Layer, cohort: Cohort) -> Layer:
        if not self.modules:
            raise InputError(NO_MODULES)
        values = np.array([module.values(layer) for module in self.modules])
        names = tuple(module.name for module in self.modules)
        return layer.with_values(values, "as-is", None, Features(names))

    def describe(self) -> str:
        names = listed(module.name for module in self.modules)
        return f"eigengenes with frozen loadings ({names})"

    def only(self, features: Sequence[str] | None) -> tuple["Eigengenes", Sequence[str]]:
        kept = [module for module in self.modules if features is None or module.name in features]
        genes = dict.fromkeys(gene for module in kept for gene in module.genes)
        return Eigengenes(modules=kept), list(genes)


KIND = Eigengenes
