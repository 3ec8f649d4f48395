"""Outcomes dealt out again among patients, for permutation tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.data.cohort import Cohort
from analysis.data.survival import Survival


@dataclass(frozen=True, eq=False)
class Outcomes:
    samples: pd.Index
    endpoints: Mapping[str, Survival]
    classes: Mapping[str, np.ndarray]

    @classmethod
    def shuffled(
        cls, cohort: Cohort, seed: int, variables: Sequence[str], within: np.ndarray | None = None
    ) -> "Outcomes":
        """Each sample gets another's endpoints and `variables`, whatever the order of the rows.

        With `within`, the other sample is one with the same label.
        """
        by_id = np.argsort(cohort.samples.to_numpy(dtype=str))
        donors = np.random.default_rng(seed).permutation(by_id)
        if within is not None:
            by_id, donors = (r[np.argsort(within[r], kind="stable")] for r in (by_id, donors))
        return cls(
            cohort.samples[by_id],
            {name: endpoint.take(donors) for name, endpoint in cohort.endpoints.items()},
            {name: cohort.variable(name).values.to_numpy()[donors] for name in variables},
        )

    def given_to(self, cohort: Cohort) -> Cohort:
        """The cohort with these outcomes, for those of its samples that they cover."""
        at = self.samples.get_indexer(cohort.samples)
        covered = at >= 0
        if not covered.any():
            return cohort
        endpoints = dict(cohort.endpoints)
        for name in endpoints.keys() & self.endpoints.keys():
            own = endpoints[name]
            new = self.endpoints[name].in_unit(own.unit).take(at)
            parts = ("time", "event", "competing", "problem")
            arrays = (np.where(covered, getattr(new, part), getattr(own, part)) for part in parts)
            endpoints[name] = Survival(name, own.unit, *arrays)
        clinical = cohort.clinical.copy() if self.classes else cohort.clinical
        for name in self.classes.keys() & set(clinical.columns):
            clinical.loc[covered, name] = self.classes[name][at[covered]]
        return replace(cohort, endpoints=endpoints, clinical=clinical)
