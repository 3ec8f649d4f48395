"""The volcano plot of a screen: each gene's effect against its p-value."""

import numpy as np

from analysis.results.figures import GREY, Axis, Figure, Plot, Points, Rule

_NAMED = 10


def volcano_figure(
    effect: np.ndarray,
    p: np.ndarray,
    names: np.ndarray,
    chosen: np.ndarray,
    x_label: str,
    sides: tuple[str, str] = ("Lower", "Higher"),
    caption: str = "",
) -> Figure:
    """`chosen` genes are coloured by the sign of their effect, and the strongest are named."""
    shown = np.isfinite(effect) & ~np.isnan(p)
    height = -np.log10(np.maximum(p, 1e-300))
    candidates = np.flatnonzero(shown & chosen)
    strongest = candidates[np.argsort(p[candidates], kind="stable")[:_NAMED]]

    def points(mask: np.ndarray, label: str, colour: int) -> Points:
        at = np.flatnonzero(shown & mask)
        named = tuple(np.flatnonzero(np.isin(at, strongest)).tolist())
        label = f"{label} ({at.size:,})"
        return Points(effect[at], height[at], label, colour, names=tuple(names[at]), annotate=named)

    marks = (
        points(~chosen, "Not selected", GREY),
        points(chosen & (effect < 0), sides[0], 0),
        points(chosen & (effect >= 0), sides[1], 1),
        Rule("x", 0.0),
    )
    plot = Plot(marks, Axis(x_label), Axis("−log10 p"), points_are="genes")
    return Figure("volcano", "Volcano plot", (plot,), caption)
