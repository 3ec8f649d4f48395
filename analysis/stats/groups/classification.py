"""How well a yes-or-no call agrees with the truth, each figure with its interval."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.inference import Interval, proportion

_MCC_DRAWS = 20_000


@dataclass(frozen=True)
class Confusion:
    true_positive: int
    false_negative: int
    false_positive: int
    true_negative: int

    @classmethod
    def of(cls, called: ArrayLike, case: ArrayLike) -> "Confusion":
        call, truth = np.asarray(called, dtype=bool), np.asarray(case, dtype=bool)
        cells = (call & truth, ~call & truth, call & ~truth, ~call & ~truth)
        return cls(*(int(cell.sum()) for cell in cells))

    @property
    def cells(self) -> tuple[int, int, int, int]:
        return self.true_positive, self.false_negative, self.false_positive, self.true_negative


@dataclass(frozen=True)
class Classification:
    """The predictive values hold only at this sample's share of cases."""

    sensitivity: Interval
    specificity: Interval
    ppv: Interval
    npv: Interval
    accuracy: Interval
    mcc: Interval


def classification(counts: Confusion, level: float = 0.95) -> Classification:
    tp, fn, fp, tn = counts.cells
    return Classification(
        sensitivity=proportion(tp, tp + fn, level),
        specificity=proportion(tn, tn + fp, level),
        ppv=proportion(tp, tp + fp, level),
        npv=proportion(tn, tn + fn, level),
        accuracy=proportion(tp + tn, sum(counts.cells), level),
        mcc=_mcc_interval(counts, level),
    )


def mcc(tp: ArrayLike, fn: ArrayLike, fp: ArrayLike, tn: ArrayLike) -> np.ndarray:
    """Matthews' correlation of counts or weights; NaN where a row or column is empty."""
    a, b, c, d = (np.asarray(cell, dtype=float) for cell in (tp, fn, fp, tn))
    with np.errstate(invalid="ignore"):
        return (a * d - b * c) / np.sqrt((a + b) * (c + d) * (a + c) * (b + d))


def predictive_values(
    counts: Confusion, prevalence: float, level: float = 0.95
) -> tuple[Interval, Interval]:
    """The positive and negative predictive values where cases make up `prevalence`."""
    tp, fn, fp, tn = counts.cells
    odds = prevalence / (1 - prevalence)
    return (
        _after_call(proportion(tp, tp + fn, level), proportion(fp, fp + tn, level), odds),
        _after_call(proportion(tn, tn + fp, level), proportion(fn, fn + tp, level), 1 / odds),
    )


def _after_call(right: Interval, wrong: Interval, odds: float) -> Interval:
    """Bayes' rule on a likelihood ratio, with the MOVER limits of Donner and Zou (2012).

    Unlike the usual logit interval, these exist when a cell is empty.
    """

    def lowest_ratio(top: Interval, bottom: Interval) -> float:
        # The smaller root of a·r² − 2b·r + c, in the form that needs no division by a.
        a = bottom.high * (2 * bottom.estimate - bottom.high)
        b = top.estimate * bottom.estimate
        c = top.low * (2 * top.estimate - top.low)
        return c / (b + math.sqrt(max(b * b - a * c, 0.0))) if c else 0.0

    calls = odds * right.estimate + wrong.estimate
    if not calls > 0:
        return Interval()
    least, least_against = odds * lowest_ratio(right, wrong), lowest_ratio(wrong, right) / odds
    return Interval(odds * right.estimate / calls, least / (1 + least), 1 / (1 + least_against))


def _mcc_interval(counts: Confusion, level: float) -> Interval:
    """Jeffreys limits: a bootstrap of a table with an empty cell would never fill that cell."""
    value = float(mcc(*counts.cells))
    if math.isnan(value):
        return Interval()
    # A fixed seed makes the limits a function of the four counts alone.
    shares = np.random.default_rng(0).dirichlet(np.add(counts.cells, 0.5), _MCC_DRAWS)
    low, high = np.quantile(mcc(*shares.T), [(1 - level) / 2, (1 + level) / 2])
    return Interval(value, min(float(low), value), max(float(high), value))
