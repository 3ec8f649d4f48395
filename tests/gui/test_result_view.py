"""Tables and figures on the screen."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage

from analysis.results.figures import Axis, Plot, Points, Style
from analysis.results.tables import Table
from gui.explorers.points import PointExplorer
from gui.results import view as view_module
from gui.results.figures import FigureCard
from gui.table_view import Limit, TableView

FRAME = pd.DataFrame({"gene": ["=1+1", "<b>", "sept2", None], "p": [0.5, np.nan, 1 / 3e9, 0.04]})


@pytest.fixture
def table(qtbot):
    qtbot.addWidget(view := TableView(Table("genes", "Genes", FRAME.set_axis([7, 5, 3, 1]))))
    return view


@pytest.mark.parametrize(
    ("column", "order", "rows"),
    [
        (1, "AscendingOrder", [2, 3, 0, 1]),
        (1, "DescendingOrder", [0, 3, 2, 1]),
        (0, "DescendingOrder", [2, 0, 1, 3]),
    ],
)
def test_sorting_is_by_value_with_empty_cells_last(table, column, order, rows):
    table.sortByColumn(column, Qt.SortOrder[order])
    assert list(table.shown.rows) == rows


def test_search_and_limits_narrow_the_rows_together(table):
    table.shown.narrow("SEPT, =1")
    assert list(table.shown.rows) == [0, 2]
    table.shown.narrow("SEPT, =1", [Limit("p", max=0.05)])
    assert list(table.shown.rows) == [2]


def test_names_stay_text_in_tooltips_and_on_the_clipboard(table, qtbot):
    assert "&lt;b&gt;" in table.shown.index(1, 0).data(Qt.ItemDataRole.ToolTipRole)
    table.selectAll()
    with qtbot.waitSignal(table.copied):
        table.copy()
    content = QGuiApplication.clipboard().mimeData()
    assert content.text().splitlines() == [
        "Gene\tp",
        "=1+1\t0.5",
        "<b>\t",
        f"sept2\t{1 / 3e9!r}",
        "\t0.04",
    ]
    assert "<td class=t>=1+1<td>0.5<tr><td class=t>&lt;b&gt;" in content.html()
    QGuiApplication.clipboard().clear()


def test_a_figure_is_drawn_edited_and_saved_and_so_is_a_table(
    user, analyse_page, tmp_path, monkeypatch
):
    result = user.analyse("Score patients")
    user.wait(drawing=True)
    assert user.pane.findChild(FigureCard).picture.image.width() > 500
    monkeypatch.setattr(view_module, "edit_style", lambda f, *_: replace(f.style, title="My title"))
    user.click("Edit…")
    assert user.study.state("score") == "done"
    user.click("Save…", tmp_path / "figure.svg")
    assert "My title" in (tmp_path / "figure.svg").read_text(encoding="utf-8")
    user.click("Save…", tmp_path / "figure")
    assert not QImage(str(tmp_path / "figure.png")).isNull()
    user.open_tab(user.pane.view, "Tables")
    user.click("Save…", tmp_path / "scores.tsv")
    saved = pd.read_table(tmp_path / "scores.tsv", float_precision="round_trip")
    assert list(saved["score"]) == list(result.table("scores")["score"])
    user.click("Save…", tmp_path / "scores.tsv" / "inside.tsv")
    (problem,) = user.problems()
    assert "Could not write" in problem


def test_a_crowded_plot_is_thinned_and_zooming_brings_out_every_point(qtbot):
    x, y = np.random.default_rng(0).normal(size=(2, 30_000))
    points = Points(x, y, names=tuple(map(str, range(len(x)))))
    explorer = PointExplorer(Plot((points,), Axis(), Axis(), points_are="genes"), Style())
    qtbot.addWidget(explorer)
    explorer.show()
    dots = explorer.view.addedItems[0]
    qtbot.waitUntil(lambda: 0 < len(dots.data) < 20_000 and x.max() in dots.data["x"])
    explorer.view.setRange(xRange=(0, 0.05), yRange=(0, 0.05), padding=0)
    inside = (x >= 0) & (x < 0.05) & (y >= 0) & (y < 0.05)
    qtbot.waitUntil(lambda: set(dots.data["x"]) == set(x[inside]))
