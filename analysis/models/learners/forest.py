"""A random survival forest on the candidate genes."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analysis.models.kinds.forest import ForestModel
from analysis.models.kinds.linear import Linear
from analysis.models.learners.screens import design, top_candidates
from analysis.models.learners.training import Learnt, Training, risk_classes
from analysis.options import Options, option
from analysis.stats.learning.forest import ForestFit, grow_forest
from analysis.stats.learning.forest_model import LEAF
from analysis.work import Progress

_option = partial(option, when={"method": ["forest"]}, rare=True)


class Settings(Options):
    trees: int = _option(500, "Trees", ge=10, le=5000)
    node_size: int | None = _option(
        None,
        "Node size",
        "A node splits only if it holds twice this many patients. By default 15, or a sixth of "
        "the patients if that is less.",
        ge=1,
    )
    genes_per_split: int | None = _option(
        None, "Genes tried at each split", "By default, the square root of their number.", ge=1
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class LearntForest(Learnt):
    node_size: int
    fit: ForestFit | None = None  # Of the model's own columns; None where no tree could split.


def learn(data: Training, settings: Settings, seed: int, progress: Progress) -> LearntForest:
    survival = data.survival
    names, x, means = design(top_candidates(data, progress.part(0, 0.1)), data.clinical)
    node_size = settings.node_size or min(15, max(len(x) // 6, 3))
    fit = None
    if x.shape[1] and survival.event.any():
        fit = grow_forest(
            x,
            survival.time,
            survival.event,
            seed,
            trees=settings.trees,
            candidates=settings.genes_per_split,
            node_size=node_size,
            times=[*survival.horizons(), *data.times],
            progress=progress.part(0.1, 1),
        )
    if fit is None or (fit.forest.feature == LEAF).all():
        nothing = Linear(weights=[0.0] * len(data.clinical_columns))
        return LearntForest(
            model=nothing, features=(), fill=means[len(names) :], node_size=node_size
        )
    # A new patient needs no value for a gene on which no tree splits.
    split_on = fit.forest.feature
    kept = np.union1d(split_on[split_on != LEAF], np.arange(len(names), x.shape[1]))
    renumbered = np.where(split_on == LEAF, LEAF, np.searchsorted(kept, split_on))
    forest = replace(fit.forest, features=len(kept), feature=renumbered)
    return LearntForest(
        model=ForestModel(trees=forest),
        features=tuple(names[i] for i in kept if i < len(names)),
        fill=means[kept],
        classes=risk_classes(fit.oob_mortality),
        follow_up=float(forest.times[-1]),
        out_of_bag=fit.oob_mortality,
        node_size=node_size,
        fit=replace(fit, forest=forest),
    )
