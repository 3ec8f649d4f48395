"""The user's own signature files, kept for every study on this computer."""

from itertools import count
from pathlib import Path

from analysis.files import file_stem
from analysis.models.signature import Signature
from analysis.models.signature_file import save_signature
from gui import settings


def _folder() -> Path:
    return settings.data_folder() / "signatures"


def files() -> list[Path]:
    return sorted(_folder().glob("*.json"))


def add(signature: Signature) -> Path:
    """Never over another file: studies may rest on it."""
    stem = file_stem(signature.name)
    paths = (_folder() / (f"{stem}.json" if n == 1 else f"{stem}-{n}.json") for n in count(1))
    path = next(path for path in paths if not path.exists())
    save_signature(signature, path)
    return path
