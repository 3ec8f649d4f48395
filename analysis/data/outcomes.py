"""Outcomes dealt out again among patients, for permutation tests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort


@dataclass(frozen=True, eq=False)
class Outcomes:
    """By patient, so that it holds in any cohort, whatever its samples and endpoints are called."""

    patients: pd.Index
    donors: np.ndarray  # For each patient, the one whose outcomes they get.
    variables: tuple[str, ...]

    @classmethod
    def shuffled(
        cls, cohort: Cohort, seed: int, variables: Sequence[str], within: np.ndarray | None = None
    ) -> "Outcomes":
        """Each patient gets another's endpoints and `variables`, whatever the order of the rows.

        With `within`, the other patient is one with the same label.
        """
        by_id = np.unique(cohort.patients.astype(str), return_index=True)[1]
        donors = np.random.default_rng(seed).permutation(by_id)
        if within is not None:
            by_id, donors = (r[np.argsort(within[r], kind="stable")] for r in (by_id, donors))
        patients = pd.Index(cohort.patients[by_id], dtype=object)
        return cls(patients, cohort.patients[donors], tuple(variables))

    def given_to(self, cohort: Cohort) -> Cohort:
        """The cohort with these outcomes, for those of its patients that they cover."""
        at = self.patients.get_indexer(cohort.patients)
        donors = np.where(at >= 0, self.donors[at], cohort.patients)
        endpoints = {
            name: own.take(_donor_rows(cohort, donors, own.problem == ""))
            for name, own in cohort.endpoints.items()
        }
        moved = {}
        for name in filter(cohort.clinical.__contains__, self.variables):
            column = cohort.clinical[name]
            # What differs between a patient's samples, such as tissue, is not their outcome.
            if column.groupby(cohort.patients).nunique().max() == 1:
                moved[name] = column.array[_donor_rows(cohort, donors, column.notna().to_numpy())]
        clinical = cohort.clinical.assign(**moved) if moved else cohort.clinical
        return replace(cohort, endpoints=endpoints, clinical=clinical)


def _donor_rows(cohort: Cohort, donors: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each sample, its donor's first row with a `known` value; else its own row."""
    order = np.lexsort((cohort.samples.to_numpy(dtype=str), cohort.tissues, ~known))
    first = dict(zip(cohort.patients[order[::-1]], order[::-1].tolist(), strict=True))
    pairs = enumerate(zip(cohort.patients, donors, strict=True))
    return np.array([row if own == donor else first.get(donor, row) for row, (own, donor) in pairs])
