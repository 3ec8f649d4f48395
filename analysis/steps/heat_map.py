"""A clustered heat map of genes and samples, under bars of clinical annotation."""

import numpy as np
import pandas as pd

from analysis.data.layer import Layer
from analysis.data.scales import log2_wording
from analysis.errors import InputError, listed
from analysis.options import GenesRef, VariableRef, option
from analysis.results.figures import Figure
from analysis.results.result import Result
from analysis.results.tables import Table
from analysis.stats.ordering import clustered_order
from analysis.stats.scaling import Moments
from analysis.steps.frame.analysis import Analysis, LayerOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts.heat_map import strip_of, z_score_map, z_scores
from analysis.work import Progress, spread

_USUAL_GENES = 50
_MOST_GENES = 2000


class Options(LayerOptions):
    genes: GenesRef | None = option(None, "Genes", "By default, those that vary most.")
    top: int | None = option(
        None, "At most", "By default a whole list, or the 50 that vary most.", ge=1, le=_MOST_GENES
    )
    annotate: list[VariableRef] = option([], "Annotation bars", "Variables to show above the map.")
    sort_by: VariableRef | None = option(None, "Order samples by", "Instead of clustering them.")
    cluster_genes: bool = option(True, "Cluster the genes", "Otherwise they keep the list's order.")


def run(context: Context, options: Options) -> Result:
    cohort = context.cases(layers=[options.layer])
    cohort = cohort.take(cohort.id_order)
    layer = _chosen(context, options, cohort.layer(options.layer))
    z, genes = z_scores(layer.log2()), np.array(layer.names, dtype=object)
    varies = np.nan_to_num(z).any(axis=1)
    if not varies.any():
        raise InputError("None of these genes varies between the samples, so there is no map.")
    if not varies.all():
        context.notes.append(f"Constant or unmeasured, so left out: {listed(genes[~varies], 20)}.")
    rows = np.flatnonzero(varies)
    if options.cluster_genes:
        rows = rows[np.argsort(genes[rows])]
        rows = rows[clustered_order(z[rows], context.progress.part(0.5, 0.7))]
    order = clustered_order(z[rows].T, context.progress.part(0.7, 1))
    if options.sort_by:
        codes = cohort.variable(options.sort_by).codes
        order = order[np.argsort(np.where(codes < 0, len(codes), codes)[order], kind="stable")]
    bars = dict.fromkeys(filter(None, [options.sort_by, *options.annotate]))
    strips = [strip_of(cohort.variable(name)) for name in bars]
    panel = z_score_map(z[rows], list(genes[rows]), list(cohort.samples), strips, order)
    samples = f"ordered by {options.sort_by}" if options.sort_by else "clustered"
    caption = f"Each gene is standardised over these samples, which are {samples}."
    if context.reused(cohort):
        caption += (
            " These patients' outcomes helped to choose what is shown, so a pattern would appear "
            "even in noise: the map illustrates, and is no evidence."
        )
    frame = pd.DataFrame(panel.values, columns=list(panel.columns))
    frame.insert(0, "gene", panel.rows, allow_duplicates=True)
    return Result(
        finding=f"The map shows {len(rows):,} genes in {len(cohort):,} samples.",
        methods=f"Each gene's {log2_wording(layer.scale)} became z-scores. Clustering was Ward's, "
        "on Euclidean distances, with a missing value taken as the gene's mean.",
        tables=(Table("z_scores", "The z-scores, in the map's order", frame, printed=False),),
        figures=(Figure("heat_map", "Heat map", (panel,), caption),),
    )


def _chosen(context: Context, options: Options, layer: Layer) -> Layer:
    if options.genes is None:
        return _most_variable(layer, options.top or _USUAL_GENES, context.progress.part(0, 0.5))
    source, top = context.genes(options.genes), options.top
    if not source.top(top):
        raise InputError("The gene list is empty. Set 'top' to show the best genes of a screen.")
    if top is None and len(source.genes) > _MOST_GENES:
        top = _MOST_GENES
        context.notes.append(f"Only the first {top:,} of {len(source.genes):,} genes are shown.")
    return context.features(layer, options.genes, top)


def _most_variable(layer: Layer, count: int, progress: Progress) -> Layer:
    parts = spread(lambda span: Moments.of(layer.log2(span)).variance, layer.spans(), progress)
    return layer.take_features(np.lexsort((np.array(layer.names), -np.concatenate(parts)))[:count])


ANALYSIS = Analysis(
    title="Heat map",
    family="Compare groups",
    summary="What pattern do these genes make across the samples, beside the clinical variables?",
    options=Options,
    run=run,
    needs=("layer",),
    handles_reuse=True,
)
