"""Whether Markov chains have run for long enough. Draws are sweeps × chains."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Diagnostics:
    monte_carlo_se: float
    effective_size: float
    r_hat: float


def diagnose(draws: np.ndarray) -> Diagnostics:
    """The error and effective size are coda's; R-hat is the split form of Gelman et al. (2013)."""
    spectra = np.array([spectrum_at_zero(chain) for chain in draws.T])
    variances = draws.var(axis=0, ddof=1)
    sizes = np.divide(len(draws) * variances, spectra, np.zeros(len(spectra)), where=spectra > 0)
    error = np.sqrt(spectra.mean() / draws.size)
    return Diagnostics(float(error), float(sizes.sum()), split_r_hat(draws))


def spectrum_at_zero(chain: np.ndarray) -> float:
    """From the Yule-Walker autoregression with the least AIC, as coda's `spectrum0.ar`."""
    length, centred = len(chain), chain - chain.mean()
    if np.ptp(chain) == 0:
        return 0.0
    orders = min(length - 2, int(10 * np.log10(length)))
    covariance = np.array([centred[lag:] @ centred[: length - lag] for lag in range(orders + 1)])
    covariance /= length
    coefficients, variance = np.empty(0), covariance[0]
    fits = [(length * np.log(variance), variance * length / (length - 1))]
    for order in range(1, orders + 1):  # Levinson and Durbin's recursion.
        last = (covariance[order] - coefficients @ covariance[order - 1 : 0 : -1]) / variance
        coefficients = np.append(coefficients - last * coefficients[::-1], last)
        variance *= 1 - last**2
        spectrum = variance * length / (length - order - 1) / (1 - coefficients.sum()) ** 2
        fits.append((length * np.log(variance) + 2 * order, spectrum))
    return float(min(fits)[1])


def split_r_hat(draws: np.ndarray) -> float:
    half = len(draws) // 2
    halves = np.hstack([draws[:half], draws[-half:]])
    within, between = halves.var(axis=0, ddof=1).mean(), halves.mean(axis=0).var(ddof=1)
    return float(np.sqrt((half - 1) / half + between / within)) if within > 0 else np.nan
