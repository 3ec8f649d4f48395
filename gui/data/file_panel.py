"""One file: its first cells, how it is read, and any question about it."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QFormLayout

from analysis.data.scales import SCALE_LABELS, UNIT_LABELS
from analysis.errors import ChoiceNeededError
from analysis.readers.preview import Preview
from analysis.readers.spec import TableFile
from analysis.study.cohort_spec import LayerSpec
from gui import dialogs
from gui.data.cells_view import CellsView
from gui.data.draft import Draft, FileKey
from gui.data.examining import Outcome, plain_words
from gui.data.panel import Listed, Panel, keep_in_step, named
from gui.forms.editor import Entry
from gui.forms.flow import Flow
from gui.forms.form import Form
from gui.widgets import button, clear, column, framed, label, row, scrolled

_SCALES = [Entry(scale, words) for scale, words in SCALE_LABELS.items()]
_UNITS = [Entry(unit, words[:1].upper() + words[1:]) for unit, words in UNIT_LABELS.items()]
_LAYOUTS = [Entry("genes-in-rows", "A gene or feature"), Entry("samples-in-rows", "A sample")]
_PICKED = {
    "scale": "The values are", "unit": "Unit", "sheet": "Sheet", "value_column": "Measure",
    "header_row": "Column names in", "orientation": "Each row is", "id_column": "Names or IDs in",
}  # fmt: skip
# What a change makes meaningless, so that it is proposed anew.
_RESTING_ON = {
    "sheet": ("header_row", "orientation", "id_column", "value_column", "scale", "unit"),
    "header_row": ("id_column",),
    "orientation": ("id_column",),
    "value_column": ("scale", "unit"),
}
_MOST_REPAIRS = 4


class FilePanel(Panel):
    def __init__(self, key: FileKey) -> None:
        super().__init__(key)
        self.key, self._is_layer = key, key[0] == "layers"
        self.picks = {
            option: Listed(words, blank="Not known" if option == "unit" else None)
            for option, words in _PICKED.items()
        }
        self._fields = QFormLayout(verticalSpacing=6)
        for option, pick in self.picks.items():
            self._fields.addRow(label(_PICKED[option], wrap=False), pick)
            pick.changed.connect(partial(self._picked, option))
        model = LayerSpec if self._is_layer else TableFile
        self.more = Form(model, without=("file", "date_genes", *_PICKED), compact=True)
        self.more.changed.connect(self._typed)
        self.question, self._answers = label(role="strong"), Flow(6)
        self._asking = framed(column(self.question, framed(self._answers), margin=10), "warning")
        self.cells, self._repairs = CellsView(), label(role="muted", copyable=True)
        self._title = label(role="heading")
        other_kind = "This is a clinical table" if self._is_layer else "These are measurements"
        actions = [
            button(other_kind, lambda: self.edit(self._as_other_kind), "link"),
            button("Remove", lambda: self.edit(lambda draft: draft.without_file(key)), "link"),
        ]
        if self._is_layer:
            actions.insert(0, button("Rename the layer…", self._rename, "link"))
        heading = row(self._title, *actions)
        heading.setStretch(0, 1)
        options = scrolled(column(self._fields, self.more, None))
        options.setFixedWidth(400)
        shown = column(self.cells, self._repairs)
        shown.setStretch(0, 1)
        whole = column(heading, self.problem, self._asking)
        whole.addLayout(row(options, shown, spacing=14), 1)
        self.setLayout(whole)

    def fill(self, outcome: Outcome) -> None:
        values, preview = outcome.draft.files[self.key], outcome.previews.get(self.key, Preview())
        source = outcome.sources.get(self.key)
        hints = {
            o: getattr(source and source.content, f"{o}_hint", None) for o in ("scale", "unit")
        }
        self._title.setText(Path(values["file"]).name)
        for option, (entries, proposed) in self._offers(preview, hints).items():
            self.picks[option].display(entries, values.get(option, proposed))
            self._fields.setRowVisible(self.picks[option], len(entries) > 1 or option in values)
        wanted = {name: values[name] for name in self.more.items if name in values}
        if self._further_options() != wanted:
            keep_in_step(self.more, wanted)
        self.cells.display(preview)
        repairs = list(source.content.repairs if source else ())
        if len(repairs) > _MOST_REPAIRS:
            repairs[_MOST_REPAIRS - 1 :] = ["The Check page lists every repair."]
        if source and not preview.rows:
            repairs.insert(0, "The file is not on this computer; the project's copy is used.")
        self._repairs.setText("\n".join(r if len(r) < 160 else f"{r[:157]}…" for r in repairs))
        self._repairs.setVisible(bool(repairs))
        self._ask(outcome)

    def _offers(
        self, preview: Preview, hints: dict[str, Any]
    ) -> dict[str, tuple[list[Entry], Any]]:
        """For each list, its entries and the one that reading has proposed."""
        layer, free = self._is_layer, not preview.fixed
        lines = [Entry(line, f"Row {line}") for line, _ in preview.rows[:30]]
        key = preview.id_column
        id_name = preview.columns[key] if key is not None and key < len(preview.columns) else None
        return {
            "scale": (_SCALES * layer, hints["scale"]),
            "unit": (_UNITS * layer, hints["unit"]),
            "sheet": (named(preview.sheets), preview.sheet or None),
            "value_column": (named(preview.measures * layer), preview.measure or None),
            "header_row": (lines * free, preview.header_row or None),
            "orientation": (
                _LAYOUTS * (layer and free and bool(lines)),
                preview.orientation or None,
            ),
            "id_column": (named(preview.columns * free), id_name),
        }

    def _ask(self, outcome: Outcome) -> None:
        error = outcome.problems.get(self.key)
        clear(self._answers)
        self._asking.setVisible(isinstance(error, ChoiceNeededError))
        if isinstance(error, ChoiceNeededError):
            self.problem.clear()
            self.question.setText(plain_words(error))
            wording = {entry.value: entry.text for entry in _SCALES if error.option == "scale"}
            for choice in error.choices[:30]:
                answer = partial(self._answer, error.option, choice)
                self._answers.addWidget(button(wording.get(choice, choice), answer))
        elif error:
            self.problem.say(
                plain_words(error), "problem", ("Read again", lambda: self.edit(lambda d: d))
            )

    def _answer(self, option: str, value: Any) -> None:
        """`a.b` is the entry b of the option a."""
        name, dot, entry = option.partition(".")

        def answered(draft: Draft) -> Draft:
            values: dict[str, Any] = draft.files[self.key] | dict.fromkeys(
                _RESTING_ON.get(name, ())
            )
            whole = {**values.get(name, {}), entry: value} if dot else value
            return draft.with_file(self.key, values | {name: whole})

        self.edit(answered)

    def _picked(self, option: str) -> None:
        self._answer(option, self.picks[option].value())

    def _further_options(self) -> dict[str, Any]:
        return {k: v for k, v in self.more.values().items() if v != self.more.items[k].default}

    def _typed(self) -> None:
        values = dict.fromkeys(self.more.items) | self._further_options()
        self.edit(lambda d: d.with_file(self.key, d.files[self.key] | values), typing=True)

    def _as_other_kind(self, draft: Draft) -> Draft:
        values = {k: v for k, v in draft.files[self.key].items() if k != "id_column"}
        return draft.without_file(self.key).adding(not self._is_layer, values)

    def _rename(self) -> None:
        old = str(self.key[1])
        if new := dialogs.ask_text(self, "Rename the layer", "What is measured in this file?", old):
            self.edit(lambda draft: draft.with_layer_renamed(old, new))
