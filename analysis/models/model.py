"""What a signature's model has to do, whatever its kind."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from analysis.models.tagged import Tagged, of_its_kind


class Model(Tagged):
    """`x` is patients × `Signature.columns`, with no NaN.

    A row's answer depends on that row alone, to the last bit: sum with `(x * w).sum(axis=1)`,
    since a matrix product rounds differently for different numbers of rows.
    """

    def check(self, columns: Sequence[str]) -> None:
        """Raise ValueError unless this model is sound and fits these columns."""
        raise NotImplementedError

    def score(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        """Not finite where undefined."""
        raise NotImplementedError

    def describe(self, columns: Sequence[str]) -> str:
        """The model written out for a report."""
        raise NotImplementedError

    def why_undefined(self, row: np.ndarray, columns: Sequence[str]) -> str:
        return "The model is undefined for these values"

    def classify(self, x: np.ndarray, columns: Sequence[str]) -> np.ndarray | None:
        """Class names, for a model whose classes are not a cut of its score."""
        return None

    def survival(
        self, x: np.ndarray, columns: Sequence[str], times: np.ndarray
    ) -> np.ndarray | None:
        """Patients × times (in the signature's `time_unit`), for a model that predicts survival."""
        return None


AnyModel = Annotated[
    SerializeAsAny[Model], BeforeValidator(partial(of_its_kind, "analysis.models.kinds"))
]
