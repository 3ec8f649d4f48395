"""Names beside chosen points, each where it hides least."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from analysis.report import lettering
from analysis.report.look import MUTED
from analysis.report.sheet import Box, Sheet
from analysis.results.figures import Points

_SIZE = 6.5
_HALF_HEIGHT = 3.8
_DISTANCES = (4.0, 10.0, 18.0, 28.0, 40.0)
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)])


def name_points(sheet: Sheet, axes: Axes, box: Box, marks: Sequence[Points]) -> None:
    """A name with no free place is left out rather than printed over another."""
    if not any(mark.annotate for mark in marks):
        return
    places = [_on_sheet(axes, box, mark) for mark in marks]
    everyone = np.vstack(places)
    taken = np.empty((0, 3))  # Centre and half-width of each name so far.
    for mark, place in zip(marks, places, strict=True):
        for index in mark.annotate:
            name = lettering.shortened(mark.names[index], 80, _SIZE)
            half = lettering.width(name, _SIZE) / 2 + 1
            if (centre := _free_place(place[index], half, box, taken, everyone)) is None:
                continue
            taken = np.vstack([taken, [*centre, half]])
            sheet.text(centre[0], centre[1], name, _SIZE, "center")
            reach = np.array([half, _HALF_HEIGHT])
            edge = np.clip(place[index], centre - reach, centre + reach)
            if np.hypot(*(edge - place[index])) > 6:
                sheet.stroke(*np.c_[place[index], edge], color=MUTED, linewidth=0.3)


def _on_sheet(axes: Axes, box: Box, mark: Points) -> np.ndarray:
    shares = (axes.transScale + axes.transLimits).transform(np.c_[mark.x, mark.y])
    return (box.left, box.bottom) + shares * (box.width, -box.height)


def _free_place(
    point: np.ndarray, half: float, box: Box, taken: np.ndarray, everyone: np.ndarray
) -> np.ndarray | None:
    if not (box.left <= point[0] <= box.right and box.top <= point[1] <= box.bottom):
        return None
    reach = np.array([half, _HALF_HEIGHT])
    centres = np.vstack([point + _DIRECTIONS * (reach + distance) for distance in _DISTANCES])
    x, y = centres.T
    free = (x - half > box.left) & (x + half < box.right + 8)
    free &= (y > box.top) & (y + _HALF_HEIGHT < box.bottom)
    apart = np.abs(centres[:, None] - taken[:, :2])
    free &= ~((apart[..., 0] < half + taken[:, 2]) & (apart[..., 1] < 2 * _HALF_HEIGHT)).any(axis=1)
    if not free.any():
        return None
    near = everyone[(np.abs(everyone - point) < 2 * reach + _DISTANCES[-1] + 2).all(axis=1)]
    hidden = (np.abs(centres[:, None] - near) < reach + 1.5).all(axis=2).sum(axis=1)
    cost = np.log1p(hidden) + 0.015 * np.arange(len(centres))
    return centres[np.where(free, cost, np.inf).argmin()]
