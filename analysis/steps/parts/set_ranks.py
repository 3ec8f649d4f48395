"""Where each gene set lies among all the statistics of a screen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.data.layer import Layer
from analysis.results.figures import Axis, Bars, Figure, Plot, Rule
from analysis.results.tables import Column, Table
from analysis.stats.groups.enrichment import against_random_sets, against_shuffled_patients
from analysis.stats.multiplicity import benjamini_hochberg
from analysis.stats.scaling import unit_rows
from analysis.steps.parts.expression_tests import logged
from analysis.steps.parts.gene_sets import SET_COLUMNS, Background, MeasuredSets, set_label
from analysis.work import Progress, require_memory

RANK_COLUMNS = SET_COLUMNS | {
    "p_independent": Column("p if genes were independent", "p"),
    "p_independent_mixed": Column("The same, for |z|", "p"),
}
_QUARTILES = ("Lowest", "Second", "Third", "Highest")


@dataclass(frozen=True, eq=False)
class SetRanks:
    """`table` has the smallest p first, and is indexed by each set's place in `sets`."""

    sets: MeasuredSets
    z: np.ndarray  # Of each gene of the background.
    table: pd.DataFrame

    @classmethod
    def of(
        cls, sets: MeasuredSets, layer: Layer, p: np.ndarray, sign: np.ndarray, progress: Progress
    ) -> "SetRanks":
        """`p` and `sign` are aligned with the layer. A gene's z is the mean over its probes."""
        genes = sets.background
        of_pairs = (sign * -ndtri(np.maximum(p, 1e-300) / 2))[genes.feature]
        z = np.bincount(genes.gene, of_pairs) / np.bincount(genes.gene)
        unit = _gene_rows(layer, genes, progress.part(0, 0.4))
        ranks = against_random_sets(z, sets.members)
        both = ranks & against_shuffled_patients(z, unit, sets.members, progress.part(0.4, 1))
        table = sets.names.assign(
            direction=np.where(ranks.auc >= 0.5, "up", "down").astype(object),
            auc=ranks.auc,
            p=both.p,
            q=benjamini_hochberg(both.p),
            p_independent=ranks.p,
            p_independent_mixed=against_random_sets(np.abs(z), sets.members).p_up,
        )
        return cls(sets, z, table.sort_values(["p", "set"]))

    def quartiles(self, chosen: pd.Index) -> tuple[Table, Figure]:
        """How many genes of these sets fall in each quarter of the statistics."""
        quarter = np.searchsorted(np.quantile(self.z, [0.25, 0.5, 0.75]), self.z)
        names = self.table.loc[chosen, "set"]
        counts = np.array([np.bincount(quarter[self.sets.members[i]], minlength=4) for i in chosen])
        frame = pd.DataFrame(counts, columns=[name.lower() for name in _QUARTILES])
        frame.insert(0, "set", names.to_numpy())
        x, y = Axis("Quartile of the statistic", categories=_QUARTILES), Axis("Genes of the set")
        panels = tuple(
            Plot(
                (Bars(np.arange(4), row, colour=i), Rule("y", row.mean())),
                x,
                y,
                set_label(name, 36),
            )
            for i, (name, row) in enumerate(zip(names, counts, strict=True))
        )
        title = "Genes of each set by quartile of the statistic"
        caption = "All tested genes are split into four equal parts. The dashed line is chance."
        return (
            Table("quartiles", title, frame, SET_COLUMNS, printed=False),
            Figure("quartiles", title, panels, caption, columns=min(len(panels), 2)),
        )


def _gene_rows(layer: Layer, genes: Background, progress: Progress) -> np.ndarray:
    """For each gene, the mean of its probes' `unit_rows`."""
    from scipy.sparse import csr_array

    shape = len(genes.keys), len(layer.columns)
    require_memory(4.0 * shape[0] * shape[1], "The gene-set test", "Test fewer genes.")
    rows, share = np.zeros(shape, dtype=np.float32), 1 / np.bincount(genes.gene)[genes.gene]
    for span in layer.spans():
        progress.report(span.start / len(layer.names))
        pairs = slice(*np.searchsorted(genes.feature, [span.start, span.stop]))
        touched, local = np.unique(genes.gene[pairs], return_inverse=True)
        places = local, genes.feature[pairs] - span.start
        means = csr_array((share[pairs], places), shape=(len(touched), span.stop - span.start))
        rows[touched] += means @ unit_rows(logged(layer, span))
    return rows
