"""PDFs from the typst templates. Data go in as JSON, so no text is ever read as markup."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

import typst

from analysis.report.look import FONT, FONT_FOLDER, RESEARCH_USE, SIMULATED, plain, running_title
from resources import FOLDER

_TEMPLATES = FOLDER / "templates"


@cache
def _fonts() -> typst.Fonts:
    """Ours, and this computer's for the scripts that ours lacks."""
    return typst.Fonts(font_paths=[FONT_FOLDER])


def typeset(template: str, data: Mapping[str, Any]) -> bytes:
    return typst.compile(
        _TEMPLATES / f"{template}.typ",
        root=_TEMPLATES,
        font_paths=_fonts(),
        sys_inputs={"data": json.dumps(data, allow_nan=False)},
        pdf_tags=False,
    )


def page_data(title: str, simulated: bool) -> dict[str, str]:
    """What `page.typ` puts at the head and foot of every page."""
    return {
        "title": plain(title),
        "running": running_title(title),
        "font": FONT,
        "notice": RESEARCH_USE,
        "simulated": SIMULATED if simulated else "",
    }
