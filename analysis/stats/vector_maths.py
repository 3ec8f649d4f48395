"""Arithmetic for use inside kernels, written so that the compiler can vectorise it."""

import math

import numpy as np

from analysis.stats.jit import vector_kernel

_EXP_SERIES = np.array([1 / math.factorial(k) for k in range(12, -1, -1)])
_ATANH_SERIES = 1 / np.arange(31, 0, -2)
_LOG_2 = math.log(2)


def padded_length(length: int) -> int:
    """The next length at which vector loops leave no remainder."""
    return -(-length // 32) * 32


def aligned_zeros(rows: int, columns: int, dtype: type = np.float64) -> np.ndarray:
    """A matrix that starts on a cache line, so that no vector load straddles two."""
    room: np.ndarray = np.zeros(rows * columns + 16, dtype)
    start = -room.ctypes.data % 64 // room.itemsize
    return room[start : start + rows * columns].reshape(rows, columns)


@vector_kernel
def exp(x: float) -> float:
    """eˣ to 1e-13 or better, as 2ᵏ·eʳ; zero or infinite beyond ±700. `math.exp` stays scalar."""
    k = np.floor(min(max(x, -700.0), 700.0) / _LOG_2 + 0.5)
    r, series = x - k * _LOG_2, 0.0
    for term in _EXP_SERIES:
        series = series * r + term
    value = series * np.int64((np.int32(k) + 1023) << 52).view(np.float64)
    return math.inf if x > 700 else 0.0 if x < -700 else value


@vector_kernel
def log1p(x: float) -> float:
    """ln(1 + x) for x from 0 to 1, as 2·atanh(x/(2 + x))."""
    z, series = x / (2 + x), 0.0
    for term in _ATANH_SERIES:
        series = series * (z * z) + term
    return 2 * z * series


@vector_kernel
def dot(a: np.ndarray, b: np.ndarray, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += a[i] * b[i]
    return total


@vector_kernel
def project(
    x: np.ndarray, members: np.ndarray, size: int, vector: np.ndarray, out: np.ndarray
) -> None:
    """out = x[members] @ vector, four features to each pass over the vector."""
    last = size - 1
    for k in range(0, size, 4):
        k1, k2, k3 = min(k + 1, last), min(k + 2, last), min(k + 3, last)
        a, b, c, d = members[k], members[k1], members[k2], members[k3]
        ta = tb = tc = td = 0.0
        for i in range(len(vector)):
            ta += x[a, i] * vector[i]
            tb += x[b, i] * vector[i]
            tc += x[c, i] * vector[i]
            td += x[d, i] * vector[i]
        out[k], out[k1], out[k2], out[k3] = ta, tb, tc, td


@vector_kernel
def accumulate(
    x: np.ndarray, members: np.ndarray, size: int, weights: np.ndarray, out: np.ndarray
) -> None:
    """out += weights @ x[members]."""
    for k in range(0, size - 3, 4):
        a, b, c, d = members[k], members[k + 1], members[k + 2], members[k + 3]
        wa, wb, wc, wd = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for i in range(len(out)):
            out[i] += wa * x[a, i] + wb * x[b, i] + wc * x[c, i] + wd * x[d, i]
    for k in range(size - size % 4, size):
        a, wa = members[k], weights[k]
        for i in range(len(out)):
            out[i] += wa * x[a, i]
