"""Signature files: the built-in ones and the user's."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import resources
from analysis.errors import InputError
from analysis.files import read_text, write_json
from analysis.models.signature import Signature
from analysis.options import parse

LARGEST_BYTES = 200_000_000
_BUILT_IN = resources.FOLDER / "signatures"


def built_in_signatures() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUILT_IN.glob("*.json"))}


def load_signature(path: Path) -> Signature:
    """Read a file, and verify its hash and its check cases."""
    try:
        data = json.loads(read_text(path, LARGEST_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path.name} is not a signature file: it is not JSON ({error})."
        ) from None
    return signature_from(data, path.name)


def signature_from(data: Any, place: str) -> Signature:
    if not isinstance(data, Mapping) or data.get("format") != "prognomics-signature":
        raise InputError(f"{place} is not a Prognomics signature file.")
    if isinstance(version := data.get("format_version"), int) and version > 1:
        raise InputError(f"{place} was saved by a newer Prognomics. Update the program to use it.")
    signature = parse(Signature, {k: v for k, v in data.items() if k != "hash"}, place)
    if data.get("hash", signature.hash) != signature.hash:
        raise InputError(
            f"{place} has changed since it was locked: its hash no longer matches. Use the "
            "original file, or remove the 'hash' line to use this as a new signature."
        )
    return signature


def save_signature(signature: Signature, path: Path) -> None:
    write_json(path, signature.data())
