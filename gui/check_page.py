"""The Check page: are the data what the user thinks they are?"""

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from analysis.results.result import Result
from analysis.study.choices import Choices
from gui.forms import entries
from gui.forms.editor import Entry, Scope
from gui.forms.fields import Pick
from gui.page import Page
from gui.results.view import ResultView
from gui.session import Session
from gui.widgets import button, clear, column, framed, label, placeholder, row


def _layers(scope: Scope) -> list[Entry]:
    cohort = scope.choices.cohort if scope.choices else None
    return [Entry(name, name) for name in (cohort.layers if cohort else ())]


def _colourings(scope: Scope) -> list[Entry]:
    choices = scope.choices
    if choices is None or choices.cohort is None:
        return []
    return [Entry(name, name) for name in choices.variables() if name in choices.cohort.clinical]


class CheckPage(Page):
    title = "Check"
    help_page = "data"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.cohort = Pick(lambda scope: entries.named("cohort", "", scope))
        self.layer = Pick(_layers)
        self.colour = Pick(_colourings, "Nothing")
        self.view: ResultView | None = None
        self._checked: object = None  # What the result shown, or the task under way, is of.
        self._refreshing = False
        self._fields = {}
        top = row(label("Check the data before you analyse them", "title", wrap=False), None)
        for words, pick in (
            ("Cohort", self.cohort),
            ("Layer", self.layer),
            ("Colour by", self.colour),
        ):
            pick.setFixedWidth(170)
            pick.combo.setAccessibleName(words)
            pick.changed.connect(self.refresh)
            self._fields[pick] = framed(row(label(words, wrap=False), pick))
            top.addWidget(self._fields[pick])
        self._holder = column()
        self.body.addLayout(top)
        self.body.addLayout(self._holder, 1)
        self.tasks.cancelled.connect(self._stopped)
        self.tasks.refused.connect(self._stopped)

    def refresh(self) -> None:
        if self._refreshing:
            return
        self._refreshing = True
        self._offer()
        self._refreshing = False
        study, cohort = self.session.study, self.cohort.value()
        wanted = (cohort, self.layer.value(), self.colour.value())
        state = (wanted, study.plan.cohorts, id(study.assembled(cohort)))
        if cohort is not None and state != self._checked:
            self._checked = state
            self.banner.clear()
            self._replace(placeholder("Checking the data…", "You need not wait for this to go on."))
            self.tasks.start("Checking", lambda p: study.check(p, *wanted), self._show)

    def _offer(self) -> None:
        for pick, field in self._fields.items():
            pick.offer(Scope(Choices(self.session.study, self.cohort.value())))
            if pick is not self.colour and pick.value() is None and pick.entries:
                pick.set_value(pick.entries[0].value)
            field.setVisible(len(pick.entries) > (pick is not self.colour))

    def _replace(self, content: QWidget) -> None:
        self.view = content if isinstance(content, ResultView) else None
        clear(self._holder)
        self._holder.addWidget(content)

    def _show(self, result: Result) -> None:
        self._replace(ResultView(result, self.session, of_step=False))

    def _stopped(self) -> None:
        self._checked = None
        again = button("Check now", self.refresh)
        self._replace(placeholder("The data have not been checked.", "", again))

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # Leaving the page, not minimising the window.
            self.tasks.cancel()
