"""The self-test: known answers and every export, checked on this computer, with a dated record."""

import csv
import os
import platform
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

import pandas as pd

from analysis.report.draw import save_figure
from analysis.report.export import export_study
from analysis.report.record import write_record
from analysis.results.result import Report, Result, Section
from analysis.results.tables import Table
from analysis.study.known_answers import FAMILIES, Answer
from analysis.study.overview import versions
from analysis.study.plan import Plan
from analysis.study.study import Study
from analysis.work import CancelledError, Progress, thread_count

_PANEL = (
    "gene\tP1\tP2\nFAM120AOS\t608.66\t1019.94\nPDLIM4\t77.65\t1303.13\nOCIAD2\t85.37\t1390.48\n"
)
_PANEL += "PCDH15\t1676.88\t139.33\nMXI1\t2769.1\t1094.39\n"
_SCORE = 33.830  # Of P2: the means of the short survivors in the Nikas paper.
_STARTS = {"pdf": b"%PDF-", "png": b"\x89PNG", "svg": b"<?xml", "tiff": b"II*"}


def self_test(progress: Progress) -> Report:
    rows = []
    with tempfile.TemporaryDirectory(prefix="prognomics-") as scratch:
        families: dict[str, Callable[[], Iterator[Answer]]] = {
            **FAMILIES,
            "Files": partial(_files, Path(scratch), progress.silent()),
        }
        for number, (family, answers) in enumerate(families.items()):
            progress.report(number / len(families), family)
            rows += [(family, *row) for row in _outcomes(answers)]
    frame = pd.DataFrame(
        rows, columns=["family", "check", "source", "expected", "found", "outcome"]
    )
    failed = int((frame["outcome"] != "passed").sum())
    finding = f"All {len(frame)} checks passed."
    if failed:
        finding = (
            f"{failed} of {len(frame)} checks failed. Do not use results from this installation."
        )
    machine = {
        "Computer": platform.node(),
        "System": platform.platform(),
        "Processor": f"{platform.machine()}, {thread_count()} threads",
    }
    result = Result(finding, "", (Table("checks", "Checks", frame),), title="Known answers")
    now = f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}"
    return Report(
        "Prognomics self-test",
        False,
        now,
        (),
        (Section("self-test", result),),
        1,
        machine | versions(),
        {},
    )


def _outcomes(answers: Callable[[], Iterator[Answer]]) -> Iterator[tuple[str, ...]]:
    try:
        for answer in answers():
            numbers = f"{answer.expected:.7g}", f"{answer.found:.7g}"
            yield answer.check, answer.source, *numbers, "passed" if answer.holds else "FAILED"
    except CancelledError:
        raise
    except Exception as error:  # A broken installation is what this is here to find.
        yield f"{type(error).__name__}: {error}", "", "", "", "FAILED"


def _files(folder: Path, progress: Progress) -> Iterator[Answer]:
    """One small study, from a table through a project file to every export."""
    from python_calamine import CalamineWorkbook

    (folder / "panel.tsv").write_text(_PANEL, encoding="utf-8")
    layer = {"file": "panel.tsv", "scale": "linear", "unit": "rsem-uq"}
    step = {"id": "f1", "analysis": "score", "signature": "glioma-f1"}
    plan = Plan.parse({"cohort": {"c": {"layers": {"rna": layer}}}, "step": [step]}, "self-test")
    with closing(Study(plan, folder)) as study:
        study.save_as(folder / "test.prognomics", progress)
        study.run(progress)
    with closing(Study.open(folder / "test.prognomics")) as study:
        report = study.report(progress)
    result = report.steps[0].result
    score = partial(Answer, source="Nikas 2016", expected=_SCORE, tolerance=2e-5)
    yield score("Score in a reopened project", found=result.table("scores")["score"][1])
    export_study(report, folder, progress, patient_pages=True)
    save_figure(result.figures[0], folder / "f1" / "scores.tiff")
    with (folder / "f1" / "scores.tsv").open(encoding="utf-8", newline="") as table:
        yield score(
            "Score in the TSV file", found=float(list(csv.reader(table, delimiter="\t"))[2][1])
        )
    with CalamineWorkbook.from_path(folder / "report.xlsx") as book:
        sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        rows = [row for sheet in sheets for row in sheet.to_python()]
    yield score(
        "Score in the workbook", found=float(str(next(row[1] for row in rows if row[:1] == ["P2"])))
    )
    with zipfile.ZipFile(folder / "report.docx") as document:
        yield Answer(
            "Word report holds the score",
            "format",
            1,
            b">33.8<" in document.read("word/document.xml"),
        )
    files = [folder / "report.pdf", folder / "f1" / "patients" / "P2.pdf"]
    for path in (*files, *(folder / "f1" / f"scores.{suffix}" for suffix in _STARTS)):
        is_of_its_kind = path.read_bytes().startswith(_STARTS[path.suffix[1:]])
        yield Answer(f"{path.name} was written", "format", 1, is_of_its_kind)


def passed(report: Report) -> bool:
    return bool((report.steps[0].result.table("checks")["outcome"] == "passed").all())


def record_name() -> str:
    return f"prognomics-self-test-{datetime.now():%Y-%m-%d-%H%M%S}.pdf"


def report_self_test(folder: Path | None) -> int:
    """The command: prints each outcome, writes the record, and gives the exit status."""
    report = self_test(Progress())
    result = report.steps[0].result
    for row in result.table("checks").itertuples():
        print(f"{row.outcome}  {row.family}: {row.check}")
    print(result.finding)
    # Started from the program's own read-only folder, the record goes to the user's.
    folder = folder or (Path.cwd() if os.access(Path.cwd(), os.W_OK) else Path.home())
    write_record(report, path := folder / record_name())
    print(f"The record is {path}")
    return 0 if passed(report) else 1
