"""From a posterior to a signature: each feature's mean, SD and weight, and no patient's row."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.models.clinical import clinical_input
from analysis.models.kinds.lognormal import LogNormal
from analysis.models.learners.training import risk_classes
from analysis.models.locking import layer_input
from analysis.models.signature import Signature
from analysis.results.result import Outputs
from analysis.results.wording import and_words
from analysis.stats.bayes.gibbs import Posterior
from analysis.stats.scaling import feature_scaling
from analysis.steps.frame.context import Context
from analysis.steps.omics.omic_data import OmicData
from analysis.steps.score import Scorer
from analysis.steps.signatures.lock import summary
from analysis.work import Progress

_MISSING_ALLOWED = 0.1
_CELLS_SCORED_AT_ONCE = 2e7  # Scoring holds several copies of patients × features.


@dataclass(frozen=True)
class LockedOmics:
    signature: Signature
    progress: Progress

    def apply(self, cohort: Cohort) -> Outputs:
        scorer, parts = Scorer(self.signature, {}), []
        size = max(1, int(_CELLS_SCORED_AT_ONCE / len(self.signature.columns)))
        for start in range(0, len(cohort), size):
            self.progress.report(start / len(cohort))
            rows = np.arange(start, min(start + size, len(cohort)))
            parts.append(scorer.apply(cohort.take(rows)).variables)
        return Outputs(pd.concat(parts), signature=self.signature.data())


def lock(
    context: Context, data: OmicData, posterior: Posterior, spread: float, progress: Progress
) -> Signature:
    cohort, survival, inputs, parts = data.cohort, data.survival, [], []
    count = len(data.kernels)
    for at, (name, kernel) in enumerate(data.kernels.items()):
        layer, dual = cohort.layer(name), kernel.dual(posterior.effects[at])
        found = _feature_weights(layer, dual, progress.item(at, count))
        varying = layer.take_features(np.flatnonzero(found[1]))
        inputs.append(layer_input(context.recipe(name), cohort, varying, "log2", _MISSING_ALLOWED))
        parts.append(found[:, found[1] > 0])
    x, coefficients = data.design.x, posterior.coefficients.mean(axis=(0, 1))
    clinical = replace(scaling := feature_scaling(x.T), sd=np.where(scaling.sd > 0, scaling.sd, 1))
    means, sds, weights = np.hstack(
        [*parts, [clinical.mean, clinical.sd, coefficients[1:] * clinical.sd]]
    ).tolist()
    intercept = float(coefficients[0] + clinical.mean @ coefficients[1:])
    scores, name = intercept - posterior.fitted, context.step.id
    at_risk = f", still followed after {data.landmark:g} {survival.unit}"
    return Signature(
        name=name,
        title=f"Multi-omic model '{name}'",
        description=f"A higher score means an earlier event of the endpoint '{survival.name}': "
        "0.69 more halves the expected time.",
        population=f"Patients like those of the cohort '{cohort.name}'"
        f"{at_risk * bool(data.landmark)}.",
        inputs=inputs,
        clinical=[clinical_input(cohort.variable(term.name)) for term in data.design.terms],
        model=LogNormal(
            means=means,
            sds=sds,
            weights=weights,
            intercept=intercept,
            spread=spread,
            landmark=data.landmark,
        ),
        classes=risk_classes(scores),
        time_unit=survival.unit,
        follow_up=_rounded_down(float(survival.time.max())),
        landmark=data.landmark or None,
        training=f"{data.patients_words} of the cohort '{cohort.name}'; Bayesian log-normal "
        f"model of {and_words([*data.everything.clinical, *data.kernels])}.",
        reference=[summary("Training", scores)],
    ).with_own_checks()


def _feature_weights(layer: Layer, dual: np.ndarray, progress: Progress) -> np.ndarray:
    """Rows of means, SDs and weights Zᵀ K⁺ u."""
    parts = []
    for block in layer.blocks("log2", progress):
        scaling = feature_scaling(block)
        parts.append([scaling.mean, scaling.sd, scaling.z_scores(block) @ dual])
    return np.hstack(parts)


def _rounded_down(time: float) -> float:
    """To two figures, so that it is no patient's time."""
    step = 10 ** (np.floor(np.log10(time)) - 1)
    return float(f"{np.floor(time / step) * step:.2g}")
