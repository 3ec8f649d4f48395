"""All that a step can see: its patients, what its options name, its seed and its progress."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np

from analysis.data.cohort import AuditEntry, Cohort
from analysis.data.layer import Layer
from analysis.data.outcomes import Outcomes
from analysis.data.panels import panels
from analysis.data.survival import Survival
from analysis.errors import InputError, listed, unknown
from analysis.models.recipe import Recipe
from analysis.models.signature import Signature
from analysis.models.signature_file import built_in_signatures, load_signature, signature_from
from analysis.results.result import GeneList, Outputs
from analysis.steps.frame.analysis import Step
from analysis.steps.frame.chain import Chain, upstream
from analysis.work import Progress, derive_seed


class Context:
    def __init__(self, chain: Chain, step: Step, progress: Progress) -> None:
        self.chain = chain
        self.step = step
        self.progress = progress
        self.seed = derive_seed(chain.seed, step.id)
        self.notes: list[str] = []  # The runner adds these to the Result.
        self.analysed: Cohort | None = None  # What `survival` or `cases` gave first.
        self.events: int | None = None  # Among the patients that `survival` gave last.
        self.other_cohorts: dict[str, Cohort] = {}

    @cached_property
    def everyone(self) -> Cohort:
        """The step's whole cohort, before its `keep`: outputs are given for all of these."""
        return self.chain.cohort(self.chain.cohort_name(self.step), self.step)

    @cached_property
    def cohort(self) -> Cohort:
        """The samples to analyse or learn from: after `keep`, and without a fold's held-out."""
        return self._without_held_out(self.everyone.keep(self.step.options.keep))

    def cohort_named(self, name: str) -> Cohort:
        """A further cohort that an option names, likewise without held-out patients."""
        self.other_cohorts[name] = self._without_held_out(self.chain.cohort(name, self.step))
        return self.other_cohorts[name]

    def survival(
        self,
        variables: Iterable[str] = (),
        layers: Iterable[str | None] = (),
        positive: bool = False,
    ) -> tuple[Cohort, Survival]:
        """One sample a patient, complete in these, with the endpoint that the options name."""
        name = getattr(self.step.options, "endpoint", None)
        cohort = self.cohort.with_follow_up(name, positive).complete(variables, layers)
        cohort = self._recorded(cohort.one_per_patient())
        self.events = int(cohort.endpoint(name).event.sum())
        return cohort, cohort.endpoint(name)

    def cases(
        self,
        variables: Iterable[str] = (),
        layers: Iterable[str | None] = (),
        one_each: bool = False,
    ) -> Cohort:
        """The samples complete in these; `one_each` keeps one for each patient."""
        cohort = self.cohort.complete(variables, layers)
        return self._recorded(cohort.one_per_patient() if one_each else cohort)

    @property
    def exclusions(self) -> tuple[AuditEntry, ...]:
        return (self.analysed or self.cohort).audit[len(self.everyone.audit) :]

    def outputs(self, step_id: str) -> Outputs:
        earlier = [step.id for step in self.upstream]
        if step_id not in earlier:
            raise unknown("earlier step", step_id, earlier)
        return self.chain.outputs[step_id]

    def of_step(self, step_id: str) -> "Context":
        """An earlier step's own context, for its patients, layer and options."""
        self.outputs(step_id)
        return Context(self.chain, self.chain.steps[step_id], self.progress.silent())

    def genes(self, reference: Sequence[str] | str) -> GeneList:
        if not isinstance(reference, str):
            return GeneList(tuple(dict.fromkeys(reference)), "listed in the plan")
        step_id, _, name = reference.partition(".")
        if step_id in self.chain.steps:
            lists = self.outputs(step_id).genes
            if name not in lists:
                raise unknown(
                    "gene list", reference, (f"{step_id}.{key}".strip(".") for key in lists)
                )
            return lists[name]
        if reference not in panels():
            raise unknown("step or panel", reference, [*self.chain.steps, *panels()])
        return GeneList(tuple(panels()[reference].genes), panels()[reference].title)

    def features(
        self, layer: Layer, genes: Sequence[str] | str | None, top: int | None = None
    ) -> Layer:
        """The layer cut down to these genes, in their order; those that it lacks go in a note."""
        if genes is None:
            return layer
        names = self.genes(genes).top(top)
        positions = layer.features.find(names)
        if absent := [name for name, at in zip(names, positions, strict=True) if at < 0]:
            if len(absent) == len(names):
                raise InputError(f"The layer '{layer.name}' has none of {listed(absent)}.")
            self.notes.append(f"Not in the layer {layer.name}, so left out: {listed(absent, 20)}.")
        return layer.take_found(positions)

    def signature(self, reference: str) -> Signature:
        if reference in self.chain.steps and reference != self.step.id:
            if (data := self.outputs(reference).signature) is None:
                raise InputError(f"The step '{reference}' made no signature.")
            return signature_from(data, f"Step '{reference}'")
        built_in = built_in_signatures()
        if reference not in built_in and not Path(reference).suffix:
            raise unknown("signature", reference, built_in)
        signature = load_signature(built_in.get(reference) or self.file(reference))
        for step_id, outputs in self.chain.outputs.items():
            is_its_file = (outputs.signature or {}).get("hash") == signature.hash
            if is_its_file and not set(self.everyone.patients).isdisjoint(outputs.saw):
                raise InputError(
                    f"The step '{step_id}' built this signature on some of these patients. Choose "
                    "that step as the signature, so that they are not taken for new ones."
                )
        return signature

    def recipe(self, layer: str | None) -> Recipe:
        """How a layer was made; an imported one has no transforms."""
        if layer is not None and layer in self.everyone.derived_layers:
            return Recipe.model_validate(self.outputs(layer).layer)
        return Recipe(source=self.everyone.layer(layer).name)

    def file(self, name: str) -> Path:
        return self.chain.file(name)

    @cached_property
    def upstream(self) -> list[Step]:
        return upstream(self.step, self.chain.steps)

    def reused(self, cohort: Cohort | None = None) -> dict[str, int]:
        """For each earlier step that chose by outcome, how many of these patients it saw."""
        patients = set((cohort or self.cohort).patients)
        counts = {
            step.id: len(patients.intersection(self.chain.outputs[step.id].saw))
            for step in self.upstream
            if step.learns == "outcomes" or self.chain.outputs[step.id].by_hand
        }
        return {step_id: count for step_id, count in counts.items() if count}

    def by_hand(self, cohort: Cohort | None = None) -> list[str]:
        """The reused steps that no replay can redo, because a person chose."""
        return [step_id for step_id in self.reused(cohort) if self.chain.outputs[step_id].by_hand]

    def replay(self, held_out: Iterable[str], outcome_blind: bool = True) -> "Context":
        """This context with every earlier step learnt again without these patients.

        Its `cohort` lacks them; its `everyone` has them, with the fold's variables and layers.
        `outcome_blind=False` leaves alone the steps that saw no outcome, such as modules.
        """
        patients = frozenset(held_out)
        chain = self.chain.changed(self.chain.held_out | patients, self.chain.shuffled)
        return self._refitted(chain, patients, outcome_blind)

    def shuffled(self, cohort: Cohort, seed: int, within: np.ndarray | None = None) -> "Context":
        """This context with outcomes permuted within `cohort`, and all that saw them learnt again.

        The endpoints move together with the columns that earlier steps took for their outcome.
        """
        labels = [np.zeros(len(cohort)) if within is None else within]
        # An outcome can move only between patients of whom an earlier step's cohort has both.
        for name in sorted({self.chain.cohort_name(step) for step in self.upstream}):
            members = set(self.chain.cohorts[name].patients)
            labels.append(np.array([patient in members for patient in cohort.patients]))
        blocks = np.unique(labels, axis=1, return_inverse=True)[1].ravel()
        outcomes = Outcomes.shuffled(cohort, seed, self.outcome_columns(cohort), blocks)
        chain = self.chain.changed(self.chain.held_out, outcomes)
        return self._refitted(chain, frozenset(cohort.patients), outcome_blind=False)

    def outcome_columns(self, cohort: Cohort) -> list[str]:
        """The variables that the reused steps learnt to tell apart, or to follow."""
        reused = (vars(self.chain.steps[step_id].options) for step_id in self.reused(cohort))
        return [name for own in reused for key in ("group", "against") if (name := own.get(key))]

    def _refitted(self, chain: Chain, patients: frozenset[str], outcome_blind: bool) -> "Context":
        redone: list[str] = []
        for step in self.upstream:
            self.progress.check()
            if step.analysis.fit is None:
                continue
            saw_them = not patients.isdisjoint(self.chain.outputs[step.id].saw)
            if saw_them or any(map(step.uses, redone)) or (outcome_blind and step.learns == "data"):
                context = Context(chain, step, self.progress.silent())
                fitted = step.analysis.fit(context, step.options)
                chain.outputs[step.id] = context.stamped(fitted.apply(context.everyone))
                redone.append(step.id)
        return Context(chain, self.step, self.progress.silent())

    def stamped(self, outputs: Outputs) -> Outputs:
        """The step's outputs, with the patients whose outcomes shaped them."""
        saw = {patient for step in self.upstream for patient in self.chain.outputs[step.id].saw}
        if self.step.learns == "outcomes":
            saw.update(*(cohort.patients for cohort in (self.cohort, *self.other_cohorts.values())))
        return replace(outputs, saw=tuple(sorted(saw)))

    def earlier_here(self, analysis: str) -> list[Step]:
        """The plan's earlier steps of that analysis on this cohort, named by this one or not."""
        earlier = takewhile(lambda step: step.id != self.step.id, self.chain.steps.values())
        here = (None, self.everyone.name)
        return [step for step in earlier if step.name == analysis and step.options.cohort in here]

    @cached_property
    def named_features(self) -> dict[str, tuple[Layer, int]]:
        """The variables of the options that are genes, each with its layer and row."""
        found = {}
        for name in self.step.named("variable"):
            with suppress(InputError):  # The analysis says what is wrong, if it needs the name.
                if name not in self.everyone.clinical:
                    found[name] = self.everyone.feature(name)
        return found

    def _without_held_out(self, cohort: Cohort) -> Cohort:
        held_out = self.chain.held_out
        mask = np.array([patient in held_out for patient in cohort.patients], dtype=bool)
        return cohort.excluding(mask, "Held out")

    def _recorded(self, cohort: Cohort) -> Cohort:
        self.analysed = self.analysed or cohort
        return cohort
