"""The bootstrap of patients, behind every resampled interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.stats.inference import Interval
from analysis.work import Progress, derive_seed, spread

_BATCH = 50


@dataclass(frozen=True)
class Bootstrap:
    """Each statistic on the real patients, and on every resample (resamples × statistics).

    A resample on which a statistic is NaN is left out of that statistic's limits.
    """

    estimates: np.ndarray
    draws: np.ndarray

    def interval(self, statistic: int = 0, level: float = 0.95) -> Interval:
        """Percentile limits; none where more than half of the resamples gave no value."""
        value, draws = float(self.estimates[statistic]), self.draws[:, statistic]
        draws = draws[np.isfinite(draws)]
        if not len(draws) or 2 * len(draws) < len(self.draws):
            return Interval(value)
        low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
        return Interval(value, float(low), float(high))


def bootstrap(
    statistic: Callable[[np.ndarray], ArrayLike],
    rows: int,
    seed: int,
    resamples: int = 2000,
    *,
    strata: ArrayLike | None = None,
    patients: ArrayLike | None = None,
    progress: Progress | None = None,
) -> Bootstrap:
    """Resample `rows` rows. `statistic` takes each row's weight and gives one or more numbers.

    The weight is how often the row was drawn, so that sorting can be done once beforehand.
    Each of the `strata` keeps its size. Rows with the same value of `patients` are drawn together,
    in the stratum of the first of them.
    """
    labels = np.arange(rows) if patients is None else np.asarray(patients)
    _, first, owner = np.unique(labels, return_index=True, return_inverse=True)
    stratum = np.zeros(len(first)) if strata is None else np.asarray(strata)[first]
    pools = [np.flatnonzero(stratum == name) for name in np.unique(stratum)]
    watch = progress or Progress()

    def measure(weights: np.ndarray) -> np.ndarray:
        watch.check()
        return np.asarray(statistic(weights), dtype=float).ravel()

    def batch(start: int) -> list[np.ndarray]:
        rng = np.random.default_rng(derive_seed(seed, "bootstrap", start))
        size = min(_BATCH, resamples - start)
        drawn = np.hstack([rng.choice(pool, (size, len(pool))) for pool in pools])
        return [measure(np.bincount(one, minlength=len(first))[owner] * 1.0) for one in drawn]

    estimates = measure(np.ones(rows))
    return Bootstrap(estimates, np.concatenate(spread(batch, range(0, resamples, _BATCH), watch)))
