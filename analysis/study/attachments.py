"""Signature and gene-set files. A study keeps a copy of each, for a computer that lacks it."""

import threading
from collections.abc import Iterable
from pathlib import Path

from analysis.errors import unreadable
from analysis.files import file_stem, write_bytes
from analysis.models.signature_file import LARGEST_BYTES
from analysis.study.sources import digest
from analysis.study.storage import Contents

_writing = threading.Lock()


def attach(contents: Contents, names: Iterable[str]) -> None:
    for name in names:
        path = contents.folder / name
        try:
            if path.is_file() and path.stat().st_size <= LARGEST_BYTES:
                contents.files[name] = path.read_bytes()
        except OSError as error:
            raise unreadable(path, error) from None


def attached_path(contents: Contents, scratch: Path, name: str) -> Path:
    """The file itself, or else the study's copy, written out under `scratch`."""
    path = contents.folder / name
    if path.is_file() or name not in contents.files:
        return path
    copy = scratch / digest(name)[:12] / f"{file_stem(path.stem)}.{file_stem(path.suffix)}"
    with _writing:
        if not copy.exists():
            write_bytes(copy, contents.files[name])
    return copy
