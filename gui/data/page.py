"""The wizard's first page. It keeps a draft of each cohort, and puts it in the plan when whole."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from analysis.errors import InputError
from analysis.files import file_stem
from analysis.study.cohort_spec import CohortSpec
from analysis.work import Progress
from gui import dialogs
from gui.data.cohort_panels import DerivedPanel, MatchingPanel, patients_panel, pool_panel
from gui.data.draft import Draft, cohort_name, free_name
from gui.data.examining import DERIVED, ENDPOINTS, KEEP, Examiner, Outcome, Part
from gui.data.file_panel import FilePanel
from gui.data.follow_up import FollowUpPanel
from gui.data.outline import OutlineList, outline, to_do
from gui.data.panel import Panel
from gui.page import Page
from gui.widgets import button, clear, column, framed, label, literal, row

if TYPE_CHECKING:
    from gui.session import Session

_TYPING_PAUSE = 400  # Milliseconds.
_NEW = ""  # The name of a cohort that has no files yet.
_FORMATS = (
    "Excel workbooks, CSV and TSV; GEO series matrices; GCT; cBioPortal, GDC, Firehose and Xena "
    "downloads. Nothing leaves this computer."
)


class DataPage(Page):
    title = "Data"
    help_page = "data"

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.drafts: dict[str, Draft] = {}
        self.outcomes: dict[str, Outcome] = {}
        self.current = _NEW
        self.panel: Panel | None = None
        self._examiner = Examiner(session.study)
        self._in_plan: dict[str, CohortSpec] = {}  # As this page last saw the plan.
        self._due: set[str] = set()  # Drafts that have changed since their outcome.
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE)
        self._pause.timeout.connect(self._examine)
        self.tasks.cancelled.connect(self._cancelled)

        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.currentChanged.connect(lambda at: self._open(self._names()[at]))
        self._rename = button("Rename…", self._rename_cohort, "link")
        self._remove = button("Remove the cohort", self._remove_cohort, "link")
        self.pool_button = button("Pool cohorts", self._pool, "link")
        self.cohort_button = button("+ Another cohort", lambda: self._open(_NEW), "link")
        links = (self._rename, self._remove, self.pool_button, self.cohort_button)
        self._cohorts = framed(row(self.tabs, None, *links))
        self.parts = OutlineList()
        self.parts.currentRowChanged.connect(lambda at: self._show(self.parts.lines[at].part))
        self._adding = framed(row(*self._browse_buttons("")))
        self._holder = column()
        editing = row(column(self.parts, self._adding), self._holder, spacing=16)
        editing.setStretch(1, 1)
        self._views = QStackedWidget()
        self._views.addWidget(self._drop_zone())
        self._views.addWidget(framed(editing))
        self.body.addWidget(self._cohorts)
        self.body.addWidget(self._views, 1)
        self._show()

    def _browse_buttons(self, role: str) -> list[QWidget]:
        def files() -> None:
            self.take_files(dialogs.open_files(self, "Choose expression and clinical files"))

        def folder() -> None:
            path = dialogs.choose_folder(self, "Choose a study folder")
            self.take_files([path] if path else [])

        return [button("Add files…", files, role), button("Add a folder…", folder)]

    def _drop_zone(self) -> QWidget:
        lines = [
            label("Drop your files here", "title"),
            label("An expression table and, if you have one, the patients' follow-up sheet."),
            label(_FORMATS, "muted"),
        ]
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = row(None, *self._browse_buttons("primary"), None)
        return framed(
            column(None, *lines[:2], buttons, lines[2], None, spacing=16, margin=24), "drop"
        )

    # What the wizard asks

    def refresh(self) -> None:
        """Take over what changed in the plan elsewhere: on opening a project, or by Undo."""
        cohorts = dict(self.session.study.plan.cohorts)
        for name in self._in_plan.keys() - cohorts.keys():
            self._forget(name)
        changed = [name for name, spec in cohorts.items() if self._in_plan.get(name) != spec]
        self.drafts |= {name: Draft.of(cohorts[name]) for name in changed}
        reread = {  # The user has taken in source files that changed.
            name
            for name, outcome in self.outcomes.items()
            if outcome.spec and self.session.study.assembled(name) not in (None, outcome.assembled)
        } - self._due
        self._due.update(changed, reread)
        if cohorts != self._in_plan or reread:
            self._in_plan = cohorts
            self.current = (
                self.current if self.current in self.drafts else next(iter(self.drafts), _NEW)
            )
            self._show()
            self._examine()

    def missing(self) -> str:
        if not self.drafts:
            return "Add your files first."
        if self._due:
            return "The files have not been read yet."
        for name, outcome in self.outcomes.items():
            for line in to_do(outcome):
                place = f"{name}, {line.title}" if len(self.drafts) > 1 else line.title
                return f"{place}: {line.state[:1].lower()}{line.state[1:]}."
        return ""

    def take_files(self, paths: list[Path]) -> None:
        if not paths:
            return
        if self.current == _NEW or "pool" in self.drafts[self.current].data:
            self.current = free_name(cohort_name(paths[0]), self.drafts)
            self.drafts[self.current] = Draft()
        self._edit(lambda draft: replace(draft, arriving=(*draft.arriving, *paths)))

    # From an edit to its outcome

    def _edit(self, change: Callable[[Draft], Draft], typing: bool = False) -> None:
        draft = change(self.drafts[self.current])
        if typing and draft == self.drafts[self.current]:
            return
        if draft.files.keys() != self.drafts[self.current].files.keys():
            self._drop_panel()  # Its file may be gone, or have another place.
        self.drafts[self.current] = draft
        self._due.add(self.current)
        self.banner.clear()
        self._pause.start() if typing else self._examine()
        self.changed.emit()

    def _examine(self) -> None:
        self._pause.stop()
        drafts = {name: draft for name, draft in self.drafts.items() if name in self._due}

        goal = self.session.goal

        def work(progress: Progress) -> dict[str, Outcome]:
            return {
                name: self._examiner.examine(name, d, goal, progress) for name, d in drafts.items()
            }

        if drafts:
            self.tasks.start("Reading the files", work, lambda found: self._take(drafts, found))

    def _take(self, examined: dict[str, Draft], outcomes: dict[str, Outcome]) -> None:
        study, before = self.session.study, self.session.study.plan
        for name, outcome in outcomes.items():
            if self.drafts.get(name) is not examined[name]:  # Typed on meanwhile.
                continue
            if name == self.current and (examined[name].arriving or self._is_answered(outcome)):
                self._drop_panel()
            self._due.discard(name)
            self.drafts[name], self.outcomes[name] = outcome.draft, outcome
            if outcome.refusals:
                self.banner.say("\n".join(outcome.refusals[:4]), "warning")
            if outcome.draft.is_empty:
                self._discard(name)
            elif outcome.spec and outcome.spec != study.plan.cohorts.get(name):
                study.put_cohort(name, outcome.spec)
        self._in_plan = dict(study.plan.cohorts)
        self._show()
        if study.plan is not before:
            self.session.edited()

    def _is_answered(self, outcome: Outcome) -> bool:
        """Whether to move on from the open part. A layer stays, as its unit may be wanted."""
        if not isinstance(self.panel, FilePanel) or self.panel.key[0] == "layers":
            return False
        return self.panel.key in self.panel.outcome.problems.keys() - outcome.problems.keys()

    def _cancelled(self) -> None:
        for name in list(self._due):
            self.drafts[name] = replace(self.drafts[name], arriving=())
            if self.drafts[name].is_empty:
                self._discard(name)
            elif name in self.outcomes:
                self.drafts[name] = self.outcomes[name].draft
                self._due.discard(name)
        if self._due:
            self.banner.say("Reading was cancelled.", "note", ("Read again", self._examine))
        self._show()

    # Cohorts

    def _names(self) -> list[str]:
        return [*self.drafts, *([_NEW] if self.current == _NEW else [])]

    def _open(self, name: str) -> None:
        self.current = name
        self._drop_panel()
        self._show()
        if name in self.drafts and "pool" in self.drafts[name].data:
            self._edit(lambda draft: draft)  # Its parts may have changed.

    def _pool(self) -> None:
        parts = [name for name, spec in self._in_plan.items() if not spec.pool]
        name = free_name("pooled", self.drafts)
        self.drafts[name] = Draft({"pool": parts})
        self._open(name)

    def _forget(self, name: str) -> None:
        self.drafts.pop(name, None)
        self.outcomes.pop(name, None)
        self._due.discard(name)
        if name == self.current:
            self.current = next(iter(self.drafts), _NEW)
            self._drop_panel()

    def _discard(self, name: str) -> None:
        try:
            self.session.study.remove_cohort(name)
        except InputError:
            self.banner.say(f"{name} is part of a pooled cohort. Remove that one first.", "problem")
            self.drafts[name] = Draft.of(self._in_plan[name])
            self._due.add(name)
            self._examine()
        else:
            self._in_plan.pop(name, None)
            self._forget(name)

    def _remove_cohort(self) -> None:
        self._discard(self.current)
        self._show()
        self.session.edited()

    def _rename_cohort(self) -> None:
        old, study = self.current, self.session.study
        if wish := dialogs.ask_text(self, "Rename the cohort", "A short name:", old):
            new = self.current = free_name(file_stem(wish), self.drafts.keys() - {old})
            self.drafts = {new if k == old else k: draft for k, draft in self.drafts.items()}
            self._in_plan = {new if k == old else k: spec for k, spec in self._in_plan.items()}
            self.outcomes.pop(old, None)
            self._due.discard(old)
            study.edit(replace(study.plan, cohorts=dict(self._in_plan)))
            self._edit(lambda draft: draft)
            self.session.edited()

    # Showing

    def _show(self, part: Part | None = None) -> None:
        """This part, else the open one, else the first that needs the user, else the last layer."""
        self._show_cohorts()
        outcome = self.outcomes.get(self.current)
        self._views.setCurrentIndex(int(outcome is not None))
        if (
            outcome is not None
            and outcome.draft.files.keys() == self.drafts[self.current].files.keys()
        ):
            lines = outline(outcome)
            parts = [line.part for line in lines]
            wishes = [part, self.panel and self.panel.part, *(line.part for line in to_do(outcome))]
            layers = [key for key in reversed(outcome.draft.files) if key[0] == "layers"]
            part = next(wish for wish in (*wishes, *layers, parts[0]) if wish and wish in parts)
            self.parts.display(lines, part)
            self._adding.setVisible("pool" not in outcome.draft.data)
            self._present(part, outcome)
        self.changed.emit()

    def _show_cohorts(self) -> None:
        self.tabs.blockSignals(True)
        while self.tabs.count():
            self.tabs.removeTab(0)
        for name in self._names():
            self.tabs.addTab(literal(f"Cohort {name}" if name else "New cohort"))
        self.tabs.setCurrentIndex(self._names().index(self.current))
        self.tabs.blockSignals(False)
        pooled = any("pool" in draft.data for draft in self.drafts.values())
        self._cohorts.setVisible(bool(self.outcomes))
        # Steps and pools hold a cohort by its name.
        self._rename.setVisible(
            bool(self.current) and not (self.session.study.plan.steps or pooled)
        )
        self._remove.setVisible(bool(self.current))
        self.pool_button.setVisible(sum(not spec.pool for spec in self._in_plan.values()) > 1)

    def _present(self, part: Part, outcome: Outcome) -> None:
        if self.panel is None or self.panel.part != part:
            self._drop_panel()
            self.panel = self._panel_for(part, outcome)
            self._holder.addWidget(self.panel)
            self.panel.present(outcome)
            self.panel.edited.connect(self._edit)
        elif self.current not in self._due:
            self.panel.present(outcome)

    def _panel_for(self, part: Part, outcome: Outcome) -> Panel:
        if not isinstance(part, str):
            return FilePanel(part)
        if part in (ENDPOINTS, KEEP, DERIVED):
            return {ENDPOINTS: FollowUpPanel, KEEP: patients_panel, DERIVED: DerivedPanel}[part]()
        if "pool" in outcome.draft.data:
            names = list(self.drafts)
            return pool_panel([n for n in names[: names.index(self.current)] if n in self._in_plan])
        return MatchingPanel()

    def _drop_panel(self) -> None:
        if self.panel:
            self.panel.blockSignals(True)
        self.panel = None
        clear(self._holder)
