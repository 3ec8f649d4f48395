"""Choosing patients: for each of some variables, the values or the range to keep."""

from typing import Any

from analysis.options import UNSET, Range
from analysis.study.choices import Choices
from gui.forms import entries
from gui.forms.editor import Editor, Entry, Scope
from gui.forms.fields import Number, VariablePicker
from gui.forms.lists import Checks, Mapping, Pair
from gui.widgets import column, framed, label, row

_MOST_NUMBERS_LISTED = 10


def _values(scope: Scope) -> list[Entry]:
    name = scope.values.get("key", "")
    variable = scope.choices.variable(name) if scope.choices else None
    found = entries.levels("key", scope)
    return [] if variable and variable.is_number and len(found) > _MOST_NUMBERS_LISTED else found


class Kept(Editor):
    """Tick boxes for a variable with few values, and a range for any other."""

    def __init__(self) -> None:
        super().__init__()
        self.values = Checks(_values)
        self.ends = {"min": Number("lowest"), "max": Number("highest")}
        words = label("from", wrap=False), label("up to", wrap=False)
        self._range = framed(row(words[0], self.ends["min"], words[1], self.ends["max"]))
        self.setLayout(column(self.values, self._range, spacing=0))
        for part in (self.values, *self.ends.values()):
            part.changed.connect(self.changed)

    def value(self) -> Any:
        ends = {end: field.value() for end, field in self.ends.items()}
        return {end: at for end, at in ends.items() if at not in UNSET} or self.values.value()

    def set_value(self, value: Any) -> None:
        value = value.model_dump() if isinstance(value, Range) else value
        for end, field in self.ends.items():
            field.set_value(value.get(end) if isinstance(value, dict) else None)
        self.values.set_value(None if isinstance(value, dict) else value)
        self._arrange()

    def offer(self, scope: Scope) -> None:
        renamed = scope.values.get("key") != self.scope.values.get("key")
        super().offer(scope)
        self.values.offer(scope)
        if renamed:
            self.set_value(None)
        self._arrange()

    def _arrange(self) -> None:
        ranged = isinstance(self.value(), dict) or not self.values.boxes
        self._range.setVisible(ranged and bool(self.scope.values.get("key")))
        self.values.setVisible(not ranged)


class KeepEditor(Mapping):
    def __init__(self, choices: Choices | None = None) -> None:
        super().__init__(lambda: Pair(VariablePicker("", described=False), Kept()), "Keep only…")
        self.offer(Scope(choices))
