"""The parts of a cohort beside its files: matching IDs, pooling, patients and new variables."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt

from analysis.data.derived import DerivedSpec
from analysis.study.choices import Choices
from analysis.study.cohort_spec import CohortSpec
from analysis.study.overview import overlap_table
from analysis.study.study import Study
from gui.data.draft import without_unset
from gui.data.examining import DERIVED, KEEP, MATCHING, Outcome
from gui.data.panel import Panel, keep_in_step, named
from gui.forms import entries, lists
from gui.forms.editor import Editor, Scope
from gui.forms.fields import Line
from gui.forms.form import Form
from gui.forms.keep import KeepEditor
from gui.table_view import ROW_HEIGHT, TableView
from gui.widgets import clear, column, label, scrolled


def _scope(outcome: Outcome) -> Scope:
    """Every sample's columns, before any is left out; no step's results."""
    choices = Choices(Study())
    choices.cohort = outcome.assembled.whole if outcome.assembled else None
    return Scope(choices)


class MatchingPanel(Panel):
    def __init__(self) -> None:
        super().__init__(MATCHING)
        self._table = column()
        self.form = Form(CohortSpec, only=("patient", "independent"))
        self.form.changed.connect(self._typed)
        words = (
            "Files are joined by ID, never by position. Letter case, dots for dashes and the "
            "sample part of a TCGA barcode make no difference. Files of other patients belong in "
            "a cohort of their own."
        )
        parts = column(label(words, "muted"), self.problem, self._table, self.form, None)
        self.setLayout(column(scrolled(parts)))

    def fill(self, outcome: Outcome) -> None:
        clear(self._table)
        if outcome.assembled:
            view = TableView(overlap_table(outcome.assembled))
            view.setFixedHeight(ROW_HEIGHT * len(outcome.assembled.overlap) + 54)
            # Cut at its end, "and 124 more" would read "and 12…".
            view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
            header = view.horizontalHeader()
            header.setStretchLastSection(False)
            for name in ("samples_missing", "rows_unmatched"):
                header.setSectionResizeMode(view.shown.names.index(name), header.ResizeMode.Stretch)
            self._table.addWidget(view)
        self.form.offer(_scope(outcome))
        values = {name: outcome.draft.data.get(name) for name in self.form.items}
        keep_in_step(self.form, {"independent": False} | without_unset(values))

    def _typed(self) -> None:
        values = {"patient": None} | self.form.values()
        self.edit(lambda draft: draft.setting(**values), typing=True)


class OptionPanel(Panel):
    """One option of the cohort in its editor, with what it leads to underneath."""

    def __init__(self, part: str, option: str, words: str, editor: Editor) -> None:
        super().__init__(part)
        self._option, self.editor = option, editor
        self.result = label(copyable=True)
        editor.changed.connect(self._typed)
        editor.setMaximumWidth(720)
        parts = column(label(words, "muted"), editor, self.problem, self.result, None)
        self.setLayout(column(scrolled(parts)))

    def fill(self, outcome: Outcome) -> None:
        self.editor.offer(_scope(outcome))
        if (held := outcome.draft.data.get(self._option)) or self.editor.value():
            keep_in_step(self.editor, held)
        self.result.setText("\n".join(self.lines(outcome)))

    def lines(self, outcome: Outcome) -> list[str]:
        """The samples at each step of the cohort's log."""
        audit = outcome.assembled.cohort.audit if outcome.assembled else ()
        return [
            f"{entry.text}: {len(entry.samples):,} left out, {entry.remaining:,} remain"
            if entry.samples
            else f"{entry.text}: {entry.remaining:,}"
            for entry in audit
            if entry.remaining is not None
        ]

    def _typed(self) -> None:
        value = self.editor.value()
        self.edit(lambda draft: draft.setting(**{self._option: value}), typing=True)


def pool_panel(earlier: Sequence[str]) -> OptionPanel:
    words = (
        "The pooled cohort has the layers, genes and endpoints that all these have, and a column "
        "'cohort' that says where each sample is from."
    )
    return OptionPanel(MATCHING, "pool", words, lists.Checks(lambda _: named(earlier)))


def patients_panel() -> OptionPanel:
    words = "Use only some of the samples in the whole study. An analysis can narrow them further."
    return OptionPanel(KEEP, KEEP, words, KeepEditor())


class DerivedEditor(Editor):
    """A source variable, with cuts if it is a number and levels to merge if it has groups."""

    def __init__(self) -> None:
        super().__init__()
        self.form = Form(DerivedSpec, without=("merge",), compact=True)
        self.merge = lists.Mapping(self._merged_level, "Merge levels")
        self.setLayout(column(self.form, self.merge))
        self.form.changed.connect(self._offer_levels)
        for part in (self.form, self.merge):
            part.changed.connect(self.changed)

    def _merged_level(self) -> lists.Pair:
        levels = lists.Checks(partial(entries.levels, "source"))
        return lists.Pair(Line("Name of the merged level"), levels)

    def _offer_levels(self) -> None:
        scope = Scope(self.scope.choices, {"source": self.form.values().get("source")})
        self.merge.offer(scope)
        self.merge.setVisible(bool(entries.levels("source", scope) or self.merge.rows))

    def value(self) -> Any:
        values = without_unset(self.form.values() | {"merge": self.merge.value()})
        return values if "source" in values else None

    def set_value(self, value: Any) -> None:
        self.form.set_values(value or {})
        self.merge.set_value((value or {}).get("merge"))

    def offer(self, scope: Scope) -> None:
        super().offer(scope)
        self.form.offer(scope)


class DerivedPanel(OptionPanel):
    def __init__(self) -> None:
        words = (
            "Cut a number into groups, such as age at 50, or merge levels, such as stages I and II."
        )
        rows = lists.Mapping(
            lambda: lists.Pair(Line("Name of the new variable"), DerivedEditor()), "New variable"
        )
        super().__init__(DERIVED, DERIVED, words, rows)

    def lines(self, outcome: Outcome) -> list[str]:
        choices = _scope(outcome).choices
        names = [] if DERIVED in outcome.problems else outcome.draft.data.get(DERIVED, {})
        return [f"{name}: {entries.variable_words(choices, name)}" for name in names if choices]
