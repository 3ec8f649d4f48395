"""A report's figures, each drawn once for the documents and the files that need it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from analysis.report.draw import Drawing
from analysis.results.figures import Figure
from analysis.results.result import Report
from analysis.work import Progress, spread


@dataclass(frozen=True)
class Rendered:
    title: str
    width: float  # In points.
    height: float
    title_height: float
    files: Mapping[str, bytes]  # By format.


def render_figures(
    report: Report, formats: Collection[str], progress: Progress
) -> dict[Figure, Rendered]:
    """`formats` are among "png", "svg" and "pdf"."""

    def render(figure: Figure) -> Rendered:
        drawing = Drawing(figure, report.simulated)
        files = {}
        if "png" in formats:
            files["png"] = drawing.png()
        if "svg" in formats:
            progress.check()
            files["svg"] = drawing.svg()
        if "pdf" in formats:
            files["pdf"] = drawing.pdf(files.get("svg"))
        return Rendered(drawing.title, drawing.width, drawing.height, drawing.title_height, files)

    figures = [f for section in (*report.cohorts, *report.steps) for f in section.result.figures]
    return dict(zip(figures, spread(render, figures, progress), strict=True))
