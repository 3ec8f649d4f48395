"""The table of patient characteristics, overall and by group."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort
from analysis.data.survival import ENDPOINT_NAMES
from analysis.data.variable import Variable
from analysis.results.tables import Column, Table
from analysis.results.wording import number_text
from analysis.stats.groups.contingency import Association, rank_test, table_test
from analysis.steps.parts.circularity import restates_follow_up
from analysis.work import Progress

_MOST_LEVELS_UNASKED = 12
_MOST_CODES = 5


def describable(cohort: Cohort) -> list[str]:
    """The clinical columns worth describing: those that vary and are no IDs or free text.

    Follow-up is left out too: its plain median ignores censoring, and reads as median survival.
    """

    def worth(variable: Variable) -> bool:
        distinct = len(variable.categories.categories)
        is_time = distinct > _MOST_LEVELS_UNASKED and restates_follow_up(variable, cohort)
        if is_time or re.split(r"[\W_]", variable.name.casefold())[0] in ENDPOINT_NAMES:
            return False
        fewest_patients_a_level = 2
        few = min(_MOST_LEVELS_UNASKED, variable.present.sum() // fewest_patients_a_level)
        return distinct > 1 and (variable.is_number or distinct <= few)

    readable = (name for name in cohort.clinical if not cohort.unreadable.get(name))
    return [name for name in readable if worth(cohort.variable(name))]


def cross_counts(rows: Variable, columns: Variable) -> np.ndarray:
    """Levels × levels, among the samples that have both."""
    counts = np.zeros((len(rows.levels), len(columns.levels)), dtype=np.int64)
    both = rows.present & columns.present
    np.add.at(counts, (rows.codes[both], columns.codes[both]), 1)
    return counts


def characteristics_table(
    variables: Sequence[Variable],
    group: Variable | None = None,
    tested: Collection[str] = (),
    seed: int = 0,
    progress: Progress | None = None,
) -> Table:
    """Everyone in `variables` must have a `group`; the `tested` ones get a p-value."""
    members = {"all": np.ones(len(variables[0].values), dtype=bool)}
    labels = {"all": "All"}
    for code, level in enumerate(group.levels if group else ()):
        assert group is not None
        members[f"{group.name}={level}"] = group.codes == code
        labels[f"{group.name}={level}"] = level
    rows: list[dict[str, Any]] = []
    for variable in variables:
        own: list[dict[str, Any]] = [
            {"variable": variable.name} | row for row in _described(variable, members)
        ]
        if group is not None and variable.name in tested:
            found = _association(variable, group, seed, progress)
            own[0] |= {"test": found.test, "p": found.p}
        rows += own
    columns = {
        name: Column(f"{labels[name]} (n = {mask.sum():,})", "text")
        for name, mask in members.items()
    }
    title = "Patient characteristics" + (f" by {group.name}" if group else "")
    note = "Percentages are of those with a value." + (
        " The p-values are not corrected for the number of variables." if tested else ""
    )
    return Table(
        "characteristics", title, pd.DataFrame(rows), columns | {"level": Column("", "text")}, note
    )


def _is_measurement(variable: Variable) -> bool:
    """A few whole numbers, such as a grade or 0 and 1, are codes."""
    if not variable.is_number:
        return False
    distinct = variable.values.dropna().unique()
    return len(distinct) > _MOST_CODES or bool((distinct % 1).any()) or not len(distinct)


def _association(
    variable: Variable, group: Variable, seed: int, progress: Progress | None
) -> Association:
    if not _is_measurement(variable):
        return table_test(cross_counts(variable, group), seed=seed, progress=progress)
    values = variable.numbers()
    return rank_test([values[group.codes == code] for code in range(len(group.levels))])


def _described(variable: Variable, members: dict[str, np.ndarray]) -> Iterator[dict[str, str]]:
    present = variable.present
    if _is_measurement(variable):
        values = {name: variable.numbers()[mask & present] for name, mask in members.items()}
        yield {"level": "median (quartiles)"} | {k: _quartiles(v) for k, v in values.items()}
        yield {"level": "mean (SD)"} | {k: _mean(v) for k, v in values.items()}
    else:
        for code, level in enumerate(variable.levels):
            has = variable.codes == code
            yield {"level": level} | {k: _share(has[m & present]) for k, m in members.items()}
    if not present.all():
        yield {"level": "missing"} | {k: f"{(m & ~present).sum():,}" for k, m in members.items()}


def _quartiles(values: np.ndarray) -> str:
    if not len(values):
        return ""
    low, median, high = map(number_text, np.quantile(values, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"


def _mean(values: np.ndarray) -> str:
    if len(values) < 2:
        return "".join(map(number_text, values))
    return f"{number_text(values.mean())} ({number_text(values.std(ddof=1))})"


def _share(has: np.ndarray) -> str:
    return f"{has.sum():,} ({has.mean():.1%})" if len(has) else ""
