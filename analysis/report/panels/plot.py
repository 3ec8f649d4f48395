"""Lines, points, bars and rules on two axes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from analysis.report.panels.colour_scale import BAR_ROOM, ColourScale, draw_bar
from analysis.report.panels.frame import frame, scaled_axes
from analysis.report.panels.legend import line_look, rule_look
from analysis.report.panels.point_names import name_points
from analysis.report.sheet import Box, Sheet
from analysis.results.figures import Bars, Line, Mark, Plot, Points, Rule

MANY = 1500  # More points than this become an image, even in SVG and PDF files.


def draw_plot(sheet: Sheet, cell: Box, plot: Plot) -> float:
    axes = scaled_axes(sheet, plot.x, plot.y)
    points = [mark for mark in plot.marks if isinstance(mark, Points)]
    count = sum(len(mark.x) for mark in points)
    shaded = [mark for mark in points if mark.shade is not None]
    scale = ColourScale.over(np.hstack([[], *(np.asarray(mark.shade) for mark in shaded)]))
    for mark in plot.marks:
        match mark:
            case Line():
                draw_line(sheet, axes, mark)
            case Points():
                _draw_points(sheet, axes, mark, count, scale)
            case Bars():
                _draw_bars(sheet, axes, mark, plot.x.log if mark.horizontal else plot.y.log)
    # A log axis cannot scale itself with no positive value.
    axes.set_autoscalex_on(not plot.x.log or axes.dataLim.minposx < np.inf)
    axes.set_autoscaley_on(not plot.y.log or axes.dataLim.minposy < np.inf)
    if any(mark.annotate for mark in points):  # Room for the names.
        axes.margins(0.08, 0.08)
    draw_rules(axes, plot.marks)
    room = replace(cell, width=cell.width - BAR_ROOM + 8) if shaded else cell
    box, bottom = frame(sheet, axes, room, plot.x, plot.y, plot.square, whole=_whole(plot))
    if shaded:
        bottom = max(bottom, draw_bar(sheet, box.right, box.top + 4, scale, shaded[0].label))
    name_points(sheet, axes, box, points)
    return bottom


def draw_line(sheet: Sheet, axes: Axes, line: Line) -> None:
    look = line_look(sheet, line)
    axes.plot(line.x, line.y, drawstyle="steps-post" if line.steps else "default", **look)
    if line.low is not None and line.high is not None:
        axes.fill_between(
            line.x,
            line.low,
            line.high,
            step="post" if line.steps else None,
            color=look["color"],
            alpha=0.14,
            linewidth=0,
        )


def draw_rules(axes: Axes, marks: Sequence[Mark]) -> None:
    for rule in marks:
        if not isinstance(rule, Rule) or not np.isfinite(rule.at):
            continue
        look = rule_look(rule, marks) | {"zorder": 2.5 if rule.label else 0.5}
        if rule.axis == "diagonal":
            # Through two points among the data, since both join the axes' limits.
            x, y = axes.get_xlim(), axes.get_ylim()
            low, high = min(x[0], y[0]), max(x[1], y[1])
            axes.axline((low, low), (high, high), **look)
        else:
            (axes.axvline if rule.axis == "x" else axes.axhline)(rule.at, **look)
            axes.update_datalim([(rule.at, rule.at)], rule.axis == "x", rule.axis == "y")
    axes.autoscale_view()


def dot_size(count: int) -> float:
    return float(np.interp(np.log10(count + 1), [1.3, 2.5, 4], [4.5, 3.0, 1.9]))


def _draw_points(sheet: Sheet, axes: Axes, points: Points, count: int, scale: ColourScale) -> None:
    colour, size = sheet.colour(points.colour, points.label), dot_size(count)
    if points.low is not None and points.high is not None:
        # Crowded bars are pale, so that their points still show.
        bars = {"alpha": 1.0 if count < 60 else 0.3, "rasterized": count > MANY}
        axes.vlines(points.x, points.low, points.high, color=colour, linewidth=0.8).set(**bars)
    look: dict[str, Any] = {
        "rasterized": count > MANY,
        "zorder": 2.2,
        "alpha": 1.0 if count < 60 else 0.75,
    }
    if points.shade is None:
        axes.plot(points.x, points.y, "o", color=colour, markersize=size, mew=0, **look)
    elif len(points.x):
        colours = scale.pixels(points.shade) / 255
        axes.scatter(points.x, points.y, s=size**2, c=colours, linewidths=0, **look)


def _draw_bars(sheet: Sheet, axes: Axes, bars: Bars, log: bool) -> None:
    """One collection: a patch for each of thousands of bars would take seconds."""
    base = np.zeros(len(bars.at)) if bars.base is None else bars.base
    end = base + bars.length
    if log:
        base = np.maximum(base, np.min(end, where=end > 0, initial=1.0) / 2)
    near, far = bars.at - bars.width / 2, bars.at + bars.width / 2
    across, along = np.c_[near, near, far, far], np.c_[base, end, end, base]
    corners = np.dstack((along, across) if bars.horizontal else (across, along))
    shapes = PolyCollection(
        corners[np.isfinite(corners).all(axis=(1, 2))],
        facecolors=sheet.colour(bars.colour, bars.label),
        linewidths=0,
        rasterized=len(corners) > MANY,
        snap=False,
    )
    if not log:
        (shapes.sticky_edges.x if bars.horizontal else shapes.sticky_edges.y).append(0.0)
    axes.add_collection(shapes)


def _whole(plot: Plot) -> tuple[bool, bool]:
    """Whether each axis counts something, and so should have whole ticks."""
    pairs = []
    for mark in plot.marks:
        if isinstance(mark, Bars):
            pairs.append((mark.length, mark.at) if mark.horizontal else (mark.at, mark.length))
        elif not isinstance(mark, Rule):
            pairs.append((mark.x, mark.y))
    x, y = (np.hstack([[], *(pair[side] for pair in pairs)]) for side in (0, 1))
    return _counts(x), _counts(y)


def _counts(values: np.ndarray) -> bool:
    return bool(np.array_equal(values, np.round(values)) and values.max(initial=0) > 1)
