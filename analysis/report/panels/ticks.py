"""Round values for an axis, and how they read."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

Ticks = tuple[list[float], list[str]]

_MULTIPLES = ((1, 2, 5), (1, 3), (1,))


def ticks(limits: Sequence[float], log: bool, most: int, whole: bool = False) -> Ticks:
    low, high = sorted(limits)
    most = max(most, 3)
    if log and high > 6 * low:
        values = _log_values(low, high, most)
        return values, [_alone(value) for value in values]
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=3 - whole)
    slack = (high - low) * 1e-9
    values = [float(v) for v in locator.tick_values(low, high) if low - slack <= v <= high + slack]
    return values, labels(values)


def labels(values: Sequence[float]) -> list[str]:
    """All with the same number of decimals."""
    largest = max(map(abs, values), default=0.0)
    if largest and not 1e-3 <= largest < 1e7:
        return [_alone(value if abs(value) > largest * 1e-9 else 0.0) for value in values]
    step = np.diff(sorted(values)).min() if len(values) > 1 else largest
    places = next(
        (d for d in range(12) if all(abs(round(v, d) - v) <= step * 2e-3 for v in values)), 12
    )
    return [f"{value:z,.{places}f}".replace("-", "−") for value in values]


def _log_values(low: float, high: float, most: int) -> list[float]:
    decades = range(
        max(math.floor(math.log10(low)), -307), min(math.ceil(math.log10(high)), 307) + 1
    )
    for multiples in _MULTIPLES:
        values = [v for d in decades for m in multiples if low <= (v := m * 10.0**d) <= high]
        if len(values) <= most + 1:
            return values
    stride = math.ceil(len(values) / most)
    return [value for value in values if round(math.log10(value)) % stride == 0]


def _alone(value: float) -> str:
    if value == 0 or 1e-4 <= abs(value) < 1e6:
        return f"{value:z,g}".replace("-", "−")
    digits, power = f"{value:.5e}".split("e")
    return f"{float(digits):g}e{int(power)}".replace("-", "−")
