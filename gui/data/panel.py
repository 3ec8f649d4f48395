"""What the parts of the Data page share: each shows an outcome, and proposes a new draft."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gui.data.draft import Draft
from gui.data.examining import Outcome, Part, plain_words
from gui.forms.editor import Editor, Entry
from gui.forms.fields import Pick
from gui.widgets import Banner


class Panel(QWidget):
    edited = Signal(object, bool)  # A function from draft to draft; whether the user is typing.

    def __init__(self, part: Part) -> None:
        super().__init__()
        self.part = part
        self.problem = Banner()
        self.outcome = Outcome(Draft())
        self._filling = False

    def present(self, outcome: Outcome) -> None:
        self.outcome, self._filling = outcome, True
        error = outcome.problems.get(self.part)
        self.problem.say(plain_words(error) if error else "", "problem")
        self.fill(outcome)
        self._filling = False

    def fill(self, outcome: Outcome) -> None:
        raise NotImplementedError

    def edit(self, change: Callable[[Draft], Draft], typing: bool = False) -> None:
        if not self._filling:
            self.edited.emit(change, typing)


class Listed(Pick):
    """One of a list that its owner supplies."""

    def __init__(self, name: str, entries: Iterable[Entry] = (), blank: str | None = None) -> None:
        offered = list(entries)
        super().__init__(lambda _: offered, blank)
        self._offered = offered
        self.combo.setAccessibleName(name)

    def display(self, entries: Iterable[Entry], value: Any) -> None:
        if (offered := list(entries)) != self._offered:
            self._offered[:] = offered
            self.offer(self.scope)
        keep_in_step(self, value)


def keep_in_step(editor: Editor, value: Any) -> None:
    """Setting the value that a field has already would move the cursor of someone typing."""
    if editor.value() != value:
        editor.set_value(value)


def named(names: Iterable[str]) -> list[Entry]:
    return [Entry(name, name) for name in names]
