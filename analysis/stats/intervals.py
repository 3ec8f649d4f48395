"""An estimate with its confidence limits, and the interval of a proportion."""

import math
from dataclasses import dataclass

from scipy.special import betaincinv, ndtri


@dataclass(frozen=True)
class Interval:
    """NaN stands for what the data cannot give."""

    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan


def normal_quantile(level: float = 0.95) -> float:
    """How many standard errors a two-sided interval reaches."""
    return float(ndtri((1 + level) / 2))


def proportion(successes: int, trials: int, level: float = 0.95) -> Interval:
    """A proportion with the exact (Clopper-Pearson) interval of R's `binom.test`."""
    if trials == 0:
        return Interval()
    tail, failures = (1 - level) / 2, trials - successes
    low = betaincinv(successes, failures + 1, tail) if successes else 0.0
    high = betaincinv(successes + 1, failures, 1 - tail) if failures else 1.0
    return Interval(successes / trials, float(low), float(high))
