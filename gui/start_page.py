"""The first page: the everyday tasks, the papers' studies, the example and recent projects."""

import tomllib
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

import resources
from gui import settings, theme
from gui.progress_strip import ProgressStrip
from gui.widgets import Banner, Tile, button, clear, column, framed, label, row, scrolled, shortened

if TYPE_CHECKING:
    from gui.window import Window

_TILES_ACROSS = 3


def _ready_plans(group: str) -> list[tuple[str, dict[str, Any]]]:
    """Straight from their files, since the code that runs them is slow to import."""
    files = sorted((resources.FOLDER / "plans").glob("*.toml"))
    plans = [(file.stem, tomllib.loads(file.read_text(encoding="utf-8"))) for file in files]
    chosen = [(name, plan) for name, plan in plans if plan.get("group") == group]
    return sorted(chosen, key=lambda pair: pair[1].get("order", 0))


class StartPage(QWidget):
    def __init__(self, window: "Window") -> None:
        super().__init__()
        self._window = window
        self.banner = Banner()
        self.progress = ProgressStrip()
        self.progress.follow(window.tasks)
        self._recent = column(spacing=0)
        self.resume = button("Back to the open study", window.show_study, "primary")
        self.tiles: dict[str, Tile] = {}
        main = column(
            self.banner,
            label("What would you like to do?", "title"),
            self._grid("task"),
            label("Follow a published study on your own data", "heading"),
            self._grid("paper"),
            None,
            spacing=14,
            margin=28,
        )
        footer = column(self.progress)
        footer.setContentsMargins(28, 0, 28, 12)
        self.setLayout(row(self._side(), column(scrolled(main), footer, spacing=0), spacing=0))

    def _side(self) -> QWidget:
        window, logo = self._window, QLabel()
        logo.setPixmap(theme.icon("prognomics").pixmap(44))
        self.tiles["example"] = Tile(
            "Try the example study",
            "Simulated patients, with every analysis to look through. No files needed.",
            window.open_example,
        )
        side = column(
            row(logo, label("Prognomics", "display", wrap=False), None, spacing=12),
            label("From gene expression and follow-up to a report you can trust.", "muted"),
            self.resume,
            row(button("New study", window.new_study), button("Open…", window.choose_project)),
            self.tiles["example"],
            row(
                button("Signature library", window.show_library), button("Manual", window.show_help)
            ),
            label("Recent projects", "heading"),
            self._recent,
            None,
            label("For research use only. Nothing leaves this computer.", "muted"),
            spacing=14,
            margin=24,
        )
        frame = framed(side, "side")
        frame.setFixedWidth(320)
        return frame

    def _grid(self, group: str) -> QGridLayout:
        grid = QGridLayout()
        grid.setSpacing(12)
        for position, (name, plan) in enumerate(_ready_plans(group)):
            begin = partial(self._window.new_study, name)
            tile = self.tiles[name] = Tile(
                plan["title"], plan["summary"], begin, large=group == "task"
            )
            grid.addWidget(tile, *divmod(position, _TILES_ACROSS))
        for across in range(_TILES_ACROSS):
            grid.setColumnStretch(across, 1)
        return grid

    def refresh(self) -> None:
        self.resume.setVisible(self._window.wizard is not None)
        clear(self._recent)
        projects = settings.recent_projects()
        for path in projects:
            name = shortened(path.stem, self, 250)
            reopen = partial(self._window.open_path, path)
            self._recent.addWidget(button(name, reopen, "link", str(path)))
        if not projects:
            self._recent.addWidget(label("None yet. Studies are saved as you work.", "muted"))
