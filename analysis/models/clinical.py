"""A signature's clinical inputs, read from any cohort."""

from collections.abc import Sequence

import numpy as np

from analysis.data.cohort import Cohort
from analysis.data.variable import Variable, label_key
from analysis.errors import listed
from analysis.models.locking import value_summary
from analysis.models.signature import ClinicalInput


def clinical_input(variable: Variable) -> ClinicalInput:
    if not variable.is_number:
        return ClinicalInput(name=variable.name, levels=list(variable.levels))
    low, high, _, sd = value_summary(variable.numbers()[None])[:, 0].tolist()
    return ClinicalInput(name=variable.name, range=(low, high) if sd > 0 else None)


def clinical_out_of_range(inputs: Sequence[ClinicalInput], values: np.ndarray) -> np.ndarray:
    """Why a row of `clinical_values` is unlike the training patients', such as an age in days."""
    reasons = np.full(len(values), "", dtype=object)
    starts = np.cumsum([0, *(len(item.columns) for item in inputs)])
    for item, start in zip(inputs, starts, strict=False):
        if item.range:
            (low, high), column = item.range, values[:, start]
            for i in np.flatnonzero((column < low) | (column > high)):
                reasons[i] = (
                    f"Outside the reference range, so the unit may differ: {item.name} is "
                    f"{column[i]:,.6g} (range {low:,g} to {high:,g})"
                )
    return reasons


def clinical_values(
    inputs: Sequence[ClinicalInput], cohort: Cohort
) -> tuple[np.ndarray, np.ndarray]:
    """Samples × the inputs' columns, and why a sample's row has NaN in it (or "")."""
    blocks, reasons = [np.empty((len(cohort), 0))], np.full(len(cohort), "", dtype=object)
    spelt = {column.casefold(): column for column in cohort.clinical}
    for item in inputs:
        column = item.name if item.name in cohort.clinical else spelt.get(item.name.casefold())
        if column is None:
            values = np.full((len(cohort), len(item.columns)), np.nan)
            why = np.full(
                len(cohort), f"The clinical table has no column {item.name}", dtype=object
            )
        else:
            values, why = _encoded(item, cohort.variable(column))
        blocks.append(values)
        reasons = np.where(reasons == "", why, reasons)
    return np.hstack(blocks), reasons


def _encoded(item: ClinicalInput, variable: Variable) -> tuple[np.ndarray, np.ndarray]:
    why = np.where(variable.present, "", f"No value for {item.name}").astype(object)
    if item.levels is None:
        return variable.numbers()[:, None], why
    known = {label_key(level): code for code, level in enumerate(item.levels)}
    labels = variable.categories.categories
    codes = np.array([*(known.get(label_key(label), -1) for label in labels), -1])[variable.codes]
    for i in np.flatnonzero((codes < 0) & variable.present):
        why[i] = (
            f"{item.name} is '{labels[variable.codes[i]]}', and the model knows only "
            f"{listed(item.levels)}"
        )
    values = (codes[:, None] == np.arange(1, len(item.levels))).astype(float)
    values[codes < 0] = np.nan
    return values, why
