"""What a comparison of two groups hides: everyone else, censoring, and the clinical variables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort
from analysis.data.survival import Survival
from analysis.data.variable import Variable
from analysis.errors import InputError
from analysis.results.tables import Table
from analysis.results.wording import and_words, interval_words, p_words
from analysis.stats.inference import ChiSquare
from analysis.stats.learning.logistic import fit_logistic
from analysis.stats.survival.concordance import harrell_c
from analysis.stats.survival.time_accuracy import time_auc
from analysis.steps.parts.added_value import added_value
from analysis.steps.parts.comparison import Comparison
from analysis.steps.parts.cox_model import CoxModel
from analysis.steps.parts.design import design_of, term_variables
from analysis.steps.parts.result_part import ResultPart
from analysis.steps.parts.survival_curves import GroupCurves, tests_table

_NO_DEVIANCE = 1e-3


def in_all_patients(
    cohort: Cohort,
    endpoint: str | None,
    marker: str,
    sign: int,
    classes: Variable,
    times: Sequence[float],
    covariates: Sequence[str],
) -> ResultPart:
    """`cohort` has one sample with follow-up a patient; `classes` saw none of their outcomes."""
    survival, score = cohort.endpoint(endpoint), cohort.variable(marker)
    if not survival.event.any():
        return ResultPart(notes=("No patient had an event, so survival could not be analysed.",))
    table = _accuracy(cohort, survival, score, sign, times or survival.horizons()[:3])
    c = table.frame.iloc[0]
    curves = GroupCurves.of(classes, survival)
    logrank = curves.logrank().test
    words = (
        f"In all {len(cohort):,} patients, with censoring, Harrell's C is "
        f"{interval_words(c['estimate'], c['low'], c['high'])}"
    )
    words += " with a low score taken as high risk" * (sign < 0)
    words += f", and log-rank {p_words(logrank.p)} by {classes.name}." if logrank.df else "."
    methods = (
        "In all patients with follow-up, the score was judged by Kaplan-Meier curves, Harrell's C, "
        "the AUC with censoring weights and a Cox model (Efron ties)"
    )
    tables = table, curves.table(), tests_table({"logrank": logrank}, "Test of the survival curves")
    if not covariates:
        return ResultPart(words, f"{methods}.", tables, (curves.figure(),), tuple(curves.notes()))
    gain = added_value(cohort, endpoint, score, covariates)
    return ResultPart(
        f"{words} {gain.finding}".strip(),
        f"{methods}, alone and adjusted for {and_words(covariates)}.",
        (*tables, *gain.tables),
        (curves.figure(), *gain.figures),
        (*curves.notes(), *gain.notes),
    )


def _accuracy(
    cohort: Cohort, survival: Survival, score: Variable, sign: int, times: Sequence[float]
) -> Table:
    outcome = sign * score.numbers(), survival.time, survival.event
    found, wording = {"c_index": harrell_c(*outcome)}, {"c_index": "Harrell's C"}
    for at in times:
        if at < survival.time.max():
            found[f"auc_{at:g}"] = time_auc(*outcome, at)
            wording[f"auc_{at:g}"] = f"AUC at {at:g} {survival.unit}"
    rows = [(name, one.value, one.low, one.high, np.nan) for name, one in found.items()]
    ratio = CoxModel(design_of(cohort, [score.name]), survival).estimates.iloc[0]
    rows.append(("hr", ratio["hr"], ratio["low"], ratio["high"], ratio["p"]))
    wording["hr"] = "Hazard ratio for each unit, unadjusted"
    frame = pd.DataFrame(rows, columns=["metric", "estimate", "low", "high", "p"])
    title = f"All {len(cohort):,} patients, with censoring ({survival.event.sum():,} events)"
    return Table("all_patients", title, frame, wording=wording)


def beside_clinical(groups: Comparison, marker: str, covariates: Sequence[str]) -> ResultPart:
    """Does the score help a logistic model of the clinical variables to tell the groups apart?"""
    names = and_words(covariates)
    try:
        cohort = groups.cohort.complete(term_variables(covariates))
        clinical = design_of(cohort, covariates).x
    except InputError as error:
        return ResultPart(notes=(f"{marker} could not be adjusted for {names}. {error}",))
    case = groups.is_case[groups.cohort.samples.isin(cohort.samples)]
    if min(case.sum(), (~case).sum()) < clinical.shape[1] + 2:
        return ResultPart(notes=(f"Too few samples in a group to adjust {marker} for {names}.",))
    score = cohort.variable(marker).numbers()
    base, full = (fit_logistic(x, case) for x in (clinical, np.column_stack([clinical, score])))
    if base.deviance < _NO_DEVIANCE:
        return ResultPart(f"These groups are told apart without error by {names} alone.")
    gain = ChiSquare(max(base.deviance - full.deviance, 0.0), full.rank - base.rank)
    frame = pd.DataFrame(
        [
            (names, len(case), base.deviance, np.nan, np.nan, np.nan),
            (f"with {marker}", len(case), full.deviance, gain.statistic, gain.df, gain.p),
        ],
        columns=["model", "n", "deviance", "statistic", "df", "p"],
    )
    verdict = "adds to" if gain.p < 0.05 else "shows no added value over"
    separated = "A logistic model separates some samples perfectly, so its p-value is only rough."
    return ResultPart(
        f"In telling these groups apart it {verdict} {names} (likelihood-ratio {p_words(gain.p)}).",
        f"Logistic models of the groups on {names}, with and without the score, were compared by "
        "the likelihood-ratio test.",
        (Table("adjusted_groups", "The groups, beside the clinical variables", frame),),
        notes=(separated,) if full.separated else (),
    )
