"""A list of suggestions under a field, made afresh for what has been typed."""

from collections.abc import Callable

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import (
    QKeyEvent,
    QMouseEvent,
    QStandardItem,
    QStandardItemModel,
    QTextCursor,
)
from PySide6.QtWidgets import QCompleter, QLineEdit, QPlainTextEdit, QWidget

from gui import theme
from gui.forms.editor import Entry
from gui.widgets import RoomyItems

Suggest = Callable[[str], list[Entry]]

_VALUE = Qt.ItemDataRole.UserRole
_ACCEPTING = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_WORD_BREAKS = " \t\n,;()+*/^="


def entry_words(entry: Entry) -> str:
    return f"{entry.text}   ·   {entry.detail}" if entry.detail else entry.text


class Suggestions(QCompleter):
    def __init__(self, field: QWidget, chosen: Callable[[str], None]) -> None:
        super().__init__(field)
        self._items = QStandardItemModel(self)
        self.setModel(self._items)
        self.setWidget(field)
        self.setCompletionMode(self.CompletionMode.UnfilteredPopupCompletion)
        self.setCompletionRole(_VALUE)
        self.setMaxVisibleItems(12)
        self.activated[str].connect(chosen)  # type: ignore[index]
        self._view: QWidget | None = None

    @property
    def is_open(self) -> bool:
        return self._view is not None and self._view.isVisible()

    @property
    def is_choosing(self) -> bool:
        """Whether Enter now belongs to the list."""
        return self.is_open and self.popup().currentIndex().isValid()  # type: ignore[union-attr]

    def offer(self, entries: list[Entry], at: QRect | None = None) -> None:
        popup = self.popup()
        assert popup is not None
        if self._view is None:
            self._view = popup
            popup.setItemDelegate(RoomyItems(popup))
        self._items.clear()
        for entry in entries:
            item = QStandardItem(entry_words(entry))
            item.setData(entry.value, _VALUE)
            self._items.appendRow(item)
        if not entries:
            popup.hide()
            return
        popup.setMinimumWidth(min(popup.sizeHintForColumn(0) + 30, 620))
        self.complete(at or QRect())
        popup.setCurrentIndex(popup.rootIndex())  # Enter keeps what was typed.


class SuggestingLine(QLineEdit):
    """Free text, with a list that opens on a click, on Down, and while typing."""

    chosen = Signal()  # From the list, or with Enter.

    def __init__(self, suggest: Suggest, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self._suggest = suggest
        self.suggestions = Suggestions(self, self._take)
        opener = self.addAction(theme.icon("down"), self.ActionPosition.TrailingPosition)
        opener.triggered.connect(self._show_all)
        self.textEdited.connect(self._show_matching)

    def _show_all(self) -> None:
        self.setFocus()
        self.selectAll()
        self.suggestions.offer(self._suggest(""))

    def _show_matching(self, text: str) -> None:
        self.suggestions.offer(self._suggest(text.strip()))

    def _take(self, value: str) -> None:
        self.setText(value)
        self.chosen.emit()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if not self.hasSelectedText():
            self._show_all()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ACCEPTING and self.suggestions.is_choosing:
            event.ignore()
        elif event.key() in _ACCEPTING:
            self.suggestions.offer([])
            self.chosen.emit()
        elif event.key() == Qt.Key.Key_Down and not self.suggestions.is_open:
            self._show_all()
        else:
            super().keyPressEvent(event)


class SuggestingText(QPlainTextEdit):
    """Several lines, with suggestions for the word that is being typed."""

    def __init__(self, suggest: Suggest, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self._suggest = suggest
        self.suggestions = Suggestions(self, self._take)
        self.setFixedHeight(96)

    def _word(self) -> str:
        cursor = self.textCursor()
        before = cursor.block().text()[: cursor.positionInBlock()]
        return before[max(map(before.rfind, _WORD_BREAKS)) + 1 :]

    def _take(self, value: str) -> None:
        cursor = self.textCursor()
        cursor.movePosition(
            QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor, len(self._word())
        )
        cursor.insertText(value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ACCEPTING and self.suggestions.is_choosing:
            event.ignore()
            return
        super().keyPressEvent(event)
        if event.text():
            word, at = self._word(), self.cursorRect()
            at.setWidth(200)
            wanted = len(word) > 1 and word[0].isalpha()
            self.suggestions.offer(self._suggest(word) if wanted else [], at)
