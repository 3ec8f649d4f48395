"""What the explorers share: plots that follow the theme, and axes that show plain text."""

import html
import math
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QMouseEvent, QPen

# After PySide6, so that pyqtgraph takes that binding.
import pyqtgraph as pg  # isort: skip

from analysis.report.look import cut_short, plain
from gui import theme


class Canvas(pg.GraphicsLayoutWidget):
    """It never exports: pyqtgraph's menus are off, and files come from the report's figures."""

    pointed = Signal(QPointF)  # In the scene's coordinates.

    def __init__(self, name: str) -> None:
        self._painters: list[Callable[[], object]] = []
        super().__init__()
        self.setAccessibleName(plain(name))
        self.setMinimumSize(280, 190)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(8, 10, 12, 6)
        self.themed(lambda: self.setBackground(theme.colour("surface")))

    def themed(self, paint: Callable[[], object]) -> None:
        """Calls `paint` now and whenever the theme changes."""
        self._painters.append(paint)
        paint()

    def add_plot(self, row: int, column: int, x: str = "", y: str = "", **options: Any) -> Any:
        """`options` are those of a PlotItem."""
        plot = self.ci.addPlot(row, column, enableMenu=False, **options)
        plot.hideButtons()
        for side, name in (("bottom", x), ("left", y)):
            axis = plot.getAxis(side)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=0, maxTextLevel=0, tickLength=4, tickAlpha=255)
            if name:
                axis.setLabel(html.escape(cut_short(plain(name), 70)))
            self.themed(lambda axis=axis: _paint_axis(axis))  # type: ignore[misc]
        return plot

    def add_rule(self, plot: Any, at: Any, angle: float) -> None:
        rule = pg.InfiniteLine(at, angle)
        plot.addItem(rule, ignoreBounds=True)
        self.themed(lambda: rule.setPen(pen(theme.colour("faint"), 1, dashed=True)))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            for paint in self._painters:
                paint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self.pointed.emit(self.mapToScene(event.position().toPoint()))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(QPointF(-1, -1))


def _paint_axis(axis: Any) -> None:
    axis.setPen(theme.colour("edge"))
    axis.setTextPen(theme.colour("muted"))


def pen(colour: QColor | str, width: float, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return pg.mkPen(colour, width=width, style=style)


def on_screen(colour: str) -> QColor:
    """A figure's colour, lightened where it would sink into the dark theme."""
    shown = QColor(colour)
    return shown.lighter(145) if theme.is_dark() and shown.lightness() < 100 else shown


class NameAxis(pg.AxisItem):
    """Names at the positions 0, 1, 2, …, shown once zooming has made room for all in view."""

    def __init__(self, side: str, names: Sequence[str], metrics: QFontMetrics) -> None:
        super().__init__(side)
        self._names, self._metrics = names, metrics
        self._widest = min(max(map(len, names), default=0) * metrics.averageCharWidth() + 16, 170)
        if side == "left":
            self.setWidth(self._widest + 12)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[int]]]:
        low, high = sorted((low, high))
        room = self._metrics.height() - 4 if self.orientation == "left" else self._widest
        if size < room * (high - low):
            return []
        return [(1.0, list(range(max(0, math.ceil(low)), min(len(self._names), int(high) + 1))))]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        middle = Qt.TextElideMode.ElideMiddle
        return [
            self._metrics.elidedText(plain(self._names[int(value)]), middle, self._widest)
            for value in values
        ]


class PointerTag(pg.TextItem):
    """Plain text beside the pointer, on the side that has room."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.setZValue(100)
        canvas.scene().addItem(self)
        canvas.themed(self._paint)
        self.hide()

    def _paint(self) -> None:
        self.setColor(theme.colour("text"))
        self.fill, self.border = pg.mkBrush(theme.colour("window")), pen(theme.colour("edge"), 1)

    @property
    def words(self) -> str:
        return str(self.toPlainText()) if self.isVisible() else ""

    def say(self, lines: Sequence[str], at: QPointF) -> None:
        self.setVisible(bool(lines))
        if lines:
            right, below = at.x() > self._canvas.width() / 2, at.y() > self._canvas.height() / 2
            self.setText("\n".join(cut_short(plain(line), 60) for line in lines))
            self.setAnchor((float(right), float(below)))
            self.setPos(at + QPointF(-10 if right else 14, -8 if below else 14))


def key_text(keys: Sequence[tuple[str, str]], symbol: str = "●") -> str:
    """A legend as rich text, from each label and its colour."""
    return " &nbsp; ".join(
        f'<span style="color: {QColor(colour).name()}">{symbol}</span>&nbsp;'
        + html.escape(cut_short(plain(name), 40))
        for name, colour in keys
    )
