import json
from dataclasses import replace

import numpy as np
import pytest

from analysis.data.layer import Layer
from analysis.errors import InputError
from analysis.models.kinds.centroids import Centroids
from analysis.models.scoring import score_cohort
from analysis.models.signature import LayerInput, Signature
from analysis.models.signature_file import save_signature, signature_from
from analysis.stats.survival import calibration
from analysis.stats.survival.concordance import harrell_c
from tests.signature_cohorts import metric, simulated, with_planted_ratios
from tests.studies import run_one, run_steps

BUILD = {"id": "built", "analysis": "build-signature", "cohort": "study", "top": 10}
BUILD |= {"folds": "hold-out", "permutations": 0, "inner_folds": 3}
VALIDATE = {"analysis": "validate", "signature": "built", "cohort": "new", "random_sets": 0}
TRAINING = simulated(1, 300, planted=8, unit="array")


def on_another_platform(cohort, without=()):
    layer = cohort.layer()
    kept = [i for i, name in enumerate(layer.names) if name not in without]
    values = (layer.log2() * 0.5 + np.arange(len(layer.names))[:, None] % 5)[kept]
    other = Layer.of("rna", [layer.names[i] for i in kept], values, "log2", "tpm")
    return replace(cohort, layers={"rna": other})


def test_a_true_model_validates_with_good_calibration():
    new = simulated(2, 600, 200, planted=8, name="new", unit="array")
    test = VALIDATE | {"covariates": ["years"], "random_sets": 50}
    built, result = run_steps([TRAINING, new], BUILD, test).values()
    signature, survival = signature_from(built.outputs.signature, "test"), new.endpoint()
    c = harrell_c(score_cohort(signature, new).score, survival.time, survival.event).value
    assert metric(result, "c_index").estimate == pytest.approx(c)
    assert c > 0.75
    assert metric(result, "calibration_slope").estimate == pytest.approx(1, abs=0.25)
    assert metric(result, "observed_expected").estimate == pytest.approx(1, abs=0.15)
    assert metric(result, "brier").high < metric(result, "brier_null").estimate
    assert metric(result, "c_index_gain").low > 0.2
    assert result.table("random_sets")["rank"].tolist() == [1]
    assert result.outputs.signature["hash"] == signature.hash
    assert "600 patients" in result.outputs.signature["validations"][-1]


def test_training_patients_are_left_out_and_a_file_does_not_hide_them(tmp_path):
    build = BUILD | {"keep": {"years": {"max": 60}}}
    built, result = run_steps(TRAINING, build, VALIDATE | {"cohort": "study"}).values()
    older = int((TRAINING.clinical["years"] > 60).sum())
    assert f"In {older} patients" in result.finding
    (tmp_path / "s.json").write_text(json.dumps(built.outputs.signature), encoding="utf-8")
    from_file = VALIDATE | {"cohort": "study", "signature": str(tmp_path / "s.json")}
    with pytest.raises(InputError, match="built this signature"):
        run_steps(TRAINING, build, from_file)


def test_another_platform_gets_no_classes_until_it_is_recalibrated():
    new, third = (
        on_another_platform(simulated(seed, 300, planted=8, name=name))
        for seed, name in ((2, "new"), (3, "third"))
    )
    adapt = {"analysis": "recalibrate", "signature": "built", "cohort": "new"}
    same = VALIDATE | {"id": "same", "signature": "recalibrate"}
    after = same | {"id": "after", "cohort": "third"}
    results = run_steps([TRAINING, new, third], BUILD, VALIDATE, adapt, same, after)
    assert "groups" not in [table.name for table in results["validate"].tables]
    assert any("fail the scale check" in note for note in results["validate"].notes)
    signature = results["recalibrate"].outputs.signature
    assert "new signature" in signature["description"]
    assert signature["validations"] == []
    assert results["same"].finding.startswith("Not computed")
    assert metric(results["after"], "observed_expected").estimate == pytest.approx(1, abs=0.2)
    assert results["after"].table("groups")["n"].min() > 120


def test_absent_genes_are_named_and_can_be_done_without():
    new = on_another_platform(simulated(2, planted=8, name="new"), ["g0"])
    adapt = {"analysis": "recalibrate", "signature": "built", "cohort": "new"}
    with pytest.raises(InputError, match=r"g0.*allow_absent"):
        run_steps([TRAINING, new], BUILD, adapt)
    results = run_steps([TRAINING, new], BUILD, VALIDATE, adapt | {"allow_absent": True})
    assert "no row for g0" in results["validate"].finding
    assert results["recalibrate"].outputs.variables["score"].notna().all()


def test_risk_models_are_judged_within_their_groups_in_any_unit_of_time():
    new = with_planted_ratios(2, name="new")
    monthly = replace(new, endpoints={"os": new.endpoint().in_unit("months")})
    build = BUILD | {"method": "ratio-logistic", "group": "grade", "case": "IV"}
    adapt = {"analysis": "recalibrate", "signature": "built", "cohort": "new"}
    days, months = (
        run_steps([with_planted_ratios(1), cohort], build, VALIDATE, adapt)
        for cohort in (new, monthly)
    )
    table = days["validate"].table("performance")
    assert table.query("metric == 'auc'")["group"].tolist() == ["IV", "III"]
    assert table["estimate"].to_numpy() == pytest.approx(
        months["validate"].table("performance")["estimate"].to_numpy()
    )
    assert months["recalibrate"].outputs.variables["class"].value_counts().tolist() == [200, 200]


def test_a_formula_is_validated_on_two_classes_whichever_is_named_the_case():
    new = simulated(2, planted=8, name="new", unit="array")
    build = BUILD | {"method": "formula", "group": "tissue", "case": "tumour"}
    tests = [
        VALIDATE | {"id": case, "group": "tissue", "case": case, "covariates": ["years"]}
        for case in ("tumour", "normal")
    ]
    _, tumour, normal = run_steps([TRAINING, new], build, *tests).values()
    assert metric(tumour, "auc").estimate == pytest.approx(metric(normal, "auc").estimate)
    assert metric(tumour, "sensitivity").estimate == metric(normal, "specificity").estimate > 0.7


def test_subtypes_are_judged_by_class_and_never_by_their_distance(tmp_path):
    subtypes = Signature(
        name="subtypes",
        inputs=[LayerInput(features=["g0", "g1"], form="log2")],
        model=Centroids(centres={"1": [7, 7], "2": [9, 9]}, weights=[1, 1]),
    )
    save_signature(subtypes, tmp_path / "s.json")
    result = run_one(TRAINING, "validate", signature=str(tmp_path / "s.json"), covariates=["years"])
    assert result.table("tests")["p"].iloc[0] < 1e-6
    assert "performance" not in [table.name for table in result.tables]


def test_without_censoring_net_benefit_and_calibration_are_plain_counts():
    time, event = np.arange(1.0, 11), np.ones(10, bool)
    treated = np.array([1, 1, 1, 0, 0, 1, 0, 0, 0, 0], bool)
    assert calibration.net_benefit(treated, time, event, 4, 0.2) == pytest.approx(0.3 - 0.1 / 4)
    risk = np.repeat([0.6, 0.1], 5)
    groups = calibration.calibration_groups(risk, time, event, 4)
    assert [group.observed for group in groups] == pytest.approx([0, 0.8])
    found = calibration.observed_over_expected(risk, time, event, 4)
    assert found.estimate == pytest.approx(0.4 / 0.35)


def test_a_cut_off_that_leaves_everyone_in_one_class_is_warned_of_first():
    new = simulated(2, 200, planted=8, name="new", unit="array")
    built, both = run_steps([TRAINING, new], BUILD, VALIDATE).values()
    low = score_cohort(signature_from(built.outputs.signature, "test"), new).label == "low"
    one = run_steps([TRAINING, new.take(low)], BUILD, VALIDATE)["validate"]
    assert "one side of the cut-off" in one.notes[0]
    assert not any("one side" in note for note in both.notes)
