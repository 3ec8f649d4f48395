"""A short, dated record of checks, for a site's quality file."""

from pathlib import Path

from analysis.files import write_bytes
from analysis.report.elements import Element, Paragraph, Title
from analysis.report.grids import text_grid
from analysis.report.look import RESEARCH_USE, plain
from analysis.report.pdf import pdf_report
from analysis.results.result import Report


def write_record(report: Report, path: Path) -> None:
    """Each step's finding and its tables in full, after the computer and the versions."""
    results = [section.result for section in report.steps]
    elements: list[Element] = [
        Title(report.title, f"{report.created} · {RESEARCH_USE}"),
        *(Paragraph(result.finding, look="finding") for result in results),
        Paragraph(plain("; ".join(f"{k}: {v}" for k, v in report.versions.items())), "Tested on."),
        *(
            text_grid(
                [table.column(name).label for name in table.frame],
                [tuple(map(plain, row)) for row in table.frame.astype(str).to_numpy()],
                table.title,
            )
            for result in results
            for table in result.tables
        ),
        Paragraph(f"Checked by {'_' * 36}  Date {'_' * 18}"),
    ]
    write_bytes(path, pdf_report(elements, report.title, report.simulated))
