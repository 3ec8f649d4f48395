"""Which known gene sets stand out in a list of genes, or in the ranking of a screen?"""

from typing import Annotated

import numpy as np
import pandas as pd

from analysis.data.gene_sets import Collection, GeneSets, built_in_sets, named_sets
from analysis.data.layer import Layer
from analysis.errors import InputError, listed
from analysis.options import GenesRef, LayerRef, Ref, option
from analysis.readers.gmt import read_gmt
from analysis.results.figures import GREY, Axis, Bars, Figure, Plot
from analysis.results.result import GeneList, Result
from analysis.results.tables import Column, Table
from analysis.results.wording import and_words, p_text
from analysis.steps.frame.analysis import Analysis, StepOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts.gene_sets import (
    SET_COLUMNS,
    Background,
    MeasuredSets,
    set_label,
    set_words,
)
from analysis.steps.parts.gene_tables import directions, source_step, tested_genes
from analysis.steps.parts.result_part import ResultPart
from analysis.steps.parts.set_ranks import RANK_COLUMNS, SetRanks

_SHOWN_SETS = 15
_LONGEST_LABEL = 56


class Options(StepOptions):
    genes: GenesRef = option(..., "Genes", "A screen, a differential-expression step or a list.")
    collections: list[Collection] | None = option(
        None, "Built-in sets", "By default Hallmark and Reactome, unless you give sets of your own."
    )
    gmt: Annotated[str, Ref("file", "*.gmt")] | None = option(None, "Your own sets", "A GMT file.")
    sets: list[GenesRef] = option([], "Gene lists as sets", "Panels or earlier lists.", rare=True)
    top: int | None = option(
        None, "Best genes", "Use this many instead of the hits.", rare=True, ge=1
    )
    layer: LayerRef | None = option(
        None,
        "Layer",
        "What was measured. By default, the layer that the genes came from.",
        rare=True,
    )
    min_size: int = option(10, "Smallest built-in set", "In measured genes.", rare=True, ge=2)
    max_size: int = option(500, "Largest built-in set", "In measured genes.", rare=True, ge=2)


def run(context: Context, options: Options) -> Result:
    source, layer = context.genes(options.genes), _layer(context, options)
    tested = layer.features.find(tested_genes(context, options.genes))
    context.progress.report(0.03)
    background = Background.of(layer.features, tested[tested >= 0] if len(tested) else None)
    context.progress.report(0.06)
    collections = _collections(context, options)
    sets = MeasuredSets.of(collections, background, options.min_size, options.max_size)
    if not sets.members:
        raise InputError(
            f"No gene set has enough genes among the {len(background.keys):,} tested in the layer "
            f"'{layer.name}' ({listed(layer.names[:3])}, …). Enrichment needs many human genes; "
            "for probes, give the layer an annotation table that names their genes."
        )
    if sets.untested:
        context.notes.append(f"Too few measured genes, or all of them: {listed(sets.untested)}.")
    ranked = _ranked(context, source, layer, sets, tested)
    whole = ResultPart.joined([ranked, _listed(context, options, layer, sets)])
    names = and_words([one.label for one in collections])
    built_in = any(one.built_in and one.label != "Cytoband" for one in collections)
    return whole.as_result(
        methods=f"{len(sets.members):,} gene sets ({names}{'; MSigDB 7.5.1' * built_in}) were "
        f"tested against the {len(background.keys):,} genes that could have been found. "
        f"{whole.methods} The q-values are Benjamini and Hochberg's, over all the sets.",
        references=("benjamini-hochberg-1995", *(["liberzon-2011"] if built_in else [])),
    )


def _layer(context: Context, options: Options) -> Layer:
    """On the samples of the step that chose the genes."""
    step_id = source_step(context, options.genes)
    if step_id and not options.layer:
        origin = context.of_step(step_id)
        for step in (origin.step, *origin.upstream):
            if "layer" in step.analysis.needs and "genes" in step.analysis.gives:
                cohort = context.of_step(step.id).cohort
                return cohort.layer(getattr(step.options, "layer", None))
    return context.cohort.layer(options.layer)


def _collections(context: Context, options: Options) -> list[GeneSets]:
    own = []
    if options.gmt:
        path = context.file(options.gmt)
        own.append(named_sets(read_gmt(path), path.name))
    if options.sets:
        lists = {
            name if isinstance(name, str) else f"list {number}": context.genes(name).genes
            for number, name in enumerate(options.sets, 1)
        }
        own.append(named_sets(lists, "Gene lists"))
    usual: list[Collection] = [] if own else ["hallmark", "reactome"]
    return [*own, *map(built_in_sets, dict.fromkeys(options.collections or usual))]


def _ranked(
    context: Context, source: GeneList, layer: Layer, sets: MeasuredSets, tested: np.ndarray
) -> ResultPart:
    """Only for a whole screen: every gene that was tested needs its statistic."""
    table, signs = source.statistics, directions(source.statistics)
    if (
        table is None
        or signs is None
        or "p" not in table
        or table["p"].notna().sum() != len(tested)
    ):
        return ResultPart()
    positions = layer.features.find(list(table["gene"]))
    p, sign = np.ones(len(layer.names)), np.zeros(len(layer.names))
    found = (positions >= 0) & table["p"].notna().to_numpy()
    p[positions[found]], sign[positions[found]] = table["p"][found], signs[found].fillna(0)
    ranks = SetRanks.of(sets, layer, p, sign, context.progress.part(0.1, 0.9))
    own = ranks.table.index[~ranks.table["collection"].isin(sets.built_in)]
    quartiles, figure = ranks.quartiles((own if len(own) else ranks.table.index)[:4])
    note = (
        "Up means higher in cases, at higher values, or with earlier events. The AUC is the chance "
        "that a gene of the set ranks above one outside it. The p for independent genes is limma's "
        "geneSetTest; it is far too small, and is there only to compare with papers."
    )
    shown = ["set", "size", "direction", "auc", "p", "q", "p_independent"]
    return ResultPart(
        _words(ranks.table, "are shifted in the ranking of all genes"),
        "For the ranking, each gene's p-value became a signed z-score (the mean over its probes). "
        "A set's p is the larger of two: a rank-sum test against the other genes, and a test of "
        "its mean z against what shuffling the patients would give, which allows for correlation "
        "between genes.",
        (*_tables("ranks", "in the ranking", ranks.table, shown, RANK_COLUMNS, note), quartiles),
        (_bars("ranks", "Gene sets in the ranking", ranks.table), figure),
    )


def _listed(context: Context, options: Options, layer: Layer, sets: MeasuredSets) -> ResultPart:
    names = context.genes(options.genes).top(options.top)
    positions = layer.features.find(names)
    count = sets.background.marked(positions).sum()
    if not count:
        return ResultPart("The list has no measured gene, so no set can be over-represented in it.")
    table = sets.over_represented(positions)
    words = _words(table, f"are over-represented in the list of {count:,} genes")
    if _mostly_chance(context.genes(options.genes), names):
        words = (
            f"Most of the list's {count:,} genes do not pass q < 0.05 themselves. Even noise gives "
            "such a list runs of related genes, so over-representation in it is no evidence."
        )
    notes = []
    if absent := [name for name, at in zip(names, positions, strict=True) if at < 0]:
        notes.append(f"Not in the layer {layer.name}, so left out: {listed(absent, 20)}.")
    if len(sets.background.feature) > 1.2 * len(sets.background.keys):
        notes.append("Genes with many probes reach a list more easily, which favours their sets.")
    note = "This test takes genes to be independent, so p is too small where they vary together."
    shown = ["set", "size", "overlap", "expected", "fold_enrichment", "p", "q"]
    return ResultPart(
        words,
        "Over-representation in the list was tested with the one-sided hypergeometric test.",
        _tables("over_representation", "in the list", table, shown, SET_COLUMNS, note),
        (_bars("over_representation", "Gene sets over-represented in the list", table),),
        tuple(notes),
    )


def _mostly_chance(source: GeneList, names: tuple[str, ...]) -> bool:
    table = source.statistics
    if table is None or "q" not in table:
        return False
    return bool(table["q"][table["gene"].isin(names)].median() >= 0.05)


def _words(table: pd.DataFrame, claim: str) -> str:
    hits = table[table["q"] < 0.05]
    if hits.empty:
        return f"None of {len(table):,} gene sets {claim.replace('are', 'is', 1)} at q < 0.05."
    best = hits.iloc[0]
    return (
        f"{len(hits):,} of {len(table):,} gene sets {claim} at q < 0.05, led by "
        f"{set_words(best['set'])} (q = {p_text(best['q'])})."
    )


def _tables(
    name: str,
    where: str,
    frame: pd.DataFrame,
    shown: list[str],
    columns: dict[str, Column],
    note: str,
) -> tuple[Table, Table]:
    top = frame.head(_SHOWN_SETS)[shown]
    wording = {one: set_words(one) for one in top["set"]}
    return (
        Table(
            name,
            f"All gene sets {where}",
            frame.reset_index(drop=True),
            columns,
            note,
            printed=False,
        ),
        Table(f"top_{name}", f"The leading gene sets {where}", top, columns, note, wording),
    )


def _bars(name: str, title: str, table: pd.DataFrame) -> Figure:
    top = table.dropna(subset="q").head(_SHOWN_SETS)
    length, hit = -np.log10(np.maximum(top["q"].to_numpy(), 1e-300)), top["q"].to_numpy() < 0.05
    kinds = [(hit, "q < 0.05", 0)]
    if "direction" in top:
        up = top["direction"].to_numpy() == "up"
        kinds = [(hit & up, "Up", 1), (hit & ~up, "Down", 0)]
    bars = tuple(
        Bars(np.flatnonzero(members), length[members], label, colour, horizontal=True)
        for members, label, colour in (*kinds, (~hit, "Not significant", GREY))
        if members.any()
    )
    labels = tuple(set_label(one, _LONGEST_LABEL) for one in top["set"])
    x = Axis("−log10 q", (0, 1.05 * length.max(initial=2)))
    return Figure(name, title, (Plot(bars, x, Axis(categories=labels)),))


ANALYSIS = Analysis(
    title="Gene-set enrichment",
    family="Find genes",
    summary="Which known pathways or gene sets stand out in a list of genes, or in a screen?",
    options=Options,
    run=run,
    handles_reuse=True,
    follows_cohort=True,
)
