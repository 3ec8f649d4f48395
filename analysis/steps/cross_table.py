"""Is a grouping, such as the risk class, related to markers such as IDH?"""

from typing import Any

import numpy as np
import pandas as pd

from analysis.data.variable import Variable
from analysis.errors import InputError
from analysis.options import GroupRef, option
from analysis.results.figures import Axis, Bars, Figure, Plot
from analysis.results.result import Result
from analysis.results.tables import Column, Table
from analysis.results.wording import p_words
from analysis.stats.groups.contingency import (
    SIMULATED_TABLES,
    Association,
    TableTest,
    cramers_v,
    expected,
    odds_ratio,
    table_test,
)
from analysis.stats.inference import Interval
from analysis.steps.frame.analysis import Analysis, StepOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts.characteristics import characteristics_table, cross_counts
from analysis.steps.parts.circularity import circular

_TEST_COLUMNS = {"statistic": Column("χ²"), "cramers_v": Column("Cramér's V")}


class Options(StepOptions):
    group: GroupRef = option(..., "Groups", "The columns of the table, such as a risk class.")
    variables: list[GroupRef] = option(..., "Against", "One or more markers.", min_length=1)
    test: TableTest = option(
        "auto", "Test", "Auto is Fisher's for 2 × 2 tables and small counts, else chi-square."
    )


def run(context: Context, options: Options) -> Result:
    cohort = context.cases([options.group], one_each=True)
    group, names = cohort.variable(options.group), list(dict.fromkeys(options.variables))
    variables = [
        Variable(name, pd.Series(cohort.variable(name).categories, cohort.samples))
        for name in names
    ]
    untestable = circular(context, cohort, options.group, names)
    rows, cells, panels = [], [], []
    for variable in variables:
        counts = cross_counts(variable, group)
        if not counts.any():
            raise InputError(f"No patient has both {options.group} and {variable.name}.")
        row = _tested(context, options, variable.name, counts, variable.name not in untestable)
        rows.append(row)
        panels.append(_bars(variable, group, counts, row["p"]))
        cells += [
            (variable.name, variable.levels[i], group.levels[j], count, expected(counts)[i, j])
            for (i, j), count in np.ndenumerate(counts)
        ]
    shown = characteristics_table(variables, group)
    note = (
        "An odds ratio above 1 means that a marker's second level is commoner in the second group. "
        "Cramér's V runs from 0 (unrelated) to 1."
    )
    counted = pd.DataFrame(cells, columns=["variable", "level", "group", "n", "expected"])
    return Result(
        finding=" ".join(_words(options.group, row) for row in rows),
        methods="Each table holds the patients with both values. Fisher's test is two-sided and "
        f"exact, or from {SIMULATED_TABLES:,} random tables where marked as simulated. For 2 × 2 "
        "tables, chi-square has Yates' correction and the odds ratio is conditional, with exact "
        "limits.",
        tables=(
            Table("table", f"Counts by {options.group}", shown.frame, shown.columns, shown.note),
            Table("tests", "Tests of independence", pd.DataFrame(rows), _TEST_COLUMNS, note),
            Table("counts", "Counts, seen and expected", counted, printed=False),
        ),
        figures=(
            Figure(
                "shares", f"Markers by {options.group}", tuple(panels), columns=min(len(panels), 2)
            ),
        ),
        remark=(14,),
    )


def _tested(
    context: Context, options: Options, name: str, counts: np.ndarray, testable: bool
) -> dict[str, Any]:
    found, odds = Association("none"), Interval()
    if testable:
        found = table_test(counts, options.test, context.seed, context.progress)
    if counts.shape == (2, 2) and not np.isnan(found.p):
        odds = odds_ratio(counts)
    if found.test == "chi-square" and expected(counts[:, counts.any(axis=0)]).min() < 5:
        context.notes.append(f"For {name} an expected count is under 5: prefer Fisher's test.")
    sizes = {"cramers_v": cramers_v(counts), "odds_ratio": odds.estimate}
    return (
        {"variable": name, "n": int(counts.sum())}
        | vars(found)
        | sizes
        | {"low": odds.low, "high": odds.high}
    )


def _words(group: str, row: dict[str, Any]) -> str:
    if np.isnan(row["p"]):
        return f"{group} was not tested against {row['variable']}."
    verdict = "is related to" if row["p"] < 0.05 else "was not shown to be related to"
    return f"{group} {verdict} {row['variable']} ({row['test']} {p_words(row['p'])})."


def _bars(variable: Variable, group: Variable, counts: np.ndarray, p: float) -> Plot:
    totals = counts.sum(axis=0)
    shares = 100 * counts / np.maximum(totals, 1)
    bases, at = shares.cumsum(axis=0) - shares, np.arange(len(totals))
    bars = tuple(
        Bars(at, shares[i], level, i, bases[i], 0.6) for i, level in enumerate(variable.levels)
    )
    labels = tuple(f"{level} ({n:,})" for level, n in zip(group.levels, totals, strict=True))
    x, y = Axis(group.name, categories=labels), Axis("Patients (%)", (0, 100))
    return Plot(bars, x, y, variable.name, "" if np.isnan(p) else p_words(p))


ANALYSIS = Analysis(
    title="Cross-table",
    family="Compare groups",
    summary="Is a grouping, such as the risk class, related to markers such as IDH?",
    options=Options,
    run=run,
    handles_reuse=True,
)
