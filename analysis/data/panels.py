"""Published gene panels, which any `genes` option can name."""

from functools import cache

import resources
from analysis.options import Options


class Panel(Options):
    title: str
    citation: str
    genes: list[str]
    ratios: list[tuple[str, str]] = []  # A gene over its reference gene.


@cache
def panels() -> dict[str, Panel]:
    files = sorted((resources.FOLDER / "panels").glob("*.json"))
    return {path.stem: Panel.model_validate_json(path.read_bytes()) for path in files}
