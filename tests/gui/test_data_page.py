import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui.table_view import TableView
from tests.shared_data import shared

EXPRESSION = "gene,A1,A2,A3,A4\nEGFR,100.5,200,300,400\nTP53,5,6,7,8\n"
CLINICAL = (
    "patient,age,stage,months,censor\nA1,40,I,10,1\nA2,55,II,20,1\nA3,60,III,30,0\nA4,70,III,40,1\n"
)


@pytest.fixture
def page(user):
    user.window.new_study()
    user.wait()
    return user.wizard.page


@pytest.fixture
def add(user, page, tmp_path):
    def add_files(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        user.click("Add files", [tmp_path / f"{name}.csv" for name in texts])

    return add_files


def settle(user):
    """Typing is acted on after a pause."""
    user.wait_until(lambda: "not been read" not in user.wizard.page.missing(), 30)
    user.wait()


def open_part(user, title):
    parts = user.wizard.page.parts
    at = next(i for i, line in enumerate(parts.lines) if line.title.startswith(title))
    centre = parts.visualItemRect(parts.item(at)).center()
    QTest.mouseClick(parts.viewport(), Qt.MouseButton.LeftButton, pos=centre)
    user.wait()
    return user.wizard.page.panel


def choose(user, pick, words):
    user.choose(pick.combo, words)
    user.wait()


def cohort(user):
    return user.study.assembled(user.wizard.page.current).cohort


def kaplan_meier(user):
    user.click("Next")
    user.click("Next")
    result = user.analyse("Kaplan")
    assert result.figures
    return result.tables[0].frame.iloc[0]


def test_a_geo_series_reaches_a_kaplan_meier_plot_by_clicks(user, page):
    user.click(
        "Add files", [shared("data/formats/geo_series_matrix/GSE19161_series_matrix.txt.gz")]
    )
    assert not user.wizard.next_button.isEnabled()
    assert user.sees("32 samples with the event and 29 without")
    user.click("These counts are right")
    layer = cohort(user).layer()
    assert (layer.scale, layer.names[0], cohort(user).endpoint().unit) == ("log2", "PAX8", "months")
    curve = kaplan_meier(user)
    assert (curve["n"], curve["events"]) == (61, 32)


def test_the_tcga_supplement_joined_to_expression_reaches_one_too(user, page):
    expression = shared("data/cohorts/tcga-glioma/expression.tsv.gz")
    user.click(
        "Add files", [shared("data/formats/excel/TCGA-CDR-SupplementalTableS1.xlsx"), expression]
    )
    assert user.sees("Several sheets")
    user.click("TCGA-CDR")
    user.click("These counts are right")
    assert open_part(user, "Matching").outcome.assembled.overlap["matched"].tolist() == [187, 186]
    assert cohort(user).layer().scale == "linear"
    curve = kaplan_meier(user)
    assert curve["n"] == 173


def test_one_workbook_is_understood_and_needs_only_its_unit(user, page, tmp_path):
    book, values = openpyxl.Workbook(), np.random.default_rng(1).uniform(50, 900, (30, 3))
    book.active.append(["Glioma panel, spring"])
    book.active.append(["Patient", "Age", "EGFR", "TP53", "PTEN"])
    for i, genes in enumerate(values.tolist()):
        book.active.append([f"P{i}", 40 + i, *genes])
    book.save(tmp_path / "lab.xlsx")
    user.click("Add files", [tmp_path / "lab.xlsx"])
    choose(user, page.panel.picks["unit"], "Upper-quartile")
    assert (user.clicks, page.missing()) == (3, "")
    layer = cohort(user).layer()
    assert (layer.scale, layer.unit, cohort(user).clinical["Age"].max()) == (
        "linear",
        "rsem-uq",
        69,
    )
    np.testing.assert_allclose(layer.linear(), values.T, rtol=1e-14)


def test_questions_are_asked_in_turn_and_answers_become_plan_options(user, page, add):
    add(panel="gene,A1,A2,A1\nEGFR,1.5,2,3\n1-Mar,4,5,6\n")
    for answer in ("MARC1", "first", "log2 values"):
        assert not user.study.plan.cohorts
        user.click(answer)
    layer = user.study.plan.cohorts["panel"].layers["rna"]
    assert (layer.date_genes, layer.duplicate_samples) == ({"1-Mar": "MARC1"}, "first")
    assert cohort(user).layer().names == ("EGFR", "MARC1")


def test_a_wrong_choice_is_explained_and_can_be_put_right(user, page, add):
    add(lab=EXPRESSION)
    choose(user, page.panel.picks["scale"], "log2 values")
    assert "too large for logarithms" in user.problems()[0]
    assert page.missing()
    choose(user, page.panel.picks["scale"], "Normalised")
    choose(user, page.panel.picks["orientation"], "A sample")
    assert list(cohort(user).samples) == ["EGFR", "TP53"]
    user.menu("Undo")
    assert page.panel.picks["orientation"].value() == "genes-in-rows"


def test_a_file_that_is_no_data_is_told_so(user, page, add):
    add(empty="")
    assert "empty.csv is empty" in page.banner.text
    assert (page.missing(), page.drafts) == ("Add your files first.", {})


def test_a_column_called_censor_is_never_assumed(user, page, add):
    add(lab=EXPRESSION, sheet=CLINICAL)
    card = page.panel.cards["os"]
    assert not card.confirm.isEnabled()
    choose(user, card.meanings["1"], "The event")
    assert user.sees("3 samples with the event and 1 without")
    user.click("These counts are right")
    assert cohort(user).endpoint().event.tolist() == [True, True, False, True]
    choose(user, card.picks["unit"], "days")
    assert "confirm os" in page.missing()


def test_follow_up_from_dates(user, page, add):
    add(
        dates="id,date of diagnosis,date of death,date last seen\n"
        "A1,01/02/2020,01/03/2020,\nA2,01/02/2020,,01/04/2020\n"
    )
    assert user.sees("day and month could be swapped")
    choose(user, page.panel.cards["os"].picks["date_order"], "Day first")
    user.click("These counts are right")
    survival = cohort(user).endpoint()
    assert (survival.time.tolist(), survival.event.tolist()) == ([29, 60], [True, False])


def test_choosing_patients_and_deriving_variables(user, page, add):
    add(lab=EXPRESSION, sheet=CLINICAL)
    user.click("Remove")
    panel = open_part(user, "New variables")
    for name, source in (("older", "age"), ("late", "stage")):
        user.click("+ New variable")
        pair = list(panel.editor.rows)[-1]
        user.enter(pair.key, name)
        user.fill(pair.item.form, source=source)
        if source == "age":
            user.fill(pair.item.form, bins=[50])
        else:
            user.pause()
            user.enter(pair.item.merge, {"early": ["I", "II"]})
        settle(user)
    assert cohort(user).variable("late").counts() == {"early": 2, "III": 2}
    user.enter(open_part(user, "Patients").editor, {"older": ["50 and over"]})
    settle(user)
    assert list(cohort(user).samples) == ["A2", "A3", "A4"]
    assert user.sees("1 left out, 3 remain")


def test_two_cohorts_are_pooled(user, page, add):
    add(first=EXPRESSION)
    user.click("+ Another cohort")
    add(second=EXPRESSION.replace("A", "B"))
    user.click("Pool cohorts")
    assert cohort(user).variable("cohort").counts() == {"first": 4, "second": 4}
    user.click("Remove the cohort")
    assert list(user.study.plan.cohorts) == ["first", "second"]


def test_a_study_folder_gives_its_profile_and_its_clinical_tables(user, page):
    user.click("Add a folder", shared("data/formats/cbioportal/study_es_0"))
    user.click("data_expression_median.txt")
    open_part(user, "Follow-up")
    user.click("These counts are right")
    user.click("+ Add an endpoint")
    user.click("These counts are right")
    assert (len(cohort(user)), list(cohort(user).endpoints)) == (526, ["os", "dfs"])


def test_cancelling_leaves_the_cohort_as_it_was(user, page, add, tmp_path):
    add(lab=EXPRESSION)
    (tmp_path / "sheet.csv").write_text(CLINICAL, encoding="utf-8")
    page.take_files([tmp_path / "sheet.csv"])
    page.tasks.cancel()
    user.wait()
    assert (list(page.drafts["lab"].files), page.missing()) == ([("layers", "rna")], "")


def test_a_project_shows_its_data_without_the_source_files(user, page, add, tmp_path):
    add(lab=EXPRESSION)
    user.click("Save as", tmp_path / "study.prognomics")
    (tmp_path / "lab.csv").unlink()
    user.window.new_study()
    user.wait()
    user.window.open_path(tmp_path / "study.prognomics")
    user.wait()
    user.click("1  Data")
    assert user.sees("the project's copy is used")
    choose(user, user.wizard.page.panel.picks["unit"], "TPM")
    assert (cohort(user).layer().unit, user.wizard.page.missing()) == ("tpm", "")


def test_files_are_renamed_reassigned_and_removed(user, page, add):
    add(lab=EXPRESSION, sheet=CLINICAL)
    user.click("Remove")  # The proposed endpoint.
    open_part(user, "lab")
    user.click("Rename the layer", "panel")
    user.click("Rename…", "Site 1")
    assert list(user.study.plan.cohorts["Site_1"].layers) == ["panel"]
    open_part(user, "sheet")
    user.click("These are measurements")
    assert "looks like a clinical table" in user.problems()[0]
    user.click("Remove")
    assert not page.missing()
    user.click("Remove")
    assert (user.study.plan.cohorts, page.missing()) == ({}, "Add your files first.")


def test_long_lists_of_unmatched_ids_fit_and_keep_their_counts(user, add):
    others = "".join(f"patient-of-another-study-{n},50,I,10,1\n" for n in range(128))
    add(expression=EXPRESSION, clinical=CLINICAL + others)
    view = open_part(user, "Matching").findChild(TableView)
    assert view.horizontalScrollBar().maximum() == 0
    whole, room = view.shown.text(1, 4), view.columnWidth(4)
    assert view.fontMetrics().elidedText(whole, view.textElideMode(), room).endswith("124 more")
