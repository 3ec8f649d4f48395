"""Describing training data in a signature, so that a new patient's can be checked against it."""

from typing import Literal

import numpy as np

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.models.recipe import Recipe
from analysis.models.signature import LayerInput
from analysis.stats.scaling import feature_scaling


def layer_input(
    recipe: Recipe,
    cohort: Cohort,
    features: Layer,
    form: Literal["log2", "linear"] = "log2",
    missing_allowed: float = 0.0,
    unit_free: bool = False,
) -> LayerInput:
    """`features` is the recipe's layer on the training patients, cut down to the model's inputs.

    With `missing_allowed`, up to that share of a patient's features take the training mean.
    """
    source, least = recipe.layer_in(cohort), recipe.only(features.names)[0]
    unit_free |= any(transform.unit_free for transform in least.transforms)
    summaries = np.hstack([value_summary(block) for block in features.blocks(form)])
    return LayerInput(
        layer=source.name,
        features=list(features.names),
        form=form,
        transforms=least.transforms,
        scale=None if unit_free else source.scale,
        unit=None if unit_free else source.unit,
        ranges=list(zip(*summaries[:2].tolist(), strict=True)),
        moments=list(zip(*summaries[2:].tolist(), strict=True)),
        duplicate_genes=source.features.merge_rule,
        fill=summaries[2].tolist() if missing_allowed else None,
        missing_allowed=missing_allowed,
    )


def value_summary(values: np.ndarray) -> np.ndarray:
    """Low, high, mean and SD. The range is whole SDs from the mean, so it shows no patient."""
    scaling = feature_scaling(values)
    reach = np.maximum(4, np.ceil(np.abs(scaling.z_scores(values)).max(axis=1) + 0.5)) * scaling.sd
    scale = 10.0 ** np.clip(2 - np.floor(np.log10(np.maximum(reach, 1e-3))), 0, None)
    low, high = np.floor((scaling.mean - reach) * scale), np.ceil((scaling.mean + reach) * scale)
    return np.array([low / scale, high / scale, scaling.mean, scaling.sd])
