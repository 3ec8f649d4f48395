"""A table's rows as SpreadsheetML (ECMA-376, 18.3.1), to go into a sheet that openpyxl began.

openpyxl makes several objects for each cell, which is most of the wait for a genome-wide table.
Text is always written as an inline string, so no cell can become a formula.
"""

import math
import re
from collections.abc import Iterator, Mapping
from html import escape
from numbers import Real
from typing import Any

import pandas as pd
from openpyxl.utils import get_column_letter

from analysis.report.look import cut_short, plain
from analysis.results.tables import Table

# The styles that a cell can have: for numbers, and for text.
FORMATS = ("0.0%", "#,##0", "#,##0.000", "0.00E+00")
LEFT, RIGHT, WRAPPED = "left", "right", "wrapped"

LINE_HEIGHT = 15  # In points.

_LETTERS_A_LINE = 52
_BLOCK_CELLS = 20_000
_LONGEST_CELL = 32_000  # Excel holds 32,767 characters.
# Excel would read _x0041_ as "A".
_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


def cell_text(text: str) -> str:
    return _ESCAPE.sub("_x005F_", cut_short(plain(text), _LONGEST_CELL))


def number_format(kind: str, value: float) -> str:
    """How a number reads; the cell keeps every digit."""
    if kind == "percent":
        return "0.0%"
    if kind == "count" or (kind != "p" and abs(value) < 1e9 and value == int(value)):
        return "#,##0"
    return "#,##0.000" if 1e-3 <= abs(value) < 1e9 else "0.00E+00"


def row_blocks(table: Table, first_row: int, styles: Mapping[str, int]) -> Iterator[bytes]:
    """`styles` gives the workbook's style for each of ours."""
    frame = table.frame
    step = max(1, _BLOCK_CELLS // max(1, frame.shape[1]))
    for start in range(0, len(frame), step):
        block = frame.iloc[start : start + step]
        numbers = range(first_row + start, first_row + start + len(block))
        columns = [
            _cells(table, name, block[name].tolist(), get_column_letter(i + 1), numbers, styles)
            for i, name in enumerate(frame.columns)
        ]
        rows = zip(numbers, _heights(block), zip(*columns, strict=True), strict=False)
        text = "".join(f'<row r="{r}"{height}>{"".join(cells)}</row>' for r, height, cells in rows)
        yield text.encode("utf-8")


def _lines(text: str) -> int:
    """Sentences wrap; a list of hundreds of genes would make a row taller than the screen."""
    return math.ceil(len(text) / _LETTERS_A_LINE) if len(text) < 8 * _LETTERS_A_LINE else 1


def _heights(block: pd.DataFrame) -> list[str]:
    """Each row's attributes: not every spreadsheet program fits a row to its wrapped text."""
    lines = [1] * len(block)
    for _, cells in block.select_dtypes(exclude="number").items():
        lines = [
            max(count, _lines(cell)) if isinstance(cell, str) else count
            for count, cell in zip(lines, cells, strict=True)
        ]
    return [f' ht="{count * LINE_HEIGHT}" customHeight="1"' * (count > 1) for count in lines]


def _cells(
    table: Table, name: str, values: list[Any], letter: str, rows: range, styles: Mapping[str, int]
) -> list[str]:
    column = table.column(name)
    cells = []
    for row, value in zip(rows, values, strict=True):
        is_number = type(value) is float or (isinstance(value, Real) and type(value) is not bool)
        if is_number and column.kind != "text" and math.isfinite(value):
            style = styles[number_format(column.kind, value)]
            cells.append(f'<c r="{letter}{row}" s="{style}"><v>{value}</v></c>')
            continue
        if isinstance(value, str):
            text = table.wording.get(value, value)
        else:
            text = column.missing if pd.isna(value) else column.text(value)
        shown = f'<is><t xml:space="preserve">{escape(cell_text(text), quote=False)}</t></is>'
        style = styles[RIGHT if column.kind != "text" else WRAPPED if _lines(text) > 1 else LEFT]
        cells.append(f'<c r="{letter}{row}" s="{style}" t="inlineStr">{shown}</c>' if text else "")
    return cells
