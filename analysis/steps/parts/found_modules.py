"""The modules that an earlier step found, and their overlap with another step's."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated

import numpy as np
import pandas as pd

from analysis.data.features import Features
from analysis.data.genes import identify
from analysis.data.layer import Layer
from analysis.errors import InputError
from analysis.models.recipe import Recipe
from analysis.models.transforms.eigengenes import NO_MODULES, Eigengenes, Module
from analysis.options import Ref, option
from analysis.stats.groups.enrichment import overlap_p
from analysis.steps.frame.context import Context
from analysis.steps.parts.gene_sets import Background

ModulesRef = Annotated[str, Ref("step", "modules")]
TESTED = "tested"  # The name of a modules step's list of the genes in its network.

JACCARD = option(
    0.05,
    "Unique below this Jaccard index",
    "A unique module shares less than this with every module of the other step.",
    rare=True,
    gt=0,
    le=1,
)
OVERLAP_LEVEL = option(
    0.05,
    "Unique above this p",
    "And no overlap of a unique module has a Fisher p-value this small.",
    rare=True,
    ge=0,
    lt=1,
)


@lru_cache(maxsize=8)
def gene_background(features: Features, tested: tuple[str, ...]) -> Background:
    """The genes behind the tested features. Transcripts named `GENE.suffix` count as their gene."""
    if not features.genes and np.mean(features.identities.entrez > 0) < 0.5:
        stems = [name.rpartition(".")[0] or name for name in features.names]
        genes = np.where(identify(stems).entrez > 0, stems, features.names)
        features = Features(features.names, tuple(genes.tolist()))
    return Background.of(features, features.find(tested))


@dataclass(frozen=True, eq=False)
class FoundModules:
    context: Context  # The modules step's own.
    recipe: Recipe
    modules: list[Module]
    tested: tuple[str, ...]

    @classmethod
    def of(cls, context: Context, step_id: str) -> "FoundModules":
        own, outputs = context.of_step(step_id), context.outputs(step_id)
        if own.step.name != "modules":
            raise InputError(f"'{step_id}' is not a modules step. Choose one that is.")
        recipe = Recipe.model_validate(outputs.layer)
        eigengenes = recipe.transforms[-1]
        assert isinstance(eigengenes, Eigengenes)
        return cls(own, recipe, eigengenes.modules, outputs.genes[TESTED].genes)

    @property
    def id(self) -> str:
        return self.context.step.id

    @property
    def names(self) -> list[str]:
        return [module.name for module in self.modules]

    @property
    def layer(self) -> Layer:
        """The genes, in the patients that the modules were found in."""
        return self.context.cohort.layer(vars(self.context.step.options)["layer"])

    @cached_property
    def background(self) -> Background:
        return gene_background(self.layer.features, self.tested)

    @cached_property
    def members(self) -> np.ndarray:
        """A mask of modules × the background's genes."""
        masks = [self.background.marked(self.layer.require(m.genes)) for m in self.modules]
        return np.array(masks, dtype=bool).reshape(len(masks), len(self.background.keys))

    def require_some(self) -> None:
        if not self.modules:
            raise InputError(f"In '{self.id}': {NO_MODULES}")


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Of each module of one step (rows) with each of another, among the genes that both tested."""

    genes: int
    sizes: tuple[np.ndarray, np.ndarray]
    common: np.ndarray
    jaccard: np.ndarray
    p: np.ndarray

    @classmethod
    def of(cls, first: FoundModules, second: FoundModules) -> "Overlaps":
        places = pd.Index(second.background.keys).get_indexer(first.background.keys)
        ours = first.members[:, places >= 0].astype(float)
        theirs = second.members[:, places[places >= 0]].astype(float)
        common, down, across = ours @ theirs.T, ours.sum(axis=1), theirs.sum(axis=1)
        jaccard = common / np.maximum(down[:, None] + across - common, 1)
        p = np.where(common > 0, overlap_p(common, down[:, None], across, ours.shape[1]), 1.0)
        return cls(ours.shape[1], (down.astype(int), across.astype(int)), common, jaccard, p)

    def reversed(self) -> "Overlaps":
        return Overlaps(self.genes, self.sizes[::-1], self.common.T, self.jaccard.T, self.p.T)

    def unique(self, jaccard: float, level: float) -> np.ndarray:
        """For each row: whether it resembles none of the other step's modules."""
        return np.all((self.jaccard < jaccard) & (self.p > level), axis=1)


def unique_words(jaccard: float, level: float) -> str:
    return (
        f"a Jaccard index under {jaccard:g} and a one-sided Fisher p over {level:g} against every "
        "module of the other step, among the genes that both networks held"
    )
