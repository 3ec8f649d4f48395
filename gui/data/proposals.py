"""What the data suggest for a layer's scale and for an endpoint. The user has the last word."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.columns import numbers_in
from analysis.data.identifiers import words
from analysis.data.scales import Scale
from analysis.data.sources import Matrix
from analysis.data.survival import DAYS, ENDPOINT_NAMES
from analysis.data.variable import label_key

_TRANSCRIPTOME = 1000
_TIME = r"time|futime|days?|weeks?|months?|years?|surviv\w*|follow\w*|" + "|".join(ENDPOINT_NAMES)
_NO_TIME = r"age|birth|collection|procurement|dx|diagnosis|of|treatment|tumou?r|smok\w*|pack"
_STATUS = r"vital|event|censor\w*|dead|death|died|fustat|^status$|^outcome$|survival status"
_LAST_CONTACT = r"last|follow ?up|contact|seen"
_HAPPENED = r"(1:.*|dead|deceased|died|death|event|dod|relapsed?|recurred|progressed)"
_DID_NOT = r"(0:.*|alive|living|censored|no event|ned|disease ?free)"
_LONGEST_IN_MONTHS = 600


def propose_scale(matrix: Matrix, span: tuple[float, float]) -> Scale | None:
    """None where the values would fit several: a small panel may be logged, linear or Ct."""
    low, high = span
    values = matrix.values[:2000][:, :200]
    values = values[~np.isnan(values)]
    if matrix.scale_hint or not values.size:
        return matrix.scale_hint
    whole = bool((values == np.round(values)).all())
    many = len(matrix.features) >= _TRANSCRIPTOME
    if low < 0:
        return "log2" if high < 25 and np.median(values) > 1 else "as-is"
    if whole:
        return "as-is" if high <= 10 else "counts" if many and high > 100 else None
    if high <= 1:
        return "beta" if many else None
    if high > 60:
        return "linear"
    if high < 25 and (many or matrix.unit_hint == "array"):
        return "log2p1" if low == 0 else "log2"
    return None


def _says(heading: str, form: str) -> bool:
    return bool(re.search(rf"\b(?:{form})\b", words(heading)))


def _endpoint_of(heading: str) -> str:
    return next((word for word in words(heading).split() if word in ENDPOINT_NAMES), "")


def propose_meanings(cells: pd.Series) -> dict[str, list[str]]:
    """Only what labels say themselves: never for 1 and 2, or for a column called 'censor'."""
    labels = {label_key(label): label for label in cells.dropna().unique()}
    happened, did_not = _HAPPENED, _DID_NOT
    if not _says(str(cells.name), r"censor\w*|cens|alive|living|survived"):
        if set(labels) == {"0", "1"}:
            happened, did_not = "1", "0"
        elif _says(str(cells.name), "dead|death|died|event"):
            happened, did_not = f"{happened}|yes|y|true", f"{did_not}|no|n|false"
    return {
        option: [label for key, label in labels.items() if re.fullmatch(form, key)]
        for option, form in (("event_value", happened), ("censored_value", did_not))
    }


def propose_unit(cells: pd.Series) -> str | None:
    named = (unit for unit in DAYS if _says(str(cells.name), f"{unit}?"))
    return next(named, "days" if numbers_in(cells).max() > _LONGEST_IN_MONTHS else None)


def propose_endpoint(
    text: pd.DataFrame, taken: Collection[str]
) -> tuple[str, dict[str, Any]] | None:
    """The first endpoint in these clinical columns whose name is not taken."""
    for name, values in _candidates(text.dropna(axis=1, how="all")):
        if name not in taken:
            unit = "days" if "start" in values else propose_unit(text[values["time"]])
            meanings = propose_meanings(text[values["event"]]) if values.get("event") else {}
            return name, {**values, "unit": unit, **meanings}
    return None


def _candidates(text: pd.DataFrame) -> Iterator[tuple[str, dict[str, Any]]]:
    def first(columns: Collection[str], form: str) -> str | None:
        return next((column for column in columns if _says(column, form)), None)

    timed = [c for c in text if _says(c, _TIME) and not _says(c, _NO_TIME)]
    times = [c for c in timed if numbers_in(text[c]).nunique() > 2]
    statuses = [c for c in text if 1 <= text[c].nunique() <= 4 and c not in times]
    statuses = [c for c in statuses if not _says(c, "date|days")]
    vital = first([c for c in statuses if _endpoint_of(c) in ("", "os")], _STATUS)
    for name in ENDPOINT_NAMES:
        time = first(times, name)
        event = first(statuses, name) or (vital if name == "os" else None)
        if time and event:
            yield name, {"time": time, "event": event}
        elif name == "os":
            dates = [c for c in text if _says(c, "date|dod|diagnosed")]
            plain = [c for c in times if not _endpoint_of(c) and c not in dates]
            start = first(dates, r"diagnos\w*|surgery|operation|entry|start|enrol\w*")
            for columns, origin in ((plain, {}), (dates if start else [], {"start": start})):
                death, contact = first(columns, "death|dod"), first(columns, _LAST_CONTACT)
                if death and contact and death != contact:
                    yield name, {"time": death, "last_contact": contact, "event": vital, **origin}
                elif vital and (time := contact if origin else next(iter(columns), None)):
                    yield name, {"time": time, "event": vital, **origin}
