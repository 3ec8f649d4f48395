"""Users' files: written whole or not at all, and under names that cannot steer a path."""

import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from analysis.errors import InputError, unreadable

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)", re.IGNORECASE)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write and close; it becomes `path` only if nothing goes wrong."""
    scratch = path.parent / f".{uuid.uuid4().hex[:12]}{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise InputError(
            f"Could not write {path}: {error.strerror or error}. Close the file if another "
            "program has it open, or choose a folder that is writable and has room."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def file_stem(name: str) -> str:
    """A user's text as a file name that is legal on every system and stays in its folder."""
    stem = re.sub(r"[^\w\-]+", "_", name).strip("_")[:60] or "unnamed"
    return f"{stem}_" if _RESERVED_ON_WINDOWS.fullmatch(stem) else stem


def unused_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """`stem`, numbered if need be, so that nothing in the folder is replaced."""
    paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(path for path in paths if not path.exists())


def read_text(path: Path, most_bytes: int) -> str:
    """A small UTF-8 file of ours: a plan, a signature or a panel."""
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(
                f"{path.name} is over the limit of {most_bytes / 1e6:g} MB for its kind."
            )
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise unreadable(path, error) from None
    except ValueError:
        raise InputError(f"{path.name} is not UTF-8 text. Is it the right file?") from None
