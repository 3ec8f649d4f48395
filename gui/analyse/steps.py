"""The list of every step of the study, each with how it stands."""

from collections.abc import Mapping
from pathlib import PurePath

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from analysis.steps.frame.analysis import Step
from gui import theme
from gui.widgets import tip

_ID, _DETAIL, _COLOUR = (Qt.ItemDataRole.UserRole + n for n in range(3))
_STANDINGS = {
    "running": ("Running…", "accent"),
    "waiting": ("Waiting", "muted"),
    "failed": ("Could not run", "problem"),
    "stale": ("Out of date", "warning"),
    "new": ("Not run yet", "warning"),
}


def _subject(step: Step) -> str:
    """What tells it from other steps of its analysis."""
    last = {"layer": 1, "cohort": 2}
    ordered = sorted(step.references, key=lambda reference: last.get(reference[0], 0))
    names = (
        PurePath(name).name if kind in ("file", "signature") else name
        for kind, name in ordered
        if kind not in ("endpoint", "level", "text")
    )
    return ", ".join(dict.fromkeys(names)) or step.analysis.family


class _TwoLines(QStyledItemDelegate):
    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.colour("selected"))
        area = option.rect.adjusted(10, 6, -6, -6)
        for text, colour, bold, place in (
            (index.data(), "text", True, Qt.AlignmentFlag.AlignTop),
            (index.data(_DETAIL), index.data(_COLOUR), False, Qt.AlignmentFlag.AlignBottom),
        ):
            font = QFont(option.font)
            font.setBold(bold)
            painter.setFont(font)
            painter.setPen(theme.colour(colour))
            fitted = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, area.width()
            )
            painter.drawText(area, place | Qt.TextFlag.TextSingleLine, fitted)
        painter.restore()

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(100, 2 * option.fontMetrics.height() + 15)


class StepList(QListWidget):
    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Results")
        self.setItemDelegate(_TwoLines(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.itemSelectionChanged.connect(self._announce)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.count():
            with QPainter(self.viewport()) as painter:
                painter.setPen(theme.colour("muted"))
                words = "Each analysis that you run is kept here."
                painter.drawText(self.viewport().rect().adjusted(12, 12, -12, 0), words)

    def _announce(self) -> None:
        if items := self.selectedItems():
            self.picked.emit(items[0].data(_ID))

    def show_steps(
        self, steps: Mapping[str, Step], standings: Mapping[str, str], current: str | None
    ) -> None:
        self.blockSignals(True)
        while self.count() > len(steps):
            self.takeItem(self.count() - 1)
        while self.count() < len(steps):
            self.addItem(QListWidgetItem())
        for position, step in enumerate(steps.values()):
            usual = ("" if step.report else "Not in the report · ") + _subject(step), "muted"
            detail, colour = _STANDINGS.get(standings[step.id], usual)
            item = self.item(position)
            item.setText(step.label)
            item.setToolTip(tip(f"{step.label}\n{_subject(step)}\nNamed {step.id} in pickers"))
            for role, value in ((_ID, step.id), (_DETAIL, detail), (_COLOUR, colour)):
                item.setData(role, value)
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, detail)
        if current and current in steps:
            self.setCurrentRow(list(steps).index(current))
        else:
            self.clearSelection()
        self.blockSignals(False)
