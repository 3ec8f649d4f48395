"""One part of a Result, for an analysis that is made of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from analysis.results.figures import Figure
from analysis.results.result import Result
from analysis.results.tables import Table


@dataclass(frozen=True, eq=False)
class ResultPart:
    finding: str = ""
    methods: str = ""
    tables: tuple[Table, ...] = ()
    figures: tuple[Figure, ...] = ()
    notes: tuple[str, ...] = ()
    references: tuple[str, ...] = ()

    @staticmethod
    def joined(parts: Sequence["ResultPart"]) -> "ResultPart":
        return ResultPart(
            " ".join(part.finding for part in parts if part.finding),
            " ".join(part.methods for part in parts if part.methods),
            tuple(table for part in parts for table in part.tables),
            tuple(figure for part in parts for figure in part.figures),
            tuple(note for part in parts for note in part.notes),
            tuple(key for part in parts for key in part.references),
        )

    def as_result(self, **fields: Any) -> Result:
        """`fields` add to this part's own, or take their place."""
        return Result(**(vars(self) | fields))
