"""Exporting a step again: what its earlier run wrote, and this one did not, has to go.

A table left behind would pass for a current result. Files that the user added or changed stay.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from analysis.files import write_json

RECORD = ".exported.json"


def remove_leftovers(folder: Path, written: Iterable[Path]) -> None:
    """`written` are this export's files in a step's folder."""
    current = {path.name: _hash(path) for path in written}
    with suppress(OSError, ValueError, TypeError):  # With no usable record, nothing is removed.
        earlier = dict(json.loads((folder / RECORD).read_bytes()))
        for path in folder.iterdir():
            if path.name in earlier.keys() - current.keys() and _hash(path) == earlier[path.name]:
                path.unlink()
    write_json(folder / RECORD, current)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
