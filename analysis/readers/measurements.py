"""Reading the numbers of a table: quickly where they are plain, cell by cell where not."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from analysis.errors import InputError, listed
from analysis.readers import limits
from analysis.readers.cells import Notation
from analysis.readers.grid import UNREAD, Block, Row
from analysis.readers.table import Table
from analysis.readers.vocabulary import SUMMARY
from analysis.work import Progress, require_memory


@dataclass
class Body:
    """The data rows of a table: `labels` holds each row's text cells."""

    lines: list[int] = field(default_factory=list)
    labels: list[list[str]] = field(default_factory=list)
    values: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    markers: Counter[str] = field(default_factory=Counter)

    @property
    def repairs(self) -> list[str]:
        if not (missing := int(np.isnan(self.values).sum())):
            return []
        kinds = [
            f"'{text}' ({n:,})" for text, n in self.markers.most_common() if text not in ("", "NA")
        ]
        among = f", among them {listed(kinds)}" if kinds else ""
        return [f"{missing:,} of {self.values.size:,} values are missing{among}."]


class BodyReader:
    def __init__(
        self, table: Table, labels: list[int], values: list[int], notation: Notation
    ) -> None:
        self._table, self._grid, self._notation = table, table.grid, notation
        self._labels, self._columns = labels, np.array(values)
        self._reach = max(*labels, *values) + 1
        self._body = Body()
        self._previous = table.header.end
        codes = (notation.plain(text) for text in notation.missing)  # Such as -999.
        self._missing_numbers = list({float(code) for code in codes if code} - {UNREAD})

    def read(self, most_rows: int, what: str, progress: Progress) -> Body:
        body, parts = self._body, []
        for block in self._grid.blocks():
            progress.report(min(block.done, 1))
            parts.append(self._read_block(block))
            limits.require_at_most(len(body.lines), most_rows, what, self._grid.place)
            if len(parts) == 4:  # Far enough in to tell the whole file's size.
                needed = 8 * len(body.lines) * len(self._columns) / block.done
                require_memory(needed, f"Reading {self._grid.place}", "Read fewer samples.")
        body.values = np.empty((len(body.lines), len(self._columns)))
        end = len(body.values)
        while parts:  # Freed as they are copied, so that memory holds the values once.
            progress.check()
            part = parts.pop()
            body.values[end - len(part) : end] = part
            end -= len(part)
        return body

    def _read_block(self, block: Block) -> np.ndarray:
        start = bisect_right(block.lines, self._table.header.end)
        lines, records = block.lines[start:], block.records[start:]
        values = self._grid.numbers(records, self._columns, len(self._table.names), self._notation)
        if self._missing_numbers:
            values[np.isin(values, self._missing_numbers)] = np.nan
        doubtful = ((values == UNREAD).any(axis=1) | np.isnan(values).all(axis=1)).tolist()
        kept = []
        for i, (line, record) in enumerate(zip(lines, records, strict=True)):
            labels = None if doubtful[i] else self._grid.labels(record, self._labels)
            if labels is None or self._is_odd(labels[0]):
                labels = self._read_slowly(line, record, values[i])
            else:
                self._previous = line
            if labels is not None:
                kept.append(i)
                self._body.lines.append(line)
                self._body.labels.append(labels)
        return values if len(kept) == len(values) else values[kept]

    def _is_odd(self, label: str) -> bool:
        """Whether a row of plain numbers might still be a total or a second header."""
        return label == self._table.names[self._labels[0]] or bool(SUMMARY.match(label.lower()))

    def _read_slowly(self, line: int, record: Any, values: np.ndarray) -> list[str] | None:
        row = Row(line, self._grid.cells(record))
        cells = self._table.data_cells(row, line > self._previous + 1)
        if any(row.cells):
            self._previous = line
        if cells is None:
            return None
        if len(cells) < max(self._reach, self._table.header.named_width):
            raise self._table.too_short(row)
        unread = np.flatnonzero(values == UNREAD)
        values[unread] = [self._value(cells, i, line) for i in self._columns[unread].tolist()]
        return [cells[column] for column in self._labels]

    def _value(self, cells: list[str], column: int, line: int) -> float:
        cell = cells[column]
        value = self._notation.value(cell)
        if value is None:
            raise InputError(
                f"{self._grid.at(line)}, column '{self._table.label(column)}': '{cell[:40]}' is "
                "not a number. Correct the cell, list its text under the option 'missing', or "
                "name the column under 'other_columns' if it holds no measurements."
            )
        if value != value:
            self._body.markers[cell] += 1
        return value
