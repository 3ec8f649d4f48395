"""Freezing clusters into a rule that places one new patient and holds no patient's own values."""

from collections.abc import Iterable, Sequence

import numpy as np

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.models.kinds.centroids import Centroids
from analysis.models.locking import layer_input
from analysis.models.recipe import Recipe
from analysis.models.scoring import score_cohort
from analysis.models.signature import Signature
from analysis.stats.scaling import feature_scaling
from analysis.work import Progress, spread

SMALLEST_SUBTYPE = 5  # The centre of fewer patients would come close to describing one of them.
MOST_FEATURES = 500  # of a layer
_MISSING_ALLOWED = 0.1


def subtype_rule(
    name: str,
    cohort: Cohort,
    layers: Sequence[tuple[Recipe, Layer]],
    labels: np.ndarray,
    progress: Progress,
) -> Signature | None:
    """Nearest centre of z-scored features, each layer weighing the same. Labels count from 0.

    None if fewer than two clusters are large enough to have a centre.
    """
    kept = np.flatnonzero(np.bincount(labels) >= SMALLEST_SUBTYPE)
    if len(kept) < 2:
        return None
    members = np.equal.outer(labels, kept)
    inputs, centres, weights = [], [], []
    for recipe, whole in layers:
        layer = whole.take_features(_telling_features(whole, members, progress))
        values = layer.log2()
        scaling = feature_scaling(values)
        shifts = scaling.z_scores(values) @ members / members.sum(axis=0)
        inputs.append(layer_input(recipe, cohort, layer, missing_allowed=_MISSING_ALLOWED))
        centres.append(scaling.mean + scaling.sd * shifts.T)
        weights += (1 / (scaling.sd**2 * len(values) * len(layers))).tolist()
    by_name = dict(zip(map(_class_name, kept.tolist()), np.hstack(centres).tolist(), strict=True))
    return Signature(name=name, inputs=inputs, model=Centroids(centres=by_name, weights=weights))


def _class_name(label: int) -> str:
    return f"subtype {label + 1}"


def _labels_of(classes: Iterable[str]) -> np.ndarray:
    return np.array([int(name.split()[-1]) - 1 if name else -1 for name in classes], dtype=int)


def placed_by(rule: Signature, cohort: Cohort) -> np.ndarray:
    """Each sample's label under a `subtype_rule`; −1 where it gives none."""
    return _labels_of(score_cohort(rule, cohort).label)


def _telling_features(layer: Layer, members: np.ndarray, progress: Progress) -> np.ndarray:
    """The well-measured features that differ most between the clusters, in order of name."""

    def between(span: slice) -> np.ndarray:
        values = layer.log2(span)
        scaling = feature_scaling(values)
        squares = ((scaling.z_scores(values) @ members) ** 2 / members.sum(axis=0)).sum(axis=1)
        gaps = np.isnan(values).mean(axis=1) > _MISSING_ALLOWED
        return np.where(scaling.sd > 0, np.where(gaps, 0, squares.round(9)), -1)

    squares = np.concatenate(spread(between, layer.spans(), progress))
    names = np.array(layer.names)
    best = np.lexsort((names, -squares))[:MOST_FEATURES]
    best = best[squares[best] > 0] if squares.max() > 0 else best[squares[best] == 0]
    return best[np.argsort(names[best])]


def placed_without_themselves(rule: Signature, cohort: Cohort, labels: np.ndarray) -> np.ndarray:
    """As `placed_by`, for the clustered patients, each left out of their own centre."""
    assert isinstance(rule.model, Centroids)
    scores, centres = score_cohort(rule, cohort), _labels_of(rule.model.centres)
    own = np.equal.outer(labels, centres)
    # Without one of its m patients, a centre is m/(m − 1) times as far from that patient.
    stretch = np.where(own, own.sum(axis=0) / (own.sum(axis=0) - 1), 1)
    nearest = centres[(rule.model.distances(scores.x) * stretch).argmin(axis=1)]
    return np.where(scores.comparable, nearest, -1)
