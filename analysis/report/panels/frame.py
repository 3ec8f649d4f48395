"""The axes around a plot: limits, ticks, names and the margins that they need."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from analysis.report import lettering
from analysis.report.panels.ticks import Ticks, ticks
from analysis.report.sheet import LEADING, SIZE, SMALL, Box, Sheet
from analysis.results.figures import Axis

TICK = 5.0  # From an axis to its tick labels.
_GUTTER = 36.0  # The least left margin, so that most stacked panels line up.
_RIGHT = 12.0


def scaled_axes(sheet: Sheet, x: Axis, y: Axis) -> Axes:
    axes = sheet.axes()
    for axis, set_scale, drawn in (
        (x, axes.set_xscale, axes.xaxis),
        (y, axes.set_yscale, axes.yaxis),
    ):
        if axis.log:
            set_scale("log", nonpositive="mask")
            drawn.set_minor_locator(NullLocator())
    return axes


def plot_height(cell: Box) -> float:
    return min(max(0.6 * cell.width, 125.0), 185.0)


def frame(
    sheet: Sheet,
    axes: Axes,
    cell: Box,
    x: Axis,
    y: Axis,
    square: bool = False,
    left: float = 0.0,
    x_ticks: Ticks | None = None,
    whole: tuple[bool, bool] = (False, False),
) -> tuple[Box, float]:
    """Place `axes`, already drawn on, in `cell`; returns its box and where its labels end."""
    _set_limits(axes, x, y)
    height = min(cell.width - _GUTTER - _RIGHT, 240.0) if square else plot_height(cell)
    if y.categories:
        height = min(max(13.0 * len(y.categories), 45.0), 560.0)
        names = _row_names(y.categories, 0.48 * cell.width, height / len(y.categories))
        label_width = max(lettering.width(line, SMALL) for lines in names for line in lines or [""])
        axes.set_yticks([])
    else:
        values, texts = ticks(axes.get_ylim(), y.log, int(height / 21), whole[1])
        label_width = max((lettering.width(text, SMALL) for text in texts), default=0.0)
        axes.set_yticks(values, texts)
    y_name = lettering.wrapped(y.label, height + 10, SIZE)
    named = len(y_name) * SIZE * LEADING + 4 + label_width + TICK
    left = max(left, named, _GUTTER)
    box = Box(cell.left + left, cell.top + 4, cell.width - left - _RIGHT, height)
    if square:
        box = Box(box.left, box.top, min(box.width, 240.0), min(box.width, 240.0))
    sheet.place(axes, box)
    upright_name(sheet, box, box.left - named, y_name)
    if y.categories:
        for position, lines in enumerate(names):
            middle = box.bottom - box.height * _share(position, axes.get_ylim())
            top = middle - len(lines) * SMALL * LEADING / 2
            sheet.lines(box.left - TICK, top, lines, SMALL, align="right")
    return box, x_axis(sheet, axes, box, x, x_ticks, whole[0])


def x_axis(
    sheet: Sheet, axes: Axes, box: Box, x: Axis, given: Ticks | None = None, whole: bool = False
) -> float:
    """Ticks and name under `box`; returns where they end."""
    if x.categories:
        axes.set_xticks([])
        places = [
            box.left + box.width * _share(i, axes.get_xlim()) for i in range(len(x.categories))
        ]
        slot = box.width / abs(axes.get_xlim()[1] - axes.get_xlim()[0])
        bottom = column_names(sheet, places, box.bottom + 3, slot, x.categories)
    else:
        limits = axes.get_xlim()
        values, texts = given or ticks(limits, x.log, int(box.width / 28), whole)
        if not given and sum(lettering.width(text, SMALL) + 12 for text in texts) > box.width:
            values, texts = ticks(limits, x.log, int(box.width / 70), whole)
        axes.set_xticks(values, texts)
        axes.set_xlim(limits)
        bottom = box.bottom + TICK + SMALL
    name = lettering.wrapped(x.label, box.width + 2 * _RIGHT, SIZE)
    return sheet.lines(box.left + box.width / 2, bottom + 3, name, align="center")


def upright_name(sheet: Sheet, box: Box, left: float, lines: Sequence[str]) -> None:
    for number, line in enumerate(lines):
        x = left + (number + 0.5) * SIZE * LEADING
        sheet.text(x, box.top + box.height / 2, line, align="center", upright=True)


def column_names(
    sheet: Sheet, places: Sequence[float], top: float, slot: float, names: Sequence[str]
) -> float:
    """Level where their words fit, else upright, else left out; returns where they end."""
    if slot < 5.5:
        return top
    words = [word for name in names for word in name.split()]
    if slot > 70 or all(lettering.width(word, SMALL) <= slot - 3 for word in words):
        return max(
            sheet.lines(
                x, top, lettering.wrapped(name, slot - 3, SMALL, most=4), SMALL, align="center"
            )
            for x, name in zip(places, names, strict=True)
        )
    size = min(SMALL, slot - 0.5)
    texts = [lettering.shortened(name, 100, size) for name in names]
    for x, text in zip(places, texts, strict=True):
        sheet.text(x, top, text, size, align="right", upright=True)
    return top + max(lettering.width(text, size) for text in texts)


def _row_names(names: Sequence[str], room: float, slot: float) -> list[list[str]]:
    if slot < SMALL - 0.5:
        return [[] for _ in names]
    most = max(1, int(slot / (SMALL * LEADING)))
    return [lettering.wrapped(name, room, SMALL, most=most) for name in names]


def _set_limits(axes: Axes, x: Axis, y: Axis) -> None:
    """Categories run from the left and from the top."""
    if x.categories:
        axes.set_xlim(-0.6, len(x.categories) - 0.4)
    if y.categories:
        axes.set_ylim(len(y.categories) - 0.4, -0.6)
    if _usable(x):
        axes.set_xlim(x.limits)
    if _usable(y):
        axes.set_ylim(y.limits)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())


def _usable(axis: Axis) -> bool:
    if axis.limits is None:
        return False
    low, high = axis.limits
    return 0 < abs(high - low) < float("inf") and not (axis.log and min(low, high) <= 0)


def _share(value: float, limits: tuple[float, float]) -> float:
    return (value - limits[0]) / (limits[1] - limits[0])
