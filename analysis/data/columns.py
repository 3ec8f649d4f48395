"""Giving a clinical table's text columns their types."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.variable import label_key
from analysis.errors import listed

_MOST_CODES = 10


@dataclass(frozen=True, eq=False)
class TypedColumns:
    frame: pd.DataFrame
    unreadable: dict[str, dict[str, str]]  # Text in a column of numbers: column, sample, text.
    repairs: list[str]


def numbers_in(cells: pd.Series) -> pd.Series:
    """NaN where a cell is missing or is no finite number."""
    known = {text: _number(text) for text in cells.dropna().unique()}
    return cells.map(known).astype(float)


def _number(text: str) -> float:
    try:
        number = np.nan if "_" in text else float(text)
    except ValueError:
        return np.nan
    return number if np.isfinite(number) else np.nan


def typed(text: pd.DataFrame) -> TypedColumns:
    columns, unreadable, repairs = {}, {}, []
    for name, cells in text.items():
        numbers = numbers_in(cells)
        words, count = cells[cells.notna() & numbers.isna()], int(numbers.count())
        # Stages 1, 2, 3, 4 and 4S are categories; ages with one "45 y" are numbers with a slip.
        is_coded = numbers.nunique() <= min(_MOST_CODES, count / 2)
        if words.empty or (count >= len(words) and not is_coded):
            columns[name] = numbers
            unreadable[name] = words.to_dict()
            continue
        columns[name], respelt = _categories(cells)
        if count > len(words):
            repairs.append(
                f"The column {name} holds {listed(sorted(set(words)))} among its numbers, so it "
                "was read as categories."
            )
        if respelt:
            repairs.append(f"In the column {name}, read {listed(respelt)}.")
    return TypedColumns(pd.DataFrame(columns, index=text.index), unreadable, repairs)


def _categories(cells: pd.Series) -> tuple[pd.Categorical, list[str]]:
    """Labels that differ only in case or spaces are one level, in its commonest spelling."""
    spelling: dict[str, str] = {}
    counts = cells.value_counts()
    for label, _ in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        spelling.setdefault(label_key(label), label)
    level_of = {label: spelling[label_key(label)] for label in counts.index}
    respelt = [f"'{label}' as '{level}'" for label, level in level_of.items() if label != level]
    levels = sorted(spelling.values(), key=str.casefold)
    return pd.Categorical(cells.map(level_of), categories=levels), respelt
