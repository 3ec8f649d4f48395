"""R's answers on a small simulated cohort with ties, missing values and a group of three."""

import json
from types import SimpleNamespace

import numpy as np

from tests.shared_data import FIXTURES

R = json.loads((FIXTURES / "survival.json").read_text(encoding="utf-8"))
DATA = SimpleNamespace(**{name: np.array(column) for name, column in R["data"].items()})
OUTCOME = (DATA.time, DATA.event)
GENES = np.array(R["genes"], dtype=float)


def assert_matches(ours, theirs, rtol=1e-8):
    np.testing.assert_allclose(ours, np.array(theirs, dtype=float), rtol=rtol, atol=1e-11)
