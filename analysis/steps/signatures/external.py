"""A locked signature against the survival of patients that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort
from analysis.data.survival import Survival, length_in
from analysis.data.variable import Variable
from analysis.models.clinical import clinical_values
from analysis.models.folds import Fold, make_folds
from analysis.models.kinds.centroids import Centroids
from analysis.models.kinds.logistic import HIGH, LOW, Logistic
from analysis.models.resampling import c_metric, cross_validate, held_out_gain
from analysis.models.scoring import Scores
from analysis.models.signature import ClinicalInput, Signature
from analysis.results.figures import Figure
from analysis.results.wording import and_words, p_words
from analysis.stats.inference import Estimate, Interval
from analysis.stats.survival.concordance import harrell_c, uno_c
from analysis.stats.survival.cox import fit_cox, hazard_ratios
from analysis.stats.survival.logrank import logrank
from analysis.steps.parts.added_value import added_value
from analysis.steps.parts.result_part import ResultPart
from analysis.steps.parts.survival_curves import tests_table
from analysis.steps.parts.survival_options import chosen_times
from analysis.steps.parts.two_classes import metric_row
from analysis.steps.signatures.metrics import Row, estimate_row, gain_row
from analysis.steps.signatures.predictions import AtHorizon
from analysis.steps.signatures.risk_groups import curves_by_group
from analysis.steps.signatures.trial import cox_risk
from analysis.work import Progress

_ONE_CLASS = (
    "Every classed patient is on one side of the cut-off, which suggests that it does not carry "
    "over to this laboratory or population. Do not use these classes or predicted risks. "
    "'Recalibrate a signature' makes a version for such data, which needs its own validation."
)
_FOLDS, _REPEATS = 5, 10


@dataclass(frozen=True, eq=False)
class External:
    """One scored sample with follow-up for each patient."""

    signature: Signature
    cohort: Cohort
    survival: Survival
    scores: Scores
    sign: int

    @property
    def stratum(self) -> np.ndarray:
        """Scores compare only within the groups that have a risk model each."""
        model = self.signature.model
        return (
            model.part(self.scores.x)
            if isinstance(model, Logistic)
            else np.zeros(len(self.cohort), int)
        )

    @property
    def strata(self) -> dict[str, np.ndarray]:
        model = self.signature.model
        names = [part.group for part in model.parts] if isinstance(model, Logistic) else [""]
        masks = {name: self.stratum == place for place, name in enumerate(names)}
        return {name: rows for name, rows in masks.items() if rows.any()}

    @property
    def risk(self) -> np.ndarray:
        """Higher is worse."""
        model = self.signature.model
        own = model.log_odds(self.scores.x) if isinstance(model, Logistic) else self.scores.score
        return self.sign * own

    @property
    def in_sds(self) -> np.ndarray:
        risk = self.risk.astype(float)
        for rows in self.strata.values():
            risk[rows] = (risk[rows] - risk[rows].mean()) / (risk[rows].std() or 1)
        return risk

    @property
    def levels(self) -> list[str]:
        """The class of low risk, then that of high risk; or subtypes, which have no order."""
        classes = self.signature.classes
        if isinstance(self.signature.model, Centroids):
            return list(self.signature.model.centres)
        return ([classes.below, classes.above] if classes else [LOW, HIGH])[:: self.sign]

    def c_index(self, score: np.ndarray) -> Estimate:
        return harrell_c(score, self.survival.time, self.survival.event, groups=self.stratum)

    def overall_rows(self) -> list[Row]:
        time, event, risk = self.survival.time, self.survival.event, self.risk
        last = max(self.survival.horizons(), default=float(np.quantile(time, 0.9)))
        fit = fit_cox(self.in_sds, time, event, strata=self.stratum)
        ratio = Interval(*(float(value[0]) for value in hazard_ratios(fit.beta, fit.se)))
        rows = [
            estimate_row("c_index", self.c_index(risk)),
            estimate_row("uno_c", uno_c(risk, time, event, last, groups=self.stratum), time=last),
            metric_row("hr_per_sd", ratio, p=float(fit.p[0])),
        ]
        return rows + [
            estimate_row("c_index", harrell_c(risk[own], time[own], event[own]), group=name)
            for name, own in self.strata.items()
            if name
        ]

    def horizons(self, times: Sequence[float]) -> list[AtHorizon]:
        signature, survival, scores = self.signature, self.survival, self.scores
        factor = length_in(survival.unit, of=signature.time_unit or survival.unit)
        if isinstance(signature.model, Logistic):
            wanted = [(part.group, part.horizon * factor) for part in signature.model.parts]
        else:
            chosen, usual = chosen_times(times, survival), [survival.years(n) for n in (1, 3, 5)]
            chosen = chosen if times else [at for at in chosen if at in usual] or chosen
            wanted = [("", at) for at in chosen]
        high = np.where(scores.label == "", np.nan, scores.label == self.levels[1])
        found = []
        for name, at in wanted:
            if (rows := self.strata.get(name)) is None:
                continue
            risk, moment = np.full(len(high), np.nan), np.array([at / factor])
            if signature.time_unit:
                alive = signature.model.survival(scores.x, signature.columns, moment)
                risk = risk if alive is None else np.where(scores.comparable, 1 - alive[:, 0], risk)
            values = self.risk[rows], risk[rows], high[rows]
            found.append(AtHorizon(name, at, survival.take(rows), *values))
        return found

    def curves(self) -> ResultPart:
        """The classes were fixed before these outcomes were seen, so the plain test holds."""
        label, survival = self.scores.label, self.survival
        if not (known := label != "").any():
            return ResultPart()
        test = logrank(
            label[known], survival.time[known], survival.event[known], self.stratum[known]
        )
        words = f"Log-rank {p_words(test.test.p)}" if test.test.df else ""
        groups = pd.Categorical(label).set_categories(self.levels)
        panels, table = curves_by_group(groups, survival, self.strata, words, "The locked classes")
        caption = "The rule for the classes was locked beforehand. Bands are 95% log-log bands."
        name = "logrank_stratified" if len(self.strata) > 1 else "logrank"
        tested = f"; log-rank {p_words(test.test.p)}" if words else ""
        counts = and_words([f"{level} (n = {np.sum(label == level):,})" for level in self.levels])
        return ResultPart(
            f"The locked classes are {counts}{tested}.",
            "The locked classes were compared by the log-rank test.",
            (table, tests_table({name: test.test})),
            (Figure("curves", "Survival by locked class", panels, caption, len(panels)),),
            notes=(_ONE_CLASS,) if self.signature.classes and len(set(label[known])) == 1 else (),
        )

    def beside_clinical(
        self, inputs: Sequence[ClinicalInput], seed: int, progress: Progress
    ) -> tuple[list[Row], ResultPart]:
        """The clinical model is fitted here, so its C is cross-validated."""
        if not inputs or self.survival.event.sum() < _FOLDS:
            return [], ResultPart(
                "It was not set beside clinical variables, so its added value is unknown."
            )
        clinical, survival = clinical_values(inputs, self.cohort)[0], self.survival
        designs = {"clinical": clinical, "combined": np.column_stack([clinical, self.risk])}
        strata = list(self.strata.values())

        def learn(fold: Fold) -> tuple[dict[str, np.ndarray], None]:
            return {name: cox_risk(x, survival, strata, fold) for name, x in designs.items()}, None

        folds = make_folds(
            self.cohort.patients,
            _FOLDS,
            seed,
            strata=[self.stratum, survival.event],
            repeats=_REPEATS,
        )
        models = cross_validate(learn, folds, progress).models
        metric = c_metric(survival.time, survival.event)
        alone, both = (models[name].estimate_within(strata, metric) for name in designs)
        rows = [
            estimate_row("c_index_clinical", alone),
            estimate_row("c_index_combined", both),
            # The score is locked: the folds learn only its one slope.
            gain_row("c_index", held_out_gain(both, alone, correlated=False)),
        ]
        names = [item.name for item in inputs]
        grouping = self.signature.clinical[-1].name.casefold() if len(strata) > 1 else None
        names += [column for column in self.cohort.clinical if column.casefold() == grouping]
        score = Variable("The score (per SD)", pd.Series(self.in_sds, index=self.cohort.samples))
        added = added_value(self.cohort, survival.name, score, names)
        methods = (
            f"Cox models of the clinical variables with and without the score were compared by a "
            f"likelihood-ratio test, and by their C in {folds.words}."
        )
        return rows, replace(added, methods=methods)
