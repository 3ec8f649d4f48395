"""The signature library: the published signatures and the user's own, each with its model."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QWidget

from analysis.errors import InputError
from analysis.files import file_stem
from analysis.models.signature import Signature
from analysis.models.signature_file import built_in_signatures, load_signature, save_signature
from gui import dialogs, library
from gui.forms.fields import SIGNATURE_FILES
from gui.session import Session
from gui.signatures.description import described
from gui.signatures.editor import SignatureEditor
from gui.tasks import TaskRunner
from gui.widgets import Banner, button, clear, column, framed, label, row, scrolled

_PATH = Qt.ItemDataRole.UserRole


class Library(QDialog):
    def __init__(self, parent: QWidget, session: Session | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Signature library")
        self.resize(940, 580)
        self._session = session
        self.signature: Signature | None = None
        self.banner = Banner()
        self._reading, self._writing = TaskRunner(self), TaskRunner(self)
        self._writing.refused.connect(self.banner.refuse)
        self.names = QListWidget()
        self.names.setAccessibleName("Signatures")
        self.names.currentRowChanged.connect(self._read)
        self._details = column(spacing=10, margin=14)
        self.export_button = button("Save a copy…", self._export)
        self.remove_button = button("Remove", self._remove)
        left = framed(
            column(
                self.names,
                button("Add a signature file…", self.import_file),
                button("Type in a published one…", self.type_in),
            )
        )
        left.setFixedWidth(260)
        bottom = row(self.export_button, self.remove_button, None, button("Close", self.accept))
        right = column(framed(column(scrolled(self._details)), "card"), bottom)
        words = "Every study on this computer can score and validate with these signatures."
        self.setLayout(
            column(label(words, "muted"), self.banner, row(left, right, spacing=14), margin=16)
        )
        self.finished.connect(self.deleteLater)
        self._list()

    def _list(self, current: Path | None = None) -> None:
        self.names.clear()
        published = list(built_in_signatures().values())
        paths = [*published, *library.files()]
        for path in paths:
            item = QListWidgetItem(f"{path.stem}  (published)" if path in published else path.stem)
            item.setData(_PATH, path)
            self.names.addItem(item)
        self.names.setCurrentRow(paths.index(current) if current in paths else 0)

    def _read(self, position: int) -> None:
        self.signature = None
        clear(self._details)
        self.export_button.setEnabled(False)
        if position >= 0:
            path = self.names.item(position).data(_PATH)
            self.remove_button.setEnabled(path in library.files())
            self._reading.start(
                "Reading", lambda _: load_signature(path), self._show, self._damaged
            )

    def _show(self, signature: Signature) -> None:
        self.signature = signature
        self.export_button.setEnabled(True)
        self._details.addWidget(described(signature))
        self._details.addStretch()

    def _damaged(self, error: InputError) -> None:
        self._details.addWidget(label(str(error), "problem"))
        self._details.addStretch()

    def import_file(self) -> None:
        if path := dialogs.open_file(self, "Add a signature", SIGNATURE_FILES):
            self.banner.clear()
            self._writing.start("Adding", lambda _: library.add(load_signature(path)), self._list)

    def type_in(self) -> None:
        editor = SignatureEditor(self, self._session)
        editor.saved.connect(self._list)
        editor.open()

    def _export(self) -> None:
        signature, kinds = self.signature, {".json": "Signature"}
        if signature and (
            path := dialogs.save_file(self, "Save a copy", file_stem(signature.name), kinds)
        ):
            self._writing.start(
                "Saving",
                lambda _: save_signature(signature, path),
                lambda _: self.banner.say(f"Saved {path}.", "good"),
            )

    def _remove(self) -> None:
        path = self.names.currentItem().data(_PATH)
        question = f"Delete ‘{path.stem}’ from the library? Projects that used it keep their copy."
        if dialogs.confirm(self, question, "Delete"):
            self._writing.start("Deleting", lambda _: library.remove(path), lambda _: self._list())
