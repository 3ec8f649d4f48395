"""A matplotlib figure that is laid out in points from its top left corner, and grows downwards.

Margins come from measured text, so nothing is drawn twice as matplotlib's layout engines would.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from analysis.report import lettering
from analysis.report.look import FONT, INK, colour_of, plain
from analysis.results.figures import Style

SIZE, SMALL = 8.0, 7.0  # Font sizes in points.
LEADING = 1.25

# Set once and never changed, so threads cannot see each other's settings.
matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
        "font.family": [FONT, "sans-serif"],
        "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],
        "font.size": SMALL,
        "text.parse_math": False,
        "text.hinting": "no_hinting",
        "axes.edgecolor": INK,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.facecolor": "none",
        "axes.titley": 1.0,
        "axes.xmargin": 0.04,
        "axes.ymargin": 0.05,
        "xtick.major.size": 2.5,
        "ytick.major.size": 2.5,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "xtick.major.pad": 2.5,
        "ytick.major.pad": 2.5,
        "svg.fonttype": "none",
        "svg.hashsalt": "prognomics",
    }
)


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float = 0.0

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


class Sheet:
    def __init__(self, width: float, style: Style) -> None:
        self.figure = Figure(facecolor="white")
        self.width = width
        self.style = style
        self._to_inches = Affine2D().scale(1 / 72, -1 / 72)
        self.points = self._to_inches + self.figure.dpi_scale_trans
        self._places: dict[Axes, Box] = {}

    def colour(self, position: int, label: str = "") -> str:
        chosen = colour_of(position, label, self.style)
        return chosen if re.fullmatch(r"#[0-9a-fA-F]{6}", chosen) else colour_of(position)

    def axes(self) -> Axes:
        """To be drawn on, and then given its `place`."""
        return self.figure.add_axes((0, 0, 1, 1))

    def place(self, axes: Axes, box: Box) -> None:
        self._places[axes] = box

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = SIZE,
        align: str = "left",
        bold: bool = False,
        colour: str = INK,
        upright: bool = False,
    ) -> None:
        """One line, with (x, y) at half the height of its capitals. `upright` reads upwards."""
        if not (text := plain(text)).strip():
            return
        drop = 0.35 * size
        self.figure.text(
            x + drop * upright,
            y + drop * (not upright),
            text,
            transform=self.points,
            size=size,
            color=colour,
            family=lettering.families(text),
            weight=lettering.weight(text, bold),
            ha=align,
            va="baseline",
            rotation=90 * upright,
            rotation_mode="anchor",
        )

    def lines(
        self, x: float, top: float, lines: Sequence[str], size: float = SIZE, **look: Any
    ) -> float:
        """Lines of text from `top` downwards; returns where they end."""
        for number, line in enumerate(lines):
            self.text(x, top + (number + 0.5) * size * LEADING, line, size, **look)
        return top + len(lines) * size * LEADING

    def stroke(self, x: Sequence[float], y: Sequence[float], **look: Any) -> None:
        look = {"color": INK, "linewidth": 0.6, "solid_capstyle": "butt", **look}
        self.figure.add_artist(Line2D(x, y, transform=self.points, **look))

    def finish(self, height: float) -> Figure:
        self.figure.set_size_inches(self.width / 72, height / 72)
        self._to_inches.translate(0, height / 72)
        for axes, box in self._places.items():
            axes.set_position(
                (
                    box.left / self.width,
                    1 - box.bottom / height,
                    box.width / self.width,
                    box.height / height,
                )
            )
        return self.figure
