"""Worksheets of xlsx, xls, xlsb and ods files, told by their content and not by their name."""

import datetime
import struct
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from analysis.errors import ChoiceNeededError, InputError, unknown
from analysis.readers import limits
from analysis.readers.cells import Notation, NumberCell, is_number, tidy
from analysis.readers.grid import UNREAD, Block, Grid
from analysis.readers.text import opened
from analysis.work import require_memory

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_BLOCK_CELLS = 10_000  # Few enough to stay in the processor's cache.


def is_workbook(path: Path) -> bool:
    with opened(path) as raw:
        return raw.read(4) in (_ZIP, _OLE)


def _text(cell: Any) -> str:
    """As the spreadsheet shows it: an ID of 7 is not 7.0."""
    if isinstance(cell, str):
        return tidy(cell)
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else NumberCell(cell)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell)


class SheetGrid(Grid):
    def __init__(self, book: CalamineWorkbook, path: Path, sheet: str) -> None:
        self.path, self.sheet, self.sheets = path, sheet, book.sheet_names
        self.place = f"{path.name} (sheet '{sheet}')" if len(self.sheets) > 1 else path.name
        self._sheet: Any = book.get_sheet_by_name(sheet, load_merged_cells=False)

    def blocks(self) -> Iterator[Block]:
        if not self._sheet.height:
            return
        # Calamine gives the blank rows above a table, so the count matches the spreadsheet's.
        rows, line = self._sheet.iter_rows(), 1
        while records := list(islice(rows, 1 + _BLOCK_CELLS // self._sheet.width)):
            end = line + len(records)
            yield Block(range(line, end), records, (end - 1) / (self._sheet.end[0] + 1))
            line = end

    def cells(self, record: list[Any]) -> list[str]:
        return [_text(cell) for cell in record]

    def labels(self, record: list[Any], columns: Sequence[int]) -> list[str]:
        return [_text(record[column]) for column in columns]

    def numbers(
        self, records: list[list[Any]], columns: np.ndarray, width: int, notation: Notation
    ) -> np.ndarray:
        first, end = int(columns.min()), int(columns.max()) + 1
        form, packed = struct.Struct(f"{end - first}d"), []
        for record in records:
            span = record[first:end]
            try:
                packed.append(form.pack(*span))
            except struct.error:  # Some cell is not a number.
                packed.append(
                    form.pack(*(c if isinstance(c, float | int) else UNREAD for c in span))
                )
        return (
            np.frombuffer(b"".join(packed)).reshape(-1, end - first).take(columns - first, axis=1)
        )

    @property
    def holds_data(self) -> bool:
        """False for a blank sheet and for one of notes."""
        filled = [[cell for cell in row.cells if cell] for row in self.head]
        wide = [cells for cells in filled if len(cells) > 1]
        prose = sum(any(len(cell) > 60 for cell in cells) for cells in wide)
        numbers = sum(any(map(is_number, cells)) for cells in wide)
        tabular = len(wide) > 1 and 2 * len(wide) > len(filled)
        return tabular and (2 * numbers >= len(wide) or 2 * prose < len(wide) > 3)


@contextmanager
def _workbook(path: Path) -> Iterator[CalamineWorkbook]:
    with opened(path) as raw:
        try:
            if raw.read(4) == _ZIP:
                _check_size(raw, path)
            raw.seek(0)
            with CalamineWorkbook.from_filelike(raw) as book:
                yield book
        except PasswordError:
            raise InputError(f"{path.name} has a password. Save a copy without one.") from None
        except (InputError, KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:  # Calamine's panics are not Exceptions.
            if "limit exceeded" in str(error):
                raise InputError(
                    f"{path.name} has a sheet that spans over 100 million cells. Delete stray "
                    "cells far from the table, or save the sheet as CSV."
                ) from None
            raise InputError(
                f"{path.name} is not a workbook that can be read: it is damaged, cut short, or "
                "another kind of file. Unpack it if it is a zip archive, or save it again as .xlsx."
            ) from error


def _check_size(raw: Any, path: Path) -> None:
    with zipfile.ZipFile(raw) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    limits.refuse_bomb(path.stat().st_size, unpacked, path.name)
    limits.require_at_most(unpacked, limits.LARGEST_WORKBOOK, "bytes when unpacked", path.name)
    require_memory(2 * unpacked, f"Reading {path.name}", "Save the sheet as CSV, which needs less.")


def data_sheets(path: Path) -> dict[str, SheetGrid]:
    """The visible sheets that hold a table; failing that, those that hold anything."""
    with _workbook(path) as book:
        grids = {
            sheet.name: SheetGrid(book, path, sheet.name)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
        grids = {name: grid for name, grid in grids.items() if grid.head}
    if not grids:
        raise InputError(f"{path.name} is empty. Choose the file that holds the data.")
    return {
        name: grid for name, grid in grids.items() if len(grids) > 1 and grid.holds_data
    } or grids


def open_sheet(path: Path, sheet: str | None) -> SheetGrid:
    if sheet is None:
        grids = data_sheets(path)
        if len(grids) > 1:
            question = f"Several sheets of {path.name} hold data. Which one is meant?"
            raise ChoiceNeededError(question, "sheet", grids)
        return next(iter(grids.values()))
    with _workbook(path) as book:
        if sheet not in book.sheet_names:
            raise InputError(f"{path.name}: {unknown('sheet', sheet, book.sheet_names)}")
        return SheetGrid(book, path, sheet)
