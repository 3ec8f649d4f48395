"""One value for each sample: a clinical column, a gene, or an earlier step's output."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pandas as pd

from analysis.errors import InputError, listed, unknown

MOST_LEVELS = 50
_GENOTYPE = re.compile(r"([a-z])/?\1", re.IGNORECASE)


def label_of(number: float) -> str:
    return f"{number:.15g}"


def label_key(label: str) -> str:
    """The same for `1`, `1.0` and ` 1`, and for `Dead` and `dead`; not for `Aa` and `aa`."""
    try:
        return label_of(float(label.replace("_", " ")))  # Python alone reads 1_2 as 12.
    except ValueError:
        text = " ".join(normalize("NFKC", label).split()).removesuffix(".")
        # II is a grade or a stage far more often than a genotype.
        keeps_case = _GENOTYPE.fullmatch(text) and text.casefold() != "ii"
        return text if keeps_case else text.casefold() or label


@dataclass(frozen=True, eq=False)
class Variable:
    name: str
    values: pd.Series  # float, or categorical with its levels in display order

    @classmethod
    def of_codes(
        cls, name: str, codes: np.ndarray, levels: Sequence[str], samples: pd.Index
    ) -> "Variable":
        """Groups, from each sample's position in `levels`; −1 where it has none."""
        return cls(name, pd.Series(pd.Categorical.from_codes(codes, levels), index=samples))

    @property
    def is_number(self) -> bool:
        return not isinstance(self.values.dtype, pd.CategoricalDtype)

    @property
    def present(self) -> np.ndarray:
        return self.values.notna().to_numpy()

    def numbers(self) -> np.ndarray:
        """Floats, NaN where missing."""
        if not self.is_number:
            raise InputError(
                f"'{self.name}' holds categories ({listed(self.values.cat.categories)}), and a "
                "number is needed here. Choose another variable."
            )
        return self.values.to_numpy(dtype=float, copy=True)

    @cached_property
    def categories(self) -> pd.Categorical:
        """Any variable as categories, however many; only those that occur."""
        if not self.is_number:
            return self.values.array.remove_unused_categories()
        # Numbers that differ only by rounding error have one label, and so are one category.
        rounded = [float(label_of(value)) for value in self.values.tolist()]
        return pd.Categorical(rounded).rename_categories(label_of)

    @property
    def levels(self) -> tuple[str, ...]:
        """The groups that occur, in order; the first is the default reference."""
        levels = tuple(self.categories.categories)
        if len(levels) > MOST_LEVELS:
            raise InputError(
                f"'{self.name}' has {len(levels)} different values, too many to use as groups. "
                "Bin it or merge its levels first."
            )
        return levels

    @property
    def codes(self) -> np.ndarray:
        """Each sample's position in `levels`; −1 where missing."""
        return self.categories.codes.astype(np.intp)

    def level(self, label: str) -> int:
        """The position in `levels` of what the user typed."""
        keys = [label_key(level) for level in self.categories.categories]
        if label_key(label) not in keys:
            raise InputError(
                f"In '{self.name}': {unknown('value', label, self.categories.categories)}"
            )
        return keys.index(label_key(label))

    def counts(self) -> dict[str, int]:
        return {str(level): int(n) for level, n in self.categories.value_counts().items()}
