"""From what a learner found to a signature, and from a signature to a step's outputs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort
from analysis.data.scales import log2_wording
from analysis.errors import listed
from analysis.models.learners.training import Learnt, Training
from analysis.models.locking import layer_input
from analysis.models.signature import ScoreSummary, Signature
from analysis.results.result import GeneList, Outputs
from analysis.results.tables import Column, Table
from analysis.steps.frame.context import Context
from analysis.steps.score import Scorer
from analysis.steps.signatures.options import BuildOptions

# A model of at least so many features may have this share of them filled in for a patient.
_MANY_FEATURES, _MISSING_ALLOWED = 40, 0.05
_TITLES = {
    "lasso-cox": "Penalised Cox signature",
    "forest": "Survival forest",
    "ratio-logistic": "Ratio risk model",
    "formula": "Formula",
}


@dataclass(frozen=True)
class Locked:
    signature: Signature
    genes: Mapping[str, GeneList]

    def apply(self, cohort: Cohort) -> Outputs:
        variables = Scorer(self.signature, {}).apply(cohort).variables
        return Outputs(variables, self.genes, signature=self.signature.data())


def lock(context: Context, options: BuildOptions, data: Training, learnt: Learnt) -> Signature:
    """`data` are as the signature takes them."""
    inputs, groups, name = [], data.groups, options.name or context.step.id
    if learnt.features:
        recipe = context.recipe(options.layer).then(*learnt.transforms)
        allowed = _MISSING_ALLOWED if len(learnt.features) >= _MANY_FEATURES else 0.0
        inputs = [layer_input(recipe, data.cohort, learnt.layer(data), learnt.form, allowed)]
    predicts = options.method != "formula"
    chosen = f", chosen by {listed(options.keep)}" if options.keep else ""
    signature = Signature(
        name=name,
        title=f"{_TITLES[options.method]} '{name}'",
        description=_description(data, predicts),
        population=f"Patients like those of the cohort '{data.cohort.name}'{chosen}.",
        inputs=inputs,
        clinical=[
            *data.clinical_inputs,
            *([groups.variable] if groups and groups.variable else []),
        ],
        model=learnt.model,
        classes=learnt.classes,
        time_unit=data.survival.unit if predicts else None,
        follow_up=learnt.follow_up,
        training=f"{patients_words(data)}; method {options.method}.",
    )
    score = learnt.out_of_bag
    if score is None:
        score = signature.model.score(learnt.x(data), signature.columns)
    sets = zip(groups.names, groups.masks, strict=True) if groups else [("Training", ...)]
    reference = [summary(label, score[rows]) for label, rows in sets]
    return signature.changed(reference=reference).with_own_checks()


def summary(label: str, scores: np.ndarray) -> ScoreSummary:
    known = scores[np.isfinite(scores)]
    sd = float(known.std(ddof=1)) if len(known) > 1 else 0.0
    return ScoreSummary(label=label, n=len(known), mean=float(known.mean()), sd=sd)


def patients_words(data: Training) -> str:
    counts = [f"{data.survival.event.sum():,} events"] if data.endpoint else []
    if data.groups:
        sides = zip(data.groups.masks, data.groups.names, strict=True)
        counts += [f"{rows.sum():,} {name}" for rows, name in sides]
    who = "patients" if data.endpoint else "samples"
    words = f"{len(data.cohort):,} {who} of the cohort '{data.cohort.name}' ({', '.join(counts)})"
    others = ", ".join(f"'{other.cohort.name}'" for other in data.further)
    return f"{words}, with {others} helping to choose the ratios" if others else words


def written_out(signature: Signature) -> Table:
    rows = [("Model", line) for line in signature.model.describe(signature.columns).splitlines()]
    for source in signature.inputs:
        steps = [transform.describe() for transform in source.transforms]
        if not steps and source.form == "log2" and source.scale:
            steps = [log2_wording(source.scale)]
        words = "; ".join(steps) or f"{source.form} values"
        rows.append((f"Inputs from {source.layer}", words))
    if signature.classes:
        rows.append(("Classes", signature.classes.rule))
    if baseline := getattr(signature.model, "baseline", None):
        pairs = zip(baseline.times, baseline.hazard, strict=True)
        hazards = "; ".join(f"{time:g}: {hazard:.5g}" for time, hazard in pairs)
        rows.append((f"H₀ by {signature.time_unit}, linear between", hazards))
    rows += [("Trained on", signature.training)] if signature.training else []
    frame = pd.DataFrame([*rows, ("SHA-256", signature.hash)], columns=["part", "text"])
    return Table("model", "The locked signature", frame, {"text": Column("Definition", "text")})


def _description(data: Training, predicts: bool) -> str:
    if not predicts and data.groups:
        return (
            f"A higher score points to {data.groups.names[0]}, a lower to {data.groups.names[1]}."
        )
    return f"A higher score means an earlier event of the endpoint '{data.survival.name}'."
