import pandas as pd

from analysis.study.ready_plans import ready_plans
from gui.analyse.plan_pane import PlanPane
from tests.shared_data import shared


def test_the_neuroblastoma_chain_runs_by_clicks_and_is_judged_on_the_validation_half(
    user, monkeypatch
):
    (comparison,) = (s for s in ready_plans()["han-neuroblastoma"].step if s["id"] == "comparison")
    monkeypatch.setitem(comparison, "draws", 19)  # Only to save time: no later step rests on it.
    folder = shared("data/cohorts/seqc-neuroblastoma")
    files = [folder / name for name in ("genes.tsv.gz", "transcripts.tsv.gz", "clinical.tsv")]
    user.click("Subtypes from gene modules")
    user.click("Add files", files)
    user.click("These counts are right")
    user.click("Next")
    user.click("Next")
    form = user.window.findChild(PlanPane).options.form
    first, second = next(iter(user.study.plan.cohorts.values())).layers
    user.fill(
        form, first=first, second=second, split="split", training="Training",
        validation="Validation", subgroup="high_risk", within="Y", staging="inss_stage",
    )  # fmt: skip
    user.click("Run")
    user.wait_until(lambda: user.study.result("subtypes") or user.problems())
    assert not user.problems()
    result = user.study.result("subtypes")
    clinical = pd.read_table(files[2], index_col=0)
    cohort = user.study.assembled(folder.name).cohort
    training = cohort.samples.isin(clinical.index[clinical["split"] == "Training"])
    assert set(result.outputs.saw) == set(cohort.patients[training])
    for table, half in (("clusters", "Training"), ("placed", "Validation")):
        chosen = (clinical["split"] == half) & (clinical["high_risk"] == "Y")
        assert set(result.table(table)["sample"]) == set(clinical.index[chosen])
    assert "held-out patients (log-rank" in result.finding
