import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import f_oneway, linregress, norm

from analysis.data.gene_sets import built_in_sets
from analysis.data.layer import Layer
from analysis.data.survival import Survival
from analysis.errors import InputError
from analysis.models.scoring import score_cohort
from analysis.models.signature_file import signature_from
from analysis.steps.omics import lock
from analysis.study.plan import Plan
from analysis.study.ready_plans import ready_plans
from analysis.study.study import Study
from analysis.work import Progress
from tests.omic_data import omic_cohort
from tests.shared_data import shared
from tests.studies import make_cohort, run_one, run_steps

BOTH = {"layers": ["rna", "protein"], "covariates": ["age"]}
QUICK = {"repeats": 2, "iterations": 200, "horizon": 400}


def fitted(cohort, **options):
    return run_one(cohort, "multi-omic", **{**BOTH, "iterations": 800, **options})


def locked(result):
    return signature_from(result.outputs.signature, "test")


@cache
def comparison():
    return run_one(omic_cohort(1), "compare-layers", **BOTH, **QUICK)


def test_the_glioma_cohort_agrees_with_bglr():
    layers = ["rna", "protein", "copy_number"]
    cohort = {
        "clinical": "clinical.tsv",
        "layers": {name: {"file": f"{name}.tsv.gz", "scale": "as-is"} for name in layers},
        "endpoints": {
            "os": {"time": "os_days", "unit": "days", "event": "os_event", "event_value": 1}
        },
    }
    study = Study(
        Plan.parse({"cohort": {"g": cohort}}, ""), shared("data/cohorts/tcga-glioma-omics")
    )
    result = fitted(study.load(Progress())["g"].cohort, layers=layers, iterations=80_000)
    expected = pd.read_csv(shared("expected/multi_omic_variance.tsv"), sep="\t")
    found = result.table("variance").merge(result.table("convergence"))
    assert list(found["term"]) == list(expected["term"])
    errors = np.hypot(found["monte_carlo_se"], expected["monte_carlo_se"])
    assert ((found["mean"] - expected["mean"]).abs() < 4 * errors).all()
    both = pd.read_csv(shared("expected/multi_omic_fitted.tsv"), sep="\t").merge(
        result.table("fitted")
    )
    assert len(both) == len(result.table("fitted")) == 432
    assert np.sqrt(np.mean((both["log_days"] - both["log_time"]) ** 2)) < 0.015


def test_the_signature_gives_the_fitted_values_and_holds_no_patient(monkeypatch):
    monkeypatch.setattr(lock, "_CELLS_SCORED_AT_ONCE", 10_000)
    cohort = omic_cohort(1, 60, features=90, site=["a", "b", "c"] * 20)
    cohort.layer("rna").store[0] = 1
    cohort.layer("rna").store[1:4, 5] = np.nan
    result = fitted(cohort, covariates=["age", "site"])
    signature, score = locked(result), result.outputs.variables["score"]
    np.testing.assert_allclose(
        signature.model.intercept - score, result.table("fitted")["log_time"]
    )
    assert score_cohort(signature, cohort.take(np.array([5]))).score[0] == score.iloc[5]
    assert "rna:g0" not in signature.columns
    assert "study-0" not in json.dumps(result.outputs.signature)


def test_the_signature_predicts_for_new_patients_who_have_the_layers():
    result, new = fitted(omic_cohort(1, 240)), omic_cohort(2, 400)
    signature = locked(result)
    scores, survival = score_cohort(signature, new), new.endpoint()
    predicted = signature.model.survival(scores.x, signature.columns, np.array([0, 200.0]))
    assert (predicted[:, 0] == 1).all()
    assert predicted[survival.time > 200, 1].mean() > 0.8
    assert predicted[(survival.time < 200) & survival.event, 1].mean() < 0.5
    assert signature.model.spread**2 > result.table("variance")["mean"].iloc[-1]
    assert "better than age alone" in result.finding
    new.layer("protein").store[:30, 0] = np.nan
    assert "No value for" in score_cohort(signature, new).reason[0]


def test_the_order_of_patients_changes_nothing():
    cohort = omic_cohort(1, 40)
    tables = [fitted(one).table("variance") for one in (cohort, cohort.take(np.arange(40)[::-1]))]
    pd.testing.assert_frame_equal(*tables)


def test_a_treatment_needs_a_landmark_and_time_then_counts_from_it():
    cohort = omic_cohort(1, chemotherapy=["no", "yes"] * 60)
    with pytest.raises(InputError, match="Set 'landmark'"):
        fitted(cohort, treatments=["chemotherapy"])
    assert any("landmark" in note for note in fitted(cohort, covariates=["chemotherapy"]).notes)
    result = fitted(cohort, treatments=["chemotherapy"], landmark=90)
    assert result.table("fit")["n"][0] == (cohort.endpoint().time > 90).sum()
    signature = locked(result)
    model, x = signature.model, score_cohort(signature, cohort).x[:1]
    expected = norm.sf(np.log(210), model.intercept - model.score(x, [])[0], model.spread)
    np.testing.assert_allclose(model.survival(x, [], np.array([90, 300.0])), [[1, expected]])


def test_a_landmark_signature_is_validated_only_on_patients_past_the_landmark():
    new = replace(omic_cohort(2, samples=[f"new-{i}" for i in range(120)]), name="new")
    results = run_steps(
        [omic_cohort(1), new],
        {"analysis": "multi-omic", "cohort": "study", "landmark": 90, "iterations": 400, **BOTH},
        {"analysis": "validate", "cohort": "new", "signature": "multi-omic"},
    )
    assert f"In {(new.endpoint().time > 90).sum()} patients" in results["validate"].finding
    assert results["validate"].table("performance")["low"][0] > 0.6


def test_a_sample_that_lacks_much_of_a_layer_is_named():
    cohort = omic_cohort(1, 40)
    cohort.layer("rna").store[:20] = np.nan
    cohort.layer("rna").store[:40, 3] = np.nan
    assert any("rna is missing for study-0003. " in note for note in fitted(cohort).notes)


def test_the_paper_s_plan_runs_from_beta_values_to_a_signature():
    plain, plan = omic_cohort(1, 60, features=400), ready_plans()["bernal-rubio"]
    beta = expit(plain.layer("protein").store - 8 + (plain.clinical["age"].to_numpy() - 60) / 20)
    genes = [
        *dict.fromkeys(gene for one in built_in_sets("hallmark").members.values() for gene in one)
    ]
    layers = {"rna": plain.layer("rna"), "cpg": Layer.of("cpg", genes[:400], beta, "beta")}
    answers = plan.form(
        layers=list(layers), endpoint="os", covariates=["age"], age="age", methylation="cpg"
    )
    entries = [step.entry() for step in plan.steps(answers, Study(Plan.parse({}, ""), Path()))]
    results = run_steps(
        replace(plain, layers=layers),
        *(e | QUICK if e["analysis"] == "compare-layers" else e for e in entries),
    )
    assert "age with cpg" in results["components"].finding
    assert results["with-age"].table("genes")["q"].median() < 0.05
    assert "no gain over age alone" in results["beyond-age"].finding
    assert len(locked(results["omic-model"]).columns) == 801


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"covariates": ["age", "months"]}, "months is the same in all these patients, or follows"),
        ({"covariates": ["cured"]}, "cured=yes cannot be estimated"),
        ({"covariates": ["rna:g1"]}, "not a clinical column"),
        ({"layers": ["rna", "rna"]}, "named twice"),
        ({"keep": {"age": {"min": 75}}}, "at the very least"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_refused_in_words(options, words):
    plain = omic_cohort(1)
    cured = np.where(~plain.endpoint().event & (np.arange(120) < 30), "yes", "no")
    with pytest.raises(InputError, match=words):
        fitted(omic_cohort(1, months=12 * plain.clinical["age"].to_numpy(), cured=cured), **options)


def test_a_signal_gains_and_noise_does_not_although_it_gets_variance():
    result = comparison()
    assert "rna and all layers together improved on age alone" in result.finding
    assert "No gain was shown from protein" in result.finding
    shares = result.table("variance").set_index(["model", "term"])["share"]
    assert shares["clinical + protein", "protein"] > 0.05
    assert list(result.table("performance"))[:5] == ["model", "metric", "estimate", "low", "high"]


def test_the_tables_of_a_comparison_agree_with_each_other():
    result = comparison()
    performance = result.table("performance").set_index(["metric", "model"])["estimate"]
    for row in result.table("gains").itertuples():
        own = performance[row.metric]
        assert row.estimate == pytest.approx(own[row.model] - own["clinical"])
    means = result.table("monthly_auc").groupby("model")["estimate"].mean()
    np.testing.assert_allclose(means, performance["auc"][means.index])
    wins = result.table("wins").set_index(["model", "versus"])
    assert wins.loc[("rna", "protein")].tolist() == [1, 1]
    assert wins.loc[("protein", "rna")].tolist() == [0, 0]
    assert result.table("monthly_auc")["month"].max() == 13


def test_a_layer_alone_is_compared_with_chance_in_any_unit_of_time():
    cohort = omic_cohort(3, 60)
    years = replace(cohort, endpoints={"os": cohort.endpoint().in_unit("years")})
    options = {"layers": ["protein"], "repeats": 1, "iterations": 100}
    first, second = (run_one(one, "compare-layers", **options) for one in (cohort, years))
    assert "no gain over chance" in first.finding
    pd.testing.assert_frame_equal(first.table("monthly_auc"), second.table("monthly_auc"))


def test_few_events_and_extreme_times_leave_no_gap_in_a_comparison():
    cohort = omic_cohort(1, 60)
    time = np.r_[1e-6, 1e9, cohort.endpoint().time[2:]]
    rare = replace(
        cohort, endpoints={"os": Survival.of("os", "days", time, np.arange(60) % 10 == 0)}
    )
    result = run_one(rare, "compare-layers", layers=["rna"], repeats=2, iterations=100)
    for name in ("performance", "gains", "variance", "fit"):
        assert result.table(name).notna().all(axis=None)
    assert any("With 6 events" in note for note in result.notes)


def test_a_variable_that_was_chosen_by_these_outcomes_withholds_the_comparison():
    results = run_steps(
        omic_cohort(1),
        {"id": "cut", "analysis": "cut-point", "marker": "protein:g1"},
        {"analysis": "compare-layers", "layers": ["rna"], "covariates": ["cut.group"]},
    )
    assert results["compare-layers"].finding.startswith("Not computed")


def test_components_are_regressed_on_each_variable_s_known_values():
    rng = np.random.default_rng(1)
    age, site = rng.normal(60, 10, 45), np.array(["a", "b", "c"] * 15)
    values = rng.normal(size=(30, 45)) + np.outer(rng.normal(size=30), age) / 10
    age[0] = np.nan
    cohort = make_cohort(values, age=age, site=site, same=np.ones(45))
    result = run_one(cohort, "layer-components", layers=["rna"], covariates=["age", "site", "same"])
    z = (values.T - values.mean(axis=1)) / values.std(axis=1)
    components = np.linalg.svd(z)[0].T
    table = result.table("components").set_index(["covariate", "component"])
    line = linregress(age[1:], components[0, 1:])
    groups = f_oneway(*(components[9, site == level] for level in "abc"))
    assert len(table) == 20
    assert table["r_squared"]["age", 1] == pytest.approx(line.rvalue**2, rel=1e-4)
    assert table["p"]["age", 1] == pytest.approx(line.pvalue, rel=1e-3, abs=0)
    assert table["p"]["site", 10] == pytest.approx(groups.pvalue, rel=1e-3)
    assert "age with component 1 of rna" in result.finding
    assert any("same varies too little" in note for note in result.notes)


def test_a_layer_s_preparation_travels_in_the_signature():
    plain, rng = omic_cohort(1, 60), np.random.default_rng(1)
    dosages = rng.binomial(2, np.r_[[0.01] * 10, [0.4] * 30][:, None], (40, 60))
    snps = Layer.of("snp", [f"rs{i}" for i in range(40)], dosages, "as-is")
    cohort = replace(plain, layers={**plain.layers, "snp": snps})
    result = run_steps(
        cohort,
        {"id": "common", "analysis": "prepare", "layer": "snp", "min_allele_frequency": 0.1},
        {"id": "adjusted", "analysis": "prepare", "layer": "rna", "adjust": ["age"]},
        {"analysis": "multi-omic", "layers": ["common", "adjusted"], "iterations": 400},
    )["multi-omic"]
    signature = locked(result)
    assert [(one.layer, len(one.features)) for one in signature.inputs] == [
        ("snp", 30),
        ("rna", 60),
    ]
    expected = signature.model.intercept - result.table("fitted")["log_time"][7]
    assert score_cohort(signature, cohort.take(np.array([7]))).score[0] == pytest.approx(expected)
