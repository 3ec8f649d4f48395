"""The user's own signature files, kept for every study on this computer."""

from pathlib import Path

from analysis.errors import InputError
from analysis.files import file_stem, unused_path
from analysis.models.signature import Signature
from analysis.models.signature_file import save_signature
from gui import settings


def _folder() -> Path:
    return settings.data_folder() / "signatures"


def files() -> list[Path]:
    return sorted(_folder().glob("*.json"))


def add(signature: Signature) -> Path:
    """Never over another file: studies may rest on it."""
    path = unused_path(_folder(), file_stem(signature.name), ".json")
    save_signature(signature, path)
    return path


def remove(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Could not delete {path}: {error.strerror}.") from None
