"""Joining layers and clinical tables by ID, never by position."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.identifiers import match, patient_of, plain_id, tissue_of
from analysis.errors import InputError, listed, unknown

_PATIENT_COLUMNS = (
    "patient",
    "patient-id",
    "case-id",
    "case-submitter-id",
    "subject",
    "subject-id",
)
_TISSUE_COLUMNS = ("sample-type", "tissue-type")


@dataclass(frozen=True, eq=False)
class Joined:
    table: pd.DataFrame  # Text, indexed by sample.
    columns: dict[str, np.ndarray]  # For each layer, each sample's column in it, or −1.
    patients: np.ndarray
    tissues: np.ndarray
    overlap: pd.DataFrame
    log: list[str]


def join(
    layers: Mapping[str, Sequence[str]], tables: Mapping[str, pd.DataFrame], patient: str | None
) -> Joined:
    """The samples are those of the layers or, with no layer, the rows of the largest table."""
    samples, columns = _join_layers(layers)
    log: list[str] = []
    index = pd.Index(samples or max(tables.values(), key=len).index, name="sample", dtype=object)
    table = pd.DataFrame(index=index)
    rows = [(f"Layer {name}", ids, columns[name]) for name, ids in layers.items()]
    for name, clinical in tables.items():
        at, clinical = _join_table(name, clinical, table, patient, log)
        rows.append((name, clinical.index, at))
        part = clinical.reset_index(drop=True).reindex(at).set_axis(index)
        # A row that stands for several samples is a patient's, and its ID is the only sign of that.
        if _patient_column(table, patient) is None and _is_patient_id(clinical.index.name, patient):
            part[clinical.index.name] = np.where(at >= 0, clinical.index[at], None)
        table = _merged(table, part, name, log)
    overlap = pd.DataFrame([_overlap(*row, index) for row in rows])
    kinds = _column_named(table, _TISSUE_COLUMNS)
    words = table[kinds].where(table[kinds].notna(), "") if kinds else [""] * len(index)
    tissues = np.array([tissue_of(*pair) for pair in zip(index, words, strict=True)])
    return Joined(table, columns, _patients(table, patient), tissues, overlap, log)


def _join_layers(layers: Mapping[str, Sequence[str]]) -> tuple[list[str], dict[str, np.ndarray]]:
    samples: list[str] = []
    positions: dict[str, dict[int, int]] = {}
    for name, ids in layers.items():
        # Each of the layer's columns goes to one sample: the same ID first, then the primary.
        at, taken, own = match(samples, ids, to_samples=True), {}, set(ids)
        ranked = sorted(
            np.flatnonzero(at >= 0),
            key=lambda i: (samples[i] not in own, tissue_of(samples[i]), samples[i]),
        )
        for i in ranked:
            taken.setdefault(int(at[i]), int(i))
        if samples and not taken:
            raise _no_match(f"The layer '{name}'", ids, samples)
        for column, sample in enumerate(ids):
            if column not in taken:
                taken[column] = len(samples)
                samples.append(sample)
        positions[name] = taken
    columns = {name: np.full(len(samples), -1) for name in layers}
    for name, taken in positions.items():
        columns[name][list(taken.values())] = list(taken)
    return samples, columns


def _join_table(
    name: str, clinical: pd.DataFrame, known: pd.DataFrame, patient: str | None, log: list[str]
) -> tuple[np.ndarray, pd.DataFrame]:
    """Each sample's row: by its ID, else by its patient, else by another column of unique IDs."""
    samples = list(known.index)
    at = match(samples, list(clinical.index))
    if (at < 0).all() and (column := _patient_column(known, patient)):
        at = match(list(known[column].fillna("")), list(clinical.index))
    if (at >= 0).any():
        return at, clinical
    # Plain numbers would match any running number, such as an age or a row count.
    named = [
        c
        for c in clinical
        if clinical[c].dropna().is_unique
        and clinical[c].dropna().astype(str).str.contains(r"[^\d.\-]").any()
    ]
    found = {c: match(samples, list(clinical[c].fillna(""))) for c in named}
    best = max(found, key=lambda c: (found[c] >= 0).sum(), default=None)
    if best is None or (found[best] < 0).all():
        raise _no_match(name, list(clinical.index), samples)
    log.append(f"{name} was joined by its column {best}, which holds the sample IDs.")
    first = clinical.index.name or "row"
    clinical = clinical.assign(**{first: clinical.index})
    return found[best], clinical.set_axis(clinical[best].fillna("")).drop(columns=best)


def _no_match(place: str, ids: Sequence[str], samples: Sequence[str]) -> InputError:
    return InputError(
        f"{place} has no ID in common with the measured samples: it has {listed(ids, 3)}, and they "
        f"are {listed(samples, 3)}. Check the files, or set 'id_column'."
    )


def _merged(table: pd.DataFrame, part: pd.DataFrame, name: str, log: list[str]) -> pd.DataFrame:
    part = part.astype(object)
    for column in part.columns.intersection(table.columns):
        both = table[column].notna() & part[column].notna()
        if (table[column][both] == part[column][both]).all():
            table[column] = table[column].where(table[column].notna(), part.pop(column))
        else:
            part = part.rename(columns={column: f"{column} ({name})"})
            log.append(f"Two tables disagree on {column}; the later one is '{column} ({name})'.")
    return pd.concat([table, part], axis=1)


def _overlap(name: str, ids: Sequence[str], at: np.ndarray, samples: pd.Index) -> dict[str, object]:
    unused = np.delete(np.array(ids, dtype=object), at[at >= 0])
    return {
        "source": name,
        "rows": len(ids),
        "matched": int((at >= 0).sum()),
        "samples_missing": listed(samples[at < 0], 4),
        "rows_unmatched": listed(unused, 4),
    }


def _column_named(table: pd.DataFrame, names: Sequence[str]) -> str | None:
    spelt = {plain_id(column): column for column in table.columns}
    return next((spelt[name] for name in names if name in spelt), None)


def _is_patient_id(column: str | None, patient: str | None) -> bool:
    return column is not None and (column == patient or plain_id(column) in _PATIENT_COLUMNS)


def _patient_column(table: pd.DataFrame, patient: str | None) -> str | None:
    if patient is None:
        return _column_named(table, _PATIENT_COLUMNS)
    return patient if patient in table else None


def _patients(table: pd.DataFrame, patient: str | None) -> np.ndarray:
    column = _patient_column(table, patient)
    if patient is not None and column is None:
        raise unknown("clinical column", patient, table.columns)
    own = table.index.to_series()
    named = own if column is None else table[column].where(table[column].notna(), own)
    # A barcode names its patient the same way in every cohort, whatever a column calls them.
    ids = [patient_of(s) if patient_of(s) != s else patient_of(p) for s, p in named.items()]
    if column is None:
        return np.array(ids, dtype=object)
    spelling: dict[str, str] = {}
    return np.array([spelling.setdefault(plain_id(p), p) for p in ids], dtype=object)
