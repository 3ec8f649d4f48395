"""Names for files and sheets that are legal everywhere and never collide."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable

from analysis.files import file_stem
from analysis.report.look import plain
from analysis.results.result import Report

_LONGEST_SHEET_NAME = 31  # In UTF-16 units.
_TAKEN_SHEET_NAMES = ("contents", "history")  # Ours, and one that Excel keeps for itself.


def file_stems(names: Iterable[str]) -> list[str]:
    """A name that had to change ends in a digest of itself, so no other name gets its file."""
    taken: set[str] = set()
    stems = []
    for name in names:
        stem = file_stem(name)
        salt = name
        while (stem != name and salt == name) or _folded(stem) in taken:
            digest = hashlib.sha256(salt.encode("utf-8", "surrogatepass")).hexdigest()[:8]
            stem, salt = f"{file_stem(name)[:50]}-{digest}", f"{salt} "
        taken.add(_folded(stem))
        stems.append(stem)
    return stems


def sheet_names(names: Iterable[tuple[str, ...]]) -> list[str]:
    """Each name's parts are joined by a space, and the longest part gives way first."""
    taken = set(_TAKEN_SHEET_NAMES)
    sheets = []
    for parts in names:
        legal = [re.sub(r"[\\/*?:\[\]'\U00010000-\U0010ffff]", "_", plain(part)) for part in parts]
        count = 1
        while _folded(sheet := _joined(legal, f" {count}" * (count > 1))) in taken:
            count += 1
        taken.add(_folded(sheet))
        sheets.append(sheet)
    return sheets


def report_sheets(report: Report) -> list[list[str]]:
    """For each cohort and then each step, the workbook's sheet for each of its tables."""
    sections = (*report.cohorts, *report.steps)
    sheets = iter(sheet_names((s.id, table.name) for s in sections for table in s.result.tables))
    return [[next(sheets) for _ in section.result.tables] for section in sections]


def _joined(parts: list[str], ending: str) -> str:
    parts = [part[:_LONGEST_SHEET_NAME] for part in parts]
    while len(" ".join(parts) + ending) > _LONGEST_SHEET_NAME:
        longest = parts.index(max(parts, key=len))
        parts[longest] = parts[longest][:-1]
    return (" ".join(parts).strip() or "table") + ending


def _folded(name: str) -> str:
    """Windows and macOS see no difference in case, nor macOS in how an accent is encoded."""
    return unicodedata.normalize("NFKC", name).upper().casefold()
