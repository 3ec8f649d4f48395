"""A signature's rank among random gene sets of its size (Venet et al. 2011).

In many cancers so much of the genome follows grade or proliferation that almost any set of genes
is prognostic.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from analysis.data.layer import Layer
from analysis.models.learners.screens import usable
from analysis.models.learners.training import filled
from analysis.results.figures import GREY, Axis, Bars, Figure, Plot, Rule
from analysis.results.tables import Column, Table
from analysis.results.wording import p_words
from analysis.stats.networks.eigengenes import fit_eigengene
from analysis.steps.parts.result_part import ResultPart
from analysis.work import Progress, derive_seed, spread

_LARGEST = 300  # Larger sets all have much the same first component.


def among_random_sets(
    layer: Layer,
    size: int,
    metric: Callable[[np.ndarray], float],
    observed: float,
    label: str,
    count: int,
    seed: int,
    progress: Progress,
) -> ResultPart:
    """`metric` gives the C or AUC of a score; `label` names it."""
    varying = np.flatnonzero(np.concatenate([usable(block) for block in layer.blocks()]))
    pool, size = sorted(varying.tolist(), key=layer.names.__getitem__), min(size, _LARGEST)
    if len(pool) < 3 * size:
        note = f"With only {len(pool):,} genes measured, random sets would be much the same genes."
        return ResultPart(notes=(note,))
    positions = np.array(pool)

    def one_set(number: int) -> float:
        random = np.random.default_rng(derive_seed(seed, "random set", number))
        chosen = random.choice(positions, size, replace=False)
        values = filled(layer.log2(chosen).T)[0].T
        return 0.5 + abs(metric(fit_eigengene(values).values(values)) - 0.5)

    values = np.array(spread(one_set, range(count), progress))
    better = int(np.sum(values >= observed))
    p = (1 + better) / (1 + count)
    row = {"sets": count, "size": size, "signature": observed, "median": np.median(values)}
    frame = pd.DataFrame([row | {"as_good": better, "rank": better + 1, "p": p}])
    columns = {
        "signature": Column(f"Signature's {label}"),
        "median": Column("Random sets' median"),
        "as_good": Column("Sets as good", "count"),
    }
    heights, edges = np.histogram(values, 30, (0.5, max(values.max(), observed, 0.55)))
    bars = Bars((edges[1:] + edges[:-1]) / 2, heights * 1.0, colour=GREY, width=edges[1] - edges[0])
    plot = Plot((bars, Rule("x", observed, "The signature")), Axis(label), Axis("Random sets"))
    how = (
        f"Each of {count:,} random sets of {size:,} genes was scored by its first principal "
        "component, in whichever direction did better in these patients."
    )
    verdict = "" if p < 0.05 else ", so nothing shows that its genes are special"
    return ResultPart(
        f"{better:,} of {count:,} random gene sets do as well ({p_words(p)}){verdict}.",
        how,
        (Table("random_sets", "Rank among random gene sets", frame, columns),),
        (Figure("random_sets", "The signature among random gene sets", (plot,), how),),
    )
