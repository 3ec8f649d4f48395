"""Tables made to fit a page: long ones are cut, and wide ones continue in parts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from analysis.report import lettering
from analysis.report.elements import TEXT_WIDTH, Grid
from analysis.report.look import cut_short, plain
from analysis.results.tables import Table

PADDING = 4.0  # Each side of a cell, in points.
_MOST_ROWS, _FIRST_ROWS = 60, 20
_MOST_PARTS, _MOST_COLUMNS = 3, 60
_LETTERS_A_COLUMN = 9000  # Shared among its cells: a short table can hold a whole formula.
_LETTERS_A_CELL = (320, 1500)
_LONGEST_RUN = 8
_SIZES = (8.5, 8.0, 7.5, 7.0)
_LONGEST_WORD = 24  # The documents break longer ones anywhere.


@dataclass(frozen=True)
class _Column:
    header: str
    cells: tuple[str, ...]
    numeric: bool
    least: float  # Widths, in units of the font size.
    natural: float

    @classmethod
    def of(cls, header: str, cells: Sequence[str], numeric: bool = False) -> "_Column":
        header, cells = plain(header), tuple(map(plain, cells))
        body = max((lettering.width(cell, 1) for cell in cells), default=0.0)
        named = lettering.width(header, 1, bold=True)
        least = max(
            _widest_word(header, bold=True),
            *(_widest_word(cell) for cell in cells),
            # Short text stays on one line, and long text gets a column worth reading.
            min(body, 10.0 if body < 40 else 15.0),
            min(named / 3, 8.0),
        )
        return cls(header, cells, numeric, least, max(body, named, least))


def _widest_word(text: str, bold: bool = False) -> float:
    return max(
        (
            lettering.width(word, 1, bold) if len(word) <= _LONGEST_WORD else 10.0
            for word in text.split()
        ),
        default=0.0,
    )


def text_grid(header: Sequence[str], rows: Sequence[Sequence[str]], label: str = "") -> Grid:
    columns = [_Column.of(name, [row[i] for row in rows]) for i, name in enumerate(header)]
    return _fitted(label, columns, "")


def table_grids(table: Table, label: str, sheet: str) -> list[Grid]:
    """`sheet` is where the workbook holds the whole table."""
    rows = len(table.frame)
    shown = table.frame.iloc[: rows if rows <= _MOST_ROWS else _FIRST_ROWS, :_MOST_COLUMNS]
    texts = {name: [table.text(name, value) for value in shown[name]] for name in _order(shown)}
    for name in list(texts)[:1]:
        texts[name] = _unrepeated(texts[name]) if table.column(name).kind == "text" else texts[name]
    letters = int(np.clip(_LETTERS_A_COLUMN / max(len(shown), 1), *_LETTERS_A_CELL))
    columns = [
        _Column.of(
            table.column(name).label,
            [cut_short(cell, letters) for cell in cells],
            table.column(name).kind != "text",
        )
        for name, cells in texts.items()
        if any(cells) or not rows
    ]
    parts = _parts(columns)
    cuts = {
        f"Only the first {len(shown)} of {rows:,} rows are shown.": len(shown) < rows,
        "Some columns are left out.": len(parts) > _MOST_PARTS
        or table.frame.shape[1] > _MOST_COLUMNS,
        "Long cells are cut short.": any(
            len(cell) > letters for cells in texts.values() for cell in cells
        ),
    }
    said = [words for words, applies in cuts.items() if applies]
    if said:
        said.append(f"The whole table is in the workbook, on the sheet “{sheet}”.")
    note = " ".join(filter(None, ["" if rows else "This table has no rows.", table.note, *said]))
    parts = parts[:_MOST_PARTS]
    return [
        _fitted(
            f"{label}. {table.title}" if part is parts[0] else f"{label}, continued",
            part,
            note if part is parts[-1] else "",
        )
        for part in parts
    ]


def _order(names: Iterable[str]) -> list[str]:
    """Readers expect an interval beside its estimate, where scripts may have p between them."""
    order = list(names)
    for at in range(len(order)):
        if order[at : at + 3] == ["p", "low", "high"]:
            order[at : at + 3] = ["low", "high", "p"]
    return order


def _unrepeated(cells: list[str]) -> list[str]:
    """A name that heads a few rows stands only on the first. A long run may cross a page."""
    runs = [list(run) for _, run in groupby(cells)]
    return [
        "" if place and len(run) <= _LONGEST_RUN else cell
        for run in runs
        for place, cell in enumerate(run)
    ]


def _needed(columns: Sequence[_Column], size: float) -> float:
    return sum(_points(column.least, size) for column in columns)


def _points(width: float, size: float) -> float:
    return width * size + 2 * PADDING + 1


def _parts(columns: list[_Column]) -> list[list[_Column]]:
    """Each part repeats the first column, which names the rows."""
    if not columns:
        return []
    if _needed(columns, _SIZES[-1]) <= TEXT_WIDTH:
        return [columns]
    parts = [columns[:1]]
    for column in columns[1:]:
        if len(parts[-1]) > 1 and _needed([*parts[-1], column], _SIZES[1]) > TEXT_WIDTH:
            parts.append(columns[:1])
        parts[-1].append(column)
    return parts


def _fitted(label: str, columns: Sequence[_Column], note: str) -> Grid:
    size = next((size for size in _SIZES if _needed(columns, size) <= TEXT_WIDTH), _SIZES[-1])
    widths = [_points(column.least, size) for column in columns]
    # The spare width goes first to the columns that need little of it to stay on one line.
    wanted = [(column.natural - column.least) * size for column in columns]
    for done, index in enumerate(sorted(range(len(columns)), key=wanted.__getitem__)):
        widths[index] += min(wanted[index], (TEXT_WIDTH - sum(widths)) / (len(columns) - done))
    airy = min(TEXT_WIDTH - sum(widths), 24.0 * len(widths)) / len(widths)
    return Grid(
        plain(label),
        tuple(column.header for column in columns),
        tuple(zip(*(column.cells for column in columns), strict=True)),
        tuple(width + airy for width in widths),
        tuple(column.numeric for column in columns),
        size,
        plain(note),
    )
