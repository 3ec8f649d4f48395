"""Build a signature, judge its method on held-out patients, and lock it."""

from analysis.data.panels import panels
from analysis.errors import listed
from analysis.models.kinds.linear import Linear
from analysis.models.learners.ratio_logistic import LearntRatios
from analysis.models.learners.training import Learnt, Training
from analysis.results.result import GeneList, Result
from analysis.results.wording import and_words, quoted_words
from analysis.steps.frame.analysis import Analysis
from analysis.steps.frame.context import Context
from analysis.steps.parts.result_part import ResultPart
from analysis.steps.signatures.lock import Locked, lock, patients_words, written_out
from analysis.steps.signatures.model_report import Build, model_report, selection
from analysis.steps.signatures.options import BuildOptions
from analysis.steps.signatures.performance import performance
from analysis.steps.signatures.risk_groups import permutation_count, risk_groups
from analysis.steps.signatures.training_data import training
from analysis.steps.signatures.trial import (
    SIGNATURE,
    Trial,
    as_input,
    folds_for,
    learn,
    replayed_steps,
    trial,
)
from analysis.work import Progress

Options = BuildOptions
_REFERENCES = {
    "lasso-cox": ("tibshirani-1997", "harrell-1982", "blanche-2013", "simon-2011"),
    "forest": ("ishwaran-2008", "harrell-1982", "blanche-2013", "simon-2011"),
    "ratio-logistic": ("hsu-2019", "harrell-1982", "blanche-2013", "simon-2011"),
    "formula": ("nikas-2014",),
}


def fit(context: Context, options: Options) -> Locked:
    data = training(context, options)
    learnt = learn(data, options, context.seed, context.progress)
    return Locked(lock(context, options, as_input(data, options), learnt), _gene_lists(learnt))


def run(context: Context, options: Options) -> Result:
    data, progress = training(context, options), context.progress
    inputs, folds = as_input(data, options), folds_for(context, options, data, options.repeats)
    obstacle = _obstacle(context, options, data)
    # The work is counted in fits, so that the time left comes out about right.
    fits, first = len(folds.each), len(folds.each) // len(folds.labels)
    shuffles = permutation_count(context, options, data, first) * first if data.endpoint else 0
    total = 4 if obstacle else 4 + fits + shuffles
    learnt = learn(data, options, context.seed, progress.part(0, 1 / total, "Fitting the model"))
    signature = lock(context, options, inputs, learnt)
    selected = bool(obstacle or data.top or context.reused(data.cohort))
    shown = model_report(
        learnt, Build(options, inputs, selected, context.seed, progress.part(1 / total, 4 / total))
    )
    judged = ResultPart(
        f"There is no cross-validated figure: {obstacle} Validate it on other patients."
    )
    if not obstacle:
        end = (4 + fits) / total
        found = trial(
            context, options, data, folds, progress.part(4 / total, end, "Cross-validating")
        )
        judged, headline = _judged(context, options, data, learnt, found, progress.part(end, 1))
        record = f"Internal, on the training patients. {headline}."
        signature = signature.changed(validations=[record])
    source = _source_words(context, options, data)
    opening = ResultPart(
        shown.finding or _built_words(learnt, inputs),
        f"The signature was built on {patients_words(data)}.{source}",
    )
    rest = ResultPart("", "", (written_out(signature), *shown.tables), shown.figures, shown.notes)
    whole = ResultPart.joined([opening, ResultPart(methods=shown.methods), judged, rest])
    return whole.as_result(
        notes=(*learnt.notes, *whole.notes, *_cautions(context, options, data)),
        references=_REFERENCES[options.method],
        outputs=Locked(signature, _gene_lists(learnt)).apply(context.everyone),
        remark=(8, 11) if obstacle else (8, 11, 15, 18),
    )


def _judged(
    context: Context,
    options: Options,
    data: Training,
    learnt: Learnt,
    found: Trial,
    progress: Progress,
) -> tuple[ResultPart, str]:
    figures, headline = performance(options, data, learnt, found, progress)
    curves = ResultPart()
    if data.endpoint and (learnt.features or options.covariates_inside):
        curves = risk_groups(context, options, data, found, progress)
    redone = replayed_steps(context, options)
    pairs = (
        "Scores were centred on each fold's training mean and pooled"
        if found.folds.pooled
        else "Only pairs of patients within a fold were compared"
    )
    methods = (
        f"Performance was estimated by {found.folds.words}, by patient. Imputation, the choice of "
        f"genes, tuning and the cut-off were redone in every fold"
        f"{f', as were the earlier steps {quoted_words(redone)}' if redone else ''}. {pairs}, and "
        "95% intervals come from an infinitesimal jackknife of the patients, extended to 0.5 where "
        "correlation between the folds could explain the estimate. The locked model was then "
        "fitted to all the patients."
    )
    notes = []
    if empty := sum(not tried.features for tried in found.details):
        notes.append(f"In {empty:,} of {len(found.details):,} folds the model had no gene in it.")
    if failures := [tried.failure for tried in found.details if tried.failure]:
        notes.append(f"An earlier step failed in {len(failures):,} of the folds. {failures[0]}")
    if unscored := found.models[SIGNATURE].unscored:
        notes.append(f"{unscored:,} held-out scores were undefined, and counted as average.")
    scheme = ResultPart(methods=methods, notes=tuple(notes))
    return ResultPart.joined([scheme, figures, curves, selection(learnt, found.details)]), headline


def _obstacle(context: Context, options: Options, data: Training) -> str:
    """Why no resampling of these patients could be honest, or nothing."""
    if steps := context.by_hand(data.cohort):
        return (
            f"in {quoted_words(steps)} a person chose from these patients' "
            "outcomes, and no fold can make that choice again."
        )
    if options.chosen_here and options.genes is not None and not data.screened:
        return "these patients' outcomes chose the genes, and no fold can choose them again."
    patients = set(data.cohort.patients)
    shaped = [s.id for s in context.upstream if patients.intersection(context.outputs(s.id).saw)]
    for name in filter(None, [*options.keep, options.group if data.groups else None]):
        step_id = name.partition(".")[0]
        if step_id != name and step_id in shaped:
            return f"'{name}' picks or groups the patients, and their own outcomes shaped it."
    return ""


def _built_words(learnt: Learnt, data: Training) -> str:
    count, clinical = len(learnt.features), [item.name for item in data.clinical_inputs]
    kind = "gene" if data.whole.name in data.cohort.layers else "feature"
    if learnt.transforms:
        kind = "ratio"
    names = f" ({listed(learnt.features, 10)})" if count <= 10 else ""
    beside = f", with {and_words(clinical)}" if clinical else ""
    return f"The signature has {count:,} {kind}{'s' * (count != 1)}{names}{beside}."


def _source_words(context: Context, options: Options, data: Training) -> str:
    if data.ratios:
        return ""
    words = f" The candidates were {len(data.candidates.names):,} features of '{data.whole.name}'"
    if options.genes is not None:
        words += f" ({context.genes(options.genes).rule})"
    if data.top and options.method != "formula":
        words += f", of which the best {data.top:,} by univariate Cox p were kept"
    return f"{words}."


def _cautions(context: Context, options: Options, data: Training) -> list[str]:
    notes = []
    if isinstance(options.genes, list) and options.chosen_here is None:
        notes.append(
            "These figures hold only if the listed genes were chosen without looking at these "
            "patients' outcomes. Set 'chosen_here' to say whether they were."
        )
    if (
        isinstance(options.genes, str)
        and options.genes in panels().keys() - context.chain.steps.keys()
    ):
        notes.append(
            "If these patients are among those from whom the panel's authors chose its genes, "
            "the figures flatter it."
        )
    own = context.chain.cohorts[data.cohort.name].clinical
    if options.covariates_inside and (
        made := [n for n in options.covariates or [] if n not in own]
    ):
        notes.append(f"A new patient's clinical table has to have the columns {listed(made)}.")
    return notes


def _gene_lists(learnt: Learnt) -> dict[str, GeneList]:
    lists = {"": GeneList(learnt.genes, "the genes of a signature")}
    if isinstance(learnt.model, Linear):
        weights = list(zip(learnt.features, learnt.model.weights, strict=False))
        for name, sign in (("risk", 1), ("protective", -1)):
            genes = tuple(gene for gene, weight in weights if sign * weight > 0)
            lists[name] = GeneList(genes, f"the {name} genes of a signature")
    if isinstance(learnt, LearntRatios) and learnt.search.stages:
        lists["shared"] = GeneList(learnt.search.shared, "passed Hsu's Cox screens and t-tests")
    return lists


ANALYSIS = Analysis(
    title="Build a signature",
    family="Signatures",
    summary="Find a gene signature in these patients, see how it would do in others, and lock it.",
    options=Options,
    run=run,
    fit=fit,
    learns="outcomes",
    gives=("variables", "genes", "signature"),
    needs=("layer",),
    handles_reuse=True,
)
