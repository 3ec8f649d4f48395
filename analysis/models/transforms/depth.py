"""Scaling each sample for its sequencing depth."""

from typing import Literal

import numpy as np

from analysis.data.cohort import Cohort
from analysis.data.layer import Layer
from analysis.errors import InputError
from analysis.models.recipe import WholeLayer
from analysis.models.units import RSEM_UQ, UPPER_QUARTILE, transcriptome_quartiles, upper_quartiles


class Depth(WholeLayer):
    kind: Literal["depth"] = "depth"
    method: Literal["cpm", "upper-quartile"]

    def apply(self, layer: Layer, cohort: Cohort) -> Layer:
        self.check_size(layer)
        if layer.scale not in ("linear", "counts", "log2p1"):
            raise InputError(
                f"Scaling for depth needs counts or linear values, and '{layer.name}' is "
                f"'{layer.scale}'."
            )
        unit = layer.unit or self.method
        if self.method == "cpm":
            # Column by column, so that a sum does not depend on the other samples in the file.
            sizes = (
                np.array([np.nansum(column) for column in np.ascontiguousarray(layer.linear().T)])
                / 1e6
            )
            unit = "cpm" if layer.unit == RSEM_UQ else unit
        else:
            sizes = transcriptome_quartiles(layer)
            is_panel = np.isnan(sizes) & layer.measured
            if is_panel.any():
                sizes[is_panel] = upper_quartiles(layer.linear()[:, is_panel])
            elif layer.scale == "counts":
                unit = layer.unit or RSEM_UQ
            sizes, unit = sizes / UPPER_QUARTILE, self.method if is_panel.any() else unit
        sizes = np.where(sizes > 0, sizes, np.nan)
        return layer.mapped(lambda values, span: values / sizes, "linear", "linear", unit)

    def describe(self) -> str:
        if self.method == "cpm":
            return "scaling to counts per million"
        return (
            f"scaling each sample's upper quartile of non-zero values to {UPPER_QUARTILE:,.0f} "
            "(over protein-coding genes, for a whole transcriptome)"
        )


KIND = Depth
