"""A plot whose points are genes or samples: point to name one, click or drag to select."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from analysis.report.look import colour_of, plain
from analysis.results.figures import Axis, Line, Plot, Points, Rule, Style
from analysis.results.wording import number_text
from gui import theme
from gui.explorers.canvas import Canvas, NameAxis, PointerTag, key_text, on_screen, pen, pg
from gui.widgets import button, column, framed, label, row

_HINT = "Click a point or drag a box to select. Scroll to zoom; drag with the right button to move."
_REACH = 9  # Pixels from the pointer.
_SHADES = 32
_MOST_DRAWN_WHOLE = 5000
_SPOTS = (400, 220)  # Across and down: each is smaller than a dot.


class _Dots(pg.ScatterPlotItem):
    def mouseClickEvent(self, event: Any) -> None:
        event.ignore()  # The view finds the nearest point of all.


class _Crowd(_Dots):
    """Of the points that share a spot on the screen, one is drawn; zooming brings out the rest."""

    def __init__(self, places: np.ndarray, view: pg.ViewBox, **look: Any) -> None:
        self._all, self._view = places, view
        self._bounds = np.c_[places.min(axis=0), places.max(axis=0)]
        super().__init__(**look)
        self._pause = QTimer(self, singleShot=True, interval=60)
        self._pause.timeout.connect(self._thin)
        view.sigRangeChanged.connect(self._moved)
        self._moved()

    def dataBounds(self, ax: int, *_: Any, **__: Any) -> tuple[float, float]:
        return self._bounds[ax, 0], self._bounds[ax, 1]

    def _moved(self) -> None:
        self._pause.start()

    def _thin(self) -> None:
        low, high = np.transpose(self._view.viewRange())
        spots = np.floor((self._all - low) / (high - low) * _SPOTS)
        seen = np.flatnonzero(((spots >= 0) & (spots < _SPOTS)).all(axis=1))
        firsts = np.unique(spots[seen] @ (_SPOTS[1], 1), return_index=True)[1]
        self.setData(*self._all[seen[firsts]].T)


class _SelectingView(pg.ViewBox):
    boxed = Signal(QRectF)  # In the data's coordinates.
    clicked = Signal(QPointF)  # In the scene's.

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self.clicked.emit(event.scenePos())

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        if event.button() != Qt.MouseButton.LeftButton:
            self.translateBy(self.mapToView(event.lastPos()) - self.mapToView(event.pos()))
        elif event.isFinish():
            self.rbScaleBox.hide()
            corners = self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
            self.boxed.emit(QRectF(*corners).normalized())
        else:
            self.updateScaleBox(event.buttonDownPos(), event.pos())


class PointExplorer(QWidget):
    genes_selected = Signal(list)

    def __init__(self, plot: Plot, style: Style) -> None:
        super().__init__()
        self._plot, self._style = plot, style
        named = [mark for mark in plot.marks if isinstance(mark, Points) and mark.names]
        self._names = [name for mark in named for name in mark.names]
        self._values = np.vstack([np.c_[mark.x, mark.y] for mark in named]).astype(float)
        self._places = np.c_[
            _placed(self._values[:, 0], plot.x), _placed(self._values[:, 1], plot.y)
        ]
        self._marks = [mark for mark in named for _ in mark.names]
        self._shades = np.hstack(
            [np.full(len(m.x), np.nan) if m.shade is None else m.shade for m in named]
        )
        self._chosen: dict[int, None] = {}  # In the order of choosing.

        self.canvas = Canvas(f"{plot.y.label} against {plot.x.label}")
        self.view = _SelectingView(enableMenu=False)
        self._keys = label()
        self._keys.setTextFormat(Qt.TextFormat.RichText)
        self._draw()
        self.tag = PointerTag(self.canvas)
        self.canvas.pointed.connect(self._point_at)
        self.view.clicked.connect(self._toggle)
        self.view.boxed.connect(self._select_box)
        below = row(label(_HINT, "muted"), button("Show all", self.view.autoRange))
        below.setStretch(0, 1)
        left = column(self._keys, self.canvas, below)
        left.setStretchFactor(self.canvas, 1)
        self.setLayout(row(left, self._selection_panel(), spacing=12))
        self._select([])

    def _draw(self) -> None:
        plot, canvas = self._plot, self.canvas
        axes = {
            side: NameAxis(side, axis.categories, self.fontMetrics())
            for side, axis in (("bottom", plot.x), ("left", plot.y))
            if axis.categories
        }
        item = canvas.add_plot(0, 0, plot.x.label, plot.y.label, viewBox=self.view, axisItems=axes)
        item.getAxis("bottom").setLogMode(plot.x.log)
        item.getAxis("left").setLogMode(plot.y.log)
        if not plot.y.categories:  # Or the plot would shift as zooming changes the numbers.
            item.getAxis("left").setWidth(60)
        self.view.invertY(bool(plot.y.categories))
        keys = []
        for mark in plot.marks:
            if isinstance(mark, Rule):
                angle = {"x": 90, "y": 0, "diagonal": 45}[mark.axis]
                at = float(_placed(np.array(mark.at), plot.x if mark.axis == "x" else plot.y))
                canvas.add_rule(item, (at, at) if angle != 45 else (0, 0), angle)
            elif isinstance(mark, Points | Line):
                colour = on_screen(colour_of(mark.colour, mark.label, self._style))
                x, y = _placed(mark.x, plot.x), _placed(mark.y, plot.y)
                if isinstance(mark, Line):
                    self.view.addItem(pg.PlotCurveItem(x, y, pen=pen(colour, 2), connect="finite"))
                else:
                    self._add_bars(x, mark, colour)
                    self._add_dots(x, y, colour, mark.shade)
                keys += _keys_of(mark, colour)
        self._keys.setText(key_text(keys))
        self._rings = _Dots(size=11, brush=None)
        self.view.addItem(self._rings, ignoreBounds=True)
        canvas.themed(lambda: self._rings.setPen(pen(theme.colour("text"), 1.5)))

    def _add_bars(self, x: np.ndarray, mark: Points, colour: QColor) -> None:
        if mark.low is not None and mark.high is not None:
            ends = _placed(np.c_[mark.low, mark.high], self._plot.y)
            drawn, pale = np.isfinite(x + ends.sum(axis=1)), QColor(colour)
            pale.setAlpha(110)
            bars = np.repeat(x[drawn], 2), ends[drawn].ravel()
            self.view.addItem(pg.PlotCurveItem(*bars, pen=pen(pale, 1), connect="pairs"))

    def _add_dots(self, x: np.ndarray, y: np.ndarray, colour: QColor, shade: Any) -> None:
        """An item for each colour: a brush for each point would be slow."""
        size = 8 if len(self._names) < 300 else 6 if len(self._names) < 3000 else 4
        groups = [(np.isfinite(x + y), colour)]
        if shade is not None:
            groups = [(groups[0][0] & members, tone) for members, tone in _shaded(shade)]
        for members, tone in groups:
            if members.any():
                places, look = np.c_[x, y][members], {"size": size, "pen": None, "brush": tone}
                crowded = len(places) > _MOST_DRAWN_WHOLE
                dots = _Crowd(places, self.view, **look) if crowded else _Dots(*places.T, **look)
                # Moving the pointer's tag would otherwise repaint every point.
                dots.setCacheMode(dots.CacheMode.DeviceCoordinateCache)
                self.view.addItem(dots)

    def _selection_panel(self) -> QWidget:
        what = self._plot.points_are
        self.search = QLineEdit(placeholderText=f"Find {what} by name")
        self.search.setAccessibleName(f"Find {what} by name")
        self.search.returnPressed.connect(self._find)
        self.count, self.listed = label(role="strong"), QListWidget()
        self.listed.setUniformItemSizes(True)
        self.listed.setAccessibleName(f"Selected {what}")
        self.use = button(
            "Use as a gene list", lambda: self.genes_selected.emit(self.selected), "primary"
        )
        self._copy = button(
            "Copy", lambda: QGuiApplication.clipboard().setText("\n".join(self.selected))
        )
        self._clear = button("Clear", lambda: self._select([]))
        buttons = row(self._copy, self._clear)
        panel = framed(column(self.search, self.count, self.listed, buttons, self.use))
        panel.setFixedWidth(180)
        self.use.setVisible(what == "genes")
        return panel

    @property
    def selected(self) -> list[str]:
        return list(dict.fromkeys(self._names[index] for index in self._chosen))

    def _select(self, indices: Iterable[int]) -> None:
        self._chosen = dict.fromkeys(indices)
        self._rings.setData(*self._places[list(self._chosen)].T)
        names = self.selected
        self.listed.clear()
        self.listed.addItems([plain(name) for name in names])
        self.count.setText(f"{len(names):,} selected")
        for control in (self.use, self._copy, self._clear):
            control.setEnabled(bool(names))

    def _nearest(self, at: QPointF) -> int | None:
        if not self.view.sceneBoundingRect().contains(at):
            return None
        point = self.view.mapSceneToView(at)
        apart = np.hypot(*((self._places - (point.x(), point.y())) / self.view.viewPixelSize()).T)
        index = int(np.nan_to_num(apart, nan=np.inf).argmin())
        return index if apart[index] <= _REACH else None

    def _point_at(self, at: QPointF) -> None:
        index = self._nearest(at)
        self.tag.say([] if index is None else self._described(index), at)

    def _described(self, index: int) -> list[str]:
        lines = [self._names[index]]
        for axis, value in zip((self._plot.x, self._plot.y), self._values[index], strict=True):
            if not axis.categories:
                lines.append(f"{axis.label}: {number_text(value)}")
        mark, shade = self._marks[index], self._shades[index]
        if mark.shade is not None:
            return [*lines, f"{mark.label}: {'missing' if np.isnan(shade) else number_text(shade)}"]
        return [*lines, mark.label] if mark.label else lines

    def _toggle(self, at: QPointF) -> None:
        if (index := self._nearest(at)) is not None:
            others = [chosen for chosen in self._chosen if chosen != index]
            self._select(others if index in self._chosen else [*others, index])
            self._point_at(at)

    def _select_box(self, box: QRectF) -> None:
        """Highest first, which in a volcano plot is the smallest p first."""
        x, y = self._places.T
        inside = np.flatnonzero(
            (box.left() <= x) & (x <= box.right()) & (box.top() <= y) & (y <= box.bottom())
        )
        self._select([*self._chosen, *inside[np.argsort(-y[inside], kind="stable")].tolist()])

    def _find(self) -> None:
        if not (wanted := self.search.text().strip().casefold()):
            return
        folded = [name.casefold() for name in self._names]
        found = [i for i, name in enumerate(folded) if name == wanted]
        found = found or [i for i, name in enumerate(folded) if name.startswith(wanted)]
        self._select([*self._chosen, *found])
        if found:
            self.search.clear()
        else:
            self.count.setText("No such name here")


def _placed(values: np.ndarray, axis: Axis) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    return np.log10(np.where(values > 0, values, np.nan)) if axis.log else values


def _shaded(shade: np.ndarray) -> list[tuple[np.ndarray, QColor]]:
    """The points of each step along the figure's colour scale, and then those with no value."""
    known = np.isfinite(shade)
    edges = np.histogram_bin_edges(shade[known], _SHADES)
    steps = np.digitize(shade, edges[1:-1])
    tones = pg.colormap.get("viridis").getLookupTable(nPts=_SHADES, mode="qcolor")
    return [
        *((known & (steps == i), tone) for i, tone in enumerate(tones)),
        (~known, QColor("grey")),
    ]


def _keys_of(mark: Points | Line, colour: QColor) -> list[tuple[str, str]]:
    if isinstance(mark, Line) or mark.shade is None or not np.isfinite(mark.shade).any():
        return [(mark.label, colour.name())] if mark.label else []
    tones = [tone.name() for _, tone in _shaded(mark.shade)[:-1]]
    ends = (np.nanmin(mark.shade), tones[0]), (np.nanmax(mark.shade), tones[-1])
    return [(f"{mark.label} {number_text(value)}", tone) for value, tone in ends]
