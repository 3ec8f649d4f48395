"""Estimates with their intervals, one to a row, between their names and their numbers."""

from itertools import zip_longest

import numpy as np
from matplotlib.axes import Axes

from analysis.report import lettering
from analysis.report.look import FAINT, MUTED
from analysis.report.panels.frame import scaled_axes, x_axis
from analysis.report.sheet import SIZE, Box, Sheet
from analysis.results.figures import Axis, ForestPlot

_GAP = 1.1  # Between columns, in units of the font size.
_LEAST_PLOT = 0.27  # Of the width.


def draw_forest(sheet: Sheet, cell: Box, plot: ForestPlot) -> float:
    size, name_width, widths = _columns(plot, cell.width)
    gap = _GAP * size
    lefts = cell.right - np.cumsum([width + gap for width in widths][::-1])[::-1] + gap
    top = cell.top
    if plot.headers:
        for left, width, header in zip(lefts, widths, plot.headers, strict=False):
            lines = lettering.wrapped(header, width, size, bold=True)
            top = max(
                top, sheet.lines(left + width, cell.top, lines, size, bold=True, align="right")
            )
        top += 2
        sheet.stroke([cell.left, cell.right], [top, top], color=FAINT)

    middles, y = [], top + 2
    for row in plot.rows:
        inset = size * row.label.startswith(" ")
        lines = lettering.wrapped(row.label, name_width - inset, size, row.heading, most=2) or [""]
        end = sheet.lines(cell.left + inset, y + 2, lines, size, bold=row.heading) + 2
        middles.append((y + end) / 2)
        for left, width, text in zip(lefts, widths, row.cells, strict=False):
            shown = lettering.shortened(text, width, size)
            sheet.text(left + width, middles[-1], shown, size, "right")
        y = end

    left = cell.left + name_width + gap
    right = lefts[0] - gap if widths else cell.right - 12
    box = Box(left, top, right - left, y + 2 - top)
    axes = scaled_axes(sheet, plot.x, Axis())
    axes.set(xlim=_limits(plot), ylim=(box.bottom, box.top), yticks=[])
    axes.spines["left"].set_visible(False)
    _draw_intervals(sheet, axes, plot, middles)
    sheet.place(axes, box)
    return x_axis(sheet, axes, box, plot.x)


def _columns(plot: ForestPlot, room: float) -> tuple[float, float, list[float]]:
    """The font size, and the widths of the names and of each column of numbers."""
    columns = zip_longest(*(row.cells for row in plot.rows), fillvalue="")
    widths = [
        max(
            *(lettering.width(text, 1) for text in column),
            *(lettering.width(word, 1, True) for word in header.split()),
            min(lettering.width(header, 1, True), 12 if room > 300 else 0),
        )
        for column, header in zip(columns, [*plot.headers, *[""] * 20], strict=False)
    ]
    name = max((lettering.width(row.label, 1, row.heading) for row in plot.rows), default=0) + 1
    gaps = _GAP * (len(widths) + 1)
    text_room = room * (1 - _LEAST_PLOT)
    size = float(np.clip(text_room / (min(name, 14) + sum(widths) + gaps), 5.5, SIZE))
    spare = text_room / size - gaps
    name = min(name, max(spare - sum(widths), 0.3 * spare))
    squeeze = min(1.0, (spare - name) / (sum(widths) or 1) + 1e-9)
    return size, name * size, [width * size * squeeze for width in widths]


def _limits(plot: ForestPlot) -> tuple[float, float]:
    """One enormous interval ends in an arrow, so that it does not flatten the others."""
    if plot.x.limits:
        return plot.x.limits
    values = np.array([(plot.null,) * 3, *((r.estimate, r.low, r.high) for r in plot.rows)])
    if plot.x.log:
        values = np.log(np.where((values > 0) & (values < np.inf), values, np.nan))
        values = np.clip(values, -np.log(1000), np.log(1000))
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    margin = 0.06 * (high - low) or 0.5
    low, high = low - margin, high + margin
    return (np.exp(low), np.exp(high)) if plot.x.log else (low, high)


def _draw_intervals(sheet: Sheet, axes: Axes, plot: ForestPlot, middles: list[float]) -> None:
    start, end = axes.get_xlim()
    if start <= plot.null <= end:
        axes.axvline(plot.null, color=MUTED, linewidth=0.6, linestyle=(0, (4, 3)))
    for position in {row.colour for row in plot.rows}:
        colour = sheet.colour(position, forest_label(position))
        rows = [(r, y) for r, y in zip(plot.rows, middles, strict=True) if r.colour == position]
        estimate, low, high, y = np.array([(r.estimate, r.low, r.high, y) for r, y in rows]).T
        axes.hlines(y, low.clip(start, end), high.clip(start, end), colour, linewidth=1.1)
        for marker, x, shown in (
            ("s", estimate, (start <= estimate) & (estimate <= end)),
            ("<", np.full(len(y), start), np.fmin(low, estimate) < start),
            (">", np.full(len(y), end), np.fmax(high, estimate) > end),
        ):
            if shown.any():
                axes.plot(x[shown], y[shown], marker, color=colour, ms=4.5, mew=0, clip_on=False)


def forest_label(colour: int) -> str:
    """A forest plot has no legend, so a style knows its colours by these names."""
    return "Estimates" if colour == 0 else f"Estimates, colour {colour + 1}"
