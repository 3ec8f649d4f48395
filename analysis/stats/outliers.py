"""Samples that are unlike the rest."""

import numpy as np

from analysis.stats.scaling import feature_scaling

OUTLYING = 5.0  # Robust SDs.


def robust_z(values: np.ndarray) -> np.ndarray:
    """Distances from the median in units of 1.4826 × MAD; 0 where that is undefined."""
    known = values[np.isfinite(values)]
    spread = 1.4826 * np.median(np.abs(known - np.median(known))) if known.size else 0.0
    return np.nan_to_num((values - np.median(known)) / spread) if spread else np.zeros(len(values))


def agreement(values: np.ndarray) -> np.ndarray:
    """Each sample's correlation with the median sample, for features × samples."""
    filled = np.where(np.isfinite(values), values, feature_scaling(values).mean[:, None])
    profiles = np.vstack([np.median(filled, axis=1), filled.T])
    z = feature_scaling(profiles).z_scores(profiles)
    return np.where(z[1:].any(axis=1) & z[0].any(), z[1:] @ z[0] / max(len(values) - 1, 1), np.nan)
