"""The tables, figures and words of a differential-expression result."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import listed
from analysis.results.figures import Figure
from analysis.results.tables import Column, Table
from analysis.results.wording import p_words
from analysis.steps.parts.comparison import TEST_NAMES, Comparison
from analysis.steps.parts.screen_figures import p_histogram, volcano_figure

_PRINTED_GENES = 30
_TABLE_1 = [
    "test",
    "fold_change",
    "auc",
    "p",
    "q",
    "mean_case",
    "sd_case",
    "mean_control",
    "sd_control",
]
_REGRESSION = ["difference", "se", "p", "q", "n"]


@dataclass(frozen=True, eq=False)
class GeneTests:
    """The table has the smallest p first. `comparison` is None for a test against a number."""

    table: pd.DataFrame
    hits: np.ndarray
    rule: str  # Such as "q < 0.05".
    subject: str  # Such as "differ between tumour (n = 49) and normal (n = 38)".
    effect_label: str
    comparison: Comparison | None

    def finding(self) -> str:
        tested = self.table["p"].notna().sum()
        if not tested:
            return "No gene could be tested: each is constant or has too few values."
        best = self.table.iloc[0]
        name = best["gene"] + (
            f" ({best['symbol']})" if best["symbol"] not in ("", best["gene"]) else ""
        )
        if not self.hits.any():
            return (
                f"None of {tested:,} genes was shown to {self.subject} at {self.rule}. The "
                f"smallest p-value is that of {name} ({p_words(best['p'])}, before correction)."
            )
        up = (self.hits & (self.table["statistic"] > 0)).sum()
        where = f"in {self.comparison.case}" if self.comparison else "as it rises"
        return (
            f"{self.hits.sum():,} of {tested:,} genes {self.subject} at {self.rule}: {up:,} "
            f"higher {where} and {self.hits.sum() - up:,} lower. The strongest evidence is for "
            f"{name} ({p_words(best['p'])})."
        )

    def tables(self) -> tuple[Table, ...]:
        columns, note = self._columns(), ""
        if self.comparison:
            note = (
                f"Fold change is the mean in {self.comparison.case} over that in "
                f"{self.comparison.control}; −2 means half. An AUC under 0.5 means lower in "
                f"{self.comparison.case}. Means and SDs are of unlogged values."
            )
        top = self.table.head(_PRINTED_GENES)
        shown = ["gene", *(_TABLE_1 if self.comparison else _REGRESSION)]
        if ((top["symbol"] != top["gene"]) & (top["symbol"] != "")).any():
            shown.insert(1, "symbol")
        if self.comparison and top["test"].nunique() == 1:
            shown.remove("test")
        title = "The genes" if len(top) == len(self.table) else f"The {len(top)} smallest p-values"
        return (
            Table("genes", "All genes", self.table, columns, note, TEST_NAMES, printed=False),
            Table("top", title, top[shown], columns, note, TEST_NAMES),
        )

    def figures(self) -> tuple[Figure, ...]:
        if self.table["p"].isna().all():
            return ()
        caption = f"Coloured genes have {self.rule}."
        volcano = volcano_figure(self.table, "difference", self.effect_label, self.hits, caption)
        return volcano, *p_histogram(self.table["p"].to_numpy())

    def notes(self) -> list[str]:
        untested = self.table["gene"][self.table["p"].isna()]
        if not len(untested):
            return []
        return [
            f"Constant or with too few values, so not tested: {len(untested):,} genes "
            f"({listed(untested.head(3))}{', …' if len(untested) > 3 else ''})."
        ]

    def _columns(self) -> dict[str, Column]:
        columns = {
            "difference": Column(self.effect_label),
            "statistic": Column("t or z"),
            "u": Column("U"),
            "exact": Column("Exact p", "text"),
        }
        if self.comparison:
            for side in ("case", "control"):
                label = getattr(self.comparison, side)
                columns[f"n_{side}"] = Column(f"n, {label}", "count")
                columns[f"mean_{side}"] = Column(f"Mean, {label}")
                columns[f"sd_{side}"] = Column("SD")
        return columns
