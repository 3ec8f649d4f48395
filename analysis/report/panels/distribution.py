"""For each group: its dots inside a density outline, with a box for the quartiles."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from analysis.report.look import INK
from analysis.report.panels.frame import frame, scaled_axes
from analysis.report.panels.plot import MANY, dot_size, draw_rules
from analysis.report.sheet import Box, Sheet
from analysis.results.figures import Axis, Distribution

_HALF_WIDTH, _HALF_BOX = 0.38, 0.09
_FEWEST_FOR_SHAPE = 5
_GOLDEN = (5**0.5 - 1) / 2


def draw_distribution(sheet: Sheet, cell: Box, panel: Distribution) -> float:
    x = Axis(categories=panel.groups)
    axes = scaled_axes(sheet, x, panel.y)
    count = sum(len(values) for values in panel.values)
    for at, (label, position) in enumerate(group_colours(panel)):
        values = np.asarray(panel.values[at], dtype=float)
        values = np.sort(values[np.isfinite(values) & ((values > 0) | (not panel.y.log))])
        colour = sheet.colour(position, label)
        spread = np.full(len(values), 0.12 * (len(values) > 1))
        if len(values) >= _FEWEST_FOR_SHAPE:
            if values[-1] > values[0]:
                grid, half = _outline(values, panel.y.log)
                axes.fill_betweenx(grid, at - half, at + half, color=colour, alpha=0.14, lw=0.6)
                spread = 0.9 * np.interp(values, grid, half)
            _draw_box(axes, at, values)
        # Steps of the golden ratio spread neighbours evenly, with no random numbers.
        across = 2 * ((0.5 + np.arange(len(values)) * _GOLDEN) % 1) - 1
        look: dict[str, Any] = {
            "ms": 0.85 * dot_size(count),
            "mew": 0,
            "alpha": 0.7,
            "rasterized": count > MANY,
        }
        axes.plot(at + spread * across, values, "o", color=colour, **look)
    draw_rules(axes, panel.rules)
    return frame(sheet, axes, cell, x, panel.y)[1]


def group_colours(panel: Distribution) -> list[tuple[str, int]]:
    return list(zip(panel.groups, panel.colours or range(len(panel.groups)), strict=True))


def _outline(values: np.ndarray, log: bool) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian kernel density over the values' range, with Silverman's bandwidth."""
    scaled = np.log(values) if log else values
    quartiles = np.subtract(*np.quantile(scaled, [0.75, 0.25])) / 1.34
    bandwidth = 0.9 * (min(scaled.std(), quartiles) or scaled.std()) * len(scaled) ** -0.2
    counts, edges = np.histogram(scaled, 128)
    grid = np.linspace(edges[0], edges[-1], 128)
    bandwidth = max(bandwidth, grid[1] - grid[0])
    density = np.exp(-0.5 * ((grid[:, None] - grid) / bandwidth) ** 2) @ counts
    return np.exp(grid) if log else grid, _HALF_WIDTH * density / density.max()


def _draw_box(axes: Axes, at: int, values: np.ndarray) -> None:
    """Tukey's box: whiskers reach the last values within 1.5 interquartile ranges."""
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
    reach = 1.5 * (upper - lower)
    near = values[(values >= lower - reach) & (values <= upper + reach)]
    left, right, gap = at - _HALF_BOX, at + _HALF_BOX, np.nan
    x = [left, right, right, left, left, gap, at, at, gap, at, at]
    y = [lower, lower, upper, upper, lower, gap, near[0], lower, gap, upper, near[-1]]
    axes.plot(x, y, color=INK, linewidth=0.7, zorder=3)
    axes.plot([left, right], [median] * 2, color=INK, lw=1.6, solid_capstyle="butt", zorder=3)
