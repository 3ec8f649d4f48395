"""A form with its Run button, which says what it is still waiting for."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QFrame, QWidget

from gui.forms.form import Form
from gui.widgets import Banner, button, column, label, row, scrolled, with_role

WIDTH = 410


class OptionsPanel(QFrame):
    run_asked = Signal()

    def __init__(self, parent: QWidget, form: Form, lack: str, *extras: QWidget) -> None:
        super().__init__(parent)
        self.form, self._lack = form, lack
        self.banner = Banner()
        self.needs = label(role="warning")
        self.run_button = button("Run", self.run_asked.emit, "primary", "Ctrl+Enter")
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(keys, self, self.run_button.click)
        footer = column(self.banner, last := row(self.needs, self.run_button))
        last.setStretch(0, 1)
        footer.setContentsMargins(14, 8, 14, 12)
        fields = column(*extras, None, spacing=12, margin=14)
        self.setLayout(column(scrolled(fields), footer, spacing=0))
        fields.insertWidget(0, form)  # Last, since Qt styles it anew at each change of parent.
        self.setFixedWidth(WIDTH)
        with_role(self, "card")
        form.changed.connect(self._refresh)
        self._refresh()

    def set_lack(self, lack: str) -> None:
        self._lack = lack
        self._refresh()

    def _refresh(self) -> None:
        unanswered = self.form.unanswered()
        words = self._lack or (f"Still to fill in: {', '.join(unanswered)}" if unanswered else "")
        self.needs.setText(words)
        self.run_button.setEnabled(not words)
