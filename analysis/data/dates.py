"""Dates in any spelling, as day numbers."""

import re
from datetime import datetime

import pandas as pd
from dateutil import parser

from analysis.errors import ChoiceNeededError, InputError

_DAY_AND_MONTH = re.compile(r"(\d\d?)[./\- ]+(\d\d?)[./\- ]+\d{2,4}\b.*")
_EXCEL_SERIAL = re.compile(r"\d{5}(\.\d+)?")
_EXCEL_DAY_ZERO = datetime(1899, 12, 30).toordinal()


def day_numbers(cells: pd.DataFrame, order: str | None) -> pd.DataFrame:
    """All the columns are read with one order of day and month."""
    texts = {text for _, column in cells.items() for text in column.dropna()}
    day_first = _is_day_first(texts, order)
    days = {text: _day_number(text, day_first) for text in texts}
    for name, column in cells.items():
        for sample, text in column.dropna().items():
            if days[text] is None:
                raise InputError(
                    f"In the column '{name}', '{text}' (for {sample}) is not a whole date. "
                    "Write it as 2015-03-24, or empty the cell."
                )
    return cells.apply(lambda column: column.map(days)).astype(float)


def _is_day_first(texts: set[str], order: str | None) -> bool:
    pairs = {t: (int(m[1]), int(m[2])) for t in sorted(texts) if (m := _DAY_AND_MONTH.fullmatch(t))}
    day_first = next((text for text, (first, _) in pairs.items() if first > 12), None)
    month_first = next((text for text, (_, second) in pairs.items() if second > 12), None)
    if day_first and month_first:
        raise InputError(
            f"The dates mix day first ({day_first}) and month first ({month_first}). "
            "Write them all one way."
        )
    if against := {"day-first": month_first, "month-first": day_first}.get(order or ""):
        raise InputError(f"The date {against} cannot be {order}. Change the option 'date_order'.")
    if order or day_first or month_first:
        return order == "day-first" or bool(day_first)
    if swappable := next((text for text, (a, b) in pairs.items() if a != b), None):
        question = f"In dates such as {swappable}, day and month could be swapped."
        raise ChoiceNeededError(question, "date_order", ("day-first", "month-first"))
    return False


def _day_number(text: str, day_first: bool) -> int | None:
    if _EXCEL_SERIAL.fullmatch(text):
        return _EXCEL_DAY_ZERO + int(float(text))
    day_first = not re.match(r"\d{4}", text) and (day_first or not _DAY_AND_MONTH.fullmatch(text))
    try:
        # A part that the text lacks comes from the default, and so differs between the two.
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).toordinal()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
    except (ValueError, OverflowError):
        return None
    return one if one == other else None
