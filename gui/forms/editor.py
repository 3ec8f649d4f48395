"""What every field of a form does, and what it may offer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.study.choices import Choices


@dataclass(frozen=True)
class Scope:
    """The data that a field draws on, and the answers to the fields around it."""

    choices: Choices | None = None
    values: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    value: Any
    text: str
    detail: str = ""


Source = Callable[[Scope], list[Entry]]


class Editor(QWidget):
    """`value` is as a plan would hold it, and one of UNSET while there is none."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scope = Scope()

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError

    def offer(self, scope: Scope) -> None:
        """The data, or an answer that the choices may depend on, has changed."""
        self.scope = scope
