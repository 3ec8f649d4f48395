"""Products with chosen rows of a matrix, for use inside kernels."""

import numpy as np

from analysis.stats.jit import vector_kernel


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
