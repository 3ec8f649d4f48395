"""The figures of a comparison of layers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.data.survival import Survival
from analysis.results.figures import (
    GREY,
    Axis,
    Bars,
    Figure,
    ForestPlot,
    ForestRow,
    HeatMap,
    Line,
    Plot,
    Rule,
)
from analysis.results.wording import p_text, signed_text
from analysis.steps.omics.comparison import Judged


def gain_figure(gains: pd.DataFrame, performance: pd.DataFrame, baseline: str) -> Figure:
    c = performance[performance["metric"] == "c_index"].set_index("model")["estimate"]
    rows = [ForestRow(baseline, cells=(f"{c.get(baseline, 0.5):.3f}", "", ""))]
    for row in gains[gains["metric"] == "c_index"].itertuples():
        p = "" if np.isnan(row.p_holm) else p_text(row.p_holm)
        cells = (f"{c[row.model]:.3f}", signed_text(row.estimate), p)
        rows.append(ForestRow(row.model, row.estimate, row.low, row.high, cells))
    plot = ForestPlot(tuple(rows), Axis("Gain in held-out C"), 0.0, ("C", "Gain", "Holm p"))
    caption = "Paired differences on the same held-out patients, with 95% intervals."
    return Figure("gains", "What each layer adds", (plot,), caption)


def monthly_figure(
    models: Mapping[str, Judged],
    panels: Mapping[str, Sequence[str]],
    baseline: str,
    months: np.ndarray,
    survival: Survival,
) -> Figure:
    curves = {name: np.array([one.value for one in m.monthly]) for name, m in models.items()}
    lowest = np.nanmin([0.45, *np.concatenate(list(curves.values()))])
    x, y = Axis("Months", (0, months[-1] + 1)), Axis("Held-out AUC", (lowest - 0.02, 1))
    plots = []
    for title, names in panels.items():
        lines = [
            Line(1.0 * months, curves[name], name, GREY if name == baseline else colour)
            for colour, name in enumerate(names)
        ]
        plots.append(Plot((*lines, Rule("y", 0.5)), x, y, title))
    edges = np.arange(0, months[-1] + 1, months[1] - months[0] if len(months) > 1 else 1)
    time, width = survival.in_unit("months").time, edges[1]
    events, censored = (np.histogram(time[survival.event == side], edges)[0] for side in (1, 0))
    bars = (
        Bars(edges[1:] - width / 2, events, "Events", 0, width=0.9 * width),
        Bars(edges[1:] - width / 2, censored, "Censored", GREY, events, 0.9 * width),
    )
    plots.append(Plot(bars, x, Axis("Patients"), "When follow-up ended"))
    caption = (
        "How well each model tells those with an event by that month from those followed beyond "
        "it, weighted for censoring. 0.5 is chance. Months with few events before them, or few "
        "patients after, are the least sure."
    )
    return Figure("monthly_auc", "AUC month by month", tuple(plots), caption, columns=2)


def wins_figure(wins: pd.DataFrame) -> Figure:
    names = tuple(dict.fromkeys(wins["model"]))
    values = wins.pivot_table("repeats", "model", "versus").loc[list(names), list(names)]
    plot = HeatMap(
        values.to_numpy(), names, names, "Share won", False, (0, 1), show_values=len(names) <= 14
    )
    caption = (
        "The share of repeats in which the row's model had a higher mean AUC than the column's. "
        "Every repeat has the same patients, so winning them all is no test of significance."
    )
    return Figure("wins", "Wins over the repeats", (plot,), caption)
