"""Records in a signature file that are tagged by `kind`."""

from typing import Any

from analysis import plugins
from analysis.options import Options


class Tagged(Options):
    kind: str


def of_its_kind(package: str, value: Any) -> Any:
    """JSON data as the class named `KIND` in the module of `package` that its tag names."""
    if not isinstance(value, dict):
        return value
    return plugins.load(package, str(value.get("kind")), "kind").KIND.model_validate(value)
