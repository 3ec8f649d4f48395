"""A Result's figure as a matplotlib figure, and as PNG, TIFF, SVG or PDF."""

import io
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from analysis.errors import InputError
from analysis.files import write_bytes
from analysis.report import lettering
from analysis.report.look import MUTED, SIMULATED, WARNING, plain
from analysis.report.panels.distribution import draw_distribution, group_colours
from analysis.report.panels.forest import draw_forest, forest_label
from analysis.report.panels.heat_map import draw_heat_map, level_colours
from analysis.report.panels.legend import draw_legend, keys_of, marks_of
from analysis.report.panels.nomogram import draw_nomogram
from analysis.report.panels.plot import draw_plot
from analysis.report.panels.survival import draw_survival
from analysis.report.sheet import LEADING, SIZE, SMALL, Box, Sheet
from analysis.report.typeset import typeset
from analysis.results.figures import (
    Distribution,
    Figure,
    ForestPlot,
    HeatMap,
    Nomogram,
    Panel,
    Plot,
    Rule,
    SurvivalPlot,
)

DPI = 300

_MM = 72 / 25.4
_JOURNAL_WIDTHS = {"single": 89 * _MM, "double": 183 * _MM}
_NARROW, _MEDIUM, _WIDE = 100 * _MM, 125 * _MM, 170 * _MM
_MARGIN, _GAP, _TITLE = 4.0, 10.0, 9.5
_DRAWERS: dict[type, Callable[[Sheet, Box, Any], float]] = {
    Plot: draw_plot,
    SurvivalPlot: draw_survival,
    ForestPlot: draw_forest,
    HeatMap: draw_heat_map,
    Distribution: draw_distribution,
    Nomogram: draw_nomogram,
}
# matplotlib's caches of fonts and text are not safe to share between threads.
_matplotlib = threading.RLock()


def draw(figure: Figure, simulated: bool = False) -> matplotlib.figure.Figure:
    with _matplotlib:
        sheet = Sheet(figure_width(figure), figure.style)
        top = sheet.lines(_MARGIN, _MARGIN, _title_lines(figure), _TITLE, bold=True)
        columns = _columns(figure)
        width = (sheet.width - 2 * _MARGIN - _GAP * (columns - 1)) / columns
        panels = _styled(figure)
        for first in range(0, len(panels), columns):
            row = panels[first : first + columns]
            top += _GAP if first else _MARGIN
            cells = [Box(_MARGIN + i * (width + _GAP), top, width) for i in range(len(row))]
            top = max(map(_draw_heading, [sheet] * len(row), cells, row))
            top = max(
                _DRAWERS[type(panel)](sheet, replace(cell, top=top), panel)
                for cell, panel in zip(cells, row, strict=True)
            )
        if simulated:
            look = {"align": "right", "colour": WARNING}
            top = sheet.lines(sheet.width - _MARGIN, top + 2, [SIMULATED], SMALL, **look)
        return sheet.finish(top + _MARGIN)


class Drawing:
    """A figure that is laid out once, for as many formats as are wanted."""

    def __init__(self, figure: Figure, simulated: bool = False) -> None:
        self._drawn = draw(figure, simulated)
        self.title = plain(title_of(figure))
        self.width, self.height = (72 * float(side) for side in self._drawn.get_size_inches())
        with _matplotlib:
            # What a document cuts off the top, since its caption gives the title.
            self.title_height = _MARGIN + len(_title_lines(figure)) * _TITLE * LEADING

    def svg(self) -> bytes:
        """Text stays text, so that it can be edited."""
        stream = io.BytesIO()
        with _matplotlib:
            self._drawn.savefig(stream, format="svg", dpi=DPI, metadata={"Date": None})
        return stream.getvalue()

    def pdf(self, svg: bytes | None = None) -> bytes:
        """From the SVG: matplotlib's own PDF writer takes ten times as long to embed a font."""
        text = (svg or self.svg()).decode("utf-8")
        return typeset("figure", {"svg": text, "width": self.width, "title": self.title})

    def png(self, dpi: float = DPI) -> bytes:
        return self._raster(dpi, "png", compress_level=2)

    def tiff(self) -> bytes:
        return self._raster(DPI, "tiff", compression="tiff_lzw")

    def _raster(self, dpi: float, kind: str, **packing: Any) -> bytes:
        with _matplotlib:
            self._drawn.set_dpi(dpi)
            canvas = FigureCanvasAgg(self._drawn)
            canvas.draw()
            image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        stream = io.BytesIO()
        image.save(stream, kind, dpi=(dpi, dpi), **packing)
        return stream.getvalue()


def save_figure(figure: Figure, path: Path, simulated: bool = False) -> None:
    writers: dict[str, Callable[[Drawing], bytes]] = {
        ".png": Drawing.png,
        ".svg": Drawing.svg,
        ".pdf": Drawing.pdf,
        ".tiff": Drawing.tiff,
        ".tif": Drawing.tiff,
    }
    if not (writer := writers.get(path.suffix.lower())):
        raise InputError(
            f"A figure cannot be saved as {path.name}. End the name in .png, .svg, .pdf or .tiff."
        )
    write_bytes(path, writer(Drawing(figure, simulated)))


def render_png(figure: Figure, width_px: int, simulated: bool = False) -> bytes:
    """For the screen; safe on any thread."""
    return Drawing(figure, simulated).png(72 * (width_px + 0.01) / figure_width(figure))


def figure_width(figure: Figure) -> float:
    """In points. The height follows from the content."""
    if figure.style.width:
        return _JOURNAL_WIDTHS[figure.style.width]
    if _columns(figure) > 1:
        return _WIDE
    return max(map(_panel_width, figure.panels), default=_MEDIUM)


def title_of(figure: Figure) -> str:
    return figure.title if figure.style.title is None else figure.style.title


def axis_label(figure: Figure, side: str) -> str | None:
    """The figure's own name for its "x" or "y" axis; None if it has no such axis."""
    return next((getattr(p, side).label for p in figure.panels if hasattr(p, side)), None)


def colour_labels(figure: Figure) -> dict[str, int]:
    """What a style can recolour: each label, with its own place in the palette."""
    found: dict[str, int] = {}
    for panel in figure.panels:
        for mark in marks_of(panel):
            if not isinstance(mark, Rule) and getattr(mark, "shade", None) is None:
                found.setdefault(mark.label, mark.colour)
        match panel:
            case Distribution():
                found.update(group_colours(panel))
            case ForestPlot():
                found.update((forest_label(row.colour), row.colour) for row in panel.rows)
            case HeatMap():
                for number in range(len(panel.strips)):
                    found.update(level_colours(panel, number))
    return found


def _panel_width(panel: Panel) -> float:
    match panel:
        case Plot(square=True):
            return _NARROW
        case Plot():
            return _WIDE if len(panel.x.categories) > 12 or panel.y.categories else _MEDIUM
        case Distribution():
            return _NARROW if len(panel.groups) < 3 else _MEDIUM if len(panel.groups) < 6 else _WIDE
        case SurvivalPlot():
            return _MEDIUM
    return _WIDE


def _columns(figure: Figure) -> int:
    most = 1 if figure.style.width == "single" else 4
    return max(1, min(figure.columns, len(figure.panels), most))


def _title_lines(figure: Figure) -> list[str]:
    return lettering.wrapped(title_of(figure), figure_width(figure) - 2 * _MARGIN, _TITLE, True)


def _styled(figure: Figure) -> list[Panel]:
    """The panels with the user's axis names, and lettered where there are several."""
    panels = [_relabelled(panel, figure) for panel in figure.panels]
    if not 1 < len(panels) <= len(ascii_uppercase):
        return panels
    return [
        replace(panel, title=f"({letter}) {panel.title}")
        for letter, panel in zip(ascii_uppercase, panels, strict=False)
    ]


def _relabelled(panel: Panel, figure: Figure) -> Panel:
    """Only the axes that share the first panel's name take the new one."""
    changes: dict[str, Any] = {
        side: replace(axis, label=label)
        for side, label in (("x", figure.style.x_label), ("y", figure.style.y_label))
        if label is not None
        and (axis := getattr(panel, side, None))
        and axis.label == axis_label(figure, side)
    }
    return replace(panel, **changes)


def _draw_heading(sheet: Sheet, cell: Box, panel: Panel) -> float:
    """Title, annotation and legend, above the panel; returns where they end."""
    title = lettering.wrapped(panel.title, cell.width, SIZE, bold=True)
    top = sheet.lines(cell.left, cell.top, title, bold=True)
    annotation = lettering.wrapped(
        getattr(panel, "annotation", ""), cell.width, SMALL + 0.5, most=6
    )
    top = sheet.lines(cell.left, top, annotation, SMALL + 0.5, colour=MUTED)
    return draw_legend(sheet, replace(cell, top=top + 1), keys_of(sheet, panel))
