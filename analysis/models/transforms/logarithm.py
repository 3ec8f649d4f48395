"""log2 of linear values, or the M-values of methylation beta values."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.data.scales import BETA_MARGIN, m_values
from analysis.errors import InputError
from analysis.models.recipe import Transform


class Logarithm(Transform):
    kind: Literal["logarithm"] = "logarithm"
    offset: float = Field(1.0, ge=0)
    m_values: bool = False

    def apply(self, layer: Layer, cohort: Cohort) -> Layer:
        wanted = ("beta",) if self.m_values else ("linear", "counts", "log2p1", "as-is")
        if layer.scale not in wanted:
            raise InputError(
                f"The layer '{layer.name}' is '{layer.scale}', so {self.describe()} does not apply."
            )
        scale: Literal["log2p1", "log2"] = (
            "log2p1" if self.offset == 1 and not self.m_values else "log2"
        )
        # Logged counts are still raw counts, and must not pass for normalised values.
        unit = layer.unit or ("raw-count" if layer.scale == "counts" else None)
        return layer.mapped(self._logged, "linear", scale, unit)

    def _logged(self, values: np.ndarray, span: slice) -> np.ndarray:
        if self.m_values:
            return m_values(values)
        if (values + self.offset <= 0).any():
            raise InputError(
                f"Some values are as low as {np.nanmin(values):.4g}, so log2(x + {self.offset:g}) "
                "is undefined. Negative values are usually logged already; zeros need an offset."
            )
        return np.log2(values + self.offset)

    def describe(self) -> str:
        if self.m_values:
            return (
                f"conversion to M-values, log2(β/(1 − β)), with β kept {BETA_MARGIN} from 0 and 1"
            )
        return f"log2(x + {self.offset:g})"

    def only(self, features: Sequence[str] | None) -> tuple[Transform | None, Sequence[str] | None]:
        return self, features


KIND = Logarithm
