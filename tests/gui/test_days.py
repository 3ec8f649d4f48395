"""Whole days of work, by clicks alone."""

import json

import docx
import openpyxl
import pandas as pd
import pytest
from pypdf import PdfReader

from analysis.study.plan import load_plan
from analysis.study.study import Study
from analysis.work import Progress
from tests.shared_data import shared

AWKWARD = ["=1+1", "#let x", "<b>bold</b>", "$a_b$", "../x", "Müller & Søn"]


def text_of(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(pdf).pages).split())


def add_cohort(user, lab, folder, name, *kinds, samples=None):
    """With the first 30 features of each layer, which keeps resampling short."""
    files = [folder / f"{name}_{kind}.tsv" for kind in kinds]
    for file in files:
        table = pd.read_table(lab / f"simulated_{file.name}", index_col=0)
        table.iloc[:30, :samples].to_csv(file, sep="\t")
    user.click("Add files", [*files, lab / f"simulated_{name}_clinical.tsv"])
    if "methylation" in kinds:
        user.click("Methylation")  # Values from 0 to 1 are asked about.
        user.open_part("Follow-up")
    user.click("These counts are right")


def test_thirty_new_patients_get_a_page_each_in_at_most_eight_clicks(user, lab, tmp_path):
    table = pd.read_table(lab / "simulated_validation_expression.tsv", index_col=0).iloc[:40, :30]
    names = [*AWKWARD, *table.columns[len(AWKWARD) :]]
    book = openpyxl.Workbook()
    for line in (["gene", *names], *table.itertuples()):
        book.active.append(list(line))
    book.active["B1"].data_type = "s"
    book.save(tmp_path / "lab.xlsx")

    user.click("Score new patients")
    user.click("Add files", [tmp_path / "lab.xlsx"])
    unit = user.wizard.page.panel.picks["unit"]
    user.enter(unit, "rsem-uq")
    user.wait()
    user.click("Next")
    user.click("Next")
    user.click("Run")
    user.click("Save patient pages", tmp_path)

    assert user.clicks <= 8
    assert user.sees("Saved 30 patient pages")
    scores = user.study.result("score").table("scores")
    assert list(scores["sample"]) == names
    assert set(scores["class"]) >= {"short", "long"}
    pages = [text_of(path) for path in (tmp_path / "patient-pages").glob("*.pdf")]
    assert [sum(name in page for page in pages) for name in names] == [1] * 30


def test_a_signature_is_discovered_validated_and_written_up(user, lab, tmp_path, home):
    user.click("Discover in one cohort")
    add_cohort(user, lab, tmp_path, "validation", "expression")
    user.click("+ Another cohort")
    add_cohort(user, lab, tmp_path, "discovery", "expression")
    user.click("Next")
    user.click("Next")
    user.click("Run", wait=False)
    user.click("Cancel")
    user.open_step(1)
    user.click("Change options")
    user.fill(user.pane.options.form, folds=3, permutations=0)  # Only to save time.
    user.click("Run")
    user.menu("Run all that is out of date")
    assert not user.problems()
    first, second = user.study.plan.cohorts
    steps = user.study.plan.steps
    assert (steps["signature"].options.cohort, steps["validation"].options.cohort) == (
        first,
        second,
    )
    performance = user.study.result("validation").table("performance").set_index("metric")
    assert performance.loc["c_index", "low"] > 0.6

    user.open_step(1)
    user.pane.handover.add_to_library()
    user.wait()
    assert len(list((home / "signatures").glob("*.json"))) == 1

    user.click("Next")
    user.click("Survival screen")  # Not for the paper.
    user.type(user.wizard.page.study_title, "A new signature", enter=True)
    user.click("Word document", tmp_path / "paper.docx")
    written = "\n".join(part.text for part in docx.Document(tmp_path / "paper.docx").paragraphs)
    assert "A new signature" in written
    assert user.study.result("validation").finding[:40] in written
    assert user.study.result("screen").finding[:40] not in written


def test_a_multi_omic_study_ends_in_a_workbook(user, lab, tmp_path):
    user.click("Compare omic layers")
    add_cohort(user, lab, tmp_path, "discovery", "expression", "methylation", samples=80)
    user.click("Next")
    user.click("Next")
    assert user.sees("Still to fill in: Clinical variables")
    user.fill(user.pane.options.form, covariates=["age", "idh"])
    user.click("Run")
    assert {user.study.state(step) for step in user.study.plan.steps} == {"done"}, user.problems()
    layers = next(iter(user.study.plan.cohorts.values())).layers
    variance = user.study.result("omic-model").table("variance")
    assert len(layers) == 2
    assert {*layers, "residual"} <= set(variance["term"])
    user.click("Next")
    user.click("Excel workbook", tmp_path / "study.xlsx")
    assert any(
        "variance" in name for name in openpyxl.load_workbook(tmp_path / "study.xlsx").sheetnames
    )


def test_the_glioma_study_by_clicks_matches_r_and_ends_in_a_report(user, tmp_path):
    folder = shared("data/cohorts/tcga-glioma")
    known = json.loads(shared("expected/f1_statistics.json").read_text(encoding="utf-8"))
    user.click("New study")
    user.click("Add files", [folder / "expression.tsv.gz", folder / "clinical.tsv"])
    user.click("These counts are right")
    user.enter(user.open_part("Patients to use").editor, {"use_for_survival": ["1"]})
    user.wait_until(lambda: not user.wizard.page.missing())
    user.click("Next")
    user.click("Next")

    user.analyse("Score patients", "f1", signature="glioma-f1")
    curves = user.analyse("Kaplan-Meier", group="f1.class")
    columns = ["group", "n", "events", "median"]
    assert curves.table("groups")[columns].to_dict("records") == [
        {name: group[name] for name in columns} for group in known["kaplan_meier"]
    ]
    logrank = curves.table("tests").iloc[0]
    assert {name: logrank[name] for name in known["logrank"]} == pytest.approx(
        known["logrank"], rel=1e-6, abs=0
    )
    adjusted = ["f1.score", "age", "idh"]
    for key, options in {
        "cox_f1": {"terms": ["f1.score"]},
        "cox_f1_age_idh": {"terms": adjusted},
        "cox_f1_age_idh_breslow": {"terms": adjusted, "ties": "breslow"},
    }.items():
        terms = user.analyse("Cox model", **options).table("terms")
        for name in ("beta", "se", "p"):
            expected = [term[name] for term in known[key]["terms"]]
            assert list(terms[name]) == pytest.approx(expected, rel=1e-6, abs=0)
    evaluated = user.analyse("Evaluate a score", marker="f1.score", short=365, long=1095)
    auc = evaluated.table("performance").set_index("metric").loc["auc", "estimate"]
    assert auc == pytest.approx(known["extremes"]["auc"], rel=1e-6)

    user.click("Next")
    user.click("Evaluate a score")
    user.click("PDF report", tmp_path / "report.pdf")
    report = text_of(tmp_path / "report.pdf")
    assert "3.0e-10" in report
    assert "no added value" in report
    assert "For research use only" in report

    user.menu("Save the plan…", tmp_path / "plan.toml")
    assert load_plan(tmp_path / "plan.toml").steps == user.study.plan.steps
    alone = Study.from_plan_file(tmp_path / "plan.toml")
    alone.run(Progress(), ["cox-2"])
    pd.testing.assert_frame_equal(
        alone.result("cox-2").table("terms"), user.study.result("cox-2").table("terms")
    )
