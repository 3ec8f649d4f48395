"""The order of a clustered heat map's rows or columns."""

import numpy as np

from analysis.work import require_memory

_MOST_FOR_OPTIMAL_ORDER = 300


def clustered_order(rows: np.ndarray) -> np.ndarray:
    """The leaves of Ward's clustering on Euclidean distances; a missing z-score counts as 0."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    if len(rows) < 3:
        return np.arange(len(rows))
    require_memory(24 * len(rows) ** 2, "Clustering the heat map", "Show fewer genes or patients.")
    values = np.nan_to_num(rows)
    lengths = np.einsum("ij,ij->i", values, values)
    squared = squareform(lengths[:, None] + lengths - 2 * values @ values.T, checks=False)
    distances = np.sqrt(np.maximum(squared, 0))
    optimal = len(rows) <= _MOST_FOR_OPTIMAL_ORDER
    return leaves_list(linkage(distances, "ward", optimal_ordering=optimal))
