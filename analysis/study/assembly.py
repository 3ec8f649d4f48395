"""From a cohort's specification and its files' contents to a Cohort."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd

from analysis.data.cohort import AuditEntry, Cohort, Tissue
from analysis.data.columns import typed
from analysis.data.derived import derive
from analysis.data.endpoints import build_endpoint
from analysis.data.features import Features
from analysis.data.joining import join
from analysis.data.layer import Layer
from analysis.data.pooling import pool
from analysis.data.scales import SCALE_LABELS, scale_problem
from analysis.data.sources import ClinicalTable, Matrix
from analysis.errors import ChoiceNeededError, InputError, located
from analysis.study.cohort_spec import CohortSpec, LayerSpec
from analysis.study.sources import Source, source_key


@dataclass(frozen=True, eq=False)
class Assembled:
    cohort: Cohort
    whole: Cohort  # Before `keep` and the endpoints: what their editors choose from.
    text: pd.DataFrame  # The joined clinical table as the files wrote it.
    overlap: pd.DataFrame  # For each file: source, rows, matched, and examples of the unmatched.


def assemble(
    name: str, spec: CohortSpec, sources: Mapping[str, Source], earlier: Mapping[str, Cohort]
) -> Assembled:
    if spec.pool:
        whole, text, overlap = (
            pool(name, [earlier[part] for part in spec.pool]),
            pd.DataFrame(),
            pd.DataFrame(),
        )
    else:
        whole, text, overlap = _from_files(name, spec, sources)
    if spec.independent:
        whole = replace(
            whole, patients=np.array([f"{name}/{p}" for p in whole.patients], dtype=object)
        )
    for column, rule in spec.derived.items():
        with located(f"The derived variable '{column}'"):
            if column in whole.clinical:
                raise InputError("a clinical column has that name already.")
            values = derive(rule, whole.variable(rule.source))
        whole = replace(
            whole,
            clinical=pd.concat(
                [whole.clinical, pd.DataFrame({column: values}, index=whole.samples)], axis=1
            ),
        )
    cohort = whole.keep(spec.keep)
    for endpoint, definition in spec.endpoints.items():
        with located(f"Endpoint '{endpoint}'"):
            survival, log = build_endpoint(endpoint, definition, text, cohort.samples)
        cohort = replace(cohort, endpoints={**cohort.endpoints, endpoint: survival}).noting(log)
    return Assembled(cohort, whole, text, overlap)


def _from_files(
    name: str, spec: CohortSpec, sources: Mapping[str, Source]
) -> tuple[Cohort, pd.DataFrame, pd.DataFrame]:
    matrices: dict[str, Matrix] = {}
    tables: dict[str, pd.DataFrame] = {}
    repairs = []
    for key, file in zip([*spec.layers, *[""] * len(spec.clinical)], spec.files, strict=True):
        content, place = sources[source_key(file)].content, PurePath(file.file).name
        repairs += [f"{place}: {repair}" for repair in content.repairs]
        if isinstance(content, Matrix):
            matrices[key] = content
        table = content if isinstance(content, ClinicalTable) else content.sample_table
        if table is not None:
            tables[f"{place} ({file.sheet or len(tables) + 1})" if place in tables else place] = (
                table.frame
            )
    joined = join({key: matrix.samples for key, matrix in matrices.items()}, tables, spec.patient)
    layers = {
        key: _layer(
            key, layer, matrices[key], sources[source_key(layer.reading)].span, joined.columns[key]
        )
        for key, layer in spec.layers.items()
    }
    text = joined.table
    if "sample_type" not in text and (joined.tissues != Tissue.UNKNOWN).any():
        text = text.assign(sample_type=[Tissue(tissue).name.lower() for tissue in joined.tissues])
    columns = typed(text)
    read = AuditEntry("Samples in the files", remaining=len(text))
    cohort = Cohort(
        name,
        columns.frame,
        joined.patients,
        joined.tissues,
        layers,
        unreadable=columns.unreadable,
        audit=(read,),
    )
    unmatched = [
        f"{row.source} has nothing for {len(text) - row.matched:,} samples: {row.samples_missing}."
        for row in joined.overlap.itertuples()
        if row.samples_missing
    ]
    return (
        cohort.noting([*repairs, *joined.log, *unmatched, *columns.repairs]),
        text,
        joined.overlap,
    )


def _layer(
    name: str, spec: LayerSpec, matrix: Matrix, span: tuple[float, float], columns: np.ndarray
) -> Layer:
    place, scale = PurePath(spec.file).name, spec.scale or matrix.scale_hint
    if scale is None:
        question = f"The values in {place} run from {span[0]:.4g} to {span[1]:.4g}. What are they?"
        raise ChoiceNeededError(question, "scale", SCALE_LABELS)
    if problem := scale_problem(scale, *span, len(matrix.features)):
        raise InputError(
            f"{place} is declared as '{scale}', but its values {problem}. Change the scale."
        )
    unit = "-".join((spec.unit or "").replace("_", " ").casefold().split()) or matrix.unit_hint
    if matrix.unit_hint and unit != matrix.unit_hint:
        raise InputError(
            f"{place} says that it holds {matrix.unit_hint} values, not {unit}. Change the unit."
        )
    features = Features(
        matrix.features, matrix.feature_genes, matrix.merge_rule, frozenset(matrix.merged)
    )
    return Layer(name, features, matrix.values, columns, scale, unit)
