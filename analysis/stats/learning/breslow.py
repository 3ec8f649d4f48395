"""Breslow's partial likelihood as a function of the linear predictor, for penalised fits.

Rows are sorted by falling time, so a risk set is a leading run of rows. A fold is the same rows
with some masked out, which saves copying the expression values for each fold.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.stats.jit import vector_kernel
from analysis.stats.vector_maths import dot, exp


class Subset(NamedTuple):
    """The rows in use, and room for what `log_likelihood` works out about them."""

    used: np.ndarray  # 1 or 0 for each row
    died: np.ndarray  # 1 for a death in use
    tied: np.ndarray  # the deaths whose risk set ends at this row
    ends: np.ndarray  # for each death, the last row of its risk set
    risk: np.ndarray
    at_risk: np.ndarray
    hazard: np.ndarray


def subset(last_tied: np.ndarray, event: np.ndarray, used: np.ndarray) -> Subset:
    """`last_tied` gives, for each row, the last row with the same time."""
    died = event & used
    ends = last_tied[died]
    tied = np.bincount(ends, minlength=len(used)).astype(float)
    return Subset(used.astype(float), died.astype(float), tied, ends, *np.empty((3, len(used))))


def saturated_log_likelihood(sets: Subset) -> float:
    return -float(np.log(sets.tied[sets.ends]).sum())


@vector_kernel
def log_likelihood(sets: Subset, eta: np.ndarray) -> float:
    """Minus infinity where the risks span more than floating point can hold."""
    used, risk = sets.used, sets.risk
    for i in range(len(eta)):
        value = exp(eta[i])
        risk[i] = value if used[i] else 0.0
    return log_likelihood_of_risks(sets, eta)


@vector_kernel
def log_likelihood_of_risks(sets: Subset, eta: np.ndarray) -> float:
    """The same, once `sets.risk` holds exp(eta) for the rows in use."""
    risk, at_risk, running = sets.risk, sets.at_risk, 0.0
    for i in range(len(eta)):
        running += risk[i]
        at_risk[i] = running
    total, product = dot(sets.died, eta, len(eta)), 1.0  # One logarithm serves many deaths.
    for end in sets.ends:
        product *= at_risk[np.uint64(end)]
        if not 1e-100 < product < 1e100:
            total -= math.log(product)
            product = 1.0
    total -= math.log(product)
    return total if abs(total) < math.inf else -math.inf  # Reordering can fold `isfinite` away.


@vector_kernel
def residuals(sets: Subset, out: np.ndarray) -> None:
    """The gradient in the predictor last given to `log_likelihood`: martingale residuals."""
    died, tied, risk, at_risk, hazard = sets.died, sets.tied, sets.risk, sets.at_risk, sets.hazard
    for i in range(len(out)):
        hazard[i] = tied[i] / (at_risk[i] + 1e-300)
    running = 0.0
    for i in range(len(out) - 1, -1, -1):
        running += hazard[np.uint64(i)]
        hazard[np.uint64(i)] = running
    for i in range(len(out)):
        out[i] = died[i] - risk[i] * hazard[i]


@vector_kernel
def information_times(sets: Subset, vector: np.ndarray, out: np.ndarray) -> None:
    """Minus the Hessian times `vector`, at the predictor of the last `residuals`."""
    tied, risk, at_risk, hazard = sets.tied, sets.risk, sets.at_risk, sets.hazard
    running = 0.0
    for i in range(len(out)):
        running += risk[i] * vector[i]
        out[i] = running
    for i in range(len(out)):
        out[i] *= tied[i] / (at_risk[i] * at_risk[i] + 1e-300)
    running = 0.0
    for i in range(len(out) - 1, -1, -1):
        running += out[np.uint64(i)]
        out[np.uint64(i)] = running
    for i in range(len(out)):
        out[i] = risk[i] * (hazard[i] * vector[i] - out[i])
