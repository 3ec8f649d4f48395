import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image
from pypdf import PdfReader

from analysis.errors import InputError
from analysis.report.draw import Drawing, colour_labels, draw, render_png, save_figure
from analysis.report.look import DIVERGING, SIMULATED
from analysis.report.panels.ticks import ticks
from analysis.results.figures import (
    Axis,
    Bars,
    Distribution,
    Figure,
    ForestPlot,
    ForestRow,
    HeatMap,
    Line,
    Nomogram,
    Plot,
    Points,
    Rule,
    Ruler,
    Style,
    SurvivalPlot,
)
from tests.report_examples import figures, volcano

FIGURES = {figure.name: figure for figure in figures(300)}
NOTHING, MISSING = np.empty(0), np.full(6, np.nan)


def texts_of(drawn):
    """Each visible text with its box in points."""
    drawn.set_dpi(72)
    renderer = FigureCanvasAgg(drawn).get_renderer()
    drawn.draw_without_rendering()
    labels = [
        t
        for axes in drawn.axes
        if axes.axison
        for t in (*axes.get_xticklabels(), *axes.get_yticklabels())
    ]
    return [(t.get_text(), t.get_window_extent(renderer)) for t in (*drawn.texts, *labels)]


@pytest.mark.parametrize("width", [None, "single"])
@pytest.mark.parametrize("name", FIGURES)
def test_no_text_is_clipped_or_overlaps(name, width):
    drawn = draw(replace(FIGURES[name], style=Style(width=width)), simulated=True)
    texts = texts_of(drawn)
    assert SIMULATED in dict(texts)
    page = drawn.bbox.padded(0.5)
    assert [t for t, box in texts if not (page.contains(*box.p0) and page.contains(*box.p1))] == []
    shrunk = [(text, box.padded(-1)) for text, box in texts]
    assert [(a, b) for (a, one), (b, other) in combinations(shrunk, 2) if one.overlaps(other)] == []


@pytest.mark.parametrize(
    "panel",
    [
        Plot((), Axis(), Axis()),
        Plot((Points(NOTHING, NOTHING, shade=NOTHING), Bars(NOTHING, NOTHING)), Axis(), Axis()),
        Plot((Line(np.zeros(1), np.ones(1)), Rule("x", 0.0)), Axis(log=True), Axis()),
        Plot((Points(MISSING, MISSING, low=MISSING, high=MISSING),), Axis(), Axis(log=True)),
        Plot((Points(np.array([1, np.inf]), np.full(2, 1e300)),), Axis(limits=(2, 2)), Axis()),
        Plot((Line(np.arange(2), np.array([1e-300, 1])),), Axis(), Axis(log=True)),
        SurvivalPlot((), (), Axis(), Axis()),
        ForestPlot((), Axis(log=True)),
        ForestPlot((ForestRow("a", np.inf, 0, np.inf), ForestRow("b")), Axis(log=True)),
        HeatMap(np.empty((0, 3)), (), (), ""),
        HeatMap(MISSING.reshape(2, 3), ("a", "b"), (), "", show_values=True),
        Distribution(("none", "same"), (MISSING, np.ones(9)), Axis()),
        Distribution(("none",), (np.zeros(9),), Axis(log=True)),
        Nomogram((Ruler("a", NOTHING, ()),)),
    ],
)
def test_empty_and_degenerate_data_still_give_a_figure(panel):
    image = Image.open(io.BytesIO(render_png(Figure("f", "Title", (panel,)), 300)))
    assert image.width == 300


def test_a_heat_map_and_its_bar_are_the_right_way_up():
    values = np.array([[1.0, 0.0], [0.0, -1.0]])
    figure = Figure("f", "", (HeatMap(values, ("top", "bottom"), ("left", "right"), "z"),))
    drawn = draw(figure)
    image = Image.open(io.BytesIO(render_png(figure, 600)))

    def colour(axes, across, up):
        box = axes.get_position()
        place = (
            (box.x0 + across * box.width) * image.width,
            (1 - box.y0 - up * box.height) * image.height,
        )
        return np.array(image.getpixel(tuple(map(int, place))))

    blue, red = (np.array(list(bytes.fromhex(DIVERGING[end][1:]))) for end in (0, -1))
    cells, bar = drawn.axes
    assert np.abs(colour(cells, 0.25, 0.75) - red).max() <= 1
    assert np.abs(colour(cells, 0.75, 0.25) - blue).max() <= 1
    assert np.abs(colour(bar, 0.5, 0.98) - red).max() < 20
    places = dict(texts_of(drawn))
    assert places["top"].y0 > places["bottom"].y0
    assert places["left"].x0 < places["right"].x0


def test_forest_marks_stand_beside_their_names():
    drawn = draw(FIGURES["forest"])
    names = dict(texts_of(drawn))
    (axes,) = drawn.axes
    (squares,) = [line for line in axes.lines if line.get_marker() == "s"]
    heights = dict(
        zip(squares.get_xdata(), axes.transData.transform(squares.get_xydata())[:, 1], strict=True)
    )
    assert names["WT"].y0 < heights[6.1] < names["WT"].y1
    assert names["Age, per year"].y0 < heights[1.04] < names["Age, per year"].y1


def test_a_style_changes_words_colours_and_width():
    style = Style("New", "Days", "Alive", {"short": "#123456"}, "single")
    drawn = draw(replace(FIGURES["survival"], style=style))
    words = {text.get_text() for text in drawn.findobj(Text)}
    assert {"New", "Days", "Alive"} <= words
    assert not {"Survival by class", "Time (days)"} & words
    assert "#123456" in {line.get_color() for line in drawn.axes[0].lines}
    assert drawn.get_figwidth() * 25.4 == pytest.approx(89)
    assert colour_labels(FIGURES["survival"]) == {"long": 0, "short": 1}


def test_every_format_has_the_same_size_and_plain_text(tmp_path):
    for suffix in ("png", "tiff", "svg", "pdf"):
        save_figure(FIGURES["bars"], tmp_path / f"f.{suffix}")
    for suffix in ("png", "tiff"):
        with Image.open(tmp_path / f"f.{suffix}") as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
            assert image.width == int(170 / 25.4 * 300)
    (page,) = PdfReader(tmp_path / "f.pdf").pages
    assert float(page.mediabox.width) == pytest.approx(170 / 25.4 * 72, abs=0.1)
    svg = "".join(ElementTree.parse(tmp_path / "f.svg").getroot().itertext())
    for name in ("$a_b$", "<b>", "#let x", "Пациент Ω-7", "$\\frac{"):
        assert name in svg
        assert name in page.extract_text()
    with pytest.raises(InputError, match=r"\.png"):
        save_figure(FIGURES["bars"], tmp_path / "f.jpg")


def test_a_genome_of_points_stays_a_small_file():
    assert len(Drawing(Figure("f", "", (volcano(20_000),))).svg()) < 400_000


def test_threads_draw_the_same_picture():
    with ThreadPoolExecutor(4) as pool:
        pictures = set(pool.map(lambda _: render_png(FIGURES["groups"], 300), range(4)))
    assert pictures == {render_png(FIGURES["groups"], 300)}


@pytest.mark.parametrize(
    ("limits", "log", "expected"),
    [
        ((-0.02, 1.02), False, ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]),
        ((-2100, 2100), False, ["−2,000", "−1,000", "0", "1,000", "2,000"]),
        ((0.4, 12), True, ["0.5", "1", "2", "5", "10"]),
        ((0, 3.1e-5), False, ["0", "1e−5", "2e−5", "3e−5"]),
    ],
)
def test_ticks_are_round_and_read_plainly(limits, log, expected):
    assert ticks(limits, log, 6)[1] == expected
