"""The contents of the files that a plan names, read once and kept."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from analysis.data.sources import ClinicalTable, Matrix
from analysis.errors import unreadable
from analysis.readers.spec import MatrixFile, TableFile
from analysis.work import Progress


@dataclass(frozen=True, eq=False)
class Source:
    content: Matrix | ClinicalTable
    hashes: Mapping[str, str]  # From a file's name to its SHA-256.
    span: tuple[float, float] = (0.0, 0.0)  # A matrix's lowest and highest value.


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode("utf-8")).hexdigest()


def source_key(spec: TableFile) -> str:
    return digest(isinstance(spec, MatrixFile), spec.model_dump(mode="json", exclude_defaults=True))


def file_hashes(spec: TableFile, folder: Path, progress: Progress) -> dict[str, str]:
    from analysis.readers.read import files_of

    named, hashes = folder / spec.file, {}
    for path in files_of(spec, folder):
        sha = hashlib.sha256()
        try:
            with path.open("rb") as file:
                while chunk := file.read(2**24):
                    progress.check()
                    sha.update(chunk)
        except OSError as error:
            raise unreadable(path, error) from None
        # No folder of the user's computer goes into a report.
        base = folder if path.is_relative_to(folder) else named.parent
        name = path.relative_to(base).as_posix() if path.is_relative_to(base) else path.name
        hashes[name] = sha.hexdigest()
    return hashes


def read_source(spec: TableFile, folder: Path, progress: Progress) -> Source:
    from analysis.readers.read import read_clinical, read_matrix

    if not isinstance(spec, MatrixFile):
        return Source(read_clinical(spec, folder, progress), file_hashes(spec, folder, progress))
    matrix = read_matrix(spec, folder, progress)
    progress.check()
    values = matrix.values[:]
    span = float(np.fmin.reduce(values, axis=None)), float(np.fmax.reduce(values, axis=None))
    return Source(matrix, file_hashes(spec, folder, progress), span)
