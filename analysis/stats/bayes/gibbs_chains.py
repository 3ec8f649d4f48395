"""The log-normal survival model with kernels, and a group of its chains that advance together.

ln(time) = μ + xᵀb + Σ u_k + e, with u_k ~ N(0, σ_k² K_k), e ~ N(0, σ²) and right censoring.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import log_ndtr

from analysis.errors import InputError
from analysis.stats.bayes.gibbs_sweep import PRIOR_DF, Fixture, State, sweep
from analysis.stats.pca import leading_eigenpairs
from analysis.stats.vector_maths import aligned_zeros, padded_length
from analysis.work import Progress, check_cancelled

BATCH = 10  # Sweeps between two looks at the chains.
_BATCHES_TO_A_REFRESH = 20
_PRIOR_R2 = 0.5
_PANEL = 256  # rows of a product between two looks for a cancel


@dataclass(frozen=True, eq=False)
class Kernel:
    """K = ZᵀZ/divisor, with a mean diagonal of 1. Eigenvalues fall, and are 0 beyond the rank."""

    values: np.ndarray
    vectors: np.ndarray
    divisor: float

    @classmethod
    def of(cls, gram: np.ndarray) -> "Kernel":
        divisor = float(np.trace(gram)) / len(gram)
        values, vectors = leading_eigenpairs(gram / divisor, len(gram))
        return cls(np.where(values > 1e-10, values, 0.0), vectors, divisor)

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.values))

    def dual(self, effect: np.ndarray) -> np.ndarray:
        """The a for which Z·a are the weights of the features that give this effect u: K⁺u."""
        vectors = self.vectors[:, : self.rank]
        return vectors @ (effect @ vectors / self.values[: self.rank]) / self.divisor


@dataclass(frozen=True, eq=False)
class LogNormalModel:
    log_time: np.ndarray
    event: np.ndarray
    x: np.ndarray  # patients × covariates, with no intercept
    kernels: Sequence[Kernel]
    scales: np.ndarray | None = None  # The priors' S, in place of BGLR's.

    def prior_scales(self, train: np.ndarray) -> np.ndarray:
        """BGLR's defaults for each kernel and then the residual, from the training deaths."""
        if self.scales is not None:
            return self.scales
        deaths = self.log_time[self.event & train]
        if len(np.unique(deaths)) < 2:
            raise InputError(
                "A fit would have under two different event times. Use more patients, more folds "
                "or an endpoint with more events."
            )
        variance, terms = deaths.var(ddof=1), len(self.kernels) + bool(self.x.shape[1])
        modes = [variance * _PRIOR_R2 / terms / k.values[: k.rank].mean() for k in self.kernels]
        residual = variance * (1 - _PRIOR_R2) * (len(deaths) - 1) / (len(train) - 1)
        return (PRIOR_DF + 2) * np.array([*modes, residual])

    def deviance(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """−2 ln L of the log times, censored patients included, for each row of `mean`."""
        z = (self.log_time - mean) / np.sqrt(variance)[:, None]
        deaths = (z[:, self.event] ** 2 + np.log(2 * np.pi * variance)[:, None]).sum(axis=1)
        return deaths - 2 * log_ndtr(-z[:, ~self.event]).sum(axis=1)

    @cached_property
    def turns(self) -> np.ndarray:
        bases, n = [kernel.vectors for kernel in self.kernels], len(self.event)
        turns = _padded(len(bases) + bool(bases), n, n)
        for at, (last, basis) in enumerate(pairwise(bases), 1):
            for start in range(0, n, _PANEL):
                check_cancelled()
                turns[at, start : start + _PANEL, :n] = basis[:, start : start + _PANEL].T @ last
        if bases:
            turns[0, :, :n], turns[-1, :, :n] = bases[0].T, bases[-1]
        return turns


class Chains:
    """One chain for each row of `train`, a mask of the patients whose outcomes it may see."""

    def __init__(self, model: LogNormalModel, train: np.ndarray, seed: int) -> None:
        self.model, self._random = model, np.random.default_rng(seed)
        count, n = train.shape
        self._fixture = Fixture(
            model.turns,
            np.array([kernel.values for kernel in model.kernels]).reshape(-1, n),
            np.array([kernel.rank for kernel in model.kernels], dtype=np.int64),
            np.ascontiguousarray(np.vstack([np.ones(n), model.x.T])),
            np.array([_root(model.x[rows]) for rows in train]),
            np.where(train, model.log_time, -np.inf),
            model.event & train,
            np.array([model.prior_scales(rows) for rows in train]),
        )
        self._state = self._start(train)
        self._mean_sums, self._square_sums = np.zeros((count, n)), np.zeros((count, n))
        self._traces: list[np.ndarray] = []
        self.deviances: list[np.ndarray] = []  # After each batch, where no patient is held out.
        self._sees_all = bool(train.all())

    def _start(self, train: np.ndarray) -> State:
        """The variances start scattered about their prior modes, so that R-hat can tell."""
        fixture = self._fixture
        scatter = np.exp(self._random.standard_normal(fixture.scales.shape))
        fixed = np.zeros((len(train), len(fixture.x)))
        fixed[:, 0] = [self.model.log_time[rows].mean() for rows in train]
        latent = np.where(fixture.died, fixture.floor, np.maximum(fixture.floor, fixed[:, :1]))
        effects = np.zeros((len(self.model.kernels), *train.shape))
        variances = fixture.scales / (PRIOR_DF + 2) * scatter
        return State(latent, _padded(3, *train.shape), fixed, effects, variances, effects.copy())

    def burn_in(self, sweeps: int, progress: Progress) -> None:
        self.advance(sweeps, progress)
        self._traces, self.deviances = [], []
        for sums in (self._state.effect_sums, self._mean_sums, self._square_sums):
            sums.fill(0)

    def advance(self, sweeps: int, progress: Progress) -> None:
        """By whole batches."""
        state = self._state
        residual = state.residuals[0, :, : len(self.model.event)]
        for _ in range(0, sweeps, BATCH):
            progress.check()
            if len(self._traces) % _BATCHES_TO_A_REFRESH == 0:
                # Single precision would let the residuals drift from the parameters.
                mean = state.fixed @ self._fixture.x + self._in_patients(state.effects).sum(axis=0)
                residual[:] = state.latent - mean
            width = state.variances.shape[1] + state.fixed.shape[1]
            self._traces.append(np.empty((BATCH, len(state.fixed), width)))
            sweep(self._random, self._fixture, state, self._traces[-1])
            mean = state.latent - residual
            self._mean_sums += mean
            self._square_sums += mean**2
            if self._sees_all:
                self.deviances.append(self.model.deviance(mean, state.variances[:, -1]))

    @property
    def trace(self) -> np.ndarray:
        """Sweeps × chains × (each kernel's variance, the residual's, μ, the coefficients)."""
        return np.concatenate(self._traces)

    @property
    def effects(self) -> np.ndarray:
        """The posterior means of u: kernels × chains × patients."""
        return self._in_patients(self._state.effect_sums / (BATCH * len(self._traces)))

    @property
    def uncertainty(self) -> np.ndarray:
        """The posterior variance of each patient's expected log time: chains × patients."""
        looks = len(self._traces)
        return np.maximum(self._square_sums / looks - (self._mean_sums / looks) ** 2, 0)

    def _in_patients(self, effects: np.ndarray) -> np.ndarray:
        pairs = zip(effects, self.model.kernels, strict=True)
        return np.reshape([one @ kernel.vectors.T for one, kernel in pairs], effects.shape)


def _padded(count: int, rows: int, n: int) -> np.ndarray:
    width = padded_length(n)
    return aligned_zeros(count * rows, width, np.float32).reshape(count, rows, width)


def _root(x: np.ndarray) -> np.ndarray:
    """R with RRᵀ = (XᵀX)⁻ for an intercept and x. A constant column's coefficient stays at 0."""
    centre = x.mean(axis=0)
    sd = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    z = (x - centre) / sd
    values, vectors = np.linalg.eigh(z.T @ z)
    slopes = vectors / np.sqrt(np.where(values > 1e-9 * len(x), values, np.inf)) / sd[:, None]
    root = np.zeros((len(centre) + 1, len(centre) + 1))
    root[0], root[1:, 1:] = [len(x) ** -0.5, *(-centre @ slopes)], slopes
    return root
