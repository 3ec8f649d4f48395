"""A form for any declaration of options."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any, get_args, get_origin

from PySide6.QtWidgets import QFormLayout, QWidget

from analysis.errors import InputError
from analysis.options import Declared, Options, declared, parse
from analysis.study.choices import Choices
from gui.forms import entries, fields, lists
from gui.forms.editor import UNSET, Editor, Scope, Source
from gui.forms.keep import KeepEditor
from gui.widgets import Fold, column, framed, label, tip

_NAMED = ("cohort", "layer", "endpoint")
_ASKED_OF_PASTED_GENES = "chosen_here"


class Form(Editor):
    """`compact` puts labels beside their fields and the help in tooltips.

    `cohorts` says, for a field, which other field names the cohort that its choices come from.
    A cohort, layer or endpoint is asked for where there are several, unless it is `automatic`.
    """

    def __init__(
        self,
        model: type[Options],
        choices: Choices | None = None,
        *,
        only: Collection[str] | None = None,
        without: Collection[str] = (),
        compact: bool = False,
        cohorts: Mapping[str, str] | None = None,
        automatic: Collection[str] = (),
    ) -> None:
        super().__init__()
        self.model, self._cohorts = model, cohorts or {}
        self.items = {
            item.name: item
            for item in declared(model)
            if item.name not in without and (only is None or item.name in only)
        }
        self._asked = {name for name in _NAMED if name in self.items and name not in automatic}
        self.editors = {
            name: _editor(model, item, blank=item.optional and name not in self._asked)
            for name, item in self.items.items()
        }
        self._places: dict[str, tuple[QFormLayout, int]] = {}
        self._offered: dict[str, Any] | None = None
        self._on_cohort: dict[str | None, Choices] = {}
        self._settling = False
        usual, rare = (QFormLayout(verticalSpacing=6 if compact else 12) for _ in range(2))
        for layout in (usual, rare):
            layout.setContentsMargins(0, 0, 0, 0)
        self.fold = Fold("More options", framed(rare))
        self.setLayout(column(usual, self.fold, spacing=10))
        for item in self.items.values():
            self._place(item, rare if item.rare else usual, compact)
            self.editors[item.name].changed.connect(self._settle)
        self.scope = Scope(choices)
        self.set_values({})

    def _place(self, item: Declared, layout: QFormLayout, compact: bool) -> None:
        editor = self.editors[item.name]
        (editor.focusProxy() or editor).setAccessibleName(item.label)
        self._places[item.name] = layout, layout.rowCount()
        is_switch = isinstance(editor, fields.Switch)
        if compact:
            editor.setToolTip(tip(item.help))
            layout.addRow(label("" if is_switch else item.label, wrap=False), editor)
            return
        helps: list[QWidget] = [label(item.help, "muted")] if item.help else []
        parts = [editor, *helps] if is_switch else [label(item.label, "strong"), *helps, editor]
        layout.addRow(framed(column(*parts, spacing=3)))

    def values(self) -> dict[str, Any]:
        """As a plan would hold them: without what is unset, or does not apply."""
        answers = self._answers()
        return {
            name: answers[name]
            for name, item in self.items.items()
            if self._applies(item, answers)
            and (answers[name] not in UNSET or (item.many and item.default not in UNSET))
            and (item.required or not self._is_obvious(item))
        }

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Fields that `values` lacks go back to their defaults."""
        self._settling = True
        wanted = {name: _plain(values.get(name, item.default)) for name, item in self.items.items()}
        self._offer(wanted)
        for name, value in wanted.items():
            self.editors[name].set_value(value)
        self._settling = False
        self._settle()
        rare = (item for item in self.items.values() if item.rare)
        if any(wanted[item.name] != _plain(item.default) for item in rare):
            self.fold.set_open(True)

    value = values

    def set_value(self, value: Any) -> None:
        self.set_values(_plain(value) or {})

    def offer(self, scope: Scope) -> None:
        super().offer(scope)
        self._offered, self._on_cohort = None, {}
        self._settle()

    def unanswered(self) -> list[str]:
        """The labels of the fields that still need a value."""
        answers = self._answers()
        return [
            item.label
            for name, item in self.items.items()
            if (item.required or name in (*self._asked, _ASKED_OF_PASTED_GENES))
            and self._applies(item, answers)
            and not self._is_obvious(item)
            and answers[name] in UNSET
        ]

    def options(self, **others: Any) -> Options:
        """Raises an InputError that names fields as the form does."""
        try:
            return parse(self.model, self.values() | others, "Check the options")
        except InputError as error:
            raise InputError(self.in_own_words(str(error))) from None

    def in_own_words(self, message: str) -> str:
        def relabel(match: re.Match[str]) -> str:
            return f"‘{self.items[match[1]].label}’" if match[1] in self.items else match[0]

        return re.sub(r"'(\w+)(?:\.\d+)?'", relabel, message)

    def _answers(self) -> dict[str, Any]:
        return {name: editor.value() for name, editor in self.editors.items()}

    def _applies(self, item: Declared, answers: Mapping[str, Any]) -> bool:
        genes = answers.get("genes")
        pasted = isinstance(genes, list) and bool(genes) and not answers.get("source")
        return item.applies(answers) and (pasted or item.name != _ASKED_OF_PASTED_GENES)

    def _is_obvious(self, item: Declared) -> bool:
        """Whether it asks for the cohort, layer or endpoint where there is only one."""
        editor = self.editors[item.name]
        return (
            item.ref is not None
            and item.name in _NAMED
            and isinstance(editor, fields.Pick)
            and len({editor.value(), *(entry.value for entry in editor.entries)} - {None}) <= 1
            and not (item.required and editor.value() is None)
        )

    def _settle(self) -> None:
        """Bring each field's choices, and which fields show, in line with the answers."""
        if self._settling:
            return
        self._settling = True
        for _ in range(3):  # A cohort decides the layers, and a layer the genes.
            self._offer(self._answers())
            self._propose()
        self._settling = False
        answers, any_rare = self._answers(), False
        for name, item in self.items.items():
            shown = self._applies(item, answers) and not self._is_obvious(item)
            layout, position = self._places[name]
            layout.setRowVisible(position, shown)
            any_rare |= shown and item.rare
        self.fold.setVisible(any_rare)
        self.changed.emit()

    def _offer(self, answers: Mapping[str, Any]) -> None:
        names = {
            name: answers[name]
            for name, item in self.items.items()
            if item.ref and item.ref.kind in (*_NAMED, "variable") and not item.many
        }
        if names != self._offered:
            self._offered = names
            for name, editor in self.editors.items():
                cohort = names.get(self._cohorts.get(name, "cohort"))
                editor.offer(Scope(self._choices_on(cohort), {**self.scope.values, **names}))

    def _choices_on(self, cohort: str | None) -> Choices | None:
        if self.scope.choices and cohort not in self._on_cohort:
            self._on_cohort[cohort] = self.scope.choices.on(cohort)
        return self._on_cohort.get(cohort)

    def _propose(self) -> None:
        """A needed cohort, layer, endpoint, step or signature starts as the first one not taken."""
        taken = [editor.value() for editor in self.editors.values()]
        for name, item in self.items.items():
            editor = self.editors[name]
            if isinstance(editor, fields.Pick) and item.ref and editor.value() is None:
                wanted = name in self._asked or (item.required and item.ref.kind != "level")
                # Imported or prepared values is a choice that no default should make.
                wanted &= item.ref.kind != "layer" or not any(e.detail for e in editor.entries)
                shares = item.ref.kind == "endpoint" or name in _NAMED or name in self._cohorts
                free = [e.value for e in editor.entries if shares or e.value not in taken]
                if wanted and free:
                    editor.set_value(free[0])
                    taken.append(free[0])


def _plain(value: Any) -> Any:
    if isinstance(value, Options):
        return value.model_dump(mode="json", exclude_defaults=True)
    return [_plain(one) for one in value] if isinstance(value, list | tuple) else value


def _editor(model: type[Options], item: Declared, blank: bool) -> Editor:
    kind, annotation = item.ref.kind if item.ref else "", model.model_fields[item.name].annotation
    if kind == "keep":
        return KeepEditor()
    if item.type is dict:
        return lists.Mapping(partial(_pair, annotation))
    if isinstance(item.type, type) and issubclass(item.type, Options):
        make = partial(Form, item.type, compact=True)
        return lists.Rows(make) if item.many else lists.AtMostOne(make) if item.optional else make()
    if kind == "genes":
        if get_origin(annotation) is list:
            return lists.Chips(fields.Pick(entries.gene_lists))
        return fields.GenesPicker(None if item.required else "Default")
    if not item.many:
        return _single(item, blank)
    if kind in _NAMED or (item.choices and item.type is None):
        return lists.Checks(_source(item))
    adder = _single(item, blank=False)
    assert isinstance(adder, fields.Line | fields.Pick)
    return lists.Chips(adder)


def _source(item: Declared) -> Source:
    if item.ref is None:
        return lambda _: entries.worded(item.choices or (True, False))
    if item.ref.kind == "level":
        return partial(entries.levels, item.ref.of)
    return partial(entries.named, item.ref.kind, item.ref.of)


def _single(item: Declared, blank: bool) -> Editor:
    kind, of = (item.ref.kind, item.ref.of) if item.ref else ("", "")
    hint = "Type one, then press Enter" if item.many else "Default" if blank else ""
    if kind in ("variable", "term"):
        return fields.VariablePicker(of, described=not item.many)
    if kind == "signature":
        return fields.SignaturePicker("None" if blank else None)
    if kind == "file":
        return fields.FilePicker(of)
    if kind == "time":
        return fields.Time("Choose or type a time")
    if kind == "text":
        return fields.Text()
    if item.type is bool and not item.optional:
        return fields.Switch(item.label)
    if kind or item.type in (None, bool):
        unset = "Not answered" if item.name == _ASKED_OF_PASTED_GENES else "Default"
        return fields.Pick(_source(item), unset if blank else None)
    suggest = (lambda *_: entries.worded(item.choices)) if item.choices else None
    return (fields.Number if item.type in (int, float) else fields.Line)(hint, suggest)


def _pair(annotation: Any) -> lists.Pair:
    """One row of a table of names and values. A variable's levels are suggested as its values."""
    while get_origin(annotation) is not dict:
        annotation = get_args(annotation)[0]
    held = get_args(annotation)[1]
    if isinstance(held, type) and issubclass(held, Options):
        return lists.Pair(fields.Line("Name"), Form(held, compact=True))
    key = fields.Line("Name", partial(entries.variables, "" if held is float else "group"))
    if held in (int, float):
        return lists.Pair(key, fields.Number("Value"))
    return lists.Pair(key, fields.Line("Value", lambda scope, _: entries.levels("key", scope)))
