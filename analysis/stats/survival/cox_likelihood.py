"""The Cox partial likelihood and its derivatives, with Efron's or Breslow's rule for ties."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.stats.jit import kernel, vector_kernel
from analysis.stats.survival.risk_sets import RiskSets

Ties = Literal["efron", "breslow"]


@dataclass(frozen=True)
class Likelihood:
    """The likelihood at one linear predictor. Patients and deaths are in the order of `sets`."""

    sets: RiskSets
    x: np.ndarray
    efron: bool
    loglik: float
    shift: float  # taken off the linear predictor, so that exp cannot overflow
    risk: np.ndarray
    hazard: np.ndarray  # for each death, one over the summed risk of its risk set
    means: np.ndarray  # for each death, the risk-weighted mean of x in its risk set

    @classmethod
    def at(cls, sets: RiskSets, x: np.ndarray, predictor: np.ndarray, efron: bool) -> "Likelihood":
        shift = float(predictor.max()) if predictor.size else 0.0
        risk = np.exp(predictor - shift)
        deaths = np.count_nonzero(sets.event)
        hazard, means = np.empty(deaths), np.empty((deaths, x.shape[1]))
        log_hazard = _risk_set_means(sets.blocks, x, risk, efron, hazard, means)
        loglik = float(predictor[sets.event].sum() - deaths * shift + log_hazard)
        return cls(sets, x, efron, loglik, shift, risk, hazard, means)

    def score(self) -> np.ndarray:
        return (self.x[self.sets.event] - self.means).sum(axis=0)

    def expected(self, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Each patient's expected number of events, the deaths counting by `weights`."""
        total = np.zeros(self.risk.size)
        _accumulate_hazard(self.sets.blocks, self.hazard * weights, self.efron, total)
        return self.risk * total

    def information(self, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """The sum over deaths of `weights` times the covariance of x in the risk set."""
        second_moments = (self.x.T * self.expected(weights)) @ self.x
        return second_moments - (self.means.T * weights) @ self.means


@vector_kernel
def _risk_set_means(
    blocks: np.ndarray,
    x: np.ndarray,
    risk: np.ndarray,
    efron: bool,
    hazard: np.ndarray,
    means: np.ndarray,
) -> float:
    """Fills `hazard` and `means`, and returns the sum of the log hazards."""
    terms = x.shape[1]
    sums, dying_sums = np.zeros(terms), np.zeros(terms)
    total, log_hazard, death = 0.0, 0.0, 0
    for block in range(blocks.shape[0]):
        first, end = blocks[block, 1], blocks[block, 2]
        if blocks[block, 3]:
            total = 0.0
            sums.fill(0.0)
        # Under Efron's rule the tied deaths join the risk set in equal shares, one for each.
        whole_until = first if efron else end
        for i in range(blocks[block, 0], whole_until):
            total += risk[i]
            for a in range(terms):
                sums[a] += risk[i] * x[i, a]
        dying = 0.0
        dying_sums.fill(0.0)
        for i in range(whole_until, end):
            share = risk[i] / (end - first)
            dying += share
            for a in range(terms):
                dying_sums[a] += share * x[i, a]
        for _ in range(first, end):
            total += dying
            hazard[death] = 1.0 / total
            log_hazard += np.log(hazard[death])
            for a in range(terms):
                sums[a] += dying_sums[a]
                means[death, a] = sums[a] * hazard[death]
            death += 1
    return log_hazard


@kernel
def _accumulate_hazard(
    blocks: np.ndarray, hazard: np.ndarray, efron: bool, total: np.ndarray
) -> None:
    """Fills `total` with the hazard summed over the risk sets that each patient is in."""
    death, so_far = hazard.size, 0.0
    for block in range(blocks.shape[0] - 1, -1, -1):
        first, end = blocks[block, 1], blocks[block, 2]
        own = so_far
        for shares in range(end - first, 0, -1):
            death -= 1
            so_far += hazard[death]
            own += hazard[death] * (shares / (end - first) if efron else 1.0)
        for i in range(blocks[block, 0], end):
            total[i] = so_far if i < first else own
        if blocks[block, 3]:
            so_far = 0.0


@kernel
def invert(matrix: np.ndarray, tolerance: float) -> np.ndarray:
    """The inverse by sweeps. A column that the earlier ones explain is left as zeros."""
    size = matrix.shape[0]
    swept = matrix.copy()
    for k in range(size):
        pivot = swept[k, k]
        scale = 1.0 / pivot if pivot > tolerance else 0.0
        swept[k, k] = 1.0
        for b in range(size):
            swept[k, b] *= scale
        for a in range(size):
            if a != k:
                factor = swept[a, k]
                swept[a, k] = 0.0
                for b in range(size):
                    swept[a, b] -= factor * swept[k, b]
    return swept
