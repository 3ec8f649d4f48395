"""What steps load at their first use, loaded along with the data: it is no part of their time."""

import importlib
from collections.abc import Collection

import numpy as np

from analysis.data.cohort import Cohort
from analysis.steps.frame.analysis import Step
from analysis.work import Progress

_GENOME_WIDE = ("Find genes", "Signatures", "Subtypes", "Multi-omic")


def preload(steps: Collection[Step], cohorts: Collection[Cohort], progress: Progress) -> None:
    """Quick when it has been done before."""
    if any(step.analysis.family in _GENOME_WIDE for step in steps):
        from analysis.stats.jit import start_numba

        progress.check()
        start_numba()
        for layer in (layer for cohort in cohorts for layer in cohort.layers.values()):
            progress.check()
            _ = layer.features.identities
    if any(step.name == "gene-screen" for step in steps):
        from analysis.stats.survival.cox_screen import cox_screen

        progress.check()  # Its kernels take as long to load as to screen a genome.
        cox_screen(np.array([[1.0, 3.0, 2.0]]), [1, 2, 3], [True] * 3)
    if steps and any(cohort.endpoints for cohort in cohorts):  # Their report needs it, too.
        for library in ("scipy.stats", "lifelines"):  # The first is half of the second's time.
            progress.check()
            importlib.import_module(library)
