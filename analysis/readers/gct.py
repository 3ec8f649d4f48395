"""The Broad Institute's GCT 1.2 and 1.3 matrices, and their CLS class files."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from analysis.data.sources import ClinicalTable
from analysis.errors import InputError
from analysis.readers.grid import Grid
from analysis.readers.header import Header
from analysis.readers.matrix import Draft, read_draft
from analysis.readers.roles import Roles
from analysis.readers.spec import MatrixFile
from analysis.readers.table import Table
from analysis.readers.text import lines_of
from analysis.work import Progress


def is_gct(grid: Grid) -> bool:
    return grid.head[0].cells[0] in ("#1.2", "#1.3")


def gct_table(grid: Grid, spec: MatrixFile) -> tuple[Table, Roles, int]:
    """The table, its columns' roles, and the number of rows that line 2 promises."""
    sizes = " ".join(grid.head[1].cells).split() if len(grid.head) > 3 else []
    if len(sizes) not in (2, 4) or not all(re.fullmatch(r"[0-9]{1,9}", size) for size in sizes):
        raise InputError(
            f"{grid.at(2)} should give the numbers of rows and samples, with the table below it. "
            "Export the GCT file again."
        )
    rows, samples, annotations, fields = [*map(int, sizes), 1, 0][:4]
    line, names = grid.head[2]
    header = Header(line, names, list(islice(grid.rows(), 3, 3 + min(fields, 1000))), 0)
    if not samples or header.named_width != 1 + annotations + samples:
        raise InputError(
            f"{grid.at(line)} names {max(header.named_width - 1 - annotations, 0):,} samples, and "
            f"line 2 promises {samples:,}. Correct line 2 or export the file again."
        )
    table = Table(grid, spec, header)
    key = 0 if spec.id_column is None else table.position(spec.id_column)
    excluded = {key, *map(table.position, spec.other_columns)}
    values = [i for i in range(1 + annotations, header.named_width) if i not in excluded]
    if not values:
        raise InputError(f"{grid.place}: no sample is left. Check 'id_column' and 'other_columns'.")
    others = [i for i in range(1 + annotations) if i != key]
    return table, Roles("genes-in-rows", key, values, others, spare_key=0 if key else None), rows


def read_gct(grid: Grid, spec: MatrixFile, progress: Progress) -> Draft:
    table, roles, rows = gct_table(grid, spec)
    draft = read_draft(table, roles, progress)
    if len(draft.features) != rows:
        raise InputError(
            f"{grid.place} has {len(draft.features):,} rows of data, and line 2 promises {rows:,}. "
            "Copy the file again if it was cut short, or correct line 2."
        )
    return draft


def _read_cls(path: Path) -> list[str]:
    lines = [line for _, line in islice(lines_of(path), 20) if line.strip()]
    if len(lines) >= 3 and lines[0].startswith("#numeric"):
        return lines[2].split()
    if len(lines) < 3 or not lines[1].startswith("#"):
        raise InputError(
            f"{path.name} is not a CLS file, which has a line of counts, a line of class names "
            "after '#', and a line with each sample's class."
        )
    names, labels = lines[1][1:].split(), lines[2].split()
    if set(labels) <= set(names):
        return labels
    # Numbers are positions among the names; other labels take the names in order of appearance.
    numbered = [str(i) for i in range(len(names))]
    order = numbered if set(labels) <= set(numbered) else list(dict.fromkeys(labels))
    if len(order) != len(names):
        raise InputError(f"{path.name} names {len(names)} classes and uses {len(order)}.")
    return [names[order.index(label)] for label in labels]


def add_classes(draft: Draft, path: Path) -> None:
    """CLS has no sample names: by its definition it follows the matrix's order."""
    classes = _read_cls(path)
    if len(classes) != len(draft.samples):
        raise InputError(
            f"{path.name} gives {len(classes):,} classes for the {len(draft.samples):,} samples "
            f"of {draft.place}. Choose the class file of this matrix."
        )
    fields = draft.fields or ClinicalTable(
        pd.DataFrame(index=pd.Index(draft.samples, name="sample"))
    )
    draft.fields = replace(fields, frame=fields.frame.assign(**{"class": classes}))
    draft.repairs.append(f"The classes of {path.name} were given to the samples in their order.")


def classes_beside(path: Path) -> Path | None:
    found = [cls for cls in path.parent.glob("*.cls") if path.stem.startswith(cls.stem)]
    return found[0] if len(found) == 1 else None
