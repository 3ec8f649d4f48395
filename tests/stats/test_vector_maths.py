import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.stats.vector_maths import accumulate, aligned_zeros, exp, log1p, project


@given(st.floats(-700, 700))
def test_exp(x):
    assert exp(x) == pytest.approx(math.exp(x), rel=1e-13, abs=0)


def test_exp_out_of_range():
    assert [exp(-1e300), exp(701.0), exp(math.inf)] == [0, math.inf, math.inf]
    assert math.isnan(exp(math.nan))


@given(st.floats(1e-300, 1))
def test_log1p(x):
    assert log1p(x) == pytest.approx(math.log1p(x), rel=1e-15, abs=0)


@pytest.mark.parametrize("size", range(10))
def test_products_use_the_chosen_rows_alone(size):
    rng = np.random.default_rng(size)
    x = aligned_zeros(12, 37, np.float32)
    assert x.ctypes.data % 64 == 0
    x[:] = rng.normal(size=x.shape)
    members, vector, scores = rng.permutation(12), rng.normal(size=37), np.zeros(12)
    project(x, members, size, vector, scores)
    assert scores == pytest.approx([*x[members[:size]] @ vector, *[0] * (12 - size)])
    expected = vector + scores @ x[members]
    accumulate(x, members, size, scores, vector)
    assert vector == pytest.approx(expected)
