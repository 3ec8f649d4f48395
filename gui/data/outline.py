"""The list of a cohort's parts, each with a line on how it stands."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from analysis.data.scales import SCALE_LABELS
from analysis.data.sources import Matrix
from analysis.errors import ChoiceNeededError, listed
from gui.data.draft import FileKey
from gui.data.examining import DERIVED, ENDPOINTS, KEEP, MATCHING, Outcome, Part
from gui.widgets import column, framed, label

_WIDTH = 290


@dataclass(frozen=True)
class Line:
    part: Part
    title: str
    state: str
    role: str = "muted"  # "warning" or "problem" while the user has something to do there.


def outline(outcome: Outcome) -> list[Line]:
    lines = [_file_line(outcome, key) for key in outcome.draft.files]
    pooled, assembled = "pool" in outcome.draft.data, outcome.assembled
    if pooled:
        lines.append(Line(MATCHING, "Cohorts to pool", listed(outcome.draft.data["pool"])))
    elif assembled or MATCHING in outcome.problems:
        lines.append(_matching_line(outcome))
    if assembled:
        lines += [] if pooled else [_follow_up_line(outcome)]
        kept, everyone = len(assembled.cohort), len(assembled.whole)
        chosen = (
            f"All {kept:,} samples" if kept == everyone else f"{kept:,} of {everyone:,} samples"
        )
        made = listed(outcome.draft.data.get(DERIVED, {})) or "None"
        lines += [Line(KEEP, "Patients to use", chosen), Line(DERIVED, "New variables", made)]
    return [_with_problem(line, outcome) for line in lines]


def to_do(outcome: Outcome) -> list[Line]:
    return [line for line in outline(outcome) if line.role != "muted"]


def _with_problem(line: Line, outcome: Outcome) -> Line:
    if (error := outcome.problems.get(line.part)) is None:
        return line
    if isinstance(error, ChoiceNeededError):
        return Line(line.part, line.title, "A question to answer", "warning")
    return Line(line.part, line.title, "A problem to put right", "problem")


def _file_line(outcome: Outcome, key: FileKey) -> Line:
    values, source = outcome.draft.files[key], outcome.sources.get(key)
    title = " › ".join(filter(None, (Path(values["file"]).name, values.get("sheet"))))
    if source is None:
        return Line(key, title, "")
    if isinstance(matrix := source.content, Matrix):
        size = f"{key[1]}: {len(matrix.features):,} features × {len(matrix.samples):,} samples"
        scale = values.get("scale") or matrix.scale_hint
        return Line(key, title, f"{size}\n{SCALE_LABELS[scale]}" if scale else size)
    rows, columns = matrix.frame.shape
    return Line(key, title, f"Clinical: {rows:,} rows, {columns:,} columns")


def _matching_line(outcome: Outcome) -> Line:
    state = ""
    if assembled := outcome.assembled:
        fewest, samples = int(assembled.overlap["matched"].min()), len(assembled.whole)
        state = f"{samples:,} samples of {len(set(assembled.whole.patients)):,} patients"
        state += f"\nOne file has only {fewest:,} of them" if fewest < samples else ""
    return Line(MATCHING, "Matching by ID", state)


def _follow_up_line(outcome: Outcome) -> Line:
    if waiting := outcome.draft.unconfirmed:
        return Line(ENDPOINTS, "Follow-up", f"Confirm {listed(waiting)}", "warning")
    endpoints = outcome.assembled.cohort.endpoints if outcome.assembled else {}
    counts = listed(f"{name}: {one.event.sum():,} events" for name, one in endpoints.items())
    return Line(ENDPOINTS, "Follow-up", counts or "None: needed only for survival")


class OutlineList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.setAccessibleName("Parts of the cohort")
        self.setFixedWidth(_WIDTH)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)

    def display(self, lines: list[Line], current: Part | None) -> None:
        self.blockSignals(True)
        if lines != self.lines:
            self.lines = lines
            self.clear()
            for line in lines:
                self._add(line)
        self.setCurrentRow(next((i for i, line in enumerate(lines) if line.part == current), -1))
        self.blockSignals(False)

    def _add(self, line: Line) -> None:
        def fitted(text: str, room: int) -> str:
            return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room)

        title = label(fitted(line.title, _WIDTH - 70), "strong", wrap=False)
        state = "\n".join(fitted(part, _WIDTH - 36) for part in line.state.split("\n"))
        words = framed(column(title, label(state, line.role, wrap=False), spacing=1))
        words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        item = QListWidgetItem(self)
        item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{line.title}. {line.state}")
        item.setSizeHint(QSize(0, words.sizeHint().height() + 16))
        self.setItemWidget(item, words)
