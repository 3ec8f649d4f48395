"""The histogram of a screen's p-values, which shows at a glance whether there is any signal."""

import numpy as np

from analysis.results.figures import Axis, Bars, Figure, Plot, Rule


def p_histogram(p: np.ndarray) -> tuple[Figure, ...]:
    """No figure where the tests are too few to give it a shape."""
    counts, edges = np.histogram(p[~np.isnan(p)], 20, (0, 1))
    if counts.sum() < 200:
        return ()
    marks = Bars(edges[:-1] + 0.025, counts, width=0.046), Rule("y", counts.mean(), "By chance")
    caption = "With no real effects the bars are level; real ones pile up on the left."
    plot = Plot(marks, Axis("p", (0, 1)), Axis("Genes"))
    return (Figure("p_values", "Distribution of the p-values", (plot,), caption),)
