from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from analysis.results.figures import Axis, Figure, Plot, Points, Style
from analysis.results.result import Marker, Result
from gui import theme
from gui.explorers import explorers_for
from gui.figure_style import StyleDialog
from tests.report_examples import AWKWARD, figures, heat_map

LEFT = Qt.MouseButton.LeftButton
DIAGONAL = Points(np.arange(5.0), np.arange(5.0), names=AWKWARD[:5])


def opened(qtbot, panel=None, marker=None):
    drawn = (Figure("f", "Figure", (panel,)),) if panel else ()
    ((_, build),) = explorers_for(Result("", "", figures=drawn, marker=marker))
    widget = build()
    qtbot.addWidget(widget)
    widget.resize(900, 520)
    widget.show()
    qtbot.waitUntil(widget.isEnabled, timeout=60_000)
    widget.grab()  # Lays the plots out.
    return widget


def pixel(widget, view, x, y):
    return widget.canvas.mapFromScene(view.mapViewToScene(QPointF(x, y)))


def point_at(qtbot, widget, at):
    qtbot.wait(15)  # pyqtgraph drops moves that come less than 10 ms apart.
    qtbot.mouseMove(widget.canvas.viewport(), at)


def drag(qtbot, widget, start, end):
    point_at(qtbot, widget, start + QPoint(0, 1))
    qtbot.mousePress(widget.canvas.viewport(), LEFT, pos=start)
    for at in ((start + end) / 2, end):
        point_at(qtbot, widget, at)
    qtbot.mouseRelease(widget.canvas.viewport(), LEFT, pos=end)


def test_only_what_can_be_explored_is_offered():
    constant = Marker("m", np.array([1, 1, np.nan]))
    offered = explorers_for(Result("", "", figures=figures(300), marker=constant))
    assert [title for title, _ in offered] == [
        "Explore: Volcano plot",
        "Explore: Genes by patients",
    ]


def test_dragging_the_cut_off_moves_the_groups_and_the_calls(qtbot):
    values = np.r_[0:75.0, 95:120.0]  # The gap is a target that a pixel either way cannot miss.
    marker = Marker("<b>", values, 49.5, 200 - values, np.ones(100), "days", 1.0 * (values >= 50))
    explorer = opened(qtbot, marker=marker)
    assert "High: n = 50" in explorer.survival_words.text()
    assert "corrected p" in explorer.survival_words.text()
    assert "Sensitivity 100.0%" in explorer.class_words.text()
    view = explorer.line.getViewBox()
    drag(qtbot, explorer, pixel(explorer, view, 49.5, 2), pixel(explorer, view, 85, 2))
    assert "High: n = 25" in explorer.survival_words.text()
    assert "Sensitivity 50.0%" in explorer.class_words.text()
    qtbot.keyClick(explorer.slider, Qt.Key.Key_Home)
    assert "Low: nobody" in explorer.survival_words.text()
    assert "no p" in explorer.survival_words.text()


def test_a_click_names_a_gene_and_a_box_becomes_a_gene_list(qtbot):
    explorer = opened(qtbot, Plot((DIAGONAL,), Axis("x"), Axis("y"), points_are="genes"))
    assert not explorer.use.isEnabled()
    qtbot.mouseClick(explorer.canvas.viewport(), LEFT, pos=pixel(explorer, explorer.view, 0, 0))
    assert explorer.tag.words == "=1+1\nx: 0\ny: 0"
    drag(qtbot, explorer, *(pixel(explorer, explorer.view, at, at) for at in (1.5, 3.5)))
    qtbot.keyClicks(explorer.search, "../X\r")
    with qtbot.waitSignal(explorer.genes_selected) as signal:
        explorer.use.click()
    assert signal.args == [["=1+1", "$a_b$", "<b>", "../x"]]


def test_the_pointer_names_a_sample_on_a_log_axis(qtbot):
    points = replace(DIAGONAL, label="Age", shade=np.array([1, 2, 30, np.nan, 4]))
    explorer = opened(qtbot, Plot((points,), Axis("x", log=True), Axis("y"), points_are="samples"))
    point_at(qtbot, explorer, pixel(explorer, explorer.view, np.log10(2), 2))
    assert explorer.tag.words == "<b>\nx: 2\ny: 2\nAge: 30"
    point_at(qtbot, explorer, pixel(explorer, explorer.view, np.log10(2), 3))
    assert explorer.tag.words == ""
    assert explorer.use.isHidden()


def test_a_heat_map_zooms_to_a_name_and_reads_the_cell_under_the_pointer(qtbot):
    panel = heat_map([f"G{i}" for i in range(300)])
    panel.values[200, 50] = 3.0
    explorer = opened(qtbot, panel)
    qtbot.keyClicks(explorer.search, "g200\r")
    assert explorer.view.viewRange()[1] == pytest.approx([189.5, 210.5])
    explorer.grab()
    at = pixel(explorer, explorer.view, 50, 200)
    assert explorer.canvas.viewport().grab().toImage().pixelColor(at).name() == "#9c1127"
    point_at(qtbot, explorer, at)
    assert explorer.tag.words.startswith("G200\nS50\nz-score: 3\nIDH: ")


def test_an_open_explorer_follows_the_theme(qtbot):
    explorer = opened(qtbot, Plot((DIAGONAL,), Axis(), Axis(), points_are="genes"))
    lightness = []
    for choice in ("dark", "light"):
        theme.apply(choice)
        qtbot.wait(1)
        lightness.append(explorer.canvas.backgroundBrush().color().lightness())
    assert lightness[0] < 60 and lightness[1] > 240


def test_the_style_dialog_previews_and_keeps_only_the_edits(qtbot):
    dialog = StyleDialog(figures(300)[0], simulated=False)
    qtbot.addWidget(dialog)
    dialog.show()
    qtbot.waitUntil(lambda: not dialog.preview.pixmap().isNull(), timeout=30_000)
    assert dialog.chosen == Style()
    before = dialog.preview.pixmap().width()
    dialog.fields["x_label"].setText("$t$")
    dialog.set_colour("short", "#000000")
    dialog.widths.setCurrentIndex(1)
    qtbot.waitUntil(lambda: dialog.preview.pixmap().width() < before, timeout=30_000)
    assert dialog.chosen == Style(x_label="$t$", colours={"short": "#000000"}, width="single")
