"""Typing in a published signature: checked as it is typed, and tried on the study's patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QDialog, QWidget

from analysis.data.cohort import Cohort
from analysis.errors import InputError
from analysis.models.definition import Definition, define_signature
from analysis.models.scoring import score_cohort
from analysis.models.signature import Signature
from analysis.results.tables import Table
from analysis.results.wording import number_text
from analysis.study.choices import Choices
from gui import dialogs, library
from gui.forms.form import Form
from gui.session import Session
from gui.signatures.description import described
from gui.table_view import ROW_HEIGHT, TableView
from gui.tasks import TaskRunner
from gui.widgets import Banner, button, card, clear, column, framed, label, row, scrolled

_TYPING_PAUSE = 250  # Milliseconds.


@dataclass(frozen=True)
class _Trial:
    signature: Signature
    words: str = ""
    scores: Table | None = None


def _try(definition: Definition, cohort: Cohort | None) -> _Trial:
    signature = define_signature(definition)
    if cohort is None or not cohort.layers:
        return _Trial(signature)
    try:
        scores = score_cohort(signature, cohort)
    except InputError as error:
        return _Trial(signature, str(error))
    given = scores.score[np.isfinite(scores.score)]
    words = f"{len(given):,} of the {len(cohort):,} samples of {cohort.name} get a score"
    words += (
        f", from {number_text(given.min())} to {number_text(given.max())}." if len(given) else "."
    )
    cells = {
        "sample": cohort.samples,
        "score": scores.score,
        "class": scores.label,
        "reason": scores.reason,
    }
    return _Trial(signature, words, Table("scores", "Scores", pd.DataFrame(cells)))


class Preview(QWidget):
    """Follows a form of a `Definition`. `signature` is set only while that is a sound one."""

    changed = Signal()

    def __init__(self, form: Form) -> None:
        super().__init__()
        self._form = form
        self.signature: Signature | None = None
        self.banner, self._tasks = Banner(), TaskRunner(self)
        self._content = column(spacing=10)
        self.setLayout(column(self.banner, scrolled(column(self._content, None))))
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._pause.timeout.connect(self._check)
        form.changed.connect(self._typed)
        self._check()

    def _typed(self) -> None:
        self._tasks.cancel()
        self._pause.start()
        self.signature = None
        self.changed.emit()

    def _check(self) -> None:
        try:
            definition = self._form.options()
        except InputError as error:
            self._refuse(error)
            return
        assert isinstance(definition, Definition)
        choices, values = self._form.scope.choices, self._form.values()
        cohort = choices.on(values.get("cohort")).cohort if choices else None
        self._tasks.start("Trying it", lambda _: _try(definition, cohort), self._show, self._refuse)

    def _refuse(self, error: InputError) -> None:
        clear(self._content)
        self.banner.say(self._form.in_own_words(str(error)), "warning")

    def _show(self, trial: _Trial) -> None:
        self.signature = trial.signature
        self.banner.say("It reads as below. Compare that with the article.")
        clear(self._content)
        if trial.words:
            self._content.addWidget(label(trial.words, "strong"))
        if trial.scores:
            self._content.addWidget(view := TableView(trial.scores))
            view.setFixedHeight(6 * ROW_HEIGHT + 8)
        self._content.addWidget(card(described(trial.signature)))
        self.changed.emit()


def preview_for(form: Form) -> Preview | None:
    return Preview(form) if issubclass(form.model, Definition) else None


class SignatureEditor(QDialog):
    saved = Signal(object)  # Its path in the library.

    def __init__(self, parent: QWidget, session: Session | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Type in a published signature")
        self.resize(1040, 620)
        self.form = Form(Definition, Choices(session.study) if session else None)
        self._untouched = self.form.values()
        self.preview = Preview(self.form)
        self.save_button = button("Lock it and add to the library", self._save, "primary")
        self._saving = TaskRunner(self)
        fields = framed(column(scrolled(column(self.form, None, margin=14))), "card")
        fields.setFixedWidth(440)
        bottom = row(None, button("Cancel", self.reject), self.save_button)
        self.setLayout(column(row(fields, self.preview, spacing=14), bottom, margin=16))
        self.preview.changed.connect(self._allow_saving)
        self.finished.connect(self.deleteLater)
        self._allow_saving()

    def reject(self) -> None:
        """Escape comes here too, and a table of weights takes long to type."""
        question = "This signature is not in the library yet. Discard what you typed?"
        if self.form.values() == self._untouched or dialogs.confirm(self, question, "Discard"):
            super().reject()

    def _allow_saving(self) -> None:
        self.save_button.setEnabled(self.preview.signature is not None)

    def _save(self) -> None:
        def done(path: object) -> None:
            self.saved.emit(path)
            self.accept()

        if (signature := self.preview.signature) and not self._saving.busy:
            refuse = self.preview.banner.refuse
            self._saving.start("Saving", lambda _: library.add(signature), done, refuse)
