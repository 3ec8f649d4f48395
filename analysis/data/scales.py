"""What a layer's numbers are, and how they turn into log2 or linear values."""

from typing import Literal

import numpy as np

Scale = Literal["linear", "log2", "log2p1", "counts", "ct", "beta", "as-is"]

SCALE_LABELS: dict[Scale, str] = {
    "linear": "Normalised, not logged",
    "log2": "log2 values",
    "log2p1": "log2(x + 1) values",
    "counts": "Raw read counts",
    "ct": "qPCR Ct values",
    "beta": "Methylation beta values",
    "as-is": "Other: use as they are",
}

UNIT_LABELS = {
    "rsem-uq": "upper-quartile-normalised RSEM counts",
    "tpm": "TPM",
    "fpkm": "FPKM",
    "cpm": "counts per million",
    "array": "microarray values",
}

_LARGEST_LOG2 = 40  # 2^40 is a million times any sequencing depth.
BETA_MARGIN = 1e-3  # A beta value of 0 or 1 has no M-value.
_TRANSCRIPTOME = 1000  # Among this many genes, unlogged expression always runs into the hundreds.


def to_log2(values: np.ndarray, scale: Scale) -> None:
    """Turn them, in place, into the values that regressions and clustering use."""
    if scale in ("linear", "counts"):
        values += 1
        np.log2(values, out=values)
    elif scale == "ct":
        np.negative(values, out=values)


def to_linear(values: np.ndarray, scale: Scale) -> None:
    """Turn them, in place, into the values that formulas and fold changes use."""
    if scale in ("log2", "log2p1", "ct"):
        to_log2(values, scale)
        np.exp2(values, out=values)
        values -= scale == "log2p1"


def m_values(beta: np.ndarray) -> np.ndarray:
    beta = np.clip(beta, BETA_MARGIN, 1 - BETA_MARGIN)
    return np.log2(beta / (1 - beta))


def log2_wording(scale: Scale) -> str:
    """How `to_log2` reads in a methods paragraph."""
    wording = {
        "log2": "log2 values",
        "ct": "−Ct",
        "beta": "beta values",
        "as-is": "values as given",
    }
    return wording.get(scale, "log2(x + 1)")


def scale_problem(scale: Scale, low: float, high: float, features: int) -> str | None:
    """Why values from `low` to `high` cannot be on this scale, or None if they can."""
    span = f"run from {low:.4g} to {high:.4g}"
    if scale in ("linear", "counts", "log2p1") and low < 0:
        return f"{span}: negative values are logged ('log2') or standardised ('as-is')"
    if scale in ("linear", "counts") and features >= _TRANSCRIPTOME and high < 25:
        return f"{span}, which looks logged ('log2' or 'log2p1')"
    if scale in ("log2", "log2p1") and high > _LARGEST_LOG2:
        return f"{span}, too large for logarithms: they look 'linear' or 'counts'"
    if scale == "beta" and (low < 0 or high > 1):
        return f"{span}, and beta values lie between 0 and 1"
    if scale == "ct" and (low <= 0 or high > 60):
        return f"{span}, and Ct values lie above 0 and up to 60"
    return None
