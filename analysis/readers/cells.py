"""What a cell's text means: nothing, a number, or words."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from analysis.errors import ChoiceNeededError

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "--", "'--", "---"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]"}
    | {"[pending]", "[completed]", "[not reported]"}
)
# Among words these can be answers ('-' against '+', 'None' for a treatment).
MISSING_AMONG_NUMBERS = frozenset(
    {"-", "–", "—", ".", "?", "none", "nd", "n.d.", "missing", "unknown", "unk"}
    | {"not reported", "not available", "not applicable"}
)

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_PLAIN = re.compile(rf"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+){_EXPONENT}")
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_WRITTEN = {
    mark: re.compile(
        rf"[+-]?(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+|(?=[{mark}][0-9]))"
        rf"(?:[{mark}][0-9]*)?{_EXPONENT}"
    )
    for mark, group in (".,", ",.")
}
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


class NumberCell(str):
    """The text of a worksheet's number cell, whose point is a decimal point in every locale."""


def tidy(cell: str) -> str:
    """The text without outer spaces, line breaks or invisible marks, in one Unicode form."""
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).split())


def _in_ascii(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(_ASCII_FORMS)


_ASCII_FORMS = {0x2212: "-", **{code: chr(code - 0xFEE0) for code in range(0xFF0B, 0xFF1A)}}


def is_number(cell: str) -> bool:
    """Whether it is a number under either decimal mark."""
    if _PLAIN.fullmatch(cell):
        return True
    return any(form.fullmatch(_in_ascii(cell)) for form in _WRITTEN.values())


def is_missing(cell: str) -> bool:
    """Whether it would mean 'no value' in a column of numbers."""
    folded = cell.casefold()
    return folded in MISSING or folded in MISSING_AMONG_NUMBERS


def marks_in(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove. 1,234 and 1.234 prove nothing."""
    marks = set()
    for cell in cells:
        if ("." in cell or "," in cell) and not isinstance(cell, NumberCell):
            fitting = [mark for mark, form in _WRITTEN.items() if form.fullmatch(cell)]
            if len(fitting) == 1:
                marks.add(fitting[0])
    return marks


@dataclass(frozen=True)
class Notation:
    """How one table writes its numbers."""

    place: str
    mark: str  # The decimal mark; "" where the table does not show it.
    trust_point: bool  # Whether 1.234 is a fraction even so.
    missing: frozenset[str]

    def is_missing(self, cell: str) -> bool:
        return is_missing(cell) or cell.casefold() in self.missing

    def plain(self, cell: str) -> str | None:
        """The number with a decimal point and no grouping, or None if it is not one."""
        if isinstance(cell, NumberCell) or (self.trust_point and _PLAIN.fullmatch(cell)):
            return str(cell)
        cell = _in_ascii(cell)
        mark = "." if self.trust_point and _PLAIN.fullmatch(cell) else self.mark
        if not mark and _EITHER.fullmatch(cell):
            raise ChoiceNeededError(
                f"In {self.place}, '{cell}' could be a fraction or a number in the thousands. "
                "Which mark does the file use for decimals?",
                "decimal",
                ("point", "comma"),
            )
        for one in mark or ".,":
            if _WRITTEN[one].fullmatch(cell):
                return re.sub(rf"[^0-9eE+\-{one}]", "", cell).replace(",", ".")
        return None

    def value(self, cell: str) -> float | None:
        """The finite number, NaN for a missing one, or None for any other text."""
        if (plain := self.plain(cell)) is not None and cell not in self.missing:
            number = float(plain)
            return number if math.isfinite(number) else None
        return math.nan if self.is_missing(cell) else None
