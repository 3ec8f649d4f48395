"""A heat map of z-scores under bars of clinical annotation."""

from collections.abc import Sequence

import numpy as np

from analysis.data.variable import Variable
from analysis.results.figures import Axis, HeatMap, Strip
from analysis.stats.scaling import feature_scaling

_Z_LIMIT = 3.0


def z_scores(values: np.ndarray) -> np.ndarray:
    """Of each row; a missing value stays missing."""
    return np.where(np.isnan(values), np.nan, feature_scaling(values).z_scores(values))


def strip_of(variable: Variable) -> Strip:
    if variable.is_number and len(variable.categories.categories) > 2:
        return Strip(variable.name, variable.numbers())
    codes = np.where(variable.present, variable.codes, np.nan)
    return Strip(variable.name, codes, variable.levels)


def z_score_map(
    z: np.ndarray,
    genes: Sequence[str],
    samples: Sequence[str],
    strips: Sequence[Strip],
    order: np.ndarray,
) -> HeatMap:
    """With the samples put in `order`."""
    return HeatMap(
        z[:, order],
        tuple(genes),
        tuple(samples[i] for i in order),
        "z-score",
        limits=(-_Z_LIMIT, _Z_LIMIT),
        strips=tuple(Strip(strip.label, strip.values[order], strip.levels) for strip in strips),
        x=Axis(f"{len(order):,} samples"),
    )
