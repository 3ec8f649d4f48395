"""Several cohorts as one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.data.cohort import AuditEntry, Cohort
from analysis.data.layer import Layer
from analysis.data.survival import Survival
from analysis.data.variable import Variable, label_key
from analysis.errors import InputError, listed
from analysis.work import require_memory


def pool(name: str, parts: Sequence[Cohort]) -> Cohort:
    """With the layers, genes and endpoints that all have, and a column `cohort`."""
    samples = pd.Index(np.concatenate([part.samples for part in parts]), name="sample")
    if samples.has_duplicates:
        raise InputError(
            f"The cohorts to pool share the samples {listed(samples[samples.duplicated()])}. "
            "Leave them out of one with 'keep', or give different samples different IDs."
        )
    names = dict.fromkeys(column for part in parts for column in part.clinical)
    columns = {column: _column(column, parts) for column in names}
    origins = np.repeat([part.name for part in parts], [len(part) for part in parts])
    columns["cohort"] = pd.Categorical(origins, categories=[part.name for part in parts])
    first = parts[0]
    layers = {k: _layer(k, parts) for k in first.layers if all(k in p.layers for p in parts)}
    endpoints = {
        k: _endpoint(k, parts) for k in first.endpoints if all(k in p.endpoints for p in parts)
    }
    sizes = listed(f"{part.name} ({len(part):,})" for part in parts)
    log = [AuditEntry(f"Pooled from {sizes}", remaining=len(samples))]
    log += [
        AuditEntry(f"{k}: {len(v.names):,} features are in every cohort.")
        for k, v in layers.items()
    ]
    if lost := {k for p in parts for k in (*p.layers, *p.endpoints)} - {*layers, *endpoints}:
        log.append(
            AuditEntry(f"Not in every cohort under one name, so left out: {listed(sorted(lost))}.")
        )
    pooled = Cohort(
        name,
        pd.DataFrame(columns, index=samples),
        np.concatenate([part.patients for part in parts]),
        np.concatenate([part.tissues for part in parts]),
        layers,
        endpoints,
        unreadable={
            c: {s: t for p in parts for s, t in p.unreadable.get(c, {}).items()} for c in names
        },
        audit=tuple(log),
        pooled=True,
    )
    _check_patients(pooled, origins)
    return pooled


def _check_patients(pooled: Cohort, origins: np.ndarray) -> None:
    """Two studies that number their patients alike would otherwise lose one of each pair."""
    for survival in pooled.endpoints.values():
        rows = pd.DataFrame({"origin": origins, "event": survival.event, "time": survival.time})
        by_patient = rows.groupby(pd.Series(pooled.patients).where(survival.problem == ""))
        times = by_patient["time"].agg(["min", "max"])
        differs = (by_patient["event"].nunique() > 1) | (times["min"] < 0.98 * times["max"])
        if len(clash := times.index[differs & (by_patient["origin"].nunique() > 1)]):
            raise InputError(
                f"The patients {listed(clash)} are in more than one cohort, with different "
                "follow-up. If they are different people, set 'independent' in one cohort; if not, "
                "leave them out of one with 'keep'."
            )


def _column(name: str, parts: Sequence[Cohort]) -> np.ndarray | pd.Categorical:
    pieces = [
        Variable(name, part.clinical.get(name, pd.Series(np.nan, index=part.samples)))
        for part in parts
    ]
    if all(piece.is_number for piece in pieces):
        return np.concatenate([piece.numbers() for piece in pieces])
    spelling: dict[str, str] = {}
    for piece in pieces:
        for level in piece.categories.categories:
            spelling.setdefault(label_key(level), level)
    cells = [None if pd.isna(v) else spelling[label_key(v)] for p in pieces for v in p.categories]
    orders = {tuple(p.values.cat.categories) for p in pieces if not p.is_number}
    levels = list(orders.pop()) if len(orders) == 1 else []
    if not set(levels) >= set(spelling.values()):
        levels = sorted(spelling.values(), key=str.casefold)
    return pd.Categorical(cells, categories=levels)


def _layer(name: str, parts: Sequence[Cohort]) -> Layer:
    layers = [part.layers[name] for part in parts]
    first = layers[0]
    if len({(layer.scale, layer.unit) for layer in layers}) > 1:
        kinds = listed(
            f"{p.name}: {x.scale}, {x.unit or 'no unit'}"
            for p, x in zip(parts, layers, strict=True)
        )
        raise InputError(f"The layer '{name}' can be pooled only on one scale and unit ({kinds}).")
    positions = np.array([layer.features.find(first.names) for layer in layers])
    common = np.flatnonzero((positions >= 0).all(axis=0))
    if not common.size:
        raise InputError(f"The cohorts to pool have no feature of the layer '{name}' in common.")
    measured = np.concatenate([layer.measured for layer in layers])
    require_memory(16 * common.size * len(measured), f"Pooling '{name}'", "Pool fewer cohorts.")
    values = np.hstack(
        [x.read("stored", at[common]) for x, at in zip(layers, positions, strict=True)]
    )
    columns = np.where(measured, np.arange(len(measured)), -1)
    return Layer(name, first.features.take(common), values, columns, first.scale, first.unit)


def _endpoint(name: str, parts: Sequence[Cohort]) -> Survival:
    unit = parts[0].endpoints[name].unit
    pieces = [part.endpoints[name].in_unit(unit) for part in parts]
    fields = ("time", "event", "competing", "problem")
    return Survival(name, unit, *(np.concatenate([getattr(p, f) for p in pieces]) for f in fields))
