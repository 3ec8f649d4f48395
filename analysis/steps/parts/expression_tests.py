"""Every feature of a layer tested between two groups, or against a number."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.layer import Layer
from analysis.data.scales import log2_wording, m_values
from analysis.stats.blocks import joined
from analysis.stats.groups.feature_regression import regress_features
from analysis.stats.groups.t_statistics import TTests, moderated
from analysis.stats.groups.two_groups import (
    GroupComparison,
    Test,
    compare_block,
    gathered,
    signed_fold_change,
)
from analysis.stats.scaling import Moments
from analysis.work import Progress, spread

_MOST_AT_ONCE = 1000


def logged(layer: Layer, positions: slice | np.ndarray) -> np.ndarray:
    """log2 values, and M-values for methylation."""
    values = layer.log2(positions)
    return m_values(values) if layer.scale == "beta" else values


def logged_wording(layer: Layer) -> str:
    return "M-values" if layer.scale == "beta" else log2_wording(layer.scale)


@dataclass(frozen=True)
class _Means:
    """The Nikas Table 1 columns, on linear values; `difference` is on logged ones."""

    fold_change: np.ndarray
    difference: np.ndarray
    mean_case: np.ndarray
    sd_case: np.ndarray
    mean_control: np.ndarray
    sd_control: np.ndarray


def between_groups(
    layer: Layer,
    cases: np.ndarray,
    controls: np.ndarray,
    test: Test,
    on_linear: bool,
    exact: bool,
    progress: Progress,
) -> pd.DataFrame:
    """`cases` and `controls` are positions of samples; `paired` matches them in order."""

    def block(span: slice) -> tuple[GroupComparison, _Means]:
        logs, linear = logged(layer, span), layer.linear(span)
        x, y = logs.take(cases, axis=1), logs.take(controls, axis=1)
        a, b = linear.take(cases, axis=1), linear.take(controls, axis=1)
        if test == "paired":
            broken = np.isnan(x + y)
            x[broken] = y[broken] = a[broken] = b[broken] = np.nan
        found = compare_block(a, b, test, exact) if on_linear else compare_block(x, y, test, exact)
        difference = (
            Moments.of(x).mean - Moments.of(y).mean if on_linear else found.difference.effect
        )
        return found, _means(a, b, difference)

    comparisons, means = zip(*spread(block, _short_spans(layer), progress), strict=True)
    found = gathered(comparisons, test)
    names = ("test", "auc", "p", "statistic", "df", "u", "exact", "n_case", "n_control")
    return pd.DataFrame({name: getattr(found, name) for name in names} | vars(joined(means)))


def against_variable(
    layer: Layer,
    variable: np.ndarray,
    covariates: np.ndarray,
    moderate: bool,
    progress: Progress,
) -> pd.DataFrame:
    """`difference` is the change in the logged value for each unit of the variable."""

    def block(span: slice) -> tuple[TTests, np.ndarray]:
        values = logged(layer, span)
        return regress_features(values, variable, covariates), (~np.isnan(values)).sum(axis=1)

    fits, counts = zip(*spread(block, layer.spans(), progress), strict=True)
    fit = moderated(joined(fits)) if moderate else joined(fits)
    tests = {"test": "moderated" if moderate else "regression", "p": fit.p, "statistic": fit.t}
    return pd.DataFrame(
        tests | {"df": fit.df, "difference": fit.effect, "se": fit.se, "n": joined(counts)}
    )


def _short_spans(layer: Layer) -> list[slice]:
    """With few samples one span is the whole genome, too long for exact tests to be cancelled."""
    return [
        slice(start, min(start + _MOST_AT_ONCE, span.stop))
        for span in layer.spans()
        for start in range(span.start, span.stop, _MOST_AT_ONCE)
    ]


def _means(case: np.ndarray, control: np.ndarray, difference: np.ndarray) -> _Means:
    x, y = Moments.of(case), Moments.of(control)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = x.mean / y.mean
    # A ratio of means says nothing about values that can be negative, such as z-scores.
    ratio[(case < 0).any(axis=1) | (control < 0).any(axis=1)] = np.nan
    sd_x, sd_y = np.sqrt(x.variance), np.sqrt(y.variance)
    return _Means(signed_fold_change(ratio), difference, x.mean, sd_x, y.mean, sd_y)
