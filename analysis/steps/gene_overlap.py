"""Which genes are hits in two or more lists, cohorts or subgroups?"""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from analysis.data.gene_sets import gene_keys
from analysis.data.genes import identify
from analysis.errors import InputError, listed
from analysis.options import GenesRef, option
from analysis.results.figures import Axis, Bars, Figure, Plot
from analysis.results.result import GeneList, Outputs, Result
from analysis.results.tables import Column, Table
from analysis.results.wording import and_words
from analysis.stats.groups.enrichment import overlap_p
from analysis.steps.frame.analysis import Analysis, Fixed, StepOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts.gene_tables import directions, source_step, tested_genes

_MOST_PATTERNS = 15
_PAIR_COLUMNS = ["first", "second", "tested", "in_first", "in_second", "shared", "expected", "p"]


class Options(StepOptions):
    lists: list[GenesRef] = option(..., "Gene lists", "Two or more.", min_length=2, max_length=20)
    at_least: int | None = option(None, "In at least", "By default, in all the lists.", ge=1)
    same_direction: bool = option(
        False, "Same direction", "Drop genes that go up in one list and down in another."
    )
    top: int | None = option(
        None, "Best of each", "Take this many from each list instead of its hits.", rare=True, ge=1
    )

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if (self.at_least or 0) > len(self.lists):
            raise ValueError(f"'at_least' cannot be more than the {len(self.lists)} lists")
        if any(one == other for one, other in combinations(self.lists, 2)):
            raise ValueError("a list is named twice")
        return self


@dataclass(frozen=True, eq=False)
class _List:
    label: str
    genes: pd.DataFrame  # Indexed by gene key: gene, rank and sign (0 where unknown).
    tested: dict[str, str]  # From key to name; empty where unknown.
    patients: frozenset[str]


def _read(context: Context, options: Options) -> list[_List]:
    lists = []
    for number, reference in enumerate(options.lists, 1):
        source, tested = context.genes(reference), tested_genes(context, reference)
        names, signs = list(source.top(options.top)), directions(source.statistics)
        sign = np.zeros(len(names))
        if signs is not None:
            sign = signs[~signs.index.duplicated()].reindex(names).fillna(0).to_numpy()
        cells = {"gene": names, "rank": np.arange(len(names)), "sign": sign}
        genes = pd.DataFrame(cells, index=pd.Index(gene_keys(names), dtype=object))
        step_id = source_step(context, reference)
        lists.append(
            _List(
                reference if isinstance(reference, str) else f"list {number}",
                genes[~genes.index.duplicated()],
                dict(zip(gene_keys(tested), tested, strict=True)),
                frozenset(context.outputs(step_id).saw if step_id else ()),
            )
        )
    return lists


def _membership(lists: list[_List]) -> pd.DataFrame:
    """Every listed gene, those in most lists first and then by their worst rank."""
    by_gene = pd.concat([one.genes for one in lists]).groupby(level=0)
    table = by_gene.agg(gene=("gene", "first"), lists=("gene", "size"), worst_rank=("rank", "max"))
    table["worst_rank"] += 1
    table["same_direction"] = by_gene["sign"].min() * by_gene["sign"].max() >= 0
    for one in lists:
        words = one.genes["sign"].map({1: "up", -1: "down", 0: "yes"})
        table[f"in {one.label}"] = words.astype(object).reindex(table.index, fill_value="")
    return table.sort_values(["lists", "worst_rank", "gene"], ascending=[False, True, True])


def _outputs(lists: list[_List], table: pd.DataFrame, options: Options) -> Outputs:
    needed = options.at_least or len(lists)
    shared = table[
        (table["lists"] >= needed) & (table["same_direction"] | (not options.same_direction))
    ]
    how_many = "each" if needed == len(lists) else f"at least {needed}"
    rule = f"in {how_many} of {and_words([one.label for one in lists])}"
    rule += ", in the same direction" if options.same_direction else ""
    known = [one.tested for one in lists if one.tested]
    chances = Counter(key for tested in known for key in tested)
    names = {key: name for tested in reversed(known) for key, name in tested.items()}
    unknown = len(lists) - len(known)
    background = tuple(names[key] for key, count in chances.items() if count + unknown >= needed)
    statistics = shared.reset_index(drop=True)
    return Outputs(genes={"": GeneList(tuple(shared["gene"]), rule, (), statistics, background)})


def fit(context: Context, options: Options) -> Fixed:
    lists = _read(context, options)
    return Fixed(_outputs(lists, _membership(lists), options))


def run(context: Context, options: Options) -> Result:
    lists = _read(context, options)
    if options.same_direction and not any(
        one.genes["sign"].any() or one.genes.empty for one in lists
    ):
        raise InputError("These lists have no directions. Leave out 'same_direction'.")
    table = _membership(lists)
    outputs = _outputs(lists, table, options)
    shared = outputs.genes[""]
    assert shared.statistics is not None
    sizes = listed((f"{one.label} {len(one.genes):,}" for one in lists), 20)
    finding = f"{len(shared.genes):,} genes are {shared.rule} (sizes: {sizes})."
    if opposed := (~shared.statistics["same_direction"]).sum():
        finding += f" Of these, {opposed:,} go up in one list and down in another."
    genes = shared.statistics.copy()
    genes.insert(1, "symbol", identify(shared.genes).symbol)
    return Result(
        finding=finding,
        methods=f"Genes were matched across lists by Entrez ID, and those {shared.rule} were kept. "
        "Each pair's overlap was set against chance among the genes that both had tested, with the "
        "hypergeometric distribution.",
        tables=(
            Table("genes", "The shared genes", genes, printed=0 < len(genes) <= 120),
            _pairs_table(lists),
            Table("members", "Every listed gene", table.reset_index(drop=True), printed=False),
        ),
        figures=(_patterns_figure(lists, table),) if len(table) else (),
        outputs=outputs,
    )


def _pairs_table(lists: list[_List]) -> Table:
    rows = []
    for first, second in combinations(lists, 2):
        a, b = set(first.genes.index), set(second.genes.index)
        tested = set(first.tested or second.tested) & set(second.tested or first.tested)
        expected = p = np.nan
        if tested:
            a, b = a & tested, b & tested
            expected = len(a) * len(b) / len(tested)
            if first.patients.isdisjoint(second.patients):
                p = float(overlap_p(len(a & b), len(a), len(b), len(tested)))
        counts = len(tested) or np.nan, len(a), len(b), len(a & b)
        rows.append((first.label, second.label, *counts, expected, p))
    columns = {"tested": Column("Tested in both", "count"), "expected": Column("By chance")}
    note = (
        "The p-value takes genes to be independent, so it is too small where they vary together. "
        "There is none for lists that came from the same patients, or from unknown genes."
    )
    return Table(
        "pairs", "Each pair of lists", pd.DataFrame(rows, columns=_PAIR_COLUMNS), columns, note
    )


def _patterns_figure(lists: list[_List], table: pd.DataFrame) -> Figure:
    labels = np.array([one.label for one in lists])
    member = table[[f"in {label}" for label in labels]].to_numpy() != ""
    patterns, counts = np.unique(member, axis=0, return_counts=True)
    order = np.lexsort((-counts, -patterns.sum(axis=1)))[:_MOST_PATTERNS]
    names = tuple(
        f"{' + '.join(labels[patterns[i]])}{' only' * (not patterns[i].all())} ({counts[i]:,})"
        for i in order
    )
    bars = Bars(np.arange(len(order)), counts[order], horizontal=True)
    plot = Plot((bars,), Axis("Genes"), Axis(categories=names))
    return Figure("overlap", "Genes in each combination of lists", (plot,))


ANALYSIS = Analysis(
    title="Shared genes",
    family="Find genes",
    summary="Which genes are hits in two or more lists, cohorts or subgroups?",
    options=Options,
    run=run,
    fit=fit,
    gives=("genes",),
    handles_reuse=True,
    follows_cohort=True,
)
