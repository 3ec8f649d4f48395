"""Running one step, and adding what every Result carries."""

import time
from dataclasses import replace
from typing import Any

import pandas as pd

from analysis.data.cohort import exclusion_words
from analysis.errors import listed, located
from analysis.options import UNSET, Options, Range, declared
from analysis.results.result import Outputs, Result, Section
from analysis.results.tables import Table
from analysis.steps.frame.analysis import Step
from analysis.steps.frame.cautions import with_cautions
from analysis.steps.frame.chain import Chain
from analysis.steps.frame.context import Context
from analysis.steps.frame.prepared_layers import check_layer_is_named
from analysis.work import Progress, cancellable


def run_step(chain: Chain, step: Step, progress: Progress) -> Section:
    """The chain holds the outputs of all that the step rests on, and gains the step's own."""
    start = time.perf_counter()
    context = Context(chain, step, progress)
    with cancellable(progress), located(f"Step '{step.id}'"):
        check_layer_is_named(context)
        result = _withheld(context) or with_cautions(
            step.analysis.run(context, step.options), context
        )
    result = replace(
        _with_exclusions(result, context),
        title=step.analysis.title,
        settings=_settings(step.options),
        outputs=context.stamped(result.outputs),
    )
    chain.outputs[step.id] = result.outputs
    return Section(step.id, result, time.perf_counter() - start, context.seed)


def _withheld(context: Context) -> Result | None:
    for earlier in context.upstream:
        outputs = context.chain.outputs[earlier.id]
        if outputs.withheld and context.step.uses(earlier.id):
            return _not_computed(f"it needs '{earlier.id}', which was not computed.")
        for column, values in () if outputs.variables is None else outputs.variables.items():
            if f"{earlier.id}.{column}" in context.step.named("variable") and values.isna().all():
                return _not_computed(f"'{earlier.id}' gave no sample a {column}, and says why.")
    if context.step.analysis.handles_reuse or not (reused := context.reused()):
        return None
    steps = listed(f"'{step_id}'" for step_id in reused)
    cohorts = {context.chain.cohort_name(context.chain.steps[step_id]) for step_id in reused}
    strangers = " If the same ID is another person in the other cohort, set 'independent' there."
    return _not_computed(
        f"{steps} used the outcomes of {max(reused.values()):,} of these patients to make a "
        "choice, so any figure from this analysis would flatter it. Run this on other patients, or "
        "read the corrected or cross-validated figure in that step."
        + strangers
        * (context.everyone.name not in cohorts and not context.everyone.pooled)
    )


def _not_computed(why: str) -> Result:
    return Result(f"Not computed: {why}", methods="", outputs=Outputs(withheld=True))


def _with_exclusions(result: Result, context: Context) -> Result:
    notes, tables = [*result.notes, *context.notes], list(result.tables)
    if entries := context.exclusions:
        reasons = exclusion_words(entries)
        total = len(context.everyone)
        notes.append(f"{entries[-1].remaining:,} of {total:,} samples were used. {reasons}.")
        rows = [(sample, entry.text) for entry in entries for sample in entry.samples]
        frame = pd.DataFrame(rows, columns=["sample", "reason"])
        tables.append(Table("excluded", "Samples left out", frame, printed=False))
    return replace(result, notes=tuple(dict.fromkeys(notes)), tables=tuple(tables))


def _settings(options: Options) -> tuple[tuple[str, str], ...]:
    values = vars(options)
    return tuple(
        (item.label, _wording(values[item.name]))
        for item in declared(type(options))
        if item.applies(values) and values[item.name] not in UNSET
    )


def _wording(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:g}"
        case list() | tuple():
            return listed(map(_wording, value), 40)
        case dict():
            return "; ".join(f"{key}: {_wording(item)}" for key, item in value.items())
        case Range():
            ends = (("from", value.min), ("up to", value.max))
            return " ".join(f"{word} {end:g}" for word, end in ends if end is not None)
        case Options():
            return "(" + "; ".join(f"{label}: {text}" for label, text in _settings(value)) + ")"
    return str(value)
