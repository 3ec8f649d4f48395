"""Which of a layer's genes can be correlated with others."""

from dataclasses import dataclass

import numpy as np

from analysis.data.layer import Layer
from analysis.errors import listed
from analysis.stats.scaling import feature_scaling
from analysis.work import Progress, spread

FEWEST_SAMPLES = 10
_MOST_MISSING = 0.2
# Genes that are zero in all but the same few samples correlate perfectly, and would be a module.
_FEWEST_DIFFERING = 0.05


@dataclass(frozen=True, eq=False)
class NetworkGenes:
    positions: np.ndarray  # In order of name, so that the order of the file breaks no tie.
    notes: tuple[str, ...]


def network_genes(layer: Layer, most: int, progress: Progress) -> NetworkGenes:
    """At most `most` of the genes that are measured and vary: those with the largest SD."""
    parts = spread(lambda span: _spread_of(layer.log2(span)), layer.spans(), progress)
    missing, differing, sd = map(np.concatenate, zip(*parts, strict=True))
    names, least = np.array(layer.names), max(3, round(_FEWEST_DIFFERING * len(layer.columns)))
    sparse = missing > _MOST_MISSING
    flat = ~sparse & ((differing < least) | (sd == 0))
    reasons = {
        f"missing in over {_MOST_MISSING:.0%} of the samples": sparse,
        f"constant, or the same in all but fewer than {least} samples": flat,
    }
    notes = [
        f"Genes left out as {reason}: {mask.sum():,} ({listed(np.sort(names[mask]))})."
        for reason, mask in reasons.items()
        if mask.any()
    ]
    usable = np.flatnonzero(~sparse & ~flat)
    if len(usable) > most:
        notes.append(f"Of {len(usable):,} usable genes, the {most:,} most variable were used.")
        usable = usable[np.lexsort((names[usable], -sd[usable].round(9)))[:most]]
    if missing[usable].any():
        notes.append("A missing value counts as its gene's centre in the correlations.")
    return NetworkGenes(usable[np.argsort(names[usable], kind="stable")], tuple(notes))


def _spread_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each gene's share of missing values, its count of values off the median, and its SD."""
    known = np.count_nonzero(~np.isnan(values), axis=1)
    median = np.sort(values, axis=1)[np.arange(len(values)), known // 2]
    differing = known - np.count_nonzero(values == median[:, None], axis=1)
    return 1 - known / values.shape[1], differing, feature_scaling(values).sd
