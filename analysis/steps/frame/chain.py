"""The steps of a plan with their outputs: as they were run, or learnt again for a fold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from analysis.data.cohort import Cohort, the_one
from analysis.data.layer import Layer
from analysis.data.outcomes import Outcomes
from analysis.errors import InputError
from analysis.models.recipe import Recipe
from analysis.results.result import Outputs
from analysis.steps.frame.analysis import Step


def upstream(step: Step, steps: Mapping[str, Step]) -> list[Step]:
    """The earlier steps that this one rests on, directly or not, in the plan's order."""
    order = list(steps)
    found = [step]
    for earlier in reversed(order[: order.index(step.id)] if step.id in steps else order):
        if any(later.uses(earlier) for later in found):
            found.append(steps[earlier])
    return found[:0:-1]


@dataclass(frozen=True, eq=False)
class Chain:
    seed: int
    cohorts: Mapping[str, Cohort]
    steps: Mapping[str, Step]
    outputs: dict[str, Outputs]
    file: Callable[[str], Path]  # Where a file that the plan names is.
    held_out: frozenset[str] = frozenset()  # Patients that no step may learn from.
    shuffled: Outcomes | None = None
    # Derived layers by (step, cohort), each with the outputs that it was made from.
    _layers: dict[tuple[str, str], tuple[Outputs, Layer]] = field(default_factory=dict)

    def cohort_name(self, step: Step) -> str:
        if step.options.cohort is None and step.analysis.follows_cohort:
            for earlier in upstream(step, self.steps):
                if step.uses(earlier.id):
                    return self.cohort_name(earlier)
        return the_one("cohort", step.options.cohort, self.cohorts, "The study").name

    def cohort(self, name: str, step: Step) -> Cohort:
        """A whole cohort, with the variables and layers of the steps that `step` names."""
        cohort = the_one("cohort", name, self.cohorts, "The study")
        if self.shuffled:
            cohort = self.shuffled.given_to(cohort)
        columns, layers = [], {}
        for earlier in upstream(step, self.steps):
            outputs = self.outputs[earlier.id]
            if not step.uses(earlier.id):
                continue
            if outputs.variables is not None and self.cohort_name(earlier) == name:
                columns.append(
                    outputs.variables.reindex(cohort.samples).add_prefix(f"{earlier.id}.")
                )
            if outputs.layer is not None and _reads_layer(step, earlier.id):
                layers[earlier.id] = self._layer(earlier.id, cohort)
        if columns:
            table = pd.concat([cohort.clinical, *columns], axis=1)
            cohort = replace(cohort, clinical=table.loc[:, ~table.columns.duplicated(keep="last")])
        return replace(cohort, derived_layers=layers)

    def changed(self, held_out: frozenset[str], shuffled: Outcomes | None) -> "Chain":
        """A copy whose outputs can be replaced without touching this chain's."""
        return replace(
            self,
            outputs=dict(self.outputs),
            held_out=held_out,
            shuffled=shuffled,
            _layers=dict(self._layers),
        )

    def _layer(self, step_id: str, cohort: Cohort) -> Layer:
        outputs, key = self.outputs[step_id], (step_id, cohort.name)
        if key not in self._layers or self._layers[key][0] is not outputs:
            if step_id in cohort.layers:
                raise InputError(f"The step '{step_id}' has a layer's name. Give it another id.")
            self._layers[key] = outputs, Recipe.model_validate(outputs.layer).apply(cohort, step_id)
        return self._layers[key][1]


def _reads_layer(step: Step, step_id: str) -> bool:
    features = (name.startswith(f"{step_id}:") for name in step.named("variable"))
    return step_id in step.named("layer") or any(features)
