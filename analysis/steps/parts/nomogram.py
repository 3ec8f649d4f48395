"""A Cox model as a nomogram: points for each variable, and survival for their total."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.results.figures import Figure, Nomogram, Ruler
from analysis.results.tables import Column, Table
from analysis.steps.parts.cox_model import CoxModel
from analysis.steps.parts.design import Term

_SURVIVALS = np.array([0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01])


def nomogram(model: CoxModel, horizons: Sequence[float]) -> tuple[Figure, Table]:
    """The variable with the widest effect spans 100 points, as in R's rms."""
    _require_drawable(model)
    design, fit, unit = model.design, model.fit, model.survival.unit
    scales = {
        term.name: _effects(term, fit.coefficients[design.positions(term)])
        for term in design.terms
        if not fit.aliased[design.positions(term)].all()
    }
    widths = [float(np.ptp(effects)) for _, effects in scales.values()]
    if not any(widths):
        raise InputError("No term has any effect.")
    # The linear predictor at no points, and how far it rises over the widest and over all rulers.
    lowest = sum(effects.min() for _, effects in scales.values()) - fit.centre @ fit.coefficients
    widest, total = max(widths), sum(widths)

    rulers, rows = [_number_ruler("Points", 100.0)], []
    for name, (ticks, effects) in scales.items():
        rulers.append(Ruler(name, (effects - effects.min()) / widest, ticks))
        rows += [(name, *pair) for pair in zip(ticks, 100 * rulers[-1].positions, strict=True)]
    rulers.append(_number_ruler("Total points", 100 * total / widest))
    for horizon, hazard in zip(horizons, fit.baseline().at(horizons), strict=True):
        with np.errstate(divide="ignore"):
            positions = (np.log(-np.log(_SURVIVALS) / hazard) - lowest) / total
        inside = (positions >= 0) & (positions <= 1)
        label = f"Survival at {horizon:g} {unit}"
        ticks = tuple(f"{share:g}" for share in _SURVIVALS[inside])
        rulers.append(Ruler(label, positions[inside], ticks))
        points = 100 * positions[inside] * total / widest
        rows += [(label, *pair) for pair in zip(ticks, points, strict=True)]

    caption = (
        "Read each variable's points on the top scale, add them, and read survival below the "
        "total. The model describes these patients; it has not been validated on others."
    )
    frame = pd.DataFrame(rows, columns=["scale", "value", "points"])
    columns = {"value": Column("Value", "text")}
    return (
        Figure("nomogram", "Nomogram", (Nomogram(tuple(rulers)),), caption),
        Table("nomogram", "Points of the nomogram", frame, columns, printed=False),
    )


def _require_drawable(model: CoxModel) -> None:
    if model.strata is not None:
        raise InputError("Each stratum has a baseline of its own. Make the strata terms instead.")
    if any(len(term.variables) > 1 for term in model.design.terms):
        raise InputError("With an interaction, a variable has no points of its own.")
    if model.fit.infinite.any():
        raise InputError("A term has no finite hazard ratio.")


def _effects(term: Term, coefficients: np.ndarray) -> tuple[tuple[str, ...], np.ndarray]:
    """The ticks of a term's ruler, and the log hazard at each."""
    if term.reference:
        return (term.reference, *term.levels), np.append(0.0, coefficients)
    values = np.unique(term.values)
    if values.size > 2:
        values = _round_ticks(values[0], values[-1], 8)
    return tuple(f"{value:.10g}" for value in values), values * coefficients[0]


def _number_ruler(label: str, most: float) -> Ruler:
    ticks = _round_ticks(0.0, most, 10)
    ticks = ticks[ticks <= most + 1e-9]
    return Ruler(label, ticks / most, tuple(f"{tick:g}" for tick in ticks))


def _round_ticks(low: float, high: float, most_steps: int) -> np.ndarray:
    """Evenly spaced round numbers that enclose `low` and `high`."""
    rough = (high - low) / most_steps
    magnitude = 10 ** np.floor(np.log10(rough))
    step = next(size * magnitude for size in (1, 2, 5, 10) if size * magnitude >= rough)
    return step * np.arange(np.floor(low / step), np.ceil(high / step) + 1) + 0.0
