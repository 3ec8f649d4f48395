"""Live views of a Result. pyqtgraph is slow to import, so it waits until one is opened."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from analysis.report.look import cut_short, plain
from analysis.results.figures import HeatMap, Panel, Plot, Points, Style
from analysis.results.result import Marker, Result


def explorers_for(result: Result) -> list[tuple[str, Callable[[], QWidget]]]:
    """Each explorer's title, and the call that builds it."""
    found: list[tuple[str, Callable[[], QWidget]]] = []
    if (
        result.marker
        and np.unique(result.marker.values[np.isfinite(result.marker.values)]).size > 1
    ):
        found.append(("Explore: cut-off", partial(_cutoff, result.marker)))
    for figure in result.figures:
        panels = [panel for panel in figure.panels if _is_explorable(panel)]
        for number, panel in enumerate(panels, start=1):
            title = f"{figure.title}: {panel.title or number}" if panels[1:] else figure.title
            title = f"Explore: {cut_short(plain(title), 28)}"
            found.append((title, partial(_panel, panel, figure.style)))
    return found


def _is_explorable(panel: Panel) -> bool:
    if isinstance(panel, Plot) and panel.points_are:
        return any(isinstance(mark, Points) and mark.names for mark in panel.marks)
    return isinstance(panel, HeatMap) and panel.values.size > 0 and not panel.show_values


def _cutoff(marker: Marker) -> QWidget:
    from gui.explorers.cutoff import CutoffExplorer

    return CutoffExplorer(marker)


def _panel(panel: Panel, style: Style) -> QWidget:
    from gui.explorers.heat_map import HeatMapExplorer
    from gui.explorers.points import PointExplorer

    if isinstance(panel, HeatMap):
        return HeatMapExplorer(panel, style)
    assert isinstance(panel, Plot)
    return PointExplorer(panel, style)
