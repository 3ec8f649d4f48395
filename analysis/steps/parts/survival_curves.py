"""Kaplan-Meier curves of given groups: their figure, their tables and their words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.survival import Survival
from analysis.data.variable import Variable
from analysis.results.figures import Axis, Figure, Line, SurvivalCurve, SurvivalPlot
from analysis.results.tables import Column, Table
from analysis.results.wording import number_text, p_words
from analysis.stats.inference import ChiSquare
from analysis.stats.survival.kaplan_meier import KaplanMeier, kaplan_meier
from analysis.stats.survival.logrank import LogRank, logrank

NOT_REACHED = "not reached"
TEST_WORDING = {
    "logrank": "Log-rank",
    "logrank_stratified": "Log-rank, stratified",
    "logrank_trend": "Log-rank for trend",
    "gray": "Gray's test",
    "likelihood_ratio": "Likelihood ratio",
    "wald": "Wald",
    "score": "Score",
}


@dataclass(frozen=True, eq=False)
class GroupCurves:
    """One curve for each group that occurs. A group keeps its colour in any subset of patients."""

    name: str
    labels: tuple[str, ...]
    colours: tuple[int, ...]
    codes: np.ndarray
    survival: Survival
    curves: tuple[KaplanMeier, ...]

    @classmethod
    def of(cls, group: Variable | None, survival: Survival) -> "GroupCurves":
        """Patients with no group are left out; with no `group`, all make one curve."""
        if group is None:
            everybody = kaplan_meier(survival.time, survival.event)
            codes = np.zeros(survival.time.size, dtype=int)
            return cls("", ("All patients",), (0,), codes, survival, (everybody,))
        labels, codes = group.levels, group.codes[group.present]
        survival = survival.take(group.present)
        palette = list(labels if group.is_number else group.values.cat.categories)
        curves = tuple(
            kaplan_meier(survival.time[codes == code], survival.event[codes == code])
            for code in range(len(labels))
        )
        return cls(group.name, labels, tuple(map(palette.index, labels)), codes, survival, curves)

    def logrank(self, strata: np.ndarray | None = None) -> LogRank:
        return logrank(self.codes, self.survival.time, self.survival.event, strata)

    def plot(self, annotation: str = "", title: str = "", start: float = 0.0) -> SurvivalPlot:
        ticks = risk_times(self.survival, start)
        curves = tuple(
            SurvivalCurve(
                step_line(
                    curve.time, (curve.survival, curve.low, curve.high), (start, 1.0), label, colour
                ),
                curve.time[curve.censored > 0],
                tuple(curve.at_risk_at(ticks).tolist()),
            )
            for curve, label, colour in zip(self.curves, self.labels, self.colours, strict=True)
        )
        x, y = time_axis(self.survival, start), Axis("Survival probability", (0.0, 1.0))
        return SurvivalPlot(curves, ticks, x, y, title, annotation)

    def figure(
        self, annotation: str | None = None, name: str = "curves", start: float = 0.0
    ) -> Figure:
        """By default with the plain log-rank p: give other words if outcomes shaped the groups."""
        if annotation is None:
            annotation = f"Log-rank {p_words(self.logrank().test.p)}" if self.labels[1:] else ""
        title = f"Survival by {self.name}" if self.name else "Survival of all patients"
        caption = (
            f"Kaplan-Meier estimates for the endpoint '{self.survival.name}', with 95% log-log "
            "bands. Ticks mark censored patients."
        )
        return Figure(name, title, (self.plot(annotation, start=start),), caption)

    def table(self, name: str = "groups") -> Table:
        rows = [
            (label, curve.at_risk[0], curve.events.sum(), *curve.median())
            for label, curve in zip(self.labels, self.curves, strict=True)
        ]
        columns = {
            "median": Column(f"Median ({self.survival.unit})", missing=NOT_REACHED),
            "low": Column("95% low", missing=NOT_REACHED),
            "high": Column("95% high", missing=NOT_REACHED),
        }
        frame = pd.DataFrame(rows, columns=["group", "n", "events", *columns])
        return Table(name, "Patients, events and median survival", frame, columns)

    def median_words(self) -> str:
        """For a sentence: "long 1,537 days, short 405 days"."""
        medians = [curve.median().estimate for curve in self.curves]
        words = [
            NOT_REACHED if np.isnan(median) else f"{number_text(median)} {self.survival.unit}"
            for median in medians
        ]
        if not self.name:
            return words[0]
        return ", ".join(
            f"{word} ({label})" for label, word in zip(self.labels, words, strict=True)
        )

    def notes(self) -> list[str]:
        return [
            f"No patient in the group '{label}' had an event, so its curve stays at 1."
            for label, curve in zip(self.labels, self.curves, strict=True)
            if not curve.events.any()
        ]


def tests_table(
    tests: Mapping[str, ChiSquare],
    title: str = "Tests",
    note: str = "",
    p: Sequence[float] | None = None,
) -> Table:
    """Chi-square tests by name; `p` replaces their own p-values, as after a permutation."""
    rows = [(name, test.statistic, test.df, test.p) for name, test in tests.items()]
    frame = pd.DataFrame(rows, columns=["test", "statistic", "df", "p"])
    frame = frame if p is None else frame.assign(p=p)
    return Table("tests", title, frame, {"statistic": Column("χ²")}, note, TEST_WORDING)


def step_line(
    time: np.ndarray,
    values: Sequence[np.ndarray],
    origin: tuple[float, float],
    label: str,
    colour: int,
) -> Line:
    """A step curve from the point `origin`; `values` are the estimate and its two limits."""
    y, low, high = (np.append(origin[1], curve) for curve in values)
    return Line(np.append(origin[0], time), y, label, colour, low, high, steps=True)


def time_axis(survival: Survival, start: float = 0.0) -> Axis:
    return Axis(f"Time ({survival.unit})", (start, max(float(survival.time.max()), start + 1e-6)))


def risk_times(survival: Survival, start: float = 0.0) -> tuple[float, ...]:
    """At most eight round times: whole years where the follow-up is that long."""
    span = float(survival.time.max()) - start
    if span <= 0:
        return (start,)
    unit = round(survival.years(1)) if span >= survival.years(3) else 1
    magnitude = unit * 10 ** np.floor(np.log10(span / unit / 3))
    step = next(size * magnitude for size in (1, 2, 5, 10) if span / (size * magnitude) < 8)
    return tuple((start + step * np.arange(int(span / step) + 1)).tolist())
