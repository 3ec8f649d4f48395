"""The Help menu's dialogs: what this program is, and whether it computes correctly here."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QDialog, QWidget

import analysis
from analysis.work import Progress
from gui import dialogs, opening, settings
from gui.progress_strip import ProgressStrip
from gui.tasks import TaskRunner
from gui.widgets import Banner, button, column, label, row

if TYPE_CHECKING:
    from analysis.results.result import Report


def show_about(parent: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("About Prognomics")
    dialog.setMinimumWidth(460)
    words = (
        "Gene-expression prognosis for clinical research. It uses no network.\n\n"
        "For research use only. Not for diagnosis or treatment decisions.\n\n"
        "Under the MIT licence. The window uses Qt and PySide6 under the LGPL, version 3."
    )
    dialog.setLayout(
        column(
            label(f"Prognomics {analysis.__version__}", "title"),
            label(words),
            label(
                f"Your settings and library are in {settings.data_folder()}", "muted", copyable=True
            ),
            row(None, button("Close", dialog.accept, "primary")),
            spacing=12,
            margin=20,
        )
    )
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def _self_test(progress: Progress) -> "Report":
    opening.load_program(progress)
    from analysis.study.self_test import self_test

    return self_test(progress)


class SelfTest(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Self-test")
        self.resize(860, 560)
        self.banner, self.tasks, progress = Banner(), TaskRunner(self), ProgressStrip()
        self.banner.say("Working out problems with known answers on this computer…")
        self._results = column()
        self._report: Report | None = None
        self.save_button = button("Save the record…", self._save, "primary", "A dated PDF")
        self.save_button.setEnabled(False)
        bottom = row(progress, None, self.save_button, button("Close", self.accept))
        bottom.setStretch(0, 9)
        self.setLayout(layout := column(self.banner, self._results, None, bottom, margin=16))
        layout.setStretch(1, 99)
        progress.follow(self.tasks)
        self.tasks.cancelled.connect(self.reject)
        self.finished.connect(self.deleteLater)
        self.tasks.start("Testing", _self_test, self._show, self.banner.refuse)

    def _show(self, report: "Report") -> None:
        from analysis.study.self_test import passed
        from gui.table_view import TableView

        findings = " ".join(section.result.finding for section in report.steps)
        self.banner.say(findings, "good" if passed(report) else "problem")
        for section in report.steps:
            for table in section.result.tables:
                self._results.addWidget(TableView(table))
        self._report = report
        self.save_button.setEnabled(True)

    def _save(self) -> None:
        from analysis.report.record import write_record
        from analysis.study.self_test import record_name

        report, name = self._report, Path(record_name()).stem
        if report and (path := dialogs.save_file(self, "Save the record", name, {".pdf": "PDF"})):
            self.tasks.start(
                "Saving",
                lambda _: write_record(report, path),
                lambda _: self.save_button.setText("Saved. Save again…"),
                self.banner.refuse,
            )
