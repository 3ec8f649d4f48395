"""One part of a Result, for an analysis that is made of several."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.results.figures import Figure
from analysis.results.tables import Table


@dataclass(frozen=True, eq=False)
class Pieces:
    words: str = ""  # For the finding.
    methods: str = ""
    tables: tuple[Table, ...] = ()
    figures: tuple[Figure, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def joined(cls, parts: Sequence["Pieces"]) -> "Pieces":
        return cls(
            " ".join(part.words for part in parts if part.words),
            " ".join(part.methods for part in parts if part.methods),
            tuple(table for part in parts for table in part.tables),
            tuple(figure for part in parts for figure in part.figures),
            tuple(note for part in parts for note in part.notes),
        )
