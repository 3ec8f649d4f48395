"""Processor time of a large study's exports, of 200 patient pages, and of a dragged cut-off."""

import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.report import export
from analysis.results.result import Marker, Section
from tests.report_examples import figures, gene_table, patients, report


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def large_study():
    """15 steps, 40 figures, and 45 tables of which three have 20,000 rows."""
    small = report()
    drawn = [figure for _ in range(4) for figure in figures(20_000)]
    steps = []
    for i in range(15):
        tables = gene_table(20_000 if i < 3 else 12, 9), gene_table(30, 4), gene_table(5, 5)
        result = replace(small.steps[0].result, figures=tuple(drawn[i::15]), tables=tables)
        steps.append(Section(f"step{i}", result))
    return replace(small, steps=tuple(steps))


def frame_seconds(application, count):
    """One move of the cut-off, with its statistics and its repainting."""
    from gui.explorers.cutoff import CutoffExplorer

    rng = np.random.default_rng(0)
    values = rng.normal(size=count)
    times, case = rng.exponential(np.exp(-values)), 1.0 * (values > rng.normal(size=count))
    explorer = CutoffExplorer(
        Marker("Score", values, 0.0, times, rng.random(count) < 0.7, "", case)
    )
    explorer.resize(1000, 520)
    explorer.show()
    while explorer.tasks.busy:
        application.processEvents()
        time.sleep(0.01)

    def drag():
        for cutoff in np.linspace(-1, 1, 100):
            explorer.line.setValue(cutoff)
            application.processEvents()
            explorer.repaint()

    return seconds(drag) / 100


def main():
    os.environ["PROGNOMICS_THREADS"] = "1"
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    study = large_study()
    batch = replace(study.steps[0].result, patients=patients([f"P{i}" for i in range(200)]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for what, work, *arguments in (
            ("The whole folder", export.export_study, study, folder),
            ("PDF alone", export.write_pdf, study, folder / "a.pdf"),
            ("Word alone", export.write_word, study, folder / "a.docx"),
            ("Workbook alone", export.write_workbook, study, folder / "a.xlsx"),
            ("200 patient pages", export.write_patient_pages, Section("a", batch), folder),
        ):
            print(f"{what}: {seconds(work, *arguments):.1f} s")
    application = QApplication([])
    for count in (500, 5000):
        print(f"A frame, {count:,} patients: {1000 * frame_seconds(application, count):.0f} ms")


if __name__ == "__main__":
    main()
