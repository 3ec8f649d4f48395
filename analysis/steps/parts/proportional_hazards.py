"""Whether a Cox model's hazard ratios hold over time: the test and the Schoenfeld plots."""

import numpy as np

from analysis.results.figures import GREY, Axis, Figure, Line, Plot, Points, Rule
from analysis.results.tables import Column, Table
from analysis.results.wording import and_words, p_words
from analysis.stats.survival.cox_diagnostics import proportional_hazards_test, schoenfeld
from analysis.steps.parts.cox_model import CoxModel, term_tests_frame

_MOST_PLOTS = 12


def hazards_table(model: CoxModel) -> Table:
    design = model.design
    test = proportional_hazards_test(model.fit, [design.positions(t) for t in design.terms])
    names = [*(term.name for term in design.terms), "GLOBAL"]
    return Table(
        "proportional_hazards",
        "Test of proportional hazards",
        term_tests_frame(zip(names, (*test.terms, test.overall), strict=True)),
        {"statistic": Column("χ²")},
        "A small p means that the hazard ratio changes during follow-up.",
        {"GLOBAL": "All terms"},
    )


def hazards_notes(table: Table) -> list[str]:
    terms, overall = table.frame.iloc[:-1], table.frame["p"].iloc[-1]
    if not overall < 0.05:
        return []
    drifting = and_words(list(terms["term"][terms["p"] < 0.05])) or "the terms together"
    return [
        f"The hazards are not proportional ({p_words(overall)}): the effect of {drifting} changes "
        "during follow-up, so a hazard ratio is an average over time. Consider stratifying by "
        "such a variable, or comparing restricted means."
    ]


def schoenfeld_figure(model: CoxModel) -> Figure:
    fit, residuals, names = model.fit, schoenfeld(model.fit), model.design.columns
    columns, plots = np.flatnonzero(fit.estimable), []
    for column in columns[:_MOST_PLOTS]:
        time, trend, low, high = residuals.trend(column)
        marks = (
            Points(residuals.time, residuals.scaled[:, column], colour=GREY),
            Line(time, trend, low=low, high=high),
            Rule("y", float(fit.beta[column])),
        )
        x = Axis(f"Time ({model.survival.unit})")
        plots.append(Plot(marks, x, Axis("β at that time"), names[column]))
    caption = (
        "Scaled Schoenfeld residuals with a smooth trend and its 95% band. Under proportional "
        "hazards the trend stays near the dashed line, the fitted β."
    )
    if columns.size > _MOST_PLOTS:
        caption += f" The first {_MOST_PLOTS} of {columns.size} coefficients are shown."
    return Figure("schoenfeld", "Effects over time", tuple(plots), caption, min(len(plots), 2))
