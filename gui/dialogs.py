"""File dialogs that remember their folder, and questions whose text is never read as HTML."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from analysis.files import unused_path
from gui import settings
from gui.widgets import column, label

ANY_FILE = "All files (*)"


def _start() -> Path:
    return Path(str(settings.stored().value("folder", str(Path.home()))))


def _chosen(name: str) -> Path | None:
    if not name:
        return None
    settings.stored().setValue("folder", str(Path(name).parent))
    return Path(name)


def open_file(parent: QWidget, title: str, kinds: str = ANY_FILE) -> Path | None:
    return _chosen(QFileDialog.getOpenFileName(parent, title, str(_start()), kinds)[0])


def open_files(parent: QWidget, title: str, kinds: str = ANY_FILE) -> list[Path]:
    names = QFileDialog.getOpenFileNames(parent, title, str(_start()), kinds)[0]
    return [path for name in names if (path := _chosen(name))]


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _chosen(QFileDialog.getExistingDirectory(parent, title, str(_start())))


def new_folder(parent: QWidget, title: str, name: str) -> Path | None:
    """A new folder inside one that the user chooses, so that no earlier export is mixed in."""
    place = choose_folder(parent, title)
    return unused_path(place, name) if place else None


def save_file(parent: QWidget, title: str, name: str, kinds: dict[str, str]) -> Path | None:
    """`kinds` maps each suffix, such as ".pdf", to its description."""
    suffixes = {f"{words} (*{suffix})": suffix for suffix, words in kinds.items()}
    start = str(_start() / f"{name}{next(iter(kinds))}")
    answer, kind = QFileDialog.getSaveFileName(parent, title, start, ";;".join(suffixes))
    path = _chosen(answer)
    if path is None or path.suffix.lower() in kinds:
        return path
    # The dialog has asked about replacing only the name as it was typed.
    path = path.with_name(path.name + suffixes.get(kind, next(iter(kinds))))
    if path.exists() and not confirm(parent, f"{path.name} already exists.", "Replace"):
        return None
    return path


def reveal(path: Path) -> None:
    """Open a file or folder in the program that the system has for it."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def confirm(parent: QWidget, question: str, verb: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.Question, "Prognomics", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    agree = box.addButton(verb, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is agree


def ask_text(parent: QWidget, title: str, question: str, text: str = "") -> str | None:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(420)
    line = QLineEdit(text)
    line.selectAll()
    buttons = QDialogButtonBox(
        QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
    )
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(label(question), line, buttons, spacing=12, margin=16))
    accepted = dialog.exec()
    dialog.deleteLater()
    return line.text().strip() if accepted else None
