"""Tables, and how their numbers read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

Kind = Literal["text", "count", "number", "p", "percent"]


@dataclass(frozen=True)
class Column:
    label: str
    kind: Kind = "number"  # A "percent" column holds fractions.
    missing: str = ""  # What readers see in an empty cell, such as "not reached".

    def text(self, value: Any) -> str:
        """A cell as readers see it. Files keep full precision."""
        if pd.isna(value):
            return self.missing
        if self.kind == "text" or isinstance(value, str):
            return ("yes" if value else "no") if pd.api.types.is_bool(value) else str(value)
        if self.kind == "count":
            return f"{value:,.0f}"
        if self.kind == "percent":
            return f"{value:.1%}"
        return p_text(value) if self.kind == "p" else number_text(value)


_COMMON = {
    "n": Column("n", "count"),
    "df": Column("df"),
    "events": Column("Events", "count"),
    "beta": Column("β"),
    "se": Column("SE"),
    "sd": Column("SD"),
    "hr": Column("Hazard ratio"),
    "auc": Column("AUC"),
    "low": Column("95% low"),
    "high": Column("95% high"),
    "p": Column("p", "p"),
    "q": Column("q (FDR)", "p"),
    "symbol": Column("Today's symbol", "text"),
}


@dataclass(frozen=True, eq=False)
class Table:
    """`name` and the frame's column names are what scripts see; the index is ignored."""

    name: str
    title: str
    frame: pd.DataFrame
    columns: Mapping[str, Column] = field(default_factory=dict)  # Where the default will not do.
    note: str = ""
    # How readers see the values of text columns that scripts rely on: "c_index" as "Harrell's C".
    wording: Mapping[str, str] = field(default_factory=dict)
    # False for bulk data, such as a curve's points: in the window and the files, not in print.
    printed: bool = True

    def column(self, name: str) -> Column:
        if known := self.columns.get(name) or _COMMON.get(name):
            return known
        kinds: dict[str, Kind] = {"f": "number", "i": "count", "u": "count"}
        label = name.replace("_", " ")
        return Column(label[:1].upper() + label[1:], kinds.get(self.frame[name].dtype.kind, "text"))

    def text(self, name: str, value: Any) -> str:
        shown = self.wording.get(value, value) if isinstance(value, str) else value
        return self.column(name).text(shown)


def number_text(value: float) -> str:
    """Three significant digits, and never fewer than the whole part."""
    size = abs(value)
    if math.isinf(value):
        text = "∞"
    elif size != 0 and not 1e-3 <= size < 1e9:
        text = f"{size:.2e}"
    elif size >= 99.95 or size == int(size):
        text = f"{size:,.0f}"
    else:
        text = f"{size:#.3g}"
    return f"−{text}" if value < 0 else text


def p_text(p: float) -> str:
    if p < 1e-300:
        return "<1e-300"
    return f"{p:.1e}".replace("e-0", "e-") if p < 0.001 else f"{p:#.2g}"


def p_words(p: float) -> str:
    """For a sentence: "p = 0.47"."""
    if math.isnan(p):
        return "p not available"
    return f"p < {p_text(p)[1:]}" if p < 1e-300 else f"p = {p_text(p)}"


def interval_words(estimate: float, low: float, high: float) -> str:
    """For a sentence: "1.07 (95% CI 1.04 to 1.10)"."""
    if math.isnan(low) or math.isnan(high):
        return number_text(estimate)
    return f"{number_text(estimate)} (95% CI {number_text(low)} to {number_text(high)})"
