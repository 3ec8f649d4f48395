"""An empty Word document with the report's page and styles, so that authors can restyle it."""

from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from analysis.report.elements import TEXT_WIDTH
from analysis.report.look import (
    ACCENT,
    INK,
    MUTED,
    RESEARCH_USE,
    SIMULATED,
    TINT,
    WARNING,
    cut_short,
    plain,
    running_title,
)

# Word has Arial everywhere, and its letters are as wide as those of our own font.
_FONT = "Arial"
# Size, colour, bold, and the space before and after, in points.
_STYLES = {
    "Normal": (9.5, INK, False, 0, 7),
    "Title": (20, INK, True, 0, 6),
    "Subtitle": (9.5, MUTED, False, 0, 10),
    "Heading 1": (14, ACCENT, True, 18, 6),
    "Heading 2": (11, ACCENT, True, 16, 6),
    "Finding": (9.5, INK, False, 2, 8),
    "Summary": (9.5, INK, False, 0, 6),
    "Small": (8, MUTED, False, 4, 6),
    "Caption": (8.5, INK, False, 3, 10),
    "Table Title": (8.5, INK, True, 12, 4),
    "Table Text": (8.5, INK, False, 1.5, 1.5),
    "Picture": (9.5, INK, False, 8, 0),
    "List Bullet": (8.5, INK, False, 0, 3),
    "List Number": (8.5, INK, False, 0, 3),
    "Page Margin": (8, MUTED, False, 0, 0),
}


def element(tag: str, *children: Any, **attributes: object) -> Any:
    """A piece of WordprocessingML for which python-docx has no call."""
    made = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): str(v) for key, v in attributes.items()})
    made.extend(children)
    return made


def blank_document(title: str, simulated: bool) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = cut_short(plain(title), 250), "", ""
    about.created = about.modified = datetime.now(UTC)
    _set_styles(document)
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.bottom_margin = Mm(20)
    page.top_margin, page.header_distance, page.footer_distance = Mm(22), Mm(11), Mm(10)

    head, foot = page.header.paragraphs[0], page.footer.paragraphs[0]
    head.style = foot.style = document.styles["Page Margin"]
    head.add_run(running_title(title))
    if simulated:
        label = head.add_run(f"\t{SIMULATED}")
        label.bold, label.font.color.rgb = True, RGBColor.from_string(WARNING[1:])
    foot.add_run(f"{RESEARCH_USE}\tPage ")
    foot._p.append(element("fldSimple", element("r", element("t")), instr="PAGE"))
    return document


def _set_styles(document: Document) -> None:
    styles = document.styles
    for name, (size, colour, bold, before, after) in _STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        style = styles[name]
        style.element._remove_rPr()  # The template's theme fonts would override ours.
        style.font.name, style.font.size, style.font.bold = _FONT, Pt(size), bold
        style.font.color.rgb = RGBColor.from_string(colour[1:])
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.0 if name in ("Table Text", "Picture") else 1.1
    for name in ("Table Title", "Picture"):
        styles[name].paragraph_format.keep_with_next = True
    summary = styles["Summary"].paragraph_format
    summary.left_indent, summary.first_line_indent = Pt(26), Pt(-26)
    margin = styles["Page Margin"].paragraph_format
    margin.tab_stops.add_tab_stop(Pt(TEXT_WIDTH), WD_TAB_ALIGNMENT.RIGHT)
    styles["Finding"].paragraph_format.left_indent = Pt(8)
    # The schema wants borders, then shading, before the spacing.
    styles["Finding"].element.pPr[:0] = [
        element("pBdr", element("left", val="single", sz=16, space=6, color=ACCENT[1:])),
        element("shd", val="clear", color="auto", fill=TINT[1:]),
    ]
