"""Which genes differ between two groups, or change with a number such as age?"""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.errors import InputError
from analysis.options import GenesRef, NumberRef, TermRef, VariableRef, option
from analysis.results.result import GeneList, Outputs, Result
from analysis.stats.groups.two_groups import Test
from analysis.stats.multiplicity import benjamini_hochberg, bonferroni
from analysis.steps.frame.analysis import Analysis, Fixed, LayerOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts.comparison import (
    TEST_METHODS,
    Comparison,
    ComparisonOptions,
    comparison_of,
)
from analysis.steps.parts.design import adjusted_words, design_of, term_variables
from analysis.steps.parts.expression_report import GeneTests
from analysis.steps.parts.expression_tests import against_variable, between_groups, logged_wording
from analysis.steps.parts.gene_tables import LEVEL, SELECT, source_step, symbols_of, variable_step

_FIRST_COLUMNS = ["gene", "test", "fold_change", "auc", "p", "q", "symbol", "bonferroni"]
_JUDGED_BY = {"q": "q", "bonferroni": "Bonferroni p", "p": "uncorrected p"}


class Options(ComparisonOptions, LayerOptions):
    against: NumberRef | None = option(
        None, "Or against a number", "Regress each gene on this, such as age, instead of groups."
    )
    test: Test = option(
        "mann-whitney",
        "Test",
        "Mann-Whitney assumes least. Moderated suits very small groups. Adaptive picks a test for "
        "each gene, as the Nikas papers do.",
        when={"against": [None]},
    )
    genes: GenesRef | None = option(None, "Genes", "By default, every gene.")
    adjust: list[TermRef] = option(
        [], "Adjust for", "Such as batch. Between groups, this needs the student or moderated test."
    )
    select: Literal["q", "bonferroni", "p"] = SELECT
    level: float = LEVEL
    pair: VariableRef | None = option(
        None, "Pairs", "What the two samples of a pair share. By default, the patient.",
        when={"test": ["paired"]},
    )  # fmt: skip
    values: Literal["auto", "log2", "linear"] = option(
        "auto", "Values tested", "Auto is log2, except that adaptive leaves linear data as they "
        "are, as the papers do.", rare=True, when={"against": [None]},
    )  # fmt: skip
    exact: bool = option(
        True, "Exact Mann-Whitney p", "Otherwise always the normal approximation.", rare=True,
        when={"against": [None], "test": ["mann-whitney", "adaptive"]},
    )  # fmt: skip

    @model_validator(mode="after")
    def _one_question(self) -> Self:
        if bool(self.against) == bool(self.group or self.short or self.long):
            raise ValueError("give one of 'group', 'against', or the times 'short' and 'long'")
        if self.against and self.test in ("welch", "paired", "adaptive"):
            raise ValueError(f"the {self.test} test compares groups; with 'against', leave it out")
        if self.adjust and not self.against and self.test not in ("student", "moderated"):
            raise ValueError("to adjust for other variables, set 'test' to moderated or student")
        if (self.adjust or self.against) and self.values == "linear":
            raise ValueError("regressions work on log2 values, so leave out 'values'")
        return self


def fit(context: Context, options: Options) -> Fixed:
    return Fixed(_outputs(_tested(context, options)))


def run(context: Context, options: Options) -> Result:
    found = _tested(context, options)
    references = ["benjamini-hochberg-1995"] + (
        ["smyth-2004"] if options.test == "moderated" else []
    )
    return Result(
        finding=found.finding(),
        methods=_methods(context, options, found),
        tables=found.tables(),
        figures=found.figures(),
        notes=(*found.notes(), *_cautions(context, options, found.comparison)),
        references=tuple(references),
        outputs=_outputs(found),
    )


def _tested(context: Context, options: Options) -> GeneTests:
    needed = [*term_variables(options.adjust), *filter(None, [options.against, options.pair])]
    if options.against:
        comparison, cohort = None, context.cases(needed, [options.layer], one_each=True)
    else:
        comparison = comparison_of(context, options, needed, [options.layer])
        if options.test == "paired":
            comparison = _in_pairs(comparison, options.pair)
        cohort = context.analysed = comparison.cohort
    whole = cohort.layer(options.layer)
    layer = context.features(whole, options.genes)
    if comparison:
        table = _between(context, options, comparison, layer)
        subject = f"differ between {comparison.words}"
        effect = f"Difference in mean {logged_wording(layer)}"
    else:
        assert options.against
        table = _regressed(
            context, options, cohort, layer, cohort.variable(options.against).numbers()
        )
        subject = f"change with {options.against} (n = {len(cohort):,})"
        effect = f"Change in {logged_wording(layer)} for each unit of {options.against}"
    # Genes that an earlier step picked in these patients were in effect tested with all the rest.
    unseen = len(whole.names) - len(layer.names) if _preselected(context, options) else 0
    table = table.assign(gene=layer.names, symbol=symbols_of(layer.features))
    context.progress.report(1)
    table = _corrected(table, unseen)
    context.progress.report(1)
    hits = (table[options.select] < options.level).to_numpy()
    rule = f"{_JUDGED_BY[options.select]} < {options.level:g}"
    return GeneTests(table, hits, rule, subject, effect, comparison)


def _between(context: Context, options: Options, groups: Comparison, layer: Layer) -> pd.DataFrame:
    cases, controls = np.flatnonzero(groups.is_case), np.flatnonzero(~groups.is_case)
    if min(len(cases), len(controls)) < 2:
        raise InputError(f"The groups are {groups.words}. Each needs at least two samples.")
    if options.test == "paired":
        keys = _pair_keys(groups.cohort, options.pair)
        cases, controls = cases[np.argsort(keys[cases])], controls[np.argsort(keys[controls])]
    on_linear = _on_linear(options, layer)
    table = between_groups(
        layer,
        cases,
        controls,
        options.test,
        on_linear,
        options.exact,
        context.progress.part(0, 0.8),
    )
    if options.adjust:
        adjusted = _regressed(context, options, groups.cohort, layer, groups.is_case * 1.0)
        return table.assign(**adjusted.drop(columns="n"))
    return table


def _regressed(
    context: Context, options: Options, cohort: Cohort, layer: Layer, variable: np.ndarray
) -> pd.DataFrame:
    covariates = design_of(cohort, options.adjust).x
    progress = context.progress.part(0 if options.against else 0.8, 1)
    table = against_variable(layer, variable, covariates, options.test == "moderated", progress)
    if table["difference"].isna().all():
        raise InputError(
            f"In these samples {options.against or options.group or 'survival'} is constant, or "
            "follows from the variables in 'adjust', so its effect cannot be estimated."
        )
    return table


def _pair_keys(cohort: Cohort, pair: str | None) -> np.ndarray:
    return cohort.variable(pair).codes if pair else cohort.patients


def _in_pairs(groups: Comparison, pair: str | None) -> Comparison:
    keys, is_case = pd.Series(_pair_keys(groups.cohort, pair)), pd.Series(groups.is_case)
    by_key = is_case.groupby(keys)
    whole = (by_key.transform("nunique") == 2).to_numpy()
    if not whole.any():
        raise InputError(
            f"No {pair or 'patient'} has a sample in both groups. For a paired test, set 'pair' "
            "to the column that says which samples belong together."
        )
    if (by_key.transform("size")[whole] > 2).any():
        raise InputError(
            f"A value of '{pair}' is shared by more than two samples: it marks no pairs."
        )
    cohort = groups.cohort.excluding(~whole, "No partner in the other group")
    return Comparison(cohort, groups.is_case[whole], groups.case, groups.control, groups.definition)


def _on_linear(options: Options, layer: Layer) -> bool:
    as_the_papers = options.test == "adaptive" and layer.scale in ("linear", "counts")
    return options.values == "linear" or (options.values == "auto" and as_the_papers)


def _preselected(context: Context, options: Options) -> bool:
    step_id = source_step(context, options.genes)
    return bool(step_id and set(context.outputs(step_id).saw) & set(context.cohort.patients))


def _corrected(table: pd.DataFrame, unseen: int) -> pd.DataFrame:
    p, count = np.append(table["p"], np.ones(unseen)), len(table)
    table = table.assign(
        q=benjamini_hochberg(p)[:count],
        bonferroni=bonferroni(p)[:count],
        reason=np.where(table["p"].isna(), "Constant, or too few values", "").astype(object),
    )
    order = np.lexsort((table["gene"].to_numpy(dtype=str), -table["statistic"].abs(), table["p"]))
    columns = [*_FIRST_COLUMNS, *table.columns.drop(_FIRST_COLUMNS, errors="ignore")]
    return table.iloc[order].reindex(columns=columns).reset_index(drop=True)


def _outputs(found: GeneTests) -> Outputs:
    def listing(rows: pd.DataFrame, rule: str) -> GeneList:
        genes = rows["gene"]
        hits, ranked = genes[found.hits[rows.index]], genes[rows["p"].notna()]
        return GeneList(
            tuple(hits.tolist()), rule, tuple(ranked.tolist()), rows.reset_index(drop=True)
        )

    table, statistic = found.table, found.table["statistic"]
    return Outputs(
        genes={
            "": listing(table, found.rule),
            "up": listing(table[statistic > 0], f"{found.rule}, higher"),
            "down": listing(table[statistic < 0], f"{found.rule}, lower"),
        }
    )


def _methods(context: Context, options: Options, found: GeneTests) -> str:
    layer = context.cohort.layer(options.layer)
    test = "regression" if options.against and options.test != "moderated" else options.test
    values = "unlogged values" if _on_linear(options, layer) else logged_wording(layer)
    adjusted = adjusted_words(options.adjust)
    text = (
        f"Each of {len(found.table):,} features of the layer {layer.name} was tested on its own "
        f"known values ({values}{adjusted}), two-sided, with {TEST_METHODS[test]}."
    )
    if test in ("mann-whitney", "adaptive"):
        text += (
            f" {found.table['exact'].sum():,} Mann-Whitney p-values are exact; any others use the "
            "normal approximation, corrected for ties and continuity."
        )
    opening = (
        found.comparison.definition if found.comparison else f"The predictor was {options.against}."
    )
    return f"{opening} {text} The q-values are Benjamini and Hochberg's; hits have {found.rule}."


def _cautions(context: Context, options: Options, groups: Comparison | None) -> list[str]:
    notes = []
    if _preselected(context, options):
        notes.append(
            f"The genes of '{options.genes}' were chosen in these same patients, so q and the "
            "Bonferroni p allow for every gene of the layer, not only those shown."
        )
    if variable_step(context, options.group or options.against or ""):
        notes.append(
            f"{options.group or options.against} comes from an earlier step. If that used these "
            "measurements, genes differ by construction: the table describes it and proves nothing."
        )
    if groups and groups.patients_in_both and options.test != "paired":
        notes.append(
            f"{groups.patients_in_both:,} patients have a sample in both groups, which this test "
            "treats as unrelated. The paired test makes use of the pairs."
        )
    if groups and groups.times:
        notes.append(
            "Comparing extremes leaves out the other patients; a gene screen uses them all."
        )
    if options.test == "adaptive":
        notes.append("Genes were given different tests, so their p-values do not rank them fairly.")
    if options.adjust and groups:
        notes.append("The difference and p are adjusted. The fold change, AUC and means are not.")
    return notes


ANALYSIS = Analysis(
    title="Differential expression",
    family="Find genes",
    summary="Which genes differ between two groups, or change with a number such as age?",
    options=Options,
    run=run,
    fit=fit,
    learns="outcomes",
    gives=("genes",),
    needs=("layer",),
    handles_reuse=True,
)
