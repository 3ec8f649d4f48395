"""Real cohorts and R's answers, which live outside the repository."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
FIXTURES = Path(__file__).parent / "fixtures"


def shared(relative):
    """The path of a shared file; skips the test where that folder is absent."""
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED / relative
