"""The active-set quasi-Newton solver behind the penalised Cox path.

It maximises ℓ(β) − λ·Σ(lasso_j·|β_j| + ridge_j·β_j²/2). While the signs are fixed the problem is
smooth, so the solver keeps the inverse Hessian of the non-zero coefficients: bordered when a
feature enters, shrunk when one reaches zero, and corrected after each step by the BFGS formula.

The other features' scores are not recomputed at each step. By Cauchy and Schwarz a score moves no
further than the residuals do, so a feature is looked at only when that bound reaches its penalty.
Unlike the strong rules this never misses a feature, and needs no final pass over all of them.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.stats.jit import vector_kernel
from analysis.stats.learning.breslow import Subset, information_times, log_likelihood, residuals
from analysis.stats.vector_maths import accumulate, aligned_zeros, dot, padded_length, project
from analysis.work import require_memory

# Places in `State.counts`: active features, rows of the inverse that are built, steps taken at this
# λ, steps that a fresh inverse would have saved, multiplications since the last pause, λs solved.
SIZE, BUILT, STEPS, WASTED, WORK, SOLVED = range(6)
FINISHED, PAUSED, FULL, STUCK = range(4)
_WORK_PER_PAUSE = 300_000_000
_USUAL_STEPS, _MOST_STEPS = 12, 5_000
# Added to the Hessian's diagonal, not to the objective: it keeps the inverse bounded for collinear
# features and for a term with no finite optimum, and does not move the solution.
_DAMPING = 1e-7


class Problem(NamedTuple):
    x: np.ndarray  # features × rows
    spread: np.ndarray  # each feature's centred length over the rows in use
    lasso: np.ndarray  # 0 for an unpenalised feature, infinite for a constant one
    ridge: np.ndarray
    tolerance: float  # on a score divided by `spread`


class State(NamedTuple):
    counts: np.ndarray
    loglik: np.ndarray  # one number
    eta: np.ndarray
    residual: np.ndarray
    row_room: np.ndarray  # 2 × rows
    bound: np.ndarray  # on each inactive feature's |score|; minus infinity for an active one
    members: np.ndarray  # the active features; the arrays below are in this order
    beta: np.ndarray
    sign: np.ndarray
    score: np.ndarray
    member_room: np.ndarray  # 4 × features
    inverse: np.ndarray


class Path(NamedTuple):
    lambdas: np.ndarray
    may_stop: bool
    null: float  # the log-likelihood at zero
    attainable: float  # the saturated log-likelihood less that
    coefficients: np.ndarray  # λ × features, starting as zeros
    etas: np.ndarray
    explained: np.ndarray


def empty_state(features: int, rows: int) -> State:
    beta, sign, score, bound = np.zeros((4, features))
    by_row, room = aligned_zeros(4, rows), min(padded_length(features), 128)
    return State(
        np.zeros(6, np.int64),
        np.zeros(1),
        by_row[0],
        by_row[1],
        by_row[2:],
        bound,
        np.empty(features, np.int64),
        beta,
        sign,
        score,
        np.zeros((4, features)),
        np.empty((room, room)),
    )


def with_more_room(state: State) -> State:
    room, built = min(len(state.members), int(1.5 * state.counts[SIZE])), state.counts[BUILT]
    require_memory(8.0 * room**2, "The elastic net", "Start from fewer genes or raise its α.")
    inverse = np.empty((room, room))
    inverse[:built, :built] = state.inverse[:built, :built]
    return state._replace(inverse=inverse)


@vector_kernel
def _times_inverse(inverse: np.ndarray, size: int, vector: np.ndarray, out: np.ndarray) -> None:
    for k in range(size):
        total = 0.0
        for m in range(size):
            total += inverse[k, m] * vector[m]
        out[k] = total


@vector_kernel
def _add_outer(inverse: np.ndarray, size: int, a: np.ndarray, b: np.ndarray) -> None:
    """inverse += abᵀ + baᵀ."""
    for k in range(size):
        ak, bk = a[k], b[k]
        for m in range(size):
            inverse[k, m] += ak * b[m] + bk * a[m]


@vector_kernel
def _diagonal(problem: Problem, j: int, lam: float) -> float:
    return lam * problem.ridge[j] + _DAMPING * problem.spread[j] * problem.spread[j]


@vector_kernel
def _border(problem: Problem, sets: Subset, state: State, lam: float) -> None:
    """Extend the inverse Hessian by the next active feature."""
    x, members, inverse, size = problem.x, state.members, state.inverse, state.counts[BUILT]
    column, product = state.row_room[0], state.row_room[1]
    cross, u = state.member_room[2], state.member_room[3]
    j, rows = members[size], len(column)
    for i in range(rows):
        column[i] = x[j, i]
    information_times(sets, column, product)
    own = dot(column, product, rows)
    project(x, members, size, product, cross)
    _times_inverse(inverse, size, cross, u)
    own += _diagonal(problem, j, lam)
    schur = own - dot(cross, u, size)
    for k in range(size):
        u[k] = -u[k]
    if schur < 0.3 * own:
        # The inverse is only approximate, so a small difference cannot be trusted. Measuring the
        # Schur complement along the new direction keeps it positive.
        accumulate(x, members, size, u, column)
        information_times(sets, column, product)
        schur = dot(column, product, rows) + _diagonal(problem, j, lam)
        for k in range(size):
            schur += _diagonal(problem, members[k], lam) * u[k] * u[k]
    for k in range(size):
        inverse[size, k] = inverse[k, size] = u[k] / schur
        cross[k] = 0.5 * u[k] / schur
    inverse[size, size] = 1 / schur
    _add_outer(inverse, size, u, cross)
    state.counts[BUILT] += 1
    state.counts[WORK] += 2 * size * (rows + size)


@vector_kernel
def _retire(state: State, k: int) -> None:
    """Move member k to just past the active ones, and take it out of inverse and direction."""
    inverse, room, last = state.inverse, state.member_room, state.counts[SIZE] - 1
    direction, move, a, b = room[0], room[1], room[2], room[3]
    along = direction[k] / inverse[k, k]
    for m in range(last + 1):
        a[m] = inverse[k, m]
        b[m] = -0.5 * a[m] / inverse[k, k]
        direction[m] -= along * a[m]
    _add_outer(inverse, last + 1, a, b)
    for m in range(last):
        inverse[k, m] = inverse[m, k] = inverse[last, m]
    inverse[k, k] = inverse[last, last]
    move[k] = -state.beta[k]
    for values in (direction, move, state.beta, state.sign, state.score):
        values[k], values[last] = values[last], values[k]
    state.members[k], state.members[last] = state.members[last], state.members[k]
    state.counts[SIZE] = state.counts[BUILT] = last


@vector_kernel
def _plan_move(state: State) -> None:
    """Follow the Newton direction, turning wherever a coefficient reaches zero."""
    beta, sign = state.beta, state.sign
    direction, move = state.member_room[0], state.member_room[1]
    _times_inverse(state.inverse, state.counts[SIZE], state.member_room[2], direction)
    for k in range(state.counts[SIZE]):
        move[k] = 0.0
    while True:
        size = state.counts[SIZE]
        share, first = 1.0, size
        for k in range(size):
            if sign[k] * direction[k] < 0 and abs(beta[k] + move[k]) < share * abs(direction[k]):
                share, first = abs((beta[k] + move[k]) / direction[k]), k
        for k in range(size):
            move[k] += share * direction[k]
            direction[k] *= 1 - share
        if first == size:
            return
        _retire(state, first)


@vector_kernel
def _take_move(problem: Problem, sets: Subset, state: State, lam: float, size: int) -> float:
    """Take as much of the move as improves the objective, and return that share."""
    move, change, trial = state.member_room[1], state.row_room[0], state.row_room[1]
    eta, beta, before = state.eta, state.beta, state.loglik[0]
    for i in range(len(eta)):
        change[i] = 0.0
    accumulate(problem.x, state.members, size, move, change)
    linear = square = 0.0
    for k in range(size):
        j = state.members[k]
        linear += lam * move[k] * (problem.lasso[j] * state.sign[k] + problem.ridge[j] * beta[k])
        square += lam * move[k] * move[k] * problem.ridge[j] / 2
    share = 1.0
    while share > 1e-12:
        for i in range(len(eta)):
            trial[i] = eta[i] + share * change[i]
        after = log_likelihood(sets, trial)
        if after - before - share * (linear + share * square) >= -1e-12 * (1 + abs(before)):
            for i in range(len(eta)):
                eta[i] = trial[i]
            for k in range(size):
                move[k] *= share
                beta[k] += move[k]
            state.loglik[0] = after
            return share
        share /= 4
    log_likelihood(sets, eta)
    return 0.0


@vector_kernel
def _renew_residuals(problem: Problem, sets: Subset, state: State) -> None:
    new, old, bound, spread = state.row_room[0], state.residual, state.bound, problem.spread
    residuals(sets, new)
    shrink = max(dot(new, old, len(old)) / (dot(old, old, len(old)) + 1e-300), 0.5)
    drift = 0.0
    for i in range(len(old)):
        drift += (new[i] - shrink * old[i]) * (new[i] - shrink * old[i])
        old[i] = new[i]
    drift = math.sqrt(drift)
    for j in range(len(bound)):
        bound[j] = shrink * bound[j] + drift * spread[j]


@vector_kernel
def _renew_scores(problem: Problem, state: State, lam: float, learn: bool) -> None:
    """The active features' scores; with `learn`, their change corrects the inverse (BFGS)."""
    room, size, score = state.member_room, state.counts[SIZE], state.score
    move, change, mapped = room[1], room[2], room[3]
    project(problem.x, state.members, size, state.residual, mapped)
    for k in range(size):
        change[k] = score[k] - mapped[k] + _diagonal(problem, state.members[k], lam) * move[k]
        score[k] = mapped[k]
    curvature = dot(move, change, size)
    if learn and curvature > 1e-24:
        _times_inverse(state.inverse, size, change, mapped)
        scale = (1 + dot(change, mapped, size) / curvature) / 2
        for k in range(size):
            mapped[k] = (scale * move[k] - mapped[k]) / curvature
        _add_outer(state.inverse, size, move, mapped)


@vector_kernel
def _slopes(problem: Problem, state: State, lam: float) -> float:
    """Put the active features' slopes where `_plan_move` reads them; returns the steepest."""
    slope, steepest = state.member_room[2], 0.0
    for k in range(state.counts[SIZE]):
        j = state.members[k]
        pull = problem.lasso[j] * state.sign[k] + problem.ridge[j] * state.beta[k]
        slope[k] = state.score[k] - lam * pull
        steepest = max(steepest, abs(slope[k]) / problem.spread[j])
    return steepest


@vector_kernel
def _admit(problem: Problem, state: State, lam: float, steepest: float) -> bool:
    """Activate the features whose scores pass their penalties by most, if there are any."""
    members, score, bound, lasso = state.members, state.score, state.bound, problem.lasso
    size = end = state.counts[SIZE]
    for j in range(len(bound)):
        if bound[j] > lam * lasso[j]:
            members[end] = j
            end += 1
    project(problem.x, members[size:], end - size, state.residual, score[size:])
    state.counts[WORK] += (end - size) * len(state.residual) + len(bound)
    for k in range(size, end):
        j = members[k]
        bound[j] = abs(score[k])
        steepest = max(steepest, (bound[j] - lam * lasso[j]) / problem.spread[j])
    bar, new = max(problem.tolerance, 0.25 * steepest), size
    for k in range(size, end):
        j = members[k]
        if (bound[j] - lam * lasso[j]) / problem.spread[j] > bar:
            members[new], score[new], state.beta[new] = j, score[k], 0.0
            state.sign[new] = math.copysign(1.0, score[k]) if lasso[j] > 0 else 0.0
            bound[j] = -math.inf
            new += 1
    state.counts[SIZE] = new
    return new > size


@vector_kernel
def _record(state: State, path: Path) -> bool:
    """Note the solution at this λ. Returns whether the path ends here, by glmnet's rule."""
    step, explained = state.counts[SOLVED], path.explained
    for k in range(state.counts[SIZE]):
        path.coefficients[step, state.members[k]] = state.beta[k]
    for i in range(len(state.eta)):
        path.etas[step, i] = state.eta[i]
    now = explained[step] = (state.loglik[0] - path.null) / path.attainable
    state.counts[SOLVED], state.counts[STEPS] = step + 1, 0
    if path.may_stop and step >= 4 and (now > 0.99 or now - explained[step - 4] < 1e-3 * now):
        return True
    return step + 1 == len(path.lambdas)


@vector_kernel
def solve(problem: Problem, sets: Subset, state: State, path: Path) -> int:
    """Work along the path. Call again after PAUSED, or with more room after FULL."""
    counts, admitted = state.counts, False
    while counts[WORK] < _WORK_PER_PAUSE:
        size, lam = counts[SIZE], path.lambdas[counts[SOLVED]]
        if size > len(state.inverse):
            return FULL
        if counts[BUILT] < size:
            _border(problem, sets, state, lam)
            continue
        steepest = _slopes(problem, state, lam)
        settled = steepest <= problem.tolerance
        # The first step at a new λ moves the active features alone: most scores then fall with λ.
        if settled or (counts[STEPS] > 0 and not admitted):
            admitted = _admit(problem, state, lam, steepest)
            if settled and not admitted and _record(state, path):
                return FINISHED
            if admitted or settled:
                continue
        _plan_move(state)
        share = _take_move(problem, sets, state, lam, size)
        if counts[STEPS] > _MOST_STEPS:
            return STUCK
        if share < 1:  # The retired features have not reached zero after all.
            counts[SIZE] = size
        learn = share > 0 and counts[BUILT] == counts[SIZE]
        for k in range(counts[SIZE], size):
            state.bound[state.members[k]] = math.inf
            learn = learn and state.member_room[1, k] == 0
        _renew_residuals(problem, sets, state)
        _renew_scores(problem, state, lam, learn)
        admitted = False
        counts[STEPS] += 1
        counts[WORK] += size * (2 * len(state.eta) + 3 * size) + 20 * len(state.eta)
        counts[WASTED] += counts[STEPS] > _USUAL_STEPS
        if share == 0 or counts[WASTED] > size / 2 + _USUAL_STEPS:  # The cost of a fresh inverse.
            counts[WASTED] = counts[BUILT] = 0
    counts[WORK] = 0
    return PAUSED
