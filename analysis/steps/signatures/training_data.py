"""From a step's options to what its learner is given."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.data.panels import panels
from analysis.data.variable import label_key
from analysis.errors import InputError, listed
from analysis.models.clinical import clinical_input, clinical_values
from analysis.models.learners.training import FurtherCohort, Training, TwoGroups
from analysis.models.signature import ClinicalInput
from analysis.steps.frame.context import Context
from analysis.steps.parts.comparison import Comparison, comparison_of
from analysis.steps.parts.covariates import usual_covariates
from analysis.steps.parts.cox_model import require_events
from analysis.steps.parts.gene_tables import source_step
from analysis.steps.signatures.options import BuildOptions

_FEWEST = 5  # Patients in a group; with fewer, a fold could be left with none to learn from.


def training(context: Context, options: BuildOptions) -> Training:
    """The patients stand in order of ID, so that the order of a file's rows changes nothing."""
    needed = (options.covariates or []) if options.covariates_inside else []
    cohort, groups = _patients(context, options, needed)
    if len(cohort) < 2 * _FEWEST:
        raise InputError(f"A signature needs at least {2 * _FEWEST} patients, not {len(cohort)}.")
    context.analysed, endpoint = cohort, None
    if options.method != "formula" or not options.group:
        require_events(cohort.endpoint(options.endpoint))
        endpoint = cohort.endpoint(options.endpoint).name
    inputs = clinical_inputs(cohort, options.covariates, options.group if groups else None)
    layer = cohort.layer(options.layer)
    data = Training(
        cohort=cohort,
        whole=layer,
        candidates=layer,
        clinical=np.empty(0),
        clinical_inputs=inputs,
        endpoint=endpoint,
        groups=groups,
        times=tuple(options.times),
    )
    data = _measured(context, options, data, cohort)
    return data.take(cohort.id_order)


def in_fold(context: Context, options: BuildOptions, data: Training) -> Training:
    """The same patients, with the genes, layers and variables of a fold's replayed chain."""
    everyone = context.everyone
    cohort = everyone.take(everyone.samples.get_indexer(data.cohort.samples))
    return _measured(context, options, data, cohort)


def clinical_inputs(
    cohort: Cohort, named: Sequence[str] | None, group: str | None = None
) -> tuple[ClinicalInput, ...]:
    names = dict.fromkeys(usual_covariates(cohort) if named is None else named)
    variables = [cohort.variable(name) for name in names if name != group]
    if genes := [variable.name for variable in variables if variable.name not in cohort.clinical]:
        raise InputError(f"'covariates' takes columns of the clinical table, not {listed(genes)}.")
    return tuple(clinical_input(variable) for variable in variables if variable.present.any())


def _patients(
    context: Context, options: BuildOptions, needed: Sequence[str]
) -> tuple[Cohort, TwoGroups | None]:
    layers = [options.layer]
    if options.method == "formula":
        found = comparison_of(context, options, needed, layers)
        # Patients between short and long survival cannot train the formula, but they can test it.
        cohort = context.survival(needed, layers)[0] if found.times else found.cohort
        case = np.full(len(cohort), np.nan)
        case[cohort.samples.get_indexer(found.cohort.samples)] = found.is_case
        return cohort, _big_enough(TwoGroups((found.case, found.control), case))
    if options.method != "ratio-logistic" or not options.group:
        if options.group:
            context.notes.append(f"The method {options.method} makes no use of 'group'.")
        return context.survival(needed, layers)[0], None
    found = comparison_of(context, options, needed, layers)
    cohort = context.survival([options.group, *needed], layers)[0]
    case = _cases(cohort, options.group, found)
    cohort, case = cohort.excluding(np.isnan(case), "In neither group"), case[~np.isnan(case)]
    group = cohort.variable(options.group)
    variable = ClinicalInput(name=group.name, levels=list(group.levels))
    level_is_case = tuple(bool(case[group.codes == i][0]) for i in range(len(group.levels)))
    columns = clinical_values([variable], cohort)[0]
    names = found.case, found.control
    return cohort, _big_enough(TwoGroups(names, case, variable, columns, level_is_case))


def _cases(cohort: Cohort, name: str, found: Comparison) -> np.ndarray:
    """1 or 0 for each sample whose level is one of the comparison's cases or controls, else NaN."""
    known, own = found.cohort.variable(name), cohort.variable(name)
    side = {
        label_key(known.levels[c]): is_ for c, is_ in zip(known.codes, found.is_case, strict=True)
    }
    by_code = [side.get(label_key(level), np.nan) for level in own.levels]
    return np.array([*by_code, np.nan])[own.codes]


def _big_enough(groups: TwoGroups) -> TwoGroups:
    for name, rows in zip(groups.names, groups.masks, strict=True):
        if rows.sum() < _FEWEST:
            raise InputError(
                f"The group '{name}' has {rows.sum()} usable samples, too few to learn from. "
                "Merge groups, or add patients."
            )
    return groups


def _measured(context: Context, options: BuildOptions, data: Training, cohort: Cohort) -> Training:
    """`data` with all that earlier steps have a say in."""
    whole, genes = cohort.layer(options.layer), options.genes
    source = source_step(context, genes)
    screened = bool(source and set(context.outputs(source).saw).intersection(cohort.patients))
    ratios: tuple[tuple[str, str], ...] = ()
    if (
        options.method == "ratio-logistic"
        and not source
        and isinstance(genes, str)
        and genes in panels()
    ):
        ratios = _measurable(context, panels()[genes].ratios, whole)
    return replace(
        data,
        cohort=cohort,
        whole=whole,
        # A step has ranked its genes itself. Any others are ranked by the learner.
        candidates=context.features(whole, genes, options.top if source else None),
        top=None if source else options.top,
        screened=screened,
        clinical=clinical_values(data.clinical_inputs, cohort)[0],
        ratios=ratios,
        further=_further(context, options, data) if options.method == "ratio-logistic" else (),
    )


def _measurable(
    context: Context, pairs: Sequence[tuple[str, str]], layer: Layer
) -> tuple[tuple[str, str], ...]:
    kept = tuple(pair for pair in pairs if (layer.features.find(pair) >= 0).all())
    if lost := ["/".join(pair) for pair in pairs if pair not in kept]:
        if not kept:
            raise InputError(f"The layer '{layer.name}' lacks a gene of each of {listed(lost)}.")
        context.notes.append(f"A gene is not in the layer, so left out: {listed(lost, 20)}.")
    return kept


def _further(context: Context, options: BuildOptions, data: Training) -> tuple[FurtherCohort, ...]:
    if not options.consistency:
        return ()
    if not data.groups or not data.groups.variable or not data.groups.variable.levels:
        raise InputError("Further cohorts check the difference between two groups: name 'group'.")
    names = list(dict.fromkeys(options.consistency))
    if data.cohort.name in names or options.consistent_in > len(names):
        raise InputError(
            "'consistency' has to name cohorts other than the step's own, and at least as many as "
            "'consistent_in'."
        )
    group, further = data.groups.variable, []
    for name in names:
        other = context.cohort_named(name)
        layer = other.derived_layers.get(data.whole.name)
        layer = layer or context.recipe(options.layer).layer_in(other)
        columns, unknown = clinical_values([group], other)
        level = np.nan_to_num(columns) @ np.arange(1, columns.shape[1] + 1)
        case = np.array(data.groups.level_is_case)[level.astype(int)]
        groups = TwoGroups(data.groups.names, np.where(unknown == "", case, np.nan))
        if not all(rows.any() for rows in groups.masks):
            raise InputError(
                f"The cohort '{name}' needs a column '{group.name}' with both groups in it: "
                f"{listed(groups.names)}."
            )
        further.append(FurtherCohort(other, layer, groups))
    return tuple(further)
