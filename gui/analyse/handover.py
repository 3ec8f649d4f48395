"""What a result can hand over to others: a page for each patient, or its locked signature."""

from PySide6.QtWidgets import QMenu, QWidget

from analysis.files import file_stem
from analysis.models.signature_file import save_signature, signature_from
from analysis.report.export import write_patient_pages
from analysis.results.result import Section
from gui import dialogs, library
from gui.session import Session
from gui.widgets import button, row


class Handover(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._section: Section | None = None
        hint = "One PDF for each patient, and a workbook for the batch"
        self.pages_button = button("Save patient pages…", self._save_pages, "primary", hint)
        self.signature_button = button("Keep the signature  ", lambda: None)
        self.signature_button.setMenu(menu := QMenu(self))
        menu.addAction("Add to my library", self.add_to_library)
        menu.addAction("Save as a file…", self.save_signature)
        self.setLayout(row(self.pages_button, self.signature_button))

    def offer(self, section: Section | None) -> None:
        """Only a result that is up to date is handed over."""
        self._section = section
        self.pages_button.setVisible(bool(section and section.result.patients))
        self.signature_button.setVisible(bool(section and section.result.outputs.signature))

    def _save_pages(self) -> None:
        section, simulated = self._section, self._session.study.plan.simulated
        folder = dialogs.new_folder(self, "Where should the patient pages go?", "patient-pages")
        if section and folder:
            self._session.export(
                "Writing the patient pages",
                lambda progress: write_patient_pages(section, folder, simulated, progress),
                lambda pages: (f"Saved {len(pages):,} patient pages in {folder}.", folder),
            )

    def _signature_data(self) -> dict:
        assert self._section is not None
        return dict(self._section.result.outputs.signature or {})

    def add_to_library(self) -> None:
        data = self._signature_data()
        self._session.export(
            "Adding to the library",
            lambda _: library.add(signature_from(data, "The signature")),
            lambda path: (f"‘{path.stem}’ is in your library, ready for any study.", None),
        )

    def save_signature(self) -> None:
        data, kinds = self._signature_data(), {".json": "Signature"}
        if path := dialogs.save_file(self, "Save the signature", file_stem(data["name"]), kinds):
            self._session.export(
                "Saving the signature",
                lambda _: save_signature(signature_from(data, "The signature"), path),
                lambda _: (f"Saved {path}.", None),
            )
