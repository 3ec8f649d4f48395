"""Refusing a step that leaves open whether it reads a prepared layer or the imported one."""

from analysis.errors import ChoiceNeededError, InputError
from analysis.steps.frame.context import Context


def check_layer_is_named(context: Context) -> None:
    """After a `prepare` step, naming no layer would silently skip the preparation."""
    prepared = [step.id for step in context.earlier_here("prepare")]
    if not prepared:
        return
    unnamed = getattr(context.step.options, "layer", "") is None
    if unnamed and "layer" in context.step.analysis.needs and not context.step.named("signature"):
        choices = [*context.everyone.layers, *prepared]
        raise ChoiceNeededError("There are imported and prepared layers.", "layer", choices)
    for name, (layer, _) in context.named_features.items():
        made = [one for one in prepared if _imported_by(context, one) == layer.name]
        if made and not name.startswith(f"{layer.name}:"):
            spellings = " or ".join(f"'{one}:{name}'" for one in (*made, layer.name))
            raise InputError(f"{name} is in a prepared and an imported layer. Write {spellings}.")


def _imported_by(context: Context, step_id: str) -> str:
    """The imported layer from which a `prepare` step starts."""
    name = vars(context.chain.steps[step_id].options)["layer"]
    is_derived = name in context.chain.steps and name not in context.everyone.layers
    return _imported_by(context, name) if is_derived else context.everyone.layer(name).name
