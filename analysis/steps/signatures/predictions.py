"""A locked signature's predictions at one horizon: accuracy, calibration and net benefit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.survival import Survival
from analysis.results.figures import GREY, Axis, Figure, Line, Mark, Plot, Points, Rule
from analysis.results.tables import Column, Table
from analysis.stats.survival import calibration
from analysis.stats.survival.time_accuracy import brier_score, time_auc, time_roc
from analysis.steps.parts.result_part import ResultPart
from analysis.steps.parts.two_classes import metric_row, roc_plot
from analysis.steps.signatures.metrics import Row, estimate_row

_THRESHOLDS = np.arange(1, 96) / 100
_FEWEST = 10


@dataclass(frozen=True, eq=False)
class AtHorizon:
    """The patients to whom one horizon applies."""

    group: str
    horizon: float
    survival: Survival
    score: np.ndarray
    risk: np.ndarray  # The predicted chance of an event by then; NaN where there is none.
    high: np.ndarray  # 1 in the high-risk class, 0 in the other, NaN with no class.

    @property
    def title(self) -> str:
        return f"{self.group}{': ' * bool(self.group)}{self.horizon:.4g} {self.survival.unit}"

    @property
    def sizes(self) -> tuple[int, int]:
        later = self.survival.time > self.horizon
        return int((self.survival.event & ~later).sum()), int(later.sum())

    def predicted(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float] | None:
        """Risk, time, event and horizon for the patients with a prediction, if there are enough."""
        rows = np.isfinite(self.risk)
        if rows.sum() < _FEWEST:
            return None
        return self.risk[rows], self.survival.time[rows], self.survival.event[rows], self.horizon


def horizon_rows(at: AtHorizon) -> list[Row]:
    where: Row = {"time": at.horizon, "group": at.group or None}
    area = time_auc(at.score, at.survival.time, at.survival.event, at.horizon)
    rows = [estimate_row("auc", area, at.sizes, **where)]
    if (predicted := at.predicted()) is None:
        return rows
    average = np.full(len(predicted[0]), calibration.observed_risk(*predicted[1:]).estimate)
    return [
        *rows,
        estimate_row("brier", brier_score(*predicted), **where),
        estimate_row("brier_null", brier_score(average, *predicted[1:]), **where),
        metric_row("calibration_slope", calibration.calibration_slope(*predicted), **where),
        metric_row("observed_expected", calibration.observed_over_expected(*predicted), **where),
    ]


def horizon_report(horizons: Sequence[AtHorizon]) -> ResultPart:
    if not horizons:
        return ResultPart()
    lines = [
        Line(*time_roc(at.score, at.survival.time, at.survival.event, at.horizon)[1:], at.title, i)
        for i, at in enumerate(horizons)
    ]
    roc = Figure("roc", "Time-dependent ROC curves", (roc_plot(lines),), "The diagonal is chance.")
    return ResultPart.joined(
        [ResultPart(figures=(roc,)), _calibration(horizons), _decisions(horizons)]
    )


def _calibration(horizons: Sequence[AtHorizon]) -> ResultPart:
    frames, panels = [], []
    for at in horizons:
        if (predicted := at.predicted()) is None:
            continue
        frame = pd.DataFrame(calibration.calibration_groups(*predicted))
        frames.append(frame.assign(time=at.horizon, group=at.group))
        x, y, low, high = frame.dropna(subset="observed").to_numpy(dtype=float).T[1:]
        top = np.nanmax([0.1, *x, *y, *high])
        limits = -0.03 * top, 1.05 * top
        axes = Axis("Predicted risk", limits), Axis("Observed risk", limits)
        marks = Rule("diagonal"), Points(x, y, low=low, high=high)
        panels.append(Plot(marks, *axes, title=at.title, square=True))
    if not panels:
        return ResultPart()
    frame = pd.concat(frames)
    frame = frame[["group"] * bool(frame["group"].any()) + ["time", *frame.columns[:5]]]
    columns = {name: Column(name.capitalize(), "percent") for name in ("predicted", "observed")}
    columns |= {"low": Column("95% low", "percent"), "high": Column("95% high", "percent")}
    caption = (
        "Patients are grouped by predicted risk; the observed risk is one less the Kaplan-Meier "
        "estimate, with its 95% interval. Points on the diagonal are well calibrated."
    )
    return ResultPart(
        methods="Calibration compared predicted with Kaplan-Meier risks.",
        tables=(Table("calibration", "Predicted and observed risk", frame, columns),),
        figures=(
            Figure("calibration", "Calibration", tuple(panels), caption, min(len(panels), 3)),
        ),
    )


def _decisions(horizons: Sequence[AtHorizon]) -> ResultPart:
    frames, panels = [], []
    for at in horizons:
        curves = _net_benefits(at)
        if len(curves) < 2:
            continue
        frames.append(
            pd.DataFrame({"group": at.group, "time": at.horizon, "threshold": _THRESHOLDS} | curves)
        )
        styles = {"everyone": ("Everyone", GREY), "risk": ("By predicted risk", 0)}
        styles["class"] = ("High-risk class", 1)
        marks: list[Mark] = [Line(_THRESHOLDS, y, *styles[name]) for name, y in curves.items()]
        top = max(float(np.nanmax([*curves["everyone"], 0])), 0.05)
        axes = (
            Axis("Threshold risk", (0, min(1.0, 6 * top))),
            Axis("Net benefit", (-0.15 * top, 1.1 * top)),
        )
        panels.append(Plot((*marks, Rule("y", 0.0)), *axes, title=at.title))
    if not panels:
        return ResultPart()
    caption = (
        "The net benefit of acting on patients whose risk is over a threshold. The signature helps "
        "where its curve is above both acting on everyone and acting on nobody (zero)."
    )
    return ResultPart(
        methods="Decision curves used Kaplan-Meier risks.",
        tables=(Table("decision_curve", "Net benefit", pd.concat(frames), printed=False),),
        figures=(
            Figure("decision", "Decision curve", tuple(panels), caption, min(len(panels), 3)),
        ),
    )


def _net_benefits(at: AtHorizon) -> dict[str, np.ndarray]:
    """On the patients who pass the scale check, so that all the curves are of the same ones."""
    rows = np.isfinite(at.risk) | np.isfinite(at.high)
    if rows.sum() < _FEWEST:
        return {}
    outcome = at.survival.time[rows], at.survival.event[rows], at.horizon
    treated = {"everyone": np.ones((len(_THRESHOLDS), rows.sum()), dtype=bool)}
    if np.isfinite(at.risk).any():
        treated["risk"] = at.risk[rows] >= _THRESHOLDS[:, None]
    if np.isfinite(at.high).any():
        treated["class"] = treated["everyone"] & (at.high[rows] == 1)
    return {
        name: np.array(
            [
                calibration.net_benefit(m, *outcome, t)
                for m, t in zip(masks, _THRESHOLDS, strict=True)
            ]
        )
        for name, masks in treated.items()
    }
