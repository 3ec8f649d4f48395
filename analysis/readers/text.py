"""Delimited text, plain or gzipped, read a block at a time."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from analysis.errors import InputError
from analysis.readers import limits
from analysis.readers.cells import Notation, tidy
from analysis.readers.grid import UNREAD, Block, Grid

_BLOCK = 1 << 21
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\ufffd]")
_SEPARATORS = "\t;,"
_LINES_IN_A_CELL = 50
_WORTH_COMPILED_CODE = 300_000  # Characters. Below this, Python is done before numba has loaded.


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    """The file's bytes, with the system's refusals in the user's words."""
    try:
        with path.open("rb") as raw:
            yield raw
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check its name and its folder.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(
            f"{path.name} is cut short or damaged: it cannot be unpacked to its end. "
            "Copy or download it again."
        ) from None
    except OSError as error:
        raise InputError(
            f"Could not read {path}: {error.strerror or error}. Check that it is a file that you "
            "may read, and close it if another program has it open."
        ) from None


def _encoding(start: bytes, path: Path) -> str:
    if len(start) == _BLOCK:  # Leave no character half read.
        start = start.rstrip(bytes(range(128, 256)))
    match = from_bytes(
        start, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
    ).best()
    if match is None or len(_CONTROL.findall(str(match)[:4000])) > 2 + min(len(start), 4000) / 50:
        raise InputError(
            f"{path.name} is not a table: it is neither a workbook nor text in UTF-8, UTF-16 or "
            "Windows-1252. Save it as .xlsx or as 'CSV UTF-8'."
        )
    return match.encoding


def line_blocks(path: Path) -> Iterator[Block]:
    with opened(path) as raw:
        size = max(path.stat().st_size, 1)
        stream: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        encoding = _encoding(stream.read(_BLOCK), path)
        stream.seek(0)
        line, unpacked = 1, 0
        with io.TextIOWrapper(stream, encoding, errors="replace") as reader:
            while text := reader.read(_BLOCK):
                rest = reader.readline(limits.LONGEST_LINE + 1)
                limits.require_at_most(
                    len(rest), limits.LONGEST_LINE, "characters on one line", path.name
                )
                unpacked += len(text) + len(rest)
                limits.refuse_bomb(raw.tell(), unpacked, path.name)
                lines = (text.removeprefix("\ufeff") + rest).split("\n")
                unfinished = bool(lines[-1])
                if not unfinished:
                    lines.pop()
                yield Block(range(line, line + len(lines)), lines, raw.tell() / size, unfinished)
                line += len(lines)


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    for block in line_blocks(path):
        yield from zip(block.lines, block.records, strict=True)


def split(record: str, separator: str) -> list[str]:
    if '"' not in record and separator != " ":
        return record.split(separator)
    record = record.strip(" ")
    try:
        return next(csv.reader([record], delimiter=separator, skipinitialspace=True), [""])
    except csv.Error:  # A cell longer than the csv module allows.
        return record.split(separator)


def _separator(lines: list[str]) -> str:
    """The one that cuts most lines into equally many cells; spaces only if none does."""
    lines = [line for line in lines if not line.startswith(("#", "!", "^"))] or lines

    def agreement(separator: str) -> float:
        widths = Counter(len(split(line, separator)) for line in lines)
        # A header may be one cell short; decimal commas are told by a header with no comma.
        return max(
            (n + min(widths[w - 1], 1) * (w > 2) for w, n in widths.items() if w > 1), default=0
        )

    if 2 * sum("\t" in line for line in lines) > len(lines):
        return "\t"
    best = max(_SEPARATORS, key=agreement)
    return " " if agreement(" ") > 2 * agreement(best) + 1 and not agreement(best) > 1 else best


class TextGrid(Grid):
    def __init__(self, path: Path, first_line: int = 1) -> None:
        self.path, self.place, self._first_line = path, path.name, first_line
        lines = islice(lines_of(path), first_line - 1, limits.MOST_LINES)
        self.separator = _separator(list(islice((text for _, text in lines if text.strip()), 40)))
        self._compiled = False
        closed = rf'(?: *"(?:[^"]|"")*+"|(?! *"))[^{self.separator}]*+{self.separator}'
        self._open_quote = re.compile(rf'(?:{closed})*+ *"(?:[^"]|"")*+')

    def blocks(self) -> Iterator[Block]:
        waiting: list[tuple[int, str]] = []
        for block in line_blocks(self.path):
            limits.require_at_most(block.lines[-1], limits.MOST_LINES, "lines", self.place)
            skipped = max(self._first_line - block.lines[0], 0)
            lines, records = block.lines[skipped:], block.records[skipped:]
            if waiting or any('"' in record and record.count('"') % 2 for record in records):
                lines, records = self._joined(lines, records, waiting)
            self.stops_within_a_line = block.unfinished
            yield Block(lines, records, block.done)
        if waiting:
            raise self._unclosed(waiting[0][0])

    def _joined(
        self, lines: Sequence[int], texts: list[str], waiting: list[tuple[int, str]]
    ) -> tuple[list[int], list[str]]:
        """Whole records, where a quoted cell holds line breaks. An open one stays in `waiting`."""
        starts, records = [], []
        for line, text in zip(lines, texts, strict=True):
            waiting.append((line, text))
            record = " ".join(part for _, part in waiting)
            if record.startswith("#") or not self._open_quote.fullmatch(record):
                # Two stray quotes would swallow the rows between them.
                if len(waiting) > 1 and not re.search(rf'" *({self.separator}|$)', text):
                    raise self._unclosed(waiting[0][0])
                starts.append(waiting[0][0])
                records.append(record)
                waiting.clear()
            elif len(waiting) > _LINES_IN_A_CELL:
                raise self._unclosed(waiting[0][0])
        return starts, records

    def _unclosed(self, line: int) -> InputError:
        return InputError(
            f"{self.at(line)}: a quotation mark opens and never closes. Remove it, or copy the "
            "file again if it was cut short."
        )

    def cells(self, record: str) -> list[str]:
        return [tidy(cell) for cell in split(record, self.separator)]

    def labels(self, record: str, columns: Sequence[int]) -> list[str]:
        reach = max(columns) + 1
        cells = record.split(self.separator, reach)[:reach]
        if '"' in record:
            whole = any(cell.count('"') % 2 for cell in cells)
            cells = split(record if whole else self.separator.join(cells), self.separator)
        return [tidy(cells[column]) for column in columns]

    def numbers(
        self, records: list[str], columns: np.ndarray, width: int, notation: Notation
    ) -> np.ndarray:
        values = np.full((len(records), len(columns)), UNREAD)
        self._compiled = self._compiled or sum(map(len, records)) > _WORTH_COMPILED_CODE
        if self._compiled and records and self.separator != " ":
            from analysis.readers.fast_numbers import parse_block

            mark = notation.mark or ("." if notation.trust_point else "")
            parse_block(records, self.separator, mark, columns, width, values)
        return values
