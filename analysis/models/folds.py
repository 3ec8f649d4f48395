"""Dealing patients into folds. All of a patient's samples stay together, in any order of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from analysis.errors import InputError
from analysis.work import derive_seed

Scheme = int | Literal["loo", "hold-out"]
NEVER = -1  # The label of a row that is always trained on.


@dataclass(frozen=True, eq=False)
class Fold:
    repeat: int
    test: np.ndarray  # A mask of the rows.
    patients: np.ndarray
    seed: int

    @property
    def train(self) -> np.ndarray:
        return ~self.test

    @property
    def held_out(self) -> frozenset[str]:
        return frozenset(self.patients[self.test])


@dataclass(frozen=True, eq=False)
class Folds:
    patients: np.ndarray  # Each row's.
    labels: np.ndarray  # repeats × rows: the fold in which each row is held out
    seed: int = 0
    pooled: bool = False  # Leave-one-out: a fold has no pairs, so all folds are compared.

    @cached_property
    def each(self) -> list[Fold]:
        return [
            Fold(repeat, labels == label, self.patients, derive_seed(self.seed, repeat, label))
            for repeat, labels in enumerate(self.labels)
            for label in np.unique(labels[labels != NEVER]).tolist()
        ]

    @property
    def words(self) -> str:
        """For a sentence: "5 repeats of 10-fold cross-validation"."""
        if self.pooled:
            return "leave-one-out cross-validation"
        first = self.labels[0]
        scheme = f"{first.max() + 1}-fold cross-validation"
        if (first == NEVER).any():
            scheme = f"a hold-out of {np.mean(first != NEVER):.0%} of the samples"
        return scheme if len(self.labels) == 1 else f"{len(self.labels):,} repeats of {scheme}"


def make_folds(
    patients: ArrayLike,
    scheme: Scheme,
    seed: int,
    *,
    strata: Sequence[ArrayLike] = (),
    repeats: int = 1,
    test_share: float = 0.3,
) -> Folds:
    """Each of `strata` is spread evenly over the folds, the first most exactly."""
    patients = np.asarray(patients, dtype=object)
    names, owner = np.unique(patients.astype(str), return_inverse=True)
    needed = scheme if isinstance(scheme, int) else 4
    if len(names) < needed:
        raise InputError(
            f"This resampling needs at least {needed} patients, and there are {len(names)}. "
            "Use fewer folds, or more patients."
        )
    if scheme == "loo":
        return Folds(patients, owner[None, :], seed, pooled=True)
    keys = [key for stratum in strata for key in _patient_keys(stratum, owner)]
    places, labels = np.arange(len(names)), np.empty((repeats, len(names)), dtype=np.intp)
    for repeat in range(repeats):
        random = np.random.default_rng(derive_seed(seed, "deal", repeat))
        order = np.lexsort((random.permutation(len(names)), *reversed(keys)))
        if scheme == "hold-out":
            taken = np.diff(np.floor(np.arange(len(names) + 1) * test_share + random.random()))
            labels[repeat, order] = np.where(taken > 0, 0, NEVER)
        else:
            labels[repeat, order] = places % scheme
    if (labels == NEVER).all(axis=1).any():
        raise InputError("No patient would be held out. Hold out a larger share.")
    return Folds(patients, labels[:, owner], seed, pooled=scheme == len(names))


def _patient_keys(stratum: ArrayLike, owner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lowest and highest level, so that men with both tumour and normal tissue form a stratum."""
    codes = np.unique(np.asarray(stratum), return_inverse=True)[1]
    lowest, highest = np.full(owner.max() + 1, codes.max()), np.zeros(owner.max() + 1, dtype=int)
    np.minimum.at(lowest, owner, codes)
    np.maximum.at(highest, owner, codes)
    return lowest, highest
