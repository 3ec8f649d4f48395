import pandas as pd

from analysis.report.export import export_study
from analysis.results.result import Report, Result, Section
from analysis.results.tables import Table


def test_a_rerun_step_leaves_no_old_table_and_keeps_the_users_files(tmp_path):
    def export(*names):
        tables = tuple(Table(name, name, pd.DataFrame({"p": [0.5]})) for name in names)
        steps = (Section("cox", Result("A finding.", "", tables)),)
        export_study(Report("Study", False, "today", (), steps, 1, {}, {}), tmp_path)

    export("terms", "tests", "model")
    for name in ("model.tsv", "notes.tsv"):
        (tmp_path / "cox" / name).write_text("mine", encoding="utf-8")
    export("tests")
    left = {path.stem for path in (tmp_path / "cox").glob("*.tsv")}
    assert left == {"tests", "model", "notes"}
