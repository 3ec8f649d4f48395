"""Applying a signature. Each sample's answer depends on that sample alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.data.cohort import Cohort
from analysis.data.features import AMBIGUOUS
from analysis.data.layer import Layer
from analysis.errors import ChoiceNeededError, InputError, listed
from analysis.models.clinical import clinical_out_of_range, clinical_values
from analysis.models.recipe import features_read, transformed
from analysis.models.signature import LayerInput, Signature
from analysis.models.units import UnitCheck, check_unit
from analysis.work import check_cancelled, require_memory

_CELLS_AT_ONCE = 2**22  # A model makes copies of what it is given.
_SHARE_OUTSIDE = 0.1  # Of the features, rounded down, that may lie outside their reference range.


@dataclass(frozen=True, eq=False)
class LayerValues:
    """One of a signature's inputs in a cohort; arrays over samples."""

    layer: Layer  # The cohort's, before the signature's transforms.
    values: np.ndarray  # Samples × features.
    lacking: np.ndarray  # Why there can be no score, or "".
    unit: UnitCheck
    out_of_range: np.ndarray  # Why the values are not those that the cut-off was set on, or "".


@dataclass(frozen=True, eq=False)
class Scores:
    score: np.ndarray  # NaN where there is none.
    label: np.ndarray  # The class; "" where it is withheld or the signature has no classes.
    reason: np.ndarray  # Why there is no score, or no class; else "".
    x: np.ndarray  # Samples × the signature's columns.
    inputs: tuple[LayerValues, ...]

    @property
    def comparable(self) -> np.ndarray:
        """Where the cut-off and predicted survival hold."""
        return self.reason == ""


def score_cohort(
    signature: Signature, cohort: Cohort, layers: Mapping[str, str] | None = None
) -> Scores:
    """`layers` gives the cohort's name for a signature's layer, where the two differ."""
    width = len(signature.columns)
    remedy = "Score fewer patients at a time."
    require_memory(20 * len(cohort) * width, f"Scoring {len(cohort):,} samples", remedy)
    inputs = tuple(
        _layer_values(needs, _layer_for(needs, signature, cohort, layers or {}), cohort)
        for needs in signature.inputs
    )
    clinical, lacking = clinical_values(signature.clinical, cohort)
    x = np.ascontiguousarray(np.hstack([*(one.values for one in inputs), clinical]))
    reason = _first([*(one.lacking for one in inputs), lacking])
    model, columns, score = signature.model, signature.columns, np.full(len(cohort), np.nan)
    complete, at_once = reason == "", max(1, _CELLS_AT_ONCE // max(width, 1))
    for start in range(0, complete.sum(), at_once):
        check_cancelled()
        rows = np.flatnonzero(complete)[start : start + at_once]
        score[rows] = model.score(x[rows], columns)
    for i in np.flatnonzero(complete & ~np.isfinite(score)):
        score[i], reason[i] = np.nan, model.why_undefined(x[i], columns)
    doubts = [doubt for one in inputs for doubt in (one.unit.problems, one.out_of_range)]
    reason = _first([reason, *doubts, clinical_out_of_range(signature.clinical, clinical)])
    label = np.full(len(cohort), "", dtype=object)
    if (fine := reason == "").any():
        own = (
            signature.classes.of(score[fine])
            if signature.classes
            else model.classify(x[fine], columns)
        )
        label[fine] = "" if own is None else own
    return Scores(score, label, reason, x, inputs)


def _first(reasons: list[np.ndarray]) -> np.ndarray:
    first = reasons[0].copy()
    for later in reasons[1:]:
        first = np.where(first == "", later, first)
    return first


def _layer_for(
    needs: LayerInput, signature: Signature, cohort: Cohort, chosen: Mapping[str, str]
) -> Layer:
    if needs.layer in chosen:
        name = chosen[needs.layer]
        if needs.transforms and name in cohort.derived_layers:
            raise InputError(
                f"This signature prepares its own data. Give it an imported layer, not '{name}'."
            )
        return cohort.layer(name)
    if needs.layer in cohort.layers:
        return cohort.layers[needs.layer]
    if len({source.layer for source in signature.inputs}) == 1:
        return cohort.layer()
    question = (
        f"The signature needs a layer '{needs.layer}', and the cohort has {listed(cohort.layers)}."
    )
    raise ChoiceNeededError(question, f"layers.{needs.layer}", cohort.layers)


def _layer_values(needs: LayerInput, layer: Layer, cohort: Cohort) -> LayerValues:
    read = features_read(needs.transforms, needs.features)
    _check_merging(needs, layer, read)
    unit, prepared = check_unit(needs, layer), layer
    if read is not None:
        positions = layer.features.find(read)
        prepared = layer.take_features(np.unique(positions[positions >= 0]))
    if unit.factors is not None:
        prepared = prepared.with_values(
            prepared.linear() * unit.factors, "linear", needs.unit, prepared.features
        )
    prepared = transformed(prepared, needs.transforms, cohort)
    positions = prepared.features.find(needs.features)
    values = np.full((len(cohort), len(positions)), np.nan)
    values[:, positions >= 0] = prepared.read(needs.form, positions[positions >= 0]).T
    missing, lacking = ~np.isfinite(values), np.full(len(cohort), "", dtype=object)
    short = np.flatnonzero(missing.mean(axis=1) > needs.missing_allowed)
    if short.size:
        lacking[short] = _why_lacking(layer, read or needs.features, needs.features, missing, short)
    if needs.fill is not None:
        np.copyto(values, needs.fill, where=missing & (lacking == "")[:, None])
    return LayerValues(layer, values, lacking, unit, _out_of_range(needs, values, unit))


def _check_merging(needs: LayerInput, layer: Layer, read: list[str] | None) -> None:
    features = layer.features
    if needs.duplicate_genes in ("", features.merge_rule) or not features.merged:
        return
    used = [features.names[at] for at in features.find(read or needs.features) if at >= 0]
    if merged := [name for name in used if name in features.merged]:
        raise InputError(
            f"The rows for {listed(merged)} were merged by '{features.merge_rule}', and the "
            f"signature needs '{needs.duplicate_genes}'. Set the layer's 'duplicate_genes' to that."
        )


def _why_lacking(
    layer: Layer, read: list[str], features: list[str], missing: np.ndarray, rows: np.ndarray
) -> list[str]:
    """Names the imported genes at fault where it can, and else the prepared features."""
    positions, names = layer.features.find(read), np.array(read, dtype=object)
    blank = np.isnan(layer.read("stored", positions[positions >= 0]))
    absent = [
        f"{words} {listed(names[mask])}"
        for words, mask in (
            ("The data have no row for", (positions < 0) & (positions != AMBIGUOUS)),
            ("Several rows could be", positions == AMBIGUOUS),
        )
        if mask.any()
    ]
    reasons = []
    for i in rows:
        empty = names[positions >= 0][blank[:, i]]
        causes = absent + ([f"No value for {listed(empty)}"] if empty.size else [])
        prepared = listed(np.array(features, dtype=object)[missing[i]])
        fallback = f"{prepared} could not be prepared for this sample"
        reasons.append(
            ("; ".join(causes) or fallback)
            if layer.measured[i]
            else f"Not measured in the layer {layer.name}"
        )
    return reasons


def _out_of_range(needs: LayerInput, values: np.ndarray, unit: UnitCheck) -> np.ndarray:
    problems = np.full(len(values), "", dtype=object)
    if needs.ranges is None:
        return problems
    low, high = np.array(needs.ranges).T
    outside = (values < low) | (values > high)
    # Once a whole transcriptome has shown the unit, an extreme gene is biology.
    suspect = (outside.sum(axis=1) > int(_SHARE_OUTSIDE * len(low))) & np.isnan(unit.quartiles)
    for i in np.flatnonzero(suspect):
        genes = (
            f"{needs.features[j]} is {values[i, j]:,.4g} (range {low[j]:,g} to {high[j]:,g})"
            for j in np.flatnonzero(outside[i])
        )
        problems[i] = f"Outside the reference ranges, so the unit may differ: {listed(genes, 3)}"
    return problems
