"""A named list of genes for later steps, which remembers how it was chosen."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from analysis import options as declaration
from analysis.data.genes import identify
from analysis.errors import InputError, listed, unknown
from analysis.options import GenesRef, Labels, option
from analysis.results.result import GeneList, Outputs, Result
from analysis.results.tables import Table
from analysis.steps.frame.analysis import Analysis, Fixed, Learns, StepOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts.gene_tables import source_step, tested_genes

_PRINTED_GENES = 60


class Filter(declaration.Options):
    column: str = option(..., "Column", "Of the gene table, such as q, hr or fold_change.")
    min: float | None = option(None, "At least")
    max: float | None = option(None, "At most")
    absolute: bool = option(False, "Ignore the sign")
    values: Labels = option([], "One of", "For a column of text.", rare=True)

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if (self.min is None and self.max is None) == (not self.values):
            raise ValueError(
                f"the filter on '{self.column}' needs 'min' or 'max', or else 'values'"
            )
        return self

    @property
    def words(self) -> str:
        if self.values:
            return f"{self.column} is {' or '.join(self.values)}"
        name = f"|{self.column}|" if self.absolute else self.column
        ends = (("≥", self.min), ("≤", self.max))
        return " and ".join(f"{name} {sign} {end:g}" for sign, end in ends if end is not None)

    def passes(self, table: pd.DataFrame) -> np.ndarray:
        if self.column not in table:
            raise unknown("column", self.column, table.columns)
        cells = table[self.column]
        if self.values:
            wanted = [value.casefold() for value in self.values]
            return cells.astype(str).str.casefold().isin(wanted).to_numpy()
        if not pd.api.types.is_numeric_dtype(cells):
            raise InputError(f"The column '{self.column}' holds text. Filter it with 'values'.")
        low, high = (
            -np.inf if self.min is None else self.min,
            np.inf if self.max is None else self.max,
        )
        return (cells.abs() if self.absolute else cells).between(low, high).to_numpy()


class Options(StepOptions):
    source: GenesRef | None = option(None, "From", "The step whose gene table to choose from.")
    filters: list[Filter] = option(
        [], "Rule", "Genes of the whole table that pass every filter. A rule can be redone inside "
        "cross-validation.",
    )  # fmt: skip
    top: int | None = option(None, "At most", "Keep only this many, best first.", ge=1)
    genes: Labels = option([], "Or these genes", "Picked from that table by hand, or pasted.")
    chosen_here: bool | None = option(
        None, "Chosen from these patients?", "For a pasted list: did the outcomes of this cohort's "
        "patients have any part in choosing it?",
    )  # fmt: skip

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if not self.source and not self.genes:
            raise ValueError("give a 'source' to choose from, or list the 'genes'")
        if self.genes and self.filters:
            raise ValueError("give either 'filters' or 'genes', not both")
        if not self.source and self.chosen_here is None:
            raise ValueError(
                "were these genes chosen by looking at these patients' outcomes? Set "
                "'chosen_here' to true or false"
            )
        return self


def fit(context: Context, options: Options) -> Fixed:
    if not options.source:
        pasted = GeneList(tuple(dict.fromkeys(options.genes))[: options.top], "pasted")
        return Fixed(Outputs(genes={"": pasted}, by_hand=bool(options.chosen_here)))
    source = context.genes(options.source)
    genes, rule = _chosen(source, options)
    rule += f", the first {options.top}" if options.top else ""
    table = source.statistics
    if table is not None:
        table = table.drop_duplicates("gene").set_index("gene", drop=False).reindex(genes)
        table = table.assign(gene=table.index).reset_index(drop=True)
    chosen = GeneList(
        genes, rule, statistics=table, background=tested_genes(context, options.source)
    )
    step_id = source_step(context, options.source)
    from_outcomes = bool(step_id and context.outputs(step_id).saw)
    by_hand = bool(options.chosen_here or (options.genes and from_outcomes))
    return Fixed(Outputs(genes={"": chosen}, by_hand=by_hand))


def _chosen(source: GeneList, options: Options) -> tuple[tuple[str, ...], str]:
    name = f"'{options.source}'" if isinstance(options.source, str) else "the listed genes"
    if options.genes:
        return tuple(dict.fromkeys(options.genes))[: options.top], f"picked by hand from {name}"
    if not options.filters:
        return source.top(options.top), f"from {name}"
    if (table := source.statistics) is None:
        raise InputError(f"There is no gene table to filter behind {name}. Leave out the rule.")
    passing = table["gene"][np.logical_and.reduce([one.passes(table) for one in options.filters])]
    rank = {gene: place for place, gene in enumerate(source.ranked or source.genes)}
    # A gene that its step declined to rank, such as one that rests on outliers, stays out.
    genes = sorted(rank.keys() & set(passing), key=rank.__getitem__)
    rule = " and ".join(one.words for one in options.filters)
    return tuple(genes[: options.top]), f"{rule} in {name}"


def run(context: Context, options: Options) -> Result:
    outputs = fit(context, options).outputs
    chosen = outputs.genes[""]
    names = pd.DataFrame({"gene": pd.Series(chosen.genes, dtype=object)})
    frame = names if chosen.statistics is None else chosen.statistics
    if "symbol" not in frame:
        frame = frame.assign(symbol=identify(chosen.genes).symbol)
    saw = len(context.stamped(outputs).saw)
    if outputs.by_hand:
        standing = (
            f"A person chose it from the outcomes of {saw:,} patients, so it can be judged only "
            "in others."
        )
    elif saw:
        standing = (
            f"The rule saw {saw:,} patients' outcomes, and is redone inside cross-validation."
        )
    else:
        standing = "No outcome of these patients had a part in it."
    members = f": {listed(chosen.genes, _PRINTED_GENES)}" if chosen.genes else ""
    return Result(
        finding=f"The list has {len(chosen.genes):,} genes ({chosen.rule}). {standing}",
        methods=f"The gene list '{context.step.id}' was {'' if options.genes else 'taken as '}"
        f"{chosen.rule}{members}.",
        tables=(Table("genes", "The genes", frame, printed=False),),
        outputs=outputs,
    )


def _learns(options: Options) -> Learns:
    return "outcomes" if options.chosen_here else "nothing"


ANALYSIS = Analysis(
    title="Gene list",
    family="Find genes",
    summary="Keep some genes, by a rule or by hand, as a named list for later steps.",
    options=Options,
    run=run,
    fit=fit,
    learns=_learns,
    gives=("genes",),
    handles_reuse=True,
    follows_cohort=True,
)
