"""What any analysis has to say about its data, whatever it computes."""

from collections.abc import Iterator
from dataclasses import replace

from analysis.data.layer import Layer
from analysis.errors import listed
from analysis.results.result import Result
from analysis.steps.frame.context import Context

_FEW_EVENTS = 10


def with_cautions(result: Result, context: Context) -> Result:
    finding = result.finding
    if result.methods and context.events and context.events < _FEW_EVENTS:
        events = f"{context.events} event{'s' * (context.events > 1)}"
        finding += f" This rests on only {events}, too few to trust a p-value or an interval."
    return replace(result, finding=finding, notes=(*result.notes, *_notes(context)))


def _notes(context: Context) -> Iterator[str]:
    for name, (layer, row) in context.named_features.items():
        if name.removeprefix(f"{layer.name}:") != layer.names[row]:
            yield f"'{name}' is the row {layer.names[row]} of the layer {layer.name}."
    step = context.step
    screens = [
        one.id
        for one in context.earlier_here("gene-screen")
        if one.options.keep == step.options.keep
    ]
    if screens and context.events and context.named_features:
        yield (
            f"If {listed(context.named_features)} was picked from the screen '{screens[0]}' of "
            "these same patients, the figures here flatter it. The screen's q allows for that."
        )
    if step.name in ("check", "prepare") or step.named("signature"):
        return
    for layer in _layers_read(context):
        if layer.scale == "counts" or layer.unit == "raw-count":
            yield (
                f"The layer {layer.name} holds raw counts, so a deeply sequenced sample looks "
                "higher in every gene. Normalise it first, with 'Prepare a layer'."
            )
    if context.everyone.pooled and (context.events is not None or _layers_read(context)):
        named = {name for one in (*context.upstream, step) for name in one.named("variable")}
        if "cohort" not in named:
            yield (
                "These patients are pooled, and nothing allows for their cohort: a difference "
                "between the cohorts can pass for an effect. Adjust or stratify for 'cohort'."
            )


def _layers_read(context: Context) -> list[Layer]:
    cohort, step = context.everyone, context.step
    named = [*step.named("layer")]
    if not named and "layer" in step.analysis.needs and len(cohort.layers) == 1:
        named = [*cohort.layers]
    known = {**cohort.layers, **cohort.derived_layers}
    layers = [known[name] for name in named if name in known]
    return [*layers, *(layer for layer, _ in context.named_features.values())]
