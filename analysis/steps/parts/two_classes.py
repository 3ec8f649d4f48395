"""How well a score tells cases from controls: the tables, the ROC figure and their wording."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.results.figures import Axis, Figure, Line, Mark, Plot, Points, Rule
from analysis.results.tables import Column, Table
from analysis.results.wording import interval_words
from analysis.stats.groups.classification import Confusion, classification, predictive_values
from analysis.stats.groups.roc import Auc, roc_curve
from analysis.stats.inference import Interval

METRIC_WORDING = {
    "auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value, in this sample",
    "npv": "Negative predictive value, in this sample",
    "ppv_at_prevalence": "Positive predictive value, at the stated prevalence",
    "npv_at_prevalence": "Negative predictive value, at the stated prevalence",
    "accuracy": "Accuracy",
    "mcc": "Matthews correlation (MCC)",
}
CALL_METHODS = (
    "Sensitivity, specificity, predictive values and accuracy have exact binomial 95% intervals, "
    "and the Matthews correlation a Jeffreys interval."
)


def metric_row(metric: str, value: Interval | Auc, **more: Any) -> dict[str, Any]:
    limits = {"estimate": value.estimate, "low": value.low, "high": value.high}
    return {"metric": metric} | limits | more


def call_rows(counts: Confusion, prevalence: float | None = None) -> list[dict[str, Any]]:
    """The rows of a `performance` table that describe a yes-or-no call."""
    tp, fn, fp, tn = counts.cells
    found = classification(counts)
    rows = [
        metric_row("sensitivity", found.sensitivity, correct=tp, n=tp + fn),
        metric_row("specificity", found.specificity, correct=tn, n=tn + fp),
        metric_row("ppv", found.ppv, correct=tp, n=tp + fp),
        metric_row("npv", found.npv, correct=tn, n=tn + fn),
        metric_row("accuracy", found.accuracy, correct=tp + tn, n=sum(counts.cells)),
        metric_row("mcc", found.mcc, n=sum(counts.cells)),
    ]
    if prevalence is not None:
        ppv, npv = predictive_values(counts, prevalence)
        rows += [metric_row("ppv_at_prevalence", ppv), metric_row("npv_at_prevalence", npv)]
    return rows


def performance_table(
    area: Auc, counts: Confusion | None, title: str, prevalence: float | None = None, note: str = ""
) -> Table:
    rows = [metric_row("auc", area, se=area.se, correct=np.nan, n=area.cases + area.controls)]
    if counts is not None:
        rows += call_rows(counts, prevalence)
        if prevalence is not None:
            note = f"{note} The stated prevalence is {100 * prevalence:g}%.".strip()
    columns = {"correct": Column("Correct", "count"), "n": Column("Out of", "count")}
    return Table("performance", title, pd.DataFrame(rows), columns, note, METRIC_WORDING)


def confusion_table(counts: Confusion, case: str, control: str) -> Table:
    tp, fn, fp, tn = counts.cells
    frame = pd.DataFrame(
        {"group": [case, control], "called_case": [tp, fp], "called_control": [fn, tn]}
    )
    columns = {
        "group": Column("True group", "text"),
        "called_case": Column(f"Called {case}", "count"),
        "called_control": Column(f"Called {control}", "count"),
    }
    return Table("confusion", "Calls against the truth", frame, columns)


def auc_words(area: Auc) -> str:
    return f"AUC {interval_words(area.estimate, area.low, area.high)}"


def roc_figure(
    scores: Mapping[str, np.ndarray],
    case: np.ndarray,
    counts: Confusion | None = None,
    annotation: str = "",
    caption: str = "",
) -> Figure:
    """One curve for each labelled score (higher means a case), and the cut-off's point."""
    marks: list[Mark] = []
    for colour, (label, score) in enumerate(scores.items()):
        curve = roc_curve(score, case)
        marks.append(Line(curve.false_positive_rate, curve.sensitivity, label, colour))
    if counts is not None:
        tp, fn, fp, tn = counts.cells
        if tp + fn and fp + tn:
            at = np.array([fp / (fp + tn)]), np.array([tp / (tp + fn)])
            marks.append(Points(*at, label="At the cut-off", colour=len(scores)))
    plot = roc_plot(marks, annotation=annotation)
    return Figure("roc", "ROC curve", (plot,), caption or "The diagonal is what chance would give.")


def roc_plot(marks: Sequence[Mark], title: str = "", annotation: str = "") -> Plot:
    x, y = Axis("1 − specificity", (-0.02, 1.02)), Axis("Sensitivity", (-0.02, 1.02))
    return Plot((Rule("diagonal"), *marks), x, y, title, annotation, square=True)
