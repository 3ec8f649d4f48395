"""Sweeps of the Gibbs sampler for a censored log-normal model with one random effect a kernel.

The chains are the rows of one matrix of residuals. A sweep carries it from the patients' basis
through each kernel's eigenbasis and back, one matrix product a move. Every chain uses up the same
count of random numbers whatever its data, so no chain's outcomes can touch another's draws.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.stats.jit import kernel, vector_kernel

PRIOR_DF = 5.0
_PROPOSALS = 3
_FACTORS = 32  # So many of a determinant's factors are multiplied for one logarithm.


class Fixture(NamedTuple):
    """What no sweep changes."""

    turns: np.ndarray  # (kernels + 1) × n × padded n, float32: each basis in terms of the last
    eigenvalues: np.ndarray  # kernels × n, falling; 0 beyond a kernel's rank
    ranks: np.ndarray
    x: np.ndarray  # fixed effects × n, the intercept first
    roots: np.ndarray  # For each chain, R with RRᵀ = (XᵀX)⁻ over its training rows.
    floor: np.ndarray  # chains × n: the log time, or −∞ where held out
    died: np.ndarray  # chains × n; False where held out
    scales: np.ndarray  # chains × (kernels + 1): the priors' S, the residual's last


class State(NamedTuple):
    latent: np.ndarray  # chains × n: the log time of death
    residuals: np.ndarray  # 3 × chains × padded n, float32: the patients', and room for two bases
    fixed: np.ndarray  # chains × fixed effects
    effects: np.ndarray  # kernels × chains × n, each in its kernel's eigenbasis
    variances: np.ndarray  # chains × (kernels + 1)
    effect_sums: np.ndarray  # Of the effects' conditional means, which vary less than the draws.


@kernel
def sweep(random: np.random.Generator, fixture: Fixture, state: State, trace: np.ndarray) -> None:
    """One sweep for each row of `trace`: sweeps × chains × (variances, then fixed effects)."""
    kernels, (chains, n) = len(fixture.eigenvalues), state.latent.shape
    residuals, noise = state.residuals, np.empty(n)
    for step in range(len(trace)):
        last = residuals[0]
        for k in range(kernels):
            turned = residuals[1 + k % 2]
            _turn(last, fixture.turns[k], turned)
            for chain in range(chains):
                _draw_layer(random, fixture, state, k, chain, turned[chain, :n], noise)
            last = turned
        if kernels:
            _turn(last, fixture.turns[kernels], residuals[0])
        for chain in range(chains):
            _draw_fixed(random, fixture, state, chain)
            _draw_latent(random, fixture, state, chain)
            for j in range(kernels + 1):
                trace[step, chain, j] = state.variances[chain, j]
            for j in range(len(fixture.x)):
                trace[step, chain, kernels + 1 + j] = state.fixed[chain, j]


@vector_kernel
def _turn(rows: np.ndarray, basis: np.ndarray, out: np.ndarray) -> None:
    """out = rows @ basis.T, four rows by two columns at a time.

    BLAS would first copy the basis, which for a few chains costs several times the product.
    """
    last = len(rows) - 1
    for j in range(0, len(basis), 2):
        k = min(j + 1, len(basis) - 1)
        for a in range(0, len(rows), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            aj = bj = cj = dj = ak = bk = ck = dk = np.float32(0)
            for i in range(rows.shape[1]):
                aj += rows[a, i] * basis[j, i]
                bj += rows[b, i] * basis[j, i]
                cj += rows[c, i] * basis[j, i]
                dj += rows[d, i] * basis[j, i]
                ak += rows[a, i] * basis[k, i]
                bk += rows[b, i] * basis[k, i]
                ck += rows[c, i] * basis[k, i]
                dk += rows[d, i] * basis[k, i]
            out[a, j], out[b, j], out[c, j], out[d, j] = aj, bj, cj, dj
            out[a, k], out[b, k], out[c, k], out[d, k] = ak, bk, ck, dk


@vector_kernel
def _draw_layer(
    random: np.random.Generator,
    fixture: Fixture,
    state: State,
    k: int,
    chain: int,
    residual: np.ndarray,
    noise: np.ndarray,
) -> None:
    """A kernel's variance, the residual variance and the kernel's effects, as one block.

    Drawing a variance given its effects, as BGLR does, moves it a few per cent a sweep. Here the
    ratio of the two variances takes Metropolis steps with all else in the block integrated out.
    """
    n, d, effects = len(residual), fixture.eigenvalues[k], state.effects[k, chain]
    variances, scale, own = (
        state.variances[chain],
        fixture.scales[chain, -1],
        fixture.scales[chain, k],
    )
    for j in range(n):
        residual[j] += effects[j]
    ratio = variances[k] / variances[-1]
    density, squares = _ratio_density(ratio, residual, d, own, scale)
    for _ in range(_PROPOSALS):
        proposed = ratio * math.exp(min(1.0, 20 / math.sqrt(n)) * random.standard_normal())
        its_density, its_squares = _ratio_density(proposed, residual, d, own, scale)
        if its_density - density > math.log(1 - random.random()):
            ratio, density, squares = proposed, its_density, its_squares
    variance = squares / random.chisquare(n + 2 * PRIOR_DF)
    variances[k], variances[-1] = ratio * variance, variance
    rank, sums = fixture.ranks[k], state.effect_sums[k, chain]
    for j in range(rank):
        noise[j] = random.standard_normal()
    for j in range(rank):
        shrink = ratio * d[j] / (1 + ratio * d[j])
        sums[j] += shrink * residual[j]
        effects[j] = shrink * residual[j] + math.sqrt(shrink * variance) * noise[j]
        residual[j] -= effects[j]


@vector_kernel
def _ratio_density(
    ratio: float, partial: np.ndarray, d: np.ndarray, own: float, scale: float
) -> tuple[float, float]:
    """The log density of ln(ratio), given partial residuals r_j ~ N(0, σ²(1 + ratio·d_j)).

    Also the sum of squares S for which σ² is then S/χ²(n + 2 df).
    """
    squares, log_determinant = scale + own / ratio, 0.0
    for j in range(len(d)):
        squares += partial[j] * partial[j] / (1 + ratio * d[j])
    for start in range(0, len(d), _FACTORS):
        part, product = d[start : start + _FACTORS], 1.0
        for j in range(len(part)):
            product *= 1 + ratio * part[j]
        log_determinant += math.log(product)
    powers = PRIOR_DF * math.log(ratio) + (len(d) + 2 * PRIOR_DF) * math.log(squares)
    return -(powers + log_determinant) / 2, squares


@vector_kernel
def _draw_fixed(random: np.random.Generator, fixture: Fixture, state: State, chain: int) -> None:
    """All fixed effects at once, from the training rows: the others are redrawn straight after."""
    x, root, floor = fixture.x, fixture.roots[chain], fixture.floor[chain]
    residual, whitened = state.residuals[0, chain, : len(floor)], np.empty(len(x))
    for j in range(len(x)):
        whitened[j] = math.sqrt(state.variances[chain, -1]) * random.standard_normal()
    for j in range(len(x)):
        score = 0.0
        for i in range(len(residual)):
            score += x[j, i] * residual[i] * (floor[i] > -math.inf)
        for m in range(len(x)):
            whitened[m] += root[j, m] * score
    for j in range(len(x)):
        change = 0.0
        for m in range(len(x)):
            change += root[j, m] * whitened[m]
        state.fixed[chain, j] += change
        for i in range(len(residual)):
            residual[i] -= change * x[j, i]


@kernel
def _draw_latent(random: np.random.Generator, fixture: Fixture, state: State, chain: int) -> None:
    """The unseen times of death, and then the residual variance."""
    residual, latent = state.residuals[0, chain], state.latent[chain]
    floor, died = fixture.floor[chain], fixture.died[chain]
    sd, squares = math.sqrt(state.variances[chain, -1]), fixture.scales[chain, -1]
    for i in range(len(latent)):
        z, height, place = random.standard_normal(), random.random(), random.random()
        if not died[i]:
            mean = latent[i] - residual[i]
            if mean + sd * z < floor[i]:
                z = slice_step(residual[i] / sd, (floor[i] - mean) / sd, height, place)
            latent[i], residual[i] = mean + sd * z, sd * z
        squares += residual[i] * residual[i]
    state.variances[chain, -1] = squares / random.chisquare(len(latent) + PRIOR_DF)


@kernel
def slice_step(z: float, bound: float, height: float, place: float) -> float:
    """A move from z that keeps a standard normal truncated to lie over `bound`, given two uniforms.

    It needs no tail probability, so it is exact however far out the bound is.
    """
    reach = math.sqrt(z * z - 2 * math.log(1 - height))
    low = max(bound, -reach)
    return low + place * (reach - low)
