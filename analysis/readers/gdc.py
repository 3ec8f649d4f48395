"""The Genomic Data Commons' clinical table, and folders that hold one file a sample."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from analysis.data.sources import ClinicalTable
from analysis.errors import InputError, listed
from analysis.readers import limits
from analysis.readers.cells import Notation
from analysis.readers.clinical import clinical_table, read_patients
from analysis.readers.matrix import Draft, read_draft
from analysis.readers.roles import assign_roles
from analysis.readers.spec import MatrixFile, TableFile
from analysis.readers.table import Table, open_grid
from analysis.work import Progress, require_memory

# The endings of per-sample files, in order of preference; a folder is read as one kind.
_ENDINGS = (
    r"\.rna_seq\.augmented_star_gene_counts\.tsv",
    r"\.rsem\.genes\.normalized_results",
    r"(\.rsem)?\.genes\.results",
    r"\.htseq[._]counts(\.txt)?",
    r"\.mirnas\.quantification\.txt",
    r"quant(\.genes)?\.sf",
    r"\.(tsv|txt|csv|counts?|tab)",
)
_NOT_A_SAMPLE = re.compile(
    r"manifest|sample_sheet|sample_map|clinical|annotations|readme|^\.", re.IGNORECASE
)
_MOST_FILES = 4 * limits.MOST_SAMPLES
_SHEET_FIELDS = {"Case ID": "patient", "Sample Type": "sample_type", "Project ID": "project"}


def is_gdc_clinical(table: Table) -> bool:
    names = {name.rpartition(".")[2] for name in table.names}
    return {"case_id", "project_id"} <= names and bool(
        {"submitter_id", "case_submitter_id"} & names
    )


def read_gdc_clinical(table: Table, progress: Progress) -> ClinicalTable:
    """GDC repeats each case once for every treatment."""
    rule = table.spec.duplicate_samples or "merge"
    spec = table.spec.model_copy(update={"duplicate_samples": rule})
    return read_patients(replace(table, spec=spec), progress)


def sample_sheets(folder: Path) -> list[Path]:
    patterns = ("gdc_sample_sheet*.tsv", "FILE_SAMPLE_MAP.txt")
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def _sheet_entries(sheets: list[Path]) -> dict[str, dict[str, str]]:
    """For each file name, its row of the sample sheet."""
    entries = {}
    for path in sheets:
        table = Table.of(open_grid(path), TableFile(file=path.name, header_row=1))
        file, sample = (
            ("File Name", "Sample ID") if len(table.names) > 2 else ("column 1", "column 2")
        )
        at_file, at_sample = table.position(file), table.position(sample)
        for _, cells in table.rows(Progress()):
            row = dict(zip(table.names, cells, strict=True))
            entries[cells[at_file].removesuffix(".gz")] = row | {"sample": cells[at_sample]}
    return entries


def sample_files(folder: Path) -> list[Path]:
    """The files of one kind, in the folder or up to two levels below, as GDC unpacks them."""
    found = (path for depth in ("*", "*/*", "*/*/*") for path in folder.glob(depth))
    paths = list(islice(found, _MOST_FILES + 1))
    limits.require_at_most(len(paths), _MOST_FILES, "files", folder.name)
    paths = sorted(path for path in paths if not _NOT_A_SAMPLE.search(path.name))
    for ending in _ENDINGS:
        if files := [path for path in paths if re.search(rf"{ending}(\.gz)?$", path.name)]:
            return files
    raise InputError(
        f"The folder {folder.name} is no cBioPortal study and holds no file for each sample. "
        "Choose the files in it instead, or the folder with the downloaded counts."
    )


def holds_samples(folder: Path) -> bool:
    """Whether a folder is one file a sample, and not a few tables that lie together."""
    try:
        files = sample_files(folder)
        if len(files) < 2:
            return False
        table = Table.of(open_grid(files[0]), spec := MatrixFile(file=files[0].name))
        return len(assign_roles(table, spec).values) == 1
    except InputError:
        return False


def _own_name(path: Path) -> str:
    return re.sub(rf"({'|'.join(_ENDINGS)}|\.xlsx?)?(\.gz)?$", "", path.name) or path.parent.name


def name_lone_sample(draft: Draft, path: Path) -> None:
    """A per-sample file heads its column with the measure, not with the sample."""
    entry = _sheet_entries(sample_sheets(path.parent)).get(path.name.removesuffix(".gz"))
    draft.samples = [entry["sample"] if entry else _own_name(path)]


def _read_sample(path: Path, spec: MatrixFile, progress: Progress) -> Draft:
    table = Table.of(open_grid(path), spec)
    roles = assign_roles(table, spec.model_copy(update={"orientation": "genes-in-rows"}))
    if len(roles.values) > 1:
        raise InputError(
            f"A folder is read as one sample a file, and {path.name} has several columns of "
            f"numbers ({listed(map(table.label, roles.values))}). Choose that file by itself, or "
            "name the column in the option 'value_column'."
        )
    return read_draft(table, roles, progress)


def read_folder(folder: Path, spec: MatrixFile, progress: Progress) -> Draft:
    files, sheets = sample_files(folder), sample_sheets(folder)
    limits.require_at_most(len(files), limits.MOST_SAMPLES, "samples", folder.name)
    entries = _sheet_entries(sheets)
    rows = [entries.get(path.name.removesuffix(".gz"), {}) for path in files]
    if sheets and (unlisted := [p.name for p, row in zip(files, rows, strict=True) if not row]):
        raise InputError(
            f"{sheets[0].name} does not list {listed(unlisted, 3)}. Put the sample sheet of this "
            "download in the folder, or take those files out."
        )
    first = _read_sample(files[0], spec, progress.silent())
    require_memory(
        8 * len(first.features) * len(files), f"Reading {folder.name}", "Read fewer files."
    )
    values = np.empty((len(first.features), len(files)))
    for i, path in enumerate(files):
        progress.report(i / len(files))
        one = _read_sample(path, spec, progress.silent()) if i else first
        values[:, i] = _in_order_of(first, one)
    samples = [row.get("sample") or _own_name(p) for p, row in zip(files, rows, strict=True)]
    columns = {
        name: [row.get(heading, "") for row in rows]
        for heading, name in _SHEET_FIELDS.items()
        if heading in rows[0]
    }
    notation = Notation(folder.name, ".", True, frozenset())
    fields = clinical_table("sample", samples, columns, notation) if columns else None
    named = f"by {sheets[0].name}" if sheets else "after their files"
    repairs = [f"Read {len(files):,} files as one sample each, named {named}.", *first.repairs]
    return Draft(
        folder.name, first.features, samples, values, fields, first.scale, first.unit, repairs
    )


def _in_order_of(first: Draft, other: Draft) -> np.ndarray:
    if (other.scale, other.unit) != (first.scale, first.unit):
        raise InputError(f"{other.place} and {first.place} hold different measures. Keep one kind.")
    if other.features == first.features:
        return other.values[:, 0]
    if sorted(other.features) != sorted(first.features):
        raise InputError(
            f"{other.place} ({len(other.features):,} genes) lists other genes than {first.place} "
            f"({len(first.features):,}): one is cut short or from another annotation. Replace it."
        )
    values = np.empty(len(first.features))
    order = np.argsort(first.features, kind="stable")
    values[order] = other.values[np.argsort(other.features, kind="stable"), 0]
    return values
