"""What goes on the page that a clinician gets for one patient."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class ReferenceGroup:
    """How the score is distributed in a published or training group; no patient's own value."""

    label: str
    scores: np.ndarray
    density: np.ndarray


@dataclass(frozen=True, eq=False)
class SignatureCard:
    title: str
    version: str
    hash: str
    description: str
    population: str
    citation: str
    validations: tuple[str, ...]  # Each says in whom, and how well.
    reference: tuple[ReferenceGroup, ...]
    cutoff: float | None
    rule: str  # Such as "short: 25.2 and over; long: under 25.2".


@dataclass(frozen=True)
class Check:
    text: str
    passed: bool


@dataclass(frozen=True)
class Measurement:
    name: str
    value: float
    low: float  # The reference range; NaN where there is none.
    high: float


@dataclass(frozen=True)
class PatientPage:
    sample: str
    score: float  # NaN: cannot be scored.
    label: str  # The class; "" where withheld.
    meaning: str  # The class in words.
    reason: str  # Why there is no score or no class.
    near_cutoff: bool
    checks: tuple[Check, ...]
    measurements: tuple[Measurement, ...]  # Empty where the signature has too many to print.
    predictions: tuple[tuple[str, float], ...]  # ("Survival at 365 days", probability)


@dataclass(frozen=True, eq=False)
class PatientPages:
    signature: SignatureCard
    pages: tuple[PatientPage, ...]
