"""Every way that results leave the program. Each file is written whole or not at all."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.files import replacing, write_bytes, write_json, write_text
from analysis.report.leftovers import remove_leftovers
from analysis.report.look import SIMULATED, plain
from analysis.report.names import file_stems, sheet_names
from analysis.report.outline import outline
from analysis.report.patient_pages import write_patient_pages
from analysis.report.pdf import pdf_report
from analysis.report.pictures import Rendered, render_figures
from analysis.report.word import word_report
from analysis.report.workbook import write_report_workbook, write_sheets
from analysis.results.figures import Figure
from analysis.results.result import Report, Section
from analysis.results.tables import Table
from analysis.work import Progress, spread

__all__ = [
    "export_study",
    "write_patient_pages",
    "write_pdf",
    "write_table",
    "write_word",
    "write_workbook",
]

_BLOCK_CELLS = 40_000


def export_study(
    report: Report,
    folder: Path,
    progress: Progress | None = None,
    patient_pages: bool = False,
    unreported: Collection[str] = (),
) -> None:
    """The three reports, and a folder of tables and figures for each step and cohort.

    The steps in `unreported` get their folder only.
    """
    progress = progress or Progress()
    sections = (*report.steps, *report.cohorts)
    folders = [folder / stem for stem in file_stems(section.id for section in sections)]
    scored = [
        (section, own)
        for section, own in zip(sections, folders, strict=True)
        if patient_pages and section.result.patients
    ]
    study = progress.part(0, 0.7 if scored else 1)
    drawing = study.part(0, 0.65, "Drawing the figures")
    pictures = render_figures(report, ("png", "svg", "pdf"), drawing)
    tables = study.part(0.65, 0.75, "Writing the tables")
    for done, (section, own) in enumerate(zip(sections, folders, strict=True)):
        part = tables.item(done, len(sections))
        remove_leftovers(own, _write_section(section, own, pictures, part))
    report = replace(report, steps=tuple(s for s in report.steps if s.id not in unreported))
    elements = outline(report, pictures)
    about = report.title, report.simulated
    quiet = progress.silent()
    writers = (
        lambda: write_bytes(folder / "report.pdf", pdf_report(elements, *about)),
        lambda: write_bytes(folder / "report.docx", word_report(elements, *about, quiet)),
        lambda: write_workbook(report, folder / "report.xlsx", quiet),
    )
    spread(lambda write: write(), writers, study.part(0.75, 1, "Writing the reports"))
    _label_folder(folder, report.simulated)

    pages = progress.part(0.7, 1) if scored else progress
    for done, (section, own) in enumerate(scored):
        part = pages.item(done, len(scored))
        write_patient_pages(section, own / "patients", report.simulated, part)


def write_pdf(report: Report, path: Path, progress: Progress | None = None) -> None:
    progress = progress or Progress()
    pictures = render_figures(report, ("svg",), progress.part(0, 0.8, "Drawing the figures"))
    progress.report(0.8, "Writing the report")
    content = pdf_report(outline(report, pictures), report.title, report.simulated)
    progress.report(1)
    write_bytes(path, content)


def write_word(report: Report, path: Path, progress: Progress | None = None) -> None:
    progress = progress or Progress()
    pictures = render_figures(report, ("png",), progress.part(0, 0.8, "Drawing the figures"))
    writing = progress.part(0.8, 1, "Writing the report")
    write_bytes(
        path, word_report(outline(report, pictures), report.title, report.simulated, writing)
    )


def write_workbook(report: Report, path: Path, progress: Progress | None = None) -> None:
    write_report_workbook(report, path, (progress or Progress()).part(0, 1, "Writing the workbook"))


def write_table(
    table: Table, path: Path, simulated: bool = False, progress: Progress | None = None
) -> None:
    """A workbook for readers, or a TSV file for scripts, by the suffix of `path`."""
    progress = progress or Progress()
    match path.suffix.lower():
        case ".xlsx":
            write_sheets([(sheet_names([(table.name,)])[0], table)], path, simulated, progress)
        case ".tsv" | ".txt":
            _write_tsv(table.frame, path, progress)
        case _:
            raise InputError(
                f"A table cannot be saved as {path.name}. End the name in .xlsx or .tsv."
            )


def _write_tsv(frame: pd.DataFrame, path: Path, progress: Progress) -> None:
    """One line for each row: a tab or a line break inside a name becomes a space."""
    step = max(1, _BLOCK_CELLS // max(1, frame.shape[1]))
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "biuf"]
    header = [plain(str(name)) for name in frame.columns]
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        for start in range(0, max(1, len(frame)), step):
            progress.check()
            block = frame.iloc[start : start + step].copy()
            for name in texts:
                cells = [plain(cell) if isinstance(cell, str) else cell for cell in block[name]]
                block[name] = pd.Series(cells, block.index, dtype=object)
            names = header if start == 0 else False
            block.to_csv(stream, sep="\t", index=False, header=names, lineterminator="\n")


def _write_section(
    section: Section, folder: Path, pictures: Mapping[Figure, Rendered], progress: Progress
) -> list[Path]:
    tables, figures, paths = section.result.tables, section.result.figures, []
    for stem, table in zip(file_stems(t.name for t in tables), tables, strict=True):
        paths.append(folder / f"{stem}.tsv")
        _write_tsv(table.frame, paths[-1], progress)
    for stem, figure in zip(file_stems(f.name for f in figures), figures, strict=True):
        for suffix, content in pictures[figure].files.items():
            paths.append(folder / f"{stem}.{suffix}")
            write_bytes(paths[-1], content)
    if (signature := section.result.outputs.signature) is not None:
        paths.append(folder / "signature.json")
        write_json(paths[-1], signature)
    return paths


def _label_folder(folder: Path, simulated: bool) -> None:
    """A TSV file has no place for the label, so it stands beside them."""
    label = folder / "SIMULATED-DATA.txt"
    if simulated:
        write_text(label, f"{SIMULATED}. This holds for every file in this folder.\n")
    else:
        label.unlink(missing_ok=True)
