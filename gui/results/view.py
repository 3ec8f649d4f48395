"""One Result: its finding first, then figures, tables, explorers, and notes with methods."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFormLayout, QTabWidget, QWidget

from analysis.files import file_stem
from analysis.report.draw import save_figure
from analysis.report.export import write_table
from analysis.results.figures import Figure
from analysis.results.result import Result
from analysis.results.tables import Table
from gui import dialogs
from gui.explorers import explorers_for
from gui.figure_style import edit_style
from gui.results.figures import FigureList
from gui.results.tables import GeneChoice, TableList
from gui.session import Session
from gui.widgets import (
    Banner,
    Combo,
    Snug,
    button,
    card,
    clear,
    column,
    framed,
    label,
    literal,
    row,
    scrolled,
)

_FIGURE_KINDS = {".png": "PNG, 300 dpi", ".tiff": "TIFF, 300 dpi", ".pdf": "PDF", ".svg": "SVG"}
_TABLE_KINDS = {".xlsx": "Excel workbook", ".tsv": "Tab-separated text"}
_ROOM_FOR_BOTH = 680  # In less height, an explorer takes the place of the finding.


class ResultView(QWidget):
    """`of_step` is False for a result that is not kept in the study, such as the Check page's."""

    genes_chosen = Signal(object)  # A GeneChoice.
    styled = Signal(str, object)  # A figure's name and its new Style.

    def __init__(
        self, result: Result, session: Session, *, of_step: bool = True, tab: int = 0
    ) -> None:
        super().__init__()
        self.result, self._session, self._of_step = result, session, of_step
        self._simulated = session.study.plan.simulated
        self.finding = label(result.finding, "finding", copyable=True)
        self.banner = Banner()
        self.tabs = QTabWidget()
        self._unbuilt: dict[int, Callable[[], QWidget]] = {}
        if result.figures:
            self._add_tab(f"Figures ({len(result.figures)})", self._figures)
        if result.tables:
            self._add_tab(f"Tables ({len(result.tables)})", self._tables)
        self.explorer_choice = Combo()
        self.explorer_choice.setAccessibleName("What to explore")
        self.explorer_choice.setMinimumContentsLength(24)
        self._explorers = explorers_for(result)
        self._explorer_tab = self.tabs.count() if self._explorers else None
        if self._explorers:
            count, first = len(self._explorers), self._explorers[0][0]
            self._add_tab(f"Explore ({count})" if count > 1 else first, self._explore)
        self.tabs.setCornerWidget(self.explorer_choice)
        self._add_tab("Notes and methods" if result.notes else "Methods", self._methods)
        self._words = Snug()
        self._words.setLayout(column(self.finding, self.banner, spacing=6))
        self.setLayout(column(self._words, self.tabs, spacing=6))
        self._show_first_note()
        self.tabs.setCurrentIndex(tab)
        self.tabs.currentChanged.connect(self._build)
        self._build(self.tabs.currentIndex())

    def _add_tab(self, title: str, build: Callable[[], QWidget]) -> None:
        holder = QWidget()
        holder.setLayout(column())
        self._unbuilt[self.tabs.addTab(holder, literal(title))] = build

    def _build(self, position: int) -> None:
        exploring = position == self._explorer_tab
        self.explorer_choice.setVisible(exploring and len(self._explorers) > 1)
        self._words.setVisible(not exploring or self.height() > _ROOM_FOR_BOTH)
        if build := self._unbuilt.pop(position, None):
            self.tabs.widget(position).layout().addWidget(build())  # type: ignore[union-attr]

    def _show_first_note(self) -> None:
        if not (notes := self.result.notes):
            return
        cut = len(notes[0]) > 280
        words = f"{notes[0][:260].rpartition(' ')[0]}…" if cut else notes[0]
        more = {1: "Read on", 2: "Both notes"}.get(len(notes), f"All {len(notes)} notes")
        action = (more, lambda: self.tabs.setCurrentIndex(self.tabs.count() - 1))
        self.banner.say(words, "warning", action if cut or len(notes) > 1 else None)

    def _figures(self) -> QWidget:
        figures = FigureList(self.result.figures, self._simulated, self._of_step)
        figures.edit_asked.connect(self._edit_figure)
        figures.save_asked.connect(self._save_figure)
        return figures

    def _tables(self) -> QWidget:
        tables = TableList(self.result.tables, self._of_step)
        tables.save_asked.connect(self._save_table)
        tables.genes_chosen.connect(self.genes_chosen)
        return tables

    def _explore(self) -> QWidget:
        holder = column()
        holder.setContentsMargins(0, 8, 0, 0)

        def show(position: int) -> None:
            clear(holder)
            holder.addWidget(explorer := self._explorers[position][1]())
            if hasattr(explorer, "genes_selected"):
                explorer.genes_selected.connect(self._choose_genes)

        self.explorer_choice.currentIndexChanged.connect(show)
        self.explorer_choice.addItems(
            [title.removeprefix("Explore: ") for title, _ in self._explorers]
        )
        return framed(holder)

    def _choose_genes(self, genes: list[str]) -> None:
        self.genes_chosen.emit(GeneChoice(tuple(genes)))

    def _methods(self) -> QWidget:
        result = self.result
        layout = column(spacing=10)
        layout.setContentsMargins(0, 10, 2, 0)
        if result.notes:
            notes = [label(note, copyable=True) for note in result.notes]
            layout.addWidget(card(label("Notes", "strong"), *notes))
        copy = button("Copy", lambda: QGuiApplication.clipboard().setText(result.methods), "link")
        heading = row(label("Methods", "strong"), None, copy)
        layout.addWidget(card(heading, label(result.methods, copyable=True)))
        if result.settings:
            settings = QFormLayout(horizontalSpacing=24)
            for name, value in result.settings:
                settings.addRow(
                    label(name, "muted", wrap=False), label(value[:2000], copyable=True)
                )
            layout.addWidget(card(label("Options used", "strong"), settings))
        layout.addStretch()
        return scrolled(layout)

    def _edit_figure(self, figure: Figure) -> None:
        if (style := edit_style(figure, self._simulated, self)) is not None:
            self.styled.emit(figure.name, style)

    def _save_figure(self, figure: Figure) -> None:
        self._save(figure.title, _FIGURE_KINDS, partial(save_figure, figure))

    def _save_table(self, table: Table) -> None:
        self._save(table.title, _TABLE_KINDS, partial(write_table, table))

    def _save(self, title: str, kinds: dict[str, str], write: Callable[[Path, bool], None]) -> None:
        simulated = self._simulated
        if path := dialogs.save_file(self, "Save as", file_stem(title), kinds):
            self._session.export(
                f"Saving {path.name}",
                lambda _: write(path, simulated),
                lambda _: (f"Saved {path}.", path),
            )
