"""Numbers as colours, and the bar that explains them."""

from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap

from analysis.report import lettering
from analysis.report.look import DIVERGING
from analysis.report.panels.ticks import ticks
from analysis.report.sheet import SMALL, Box, Sheet
from analysis.results.figures import HeatMap

MISSING = "#b4b4b4"
BAR_ROOM = 52.0  # The width of a bar with its numbers and name.


@dataclass(frozen=True)
class ColourScale:
    colours: Colormap
    low: float
    high: float

    @classmethod
    def over(cls, values: np.ndarray) -> "ColourScale":
        finite = values[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        return cls(matplotlib.colormaps["viridis"], low, high if high > low else low + 1)

    @classmethod
    def of(cls, heat_map: HeatMap) -> "ColourScale":
        scale = cls.over(np.array(heat_map.limits) if heat_map.limits else heat_map.values)
        if not heat_map.diverging:
            return scale
        reach = max(abs(scale.low), abs(scale.high))
        low, high = (scale.low, scale.high) if heat_map.limits else (-reach, reach)
        return cls(LinearSegmentedColormap.from_list("diverging", DIVERGING), low, high)

    def pixels(self, values: np.ndarray) -> np.ndarray:
        """RGBA bytes; grey where a value is missing."""
        shares = (np.clip(values, self.low, self.high) - self.low) / (self.high - self.low)
        return self.colours.with_extremes(bad=MISSING)(shares, bytes=True)


def draw_pixels(sheet: Sheet, box: Box, pixels: np.ndarray) -> None:
    axes = sheet.axes()
    axes.imshow(pixels, aspect="auto", interpolation="nearest")
    axes.set_axis_off()
    sheet.place(axes, box)


def draw_bar(sheet: Sheet, left: float, top: float, scale: ColourScale, name: str) -> float:
    box = Box(left + 8, top, 7, 80)
    draw_pixels(sheet, box, scale.pixels(np.linspace(scale.high, scale.low, 128)[:, None]))
    values, texts = ticks((scale.low, scale.high), log=False, most=4)
    for value, text in zip(values, texts, strict=True):
        y = box.bottom - box.height * (value - scale.low) / (scale.high - scale.low)
        sheet.stroke([box.right, box.right + 2], [y, y])
        sheet.text(box.right + 3.5, y, text, SMALL - 0.5)
    numbers = max((lettering.width(text, SMALL - 0.5) for text in texts), default=0.0)
    x = min(box.right + numbers + 10, left + BAR_ROOM - 11)
    for number, line in enumerate(lettering.wrapped(name, box.height + 8, SMALL, most=2)):
        sheet.text(x + 8 * number, top + box.height / 2, line, SMALL, "center", upright=True)
    return box.bottom + 4
