"""Figures as data: panels of a few kinds, and a style that the user can edit.

A `colour` is a position in the colour-blind-safe palette, or GREY.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

GREY = -1


@dataclass(frozen=True)
class Axis:
    label: str = ""
    limits: tuple[float, float] | None = None
    log: bool = False
    categories: tuple[str, ...] = ()  # Tick labels for the positions 0, 1, 2, …


@dataclass(frozen=True, eq=False)
class Line:
    x: np.ndarray
    y: np.ndarray
    label: str = ""
    colour: int = 0
    low: np.ndarray | None = None  # With `high`, a shaded band.
    high: np.ndarray | None = None
    steps: bool = False  # Each value holds until the next x.
    dashed: bool = False
    thin: bool = False


@dataclass(frozen=True, eq=False)
class Points:
    x: np.ndarray
    y: np.ndarray
    label: str = ""
    colour: int = 0
    low: np.ndarray | None = None  # With `high`, vertical error bars.
    high: np.ndarray | None = None
    shade: np.ndarray | None = None  # Colours by a number; `label` then names the colour bar.
    names: tuple[str, ...] = ()  # What the window shows under the pointer.
    annotate: tuple[int, ...] = ()  # The points whose names are printed.


@dataclass(frozen=True, eq=False)
class Bars:
    at: np.ndarray
    length: np.ndarray
    label: str = ""
    colour: int = 0
    base: np.ndarray | None = None  # For stacking.
    width: float = 0.8
    horizontal: bool = False


@dataclass(frozen=True)
class Rule:
    """A dashed reference line at a value of one axis, or along y = x."""

    axis: Literal["x", "y", "diagonal"]
    at: float = 0.0
    label: str = ""


Mark = Line | Points | Bars | Rule


@dataclass(frozen=True, eq=False)
class Plot:
    marks: tuple[Mark, ...]
    x: Axis
    y: Axis
    title: str = ""
    annotation: str = ""
    square: bool = False
    # What the named points are. Genes can be selected into a gene list.
    points_are: Literal["genes", "samples", ""] = ""


@dataclass(frozen=True, eq=False)
class SurvivalCurve:
    line: Line
    censored: np.ndarray  # The times of the censor marks.
    at_risk: tuple[int, ...]  # At each of the panel's `risk_times`.


@dataclass(frozen=True, eq=False)
class SurvivalPlot:
    """Step curves with bands and censor marks, over a table of numbers at risk."""

    curves: tuple[SurvivalCurve, ...]
    risk_times: tuple[float, ...]
    x: Axis
    y: Axis
    title: str = ""
    annotation: str = ""


@dataclass(frozen=True)
class ForestRow:
    """A row with no estimate shows only its text: a heading, or a reference level.

    A label that starts with a space is indented, as one of the rows under a heading.
    """

    label: str
    estimate: float = float("nan")
    low: float = float("nan")
    high: float = float("nan")
    cells: tuple[str, ...] = ()
    heading: bool = False
    colour: int = 0


@dataclass(frozen=True, eq=False)
class ForestPlot:
    rows: tuple[ForestRow, ...]
    x: Axis
    null: float = 1.0
    headers: tuple[str, ...] = ()  # Over the rows' cells.
    title: str = ""


@dataclass(frozen=True, eq=False)
class Strip:
    """An annotation bar over a heat map: numbers, or positions in `levels`; NaN where missing."""

    label: str
    values: np.ndarray
    levels: tuple[str, ...] = ()
    colours: tuple[int, ...] = ()  # For each level, where it must match other figures.


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Rows and columns are already in display order. Labels are left out where they cannot fit."""

    values: np.ndarray
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    colour_label: str
    diverging: bool = True
    limits: tuple[float, float] | None = None
    strips: tuple[Strip, ...] = ()
    x: Axis = Axis()
    y: Axis = Axis()
    show_values: bool = False
    title: str = ""


@dataclass(frozen=True, eq=False)
class Distribution:
    """A box, a density outline and the dots for each group."""

    groups: tuple[str, ...]
    values: tuple[np.ndarray, ...]
    y: Axis
    rules: tuple[Rule, ...] = ()
    colours: tuple[int, ...] = ()
    title: str = ""
    annotation: str = ""


@dataclass(frozen=True, eq=False)
class Ruler:
    label: str
    positions: np.ndarray  # From 0 to 1 across the panel.
    ticks: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Nomogram:
    rulers: tuple[Ruler, ...]
    title: str = ""


Panel = Plot | SurvivalPlot | ForestPlot | HeatMap | Distribution | Nomogram


@dataclass(frozen=True)
class Style:
    """The user's edits; None leaves the figure's own."""

    title: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    colours: Mapping[str, str] = field(default_factory=dict)  # From a legend label to "#rrggbb".
    width: Literal["single", "double"] | None = None  # Journal columns: 89 or 183 mm.


@dataclass(frozen=True, eq=False)
class Figure:
    name: str
    title: str
    panels: tuple[Panel, ...]
    caption: str = ""
    columns: int = 1  # Panels side by side.
    style: Style = Style()
