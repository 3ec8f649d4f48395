"""Building an endpoint from a clinical table's durations or dates, and its status labels."""

from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from analysis.data.columns import numbers_in
from analysis.data.dates import day_numbers
from analysis.data.survival import DAYS, Survival, TimeUnit
from analysis.data.variable import label_key
from analysis.errors import ChoiceNeededError, InputError, listed, unknown
from analysis.options import Labels, Options, Ref, VariableRef, option

Status = Annotated[Labels, Ref("level", "event")]

_NO_STATUS = {"unknown", "not reported", "not known", "unk", "missing", "?"}
_LONGEST_YEARS = 80  # A workbook's date since 1980, taken for a number of days, is more.


class EndpointSpec(Options):
    time: VariableRef = option(..., "Time", "Time to the event or last contact, or its date.")
    unit: TimeUnit = option(..., "Unit", "The unit of the times; for dates, the unit to count in.")
    event: VariableRef | None = option(None, "Status", "The column that says who had the event.")
    event_value: Status = option([], "Event value", "The status that means the event happened.")
    censored_value: Status = option([], "No-event value", "Needed if there is a third status.")
    competing_value: Status = option(
        [],
        "Competing event",
        "A status that rules the event out, such as another death.",
        rare=True,
    )
    last_contact: VariableRef | None = option(
        None,
        "Last contact",
        "Where 'Time' is filled in only for patients with the event.",
        rare=True,
    )
    start: VariableRef | None = option(
        None, "Start date", "The date of diagnosis, where the times are dates.", rare=True
    )
    date_order: Literal["day-first", "month-first"] | None = option(None, "Date order", rare=True)

    @model_validator(mode="after")
    def _has_status(self) -> Self:
        if self.event is None and self.last_contact is None:
            raise ValueError("set 'event' to the status column")
        labels = [*self.event_value, *self.censored_value, *self.competing_value]
        if len(set(map(label_key, labels))) < len(labels):
            raise ValueError("one status value has been given two meanings")
        return self


def build_endpoint(
    name: str, spec: EndpointSpec, table: pd.DataFrame, samples: pd.Index
) -> tuple[Survival, list[str]]:
    """The endpoint for `samples` of a table of text, and lines for the audit log."""
    for column in (spec.time, spec.event, spec.last_contact, spec.start):
        if column is not None and column not in table:
            raise unknown("clinical column", column, table.columns)
    time, contact = _times(spec, table.loc[samples])
    status = pd.Series(np.where(time.notna(), "event", "censored"), index=samples)
    if spec.event is not None:
        status = _statuses(spec, table[spec.event], samples)
    log = []
    if spec.last_contact is not None:
        overruled = time.notna() & ~status.isin(["event", "competing"])
        if overruled.sum() > max(1, (status == "censored").sum() / 2):
            raise InputError(
                f"'{spec.time}' is filled in for {overruled.sum():,} samples that had no event by "
                f"'{spec.event}', such as {listed(samples[overruled], 3)}. Empty those cells or, "
                "if it holds everyone's time, leave out 'last_contact'."
            )
        if (contradictory := samples[overruled | (contact > time)]).size:
            log.append(
                f"{name}: the time of the event was used for {listed(contradictory, 50)}, although "
                "the status or a later last contact contradicts it."
            )
        status = status.mask(overruled, "event")
        time = time.where(time.notna() | (status == "event"), contact)
    if time.max() * DAYS[spec.unit] > _LONGEST_YEARS * DAYS["years"]:
        raise InputError(
            f"The times in '{spec.time}' reach {time.max():,.0f}, which cannot be {spec.unit}. "
            "Change the unit or, if these are dates, name the 'start' column."
        )
    problem = np.select(
        [time.isna(), status == "", time < 0],
        [f"No time for {name}", f"No known status for {name}", f"Negative time for {name}"],
        default="",
    ).astype(object)
    usable = problem == ""
    event, competing = (usable & (status == kind).to_numpy() for kind in ("event", "competing"))
    log.append(
        f"{name}: {event.sum():,} events and {(usable & ~event).sum():,} without, in {spec.unit}; "
        f"{(~usable).sum():,} samples have no usable follow-up. {_definition(spec)}"
    )
    return Survival(name, spec.unit, np.where(usable, time, np.nan), event, competing, problem), log


def _definition(spec: EndpointSpec) -> str:
    time = f"'{spec.time}'" + (f", or else '{spec.last_contact}'" if spec.last_contact else "")
    start = f", counted from '{spec.start}'" if spec.start else ""
    event = f"'{spec.event}' says {' or '.join(spec.event_value)}"
    return (
        f"The time is {time}{start}. There was an event where "
        f"{event if spec.event else f'{spec.time!r} is filled in'}."
    )


def _times(spec: EndpointSpec, table: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    columns = list(dict.fromkeys(c for c in (spec.time, spec.last_contact, spec.start) if c))
    if spec.start is not None:
        days = day_numbers(table[columns], spec.date_order)
        times = days.sub(days[spec.start], axis=0) / DAYS[spec.unit]
    else:
        times = pd.DataFrame({column: _durations(table[column]) for column in columns})
    return times[spec.time], times[spec.last_contact or spec.time]


def _durations(cells: pd.Series) -> pd.Series:
    numbers = numbers_in(cells)
    for sample, text in cells[cells.notna() & numbers.isna()].items():
        raise InputError(
            f"In the column '{cells.name}', '{text}' (for {sample}) is not a number. Write the "
            "number alone or, if the column holds dates, name the 'start' column."
        )
    return numbers


def _statuses(spec: EndpointSpec, cells: pd.Series, samples: pd.Index) -> pd.Series:
    """ "event", "censored", "competing" or "" for each sample."""
    keys = cells.map(label_key, na_action="ignore")
    label_of = dict(zip(keys.dropna(), cells.dropna(), strict=True))
    counts = keys[samples].value_counts()
    seen = listed((f"'{label_of[key]}' for {count:,}" for key, count in counts.items()), 12)
    if not spec.event_value:
        question = f"The column '{spec.event}' says {seen}. Which means that the event happened?"
        raise ChoiceNeededError(question, "event_value", label_of.values())
    meanings = {}
    for meaning in ("event", "competing", "censored"):
        for label in getattr(spec, f"{meaning}_value"):
            if label_key(label) not in label_of:
                raise InputError(f"The column '{spec.event}' never says '{label}'. It says {seen}.")
            meanings[label_key(label)] = meaning
    if not spec.censored_value:
        others = [key for key in counts.index if key not in meanings and key not in _NO_STATUS]
        if len(others) > 1:
            question = (
                f"The column '{spec.event}' says {seen}. Which mean that there was no event? "
                "Patients with any other status will be left out."
            )
            raise ChoiceNeededError(question, "censored_value", (label_of[key] for key in others))
        meanings |= dict.fromkeys(others, "censored")
    return keys[samples].map(meanings).astype(object).where(lambda s: s.notna(), "")
