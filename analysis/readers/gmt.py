"""Gene sets in GMT: a name, a description and the genes, separated by tabs."""

from pathlib import Path

from analysis.errors import InputError
from analysis.readers import limits
from analysis.readers.cells import tidy
from analysis.readers.text import lines_of


def read_gmt(path: Path) -> dict[str, tuple[str, ...]]:
    sets: dict[str, tuple[str, ...]] = {}
    for number, line in lines_of(path):
        limits.require_at_most(number, limits.MOST_LINES, "lines", path.name)
        if not line.strip() or line.startswith("#"):
            continue
        cells = [tidy(cell) for cell in line.split("\t")]
        genes = tuple(dict.fromkeys(cell for cell in cells[2:] if cell))
        if not cells[0] or not genes:
            raise InputError(
                f"{path.name}, line {number:,} is not a gene set. A GMT file has on each line a "
                "name, a description and the genes, separated by tabs."
            )
        if sets.setdefault(cells[0], genes) != genes:
            raise InputError(
                f"{path.name}, line {number:,}: a second set is called '{cells[0]}'. Rename one."
            )
    if not sets:
        raise InputError(f"{path.name} holds no gene sets. Choose a GMT file.")
    return sets
