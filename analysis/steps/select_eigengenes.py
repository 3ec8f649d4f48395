"""The eigengenes that a lasso-Cox model links to survival, as a layer for fusion."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort
from analysis.errors import InputError, listed
from analysis.models.folds import make_folds
from analysis.options import option
from analysis.results.result import GeneList, Outputs, Result
from analysis.results.tables import Column, Table
from analysis.stats.learning.lasso import cross_validate_lasso
from analysis.steps.frame.analysis import Analysis, SurvivalOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts import found_modules as shared
from analysis.steps.parts.found_modules import FoundModules, ModulesRef, Overlaps

_FOLDS = 10
_FEWEST_EVENTS = 5


class Options(SurvivalOptions):
    modules: ModulesRef = option(..., "Modules")
    unique_from: ModulesRef | None = option(
        None,
        "Only those unique from",
        "Leaves out the modules that this other step found too, so that fusion does not count "
        "the same genes twice.",
    )
    penalty: Literal["min", "1se"] = option(
        "min",
        "Penalty",
        "The best in cross-validation, or the strongest within one standard error of it.",
        rare=True,
    )
    at_least: int = option(
        1, "Keep at least", "The penalty is eased until so many are chosen.", rare=True, ge=1
    )
    jaccard: float = shared.JACCARD
    overlap_level: float = shared.OVERLAP_LEVEL


@dataclass(frozen=True, eq=False)
class Selection:
    found: FoundModules
    unique: np.ndarray
    coefficients: np.ndarray  # At the cross-validated penalty.
    chosen: np.ndarray

    @property
    def names(self) -> list[str]:
        return np.array(self.found.names)[self.chosen].tolist()

    def apply(self, cohort: Cohort) -> Outputs:
        recipe, genes = self.found.recipe.only(self.names)[0], []
        for position in np.flatnonzero(self.chosen):
            genes += self.found.modules[position].genes
        members = GeneList(tuple(dict.fromkeys(genes)), "in a chosen module")
        return Outputs(genes={"": members}, layer=recipe.model_dump(mode="json"))


def fit(context: Context, options: Options) -> Selection:
    found = FoundModules.of(context, options.modules)
    found.require_some()
    if found.context.everyone.name != context.everyone.name:
        raise InputError(
            f"The modules of '{found.id}' are from the cohort '{found.context.everyone.name}'. "
            "Choose eigengenes in that cohort; later steps can use them in any other."
        )
    unique = np.ones(len(found.modules), dtype=bool)
    if options.unique_from:
        overlaps = Overlaps.of(found, FoundModules.of(context, options.unique_from))
        unique = overlaps.unique(options.jaccard, options.overlap_level)
    variables = [f"{found.id}.{name}" for name in found.names]
    gaps = context.cohort.clinical[variables].isna().any()
    cohort, survival = context.survival(gaps.index[gaps])
    if survival.event.sum() < _FEWEST_EVENTS or len(cohort) < _FOLDS:
        raise InputError(
            f"Choosing by survival needs at least {_FOLDS} patients and {_FEWEST_EVENTS} events. "
            f"There are {len(cohort)} and {survival.event.sum()}. Use more patients."
        )
    folds = make_folds(cohort.patients, _FOLDS, context.seed, strata=[survival.event]).labels[0]
    x = cohort.clinical[variables].to_numpy(dtype=float)
    lasso = cross_validate_lasso(x, survival.time, survival.event, folds, progress=context.progress)
    path = lasso.path.coefficients[
        lasso.index_min if options.penalty == "min" else lasso.index_1se :
    ]
    candidates = (path != 0) & (unique if unique.any() else True)
    counts = candidates.sum(axis=1)
    if not counts.any():
        raise InputError("No eigengene enters the lasso at any penalty. Find more modules first.")
    chosen = candidates[np.argmax(counts >= min(options.at_least, counts.max()))]
    return Selection(found, unique, path[0], chosen)


def run(context: Context, options: Options) -> Result:
    selection = fit(context, options)
    cohort = context.analysed or context.cohort
    found = selection.found
    frame = pd.DataFrame({
        "module": np.arange(1, len(found.modules) + 1),
        "size": [len(module.genes) for module in found.modules],
        "coefficient": selection.coefficients,
        **({"unique": selection.unique} if options.unique_from else {}),
        "chosen": selection.chosen,
    })[selection.chosen | (selection.coefficients != 0)]  # fmt: skip
    columns = {"size": Column("Genes", "count"), "coefficient": Column("Lasso coefficient")}
    note = (
        "Log hazard ratios for one SD of the eigengene, shrunk by the lasso. They have no test. "
        "Every other module's is 0."
    )
    return Result(
        finding=_finding(selection, options),
        methods=_methods(options, len(cohort), cohort.endpoint(options.endpoint).event.sum()),
        tables=(Table("eigengenes", "Eigengenes and survival", frame, columns, note),),
        references=("han-2019",),
        outputs=selection.apply(context.everyone),
        remark=(8,),
    )


def _finding(selection: Selection, options: Options) -> str:
    kept = selection.coefficients != 0
    words = f"The cross-validated lasso kept {kept.sum()} of {len(kept)} eigengenes"
    if not selection.unique.any():
        words += f". No module is unique from those of {options.unique_from}, so that was waived"
    elif options.unique_from:
        words += f", {np.sum(kept & selection.unique)} of them from unique modules"
    words += f". Chosen: {listed(selection.names, 12)}."
    if eased := np.sum(selection.chosen & ~kept):
        words += (
            f" The penalty had to be eased to let in {eased} of these, so cross-validation does "
            "not support their link to survival."
        )
    return words


def _methods(options: Options, patients: int, events: int) -> str:
    rule = "minimised" if options.penalty == "min" else "came within one standard error of the best"
    unique = shared.unique_words(options.jaccard, options.overlap_level)
    return (
        f"Eigengenes were chosen by a lasso-Cox model (Breslow ties) of {patients:,} patients with "
        f"{events:,} events, at the penalty that {rule} {_FOLDS}-fold cross-validated deviance, "
        f"eased if need be until {options.at_least} was chosen."
    ) + (f" Only modules with {unique} were kept, if any had." if options.unique_from else "")


ANALYSIS = Analysis(
    title="Choose eigengenes",
    family="Subtypes",
    summary="Which modules are linked to survival, and which of those has no other layer found?",
    options=Options,
    run=run,
    fit=fit,
    learns="outcomes",
    gives=("genes", "layer"),
    needs=("layer", "endpoint"),
    handles_reuse=True,
    follows_cohort=True,
)
