import numpy as np
import pytest

from analysis.readers.fast_numbers import parse_block
from analysis.readers.grid import UNREAD


def parsed(cells):
    out = np.full((len(cells), 1), UNREAD)
    parse_block([f"g\t{cell}" for cell in cells], "\t", ".", np.array([1]), 2, out)
    return out[:, 0]


@pytest.mark.parametrize("form", ["%r", "%.4f", "%.15g", "%.17g", "%.18g", "%.6E", "%d"])
def test_numbers_are_rounded_exactly_as_float_rounds_them(form):
    rng = np.random.default_rng(1)
    numbers = rng.normal(size=30_000) * 10.0 ** rng.integers(-3, 9, 30_000)
    cells = [form % number for number in numbers.tolist()]
    values = parsed(cells)
    read = values != UNREAD
    assert read.mean() > 0.98
    np.testing.assert_array_equal(values[read], np.array([float(cell) for cell in cells])[read])


def test_whatever_is_uncertain_is_left_unread():
    halfway, huge = "4503599627370497.5", "1" * 25
    cells = [halfway, huge, "1e-30", "1e", "-", ".", "1.2.3", "5 mg", "NAB", '"1"2', "1\t2"]
    assert (parsed(cells) == UNREAD).all()
