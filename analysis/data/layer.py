"""One kind of measurement on a cohort's samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from analysis.data.features import Features
from analysis.data.scales import Scale, to_linear, to_log2
from analysis.data.sources import Values
from analysis.errors import InputError, listed
from analysis.work import Progress, check_cancelled, require_memory

Form = Literal["log2", "linear", "stored"]
Positions = slice | np.ndarray

_BLOCK_CELLS = 2**20
_FILTER = "Filter its features first."


@dataclass(frozen=True, eq=False)
class Layer:
    """Immutable. Values come as features × the cohort's samples, NaN where not measured."""

    name: str
    features: Features
    store: Values
    columns: np.ndarray  # Each sample's column in the store; −1 where this layer lacks it.
    scale: Scale
    unit: str | None = None
    unfiltered: "Layer | None" = None  # Where this is a choice of features: the whole layer.

    @classmethod
    def of(
        cls,
        name: str,
        features: Sequence[str],
        values: np.ndarray,
        scale: Scale,
        unit: str | None = None,
    ) -> "Layer":
        values = np.asarray(values, dtype=float)
        return cls(name, Features(tuple(features)), values, np.arange(values.shape[1]), scale, unit)

    @property
    def names(self) -> tuple[str, ...]:
        return self.features.names

    @property
    def symbols(self) -> np.ndarray:
        """Today's symbol for each feature, or ""."""
        return self.features.identities.symbol

    @property
    def measured(self) -> np.ndarray:
        return self.columns >= 0

    @property
    def log2_scale(self) -> Scale:
        """The scale of the values that `log2` gives, once they have been shifted."""
        return "as-is" if self.scale in ("as-is", "beta") else "log2"

    def read(self, form: Form, positions: Positions = slice(None)) -> np.ndarray:
        """A new C-ordered array, which the caller may change."""
        count = len(self.features)
        rows = (
            range(count)[positions] if isinstance(positions, slice) else np.arange(count)[positions]
        )
        shape = len(rows), len(self.columns)
        require_memory(8 * shape[0] * shape[1], f"Reading all of '{self.name}'", _FILTER)
        values = np.empty(shape)
        for span in self._spans_of(len(rows)):
            check_cancelled()
            # "clip" takes column 0 for an absent sample, and writes straight into `out`.
            block = self.store[_as_positions(rows[span])]
            block = np.take(block, self.columns, axis=1, out=values[span], mode="clip")
            block[:, ~self.measured] = np.nan
            if form != "stored":
                (to_log2 if form == "log2" else to_linear)(block, self.scale)
        return values

    def log2(self, positions: Positions = slice(None)) -> np.ndarray:
        return self.read("log2", positions)

    def linear(self, positions: Positions = slice(None)) -> np.ndarray:
        return self.read("linear", positions)

    def spans(self) -> list[slice]:
        """The features in blocks of a few megabytes, to read one by one or to `spread`."""
        return self._spans_of(len(self.features))

    def _spans_of(self, count: int) -> list[slice]:
        size = max(64, _BLOCK_CELLS // max(1, self.store.shape[1]))
        return [slice(start, min(start + size, count)) for start in range(0, count, size)]

    def blocks(self, form: Form = "log2", progress: Progress | None = None) -> Iterator[np.ndarray]:
        for span in self.spans():
            if progress:
                progress.report(span.start / len(self.features))
            yield self.read(form, span)

    def require(self, names: Sequence[str]) -> np.ndarray:
        """The positions of these features, all of which have to be here."""
        positions = self.features.find(names)
        if absent := [name for name, at in zip(names, positions, strict=True) if at < 0]:
            raise InputError(f"The layer '{self.name}' has no single row for {listed(absent)}.")
        return positions

    def take_samples(self, rows: np.ndarray) -> "Layer":
        whole = self.unfiltered and self.unfiltered.take_samples(rows)
        return replace(self, columns=self.columns[rows], unfiltered=whole)

    def take_features(self, positions: np.ndarray) -> "Layer":
        return replace(
            self,
            features=self.features.take(positions),
            store=_Chosen(self.store, np.asarray(positions, dtype=np.intp)),
            unfiltered=self.unfiltered or self,
        )

    def take_found(self, positions: np.ndarray) -> "Layer":
        """The features that `Features.find` found, each once, in that order."""
        return self.take_features(pd.unique(positions[positions >= 0]))

    def with_values(
        self, values: np.ndarray, scale: Scale, unit: str | None, features: Features | None = None
    ) -> "Layer":
        """The same samples with new values (features × samples)."""
        columns = np.where(self.measured, np.arange(len(self.columns)), -1)
        features = self.features if features is None else features
        return Layer(self.name, features, values, columns, scale, unit)

    def mapped(
        self,
        change: Callable[[np.ndarray, slice], np.ndarray],
        form: Form,
        scale: Scale,
        unit: str | None,
    ) -> "Layer":
        """A new layer from `change(values, span)` of each block of features."""
        shape = len(self.features), len(self.columns)
        require_memory(8 * shape[0] * shape[1], f"Preparing '{self.name}'", _FILTER)
        values = np.empty(shape)
        for span in self.spans():
            values[span] = change(self.read(form, span), span)
        return self.with_values(values, scale, unit)


def _as_positions(rows: range | np.ndarray) -> Positions:
    """A slice of an array is not copied."""
    return slice(rows.start, rows.stop, rows.step) if isinstance(rows, range) else rows


@dataclass(frozen=True)
class _Chosen:
    """Some rows of a store, not copied until they are read."""

    store: Values
    positions: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.positions), self.store.shape[1]

    def __getitem__(self, features: Positions) -> np.ndarray:
        return self.store[self.positions[features]]
