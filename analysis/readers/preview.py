"""What a file is and how it would be read, for the import page and `prognomics inspect`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from analysis.errors import ChoiceNeededError, InputError
from analysis.readers import cbioportal, gct, gdc, geo
from analysis.readers.clinical import id_column
from analysis.readers.grid import Grid, Row
from analysis.readers.kinds import Kind, kind_of, refuse_companion
from analysis.readers.read import matrix_grid, read_clinical, read_matrix
from analysis.readers.roles import MEASURES, Roles, assign_roles
from analysis.readers.spec import MatrixFile, TableFile
from analysis.readers.table import Table, open_grid
from analysis.readers.text import TextGrid
from analysis.readers.workbook import data_sheets, is_workbook

S = TypeVar("S", bound=TableFile)
T = TypeVar("T")

_SHOWN_ROWS, _SHOWN_COLUMNS = 60, 80


@dataclass(frozen=True)
class Content:
    """One table in a file or folder."""

    kind: Kind
    sheet: str | None = None
    proposed: dict[str, str] = field(default_factory=dict)  # Options that name companion files.
    reason: str = ""  # Why it is neither measurements nor clinical.


def contents(path: Path) -> list[Content]:
    """The tables that a file or folder holds, in its own order."""
    if path.is_dir():
        if not cbioportal.is_study(path):
            reason = f"The folder {path.name} is not one study. Choose the files in it."
            return [
                Content("matrix") if gdc.holds_samples(path) else Content("other", reason=reason)
            ]
        found = [Content("matrix", name) for name in cbioportal.profiles(path)]
        found += [Content("clinical")] if cbioportal.clinical_files(path) else []
        return found or [Content("other", reason=f"The study {path.name} has no data files.")]
    if is_workbook(path):
        sheets = data_sheets(path)
        return [_content(grid, name if len(sheets) > 1 else None) for name, grid in sheets.items()]
    grid = TextGrid(path)
    if not grid.head:
        refuse_companion(grid)
    return [_content(grid, None)]


def _content(grid: Grid, sheet: str | None) -> Content:
    path, spec = grid.path, TableFile(file=grid.path.name)
    if geo.is_series_matrix(grid):
        if geo.series_table(path, spec) is None:
            return Content("clinical")
        return Content("matrix", None, _naming("annotation", geo.annotation_beside(path)))
    if geo.is_soft(grid):
        if geo.has_samples(path):
            return Content("matrix", None, _naming("annotation", path))
        what = "a platform's annotation; give it as the probe annotation of its series matrix"
        return Content("other", reason=f"{grid.place} holds no samples: it is {what}.")
    if gct.is_gct(grid):
        return Content("matrix", sheet, _naming("classes", gct.classes_beside(path)))
    try:
        refuse_companion(grid)
        kind = kind_of(Table.of(grid, spec))
    except InputError as error:
        return Content("other", sheet, reason=str(error))
    reason = (
        f"{grid.place} is neither measurements nor a clinical table: it has no numbers for genes "
        "and no row for each patient."
    )
    return Content(kind, sheet, reason=reason if kind == "other" else "")


def _naming(option: str, path: Path | None) -> dict[str, str]:
    return {option: str(path)} if path else {}


@dataclass(frozen=True)
class Preview:
    """A file's first cells, and how they are understood. What is not known is left empty."""

    rows: list[Row] = field(default_factory=list)
    header_row: int = 0
    data_row: int = 0  # The first line after the header.
    columns: list[str] = field(default_factory=list)
    id_column: int | None = None
    value_columns: frozenset[int] = frozenset()
    orientation: str = ""
    measures: list[str] = field(default_factory=list)
    measure: str = ""
    sheets: Sequence[str] = ()  # Or a study folder's files of measurements.
    sheet: str = ""
    fixed: bool = False  # The format settles the header row and the orientation.


def preview(spec: TableFile, folder: Path) -> Preview:
    """Quick, as it looks at the first rows only. A layout that fails still shows its cells."""
    path = folder / spec.file
    if path.is_dir() and not isinstance(spec, MatrixFile):
        grid = open_grid((cbioportal.clinical_files(path) or [path])[-1])
    elif path.is_dir() and not cbioportal.is_study(path):
        grid = open_grid(gdc.sample_files(path)[0])
    else:
        grid = matrix_grid(spec, path)
    fixed = geo.is_series_matrix(grid) or geo.is_soft(grid) or gct.is_gct(grid)
    bare = Preview(_shown(grid.head), sheets=grid.sheets, sheet=grid.sheet, fixed=fixed)
    if path.is_dir() and isinstance(spec, MatrixFile):
        bare = replace(bare, sheets=cbioportal.profiles(path), sheet=grid.path.name)
    try:
        table, roles = _layout(grid, spec)
        key = roles.key if roles else id_column(table)
    except InputError:
        return bare
    rows = _shown(table.grid.head)
    if table.header.line:  # Shown as understood, so that a short header sits over its columns.
        names = Row(table.header.line, table.names[:_SHOWN_COLUMNS])
        rows = [names if row.line == names.line else row for row in rows]
    labels = {*table.names, *(cell for row in table.header.more[:1] for cell in row.cells)}
    return replace(
        bare,
        rows=rows,
        header_row=table.header.line,
        data_row=table.header.end + 1,
        columns=[table.label(i) for i in range(min(len(table.names), _SHOWN_COLUMNS))],
        id_column=key,
        value_columns=frozenset(roles.values if roles else ()),
        orientation=roles.orientation if roles else "",
        measures=[measure for measure in MEASURES if measure in labels],
        measure=roles.measure if roles else "",
    )


def _shown(rows: list[Row]) -> list[Row]:
    return [Row(row.line, row.cells[:_SHOWN_COLUMNS]) for row in rows[:_SHOWN_ROWS]]


def _layout(grid: Grid, spec: TableFile) -> tuple[Table, Roles | None]:
    if geo.is_series_matrix(grid) or geo.is_soft(grid):
        wanted = geo.is_series_matrix(grid) and isinstance(spec, MatrixFile)
        if not wanted or (table := geo.series_table(grid.path, spec)) is None:
            raise InputError(f"{grid.place} has no single table to show.")
        return table, geo.series_roles(table)
    if not isinstance(spec, MatrixFile):
        return Table.of(grid, spec), None
    if gct.is_gct(grid):
        return gct.gct_table(grid, spec)[:2]
    table = Table.of(grid, spec)
    return table, assign_roles(table, spec)


def answered(spec: S, option: str, choice: str) -> S:
    """The spec with the answer to a ChoiceNeededError; `a.b` is the entry b of the option a."""
    name, dot, entry = option.partition(".")
    return spec.model_copy(update={name: {**getattr(spec, name), entry: choice} if dot else choice})


def inspect_file(path: Path) -> dict[str, Any]:
    """The kind and size of a file. Open questions are listed, and counted by a likely answer."""
    tables = contents(path)
    content = next((table for table in tables if table.kind != "other"), tables[0])
    report: dict[str, Any] = {"file": path.name, "kind": content.kind}
    if content.sheet is not None:
        report |= {"sheet": content.sheet, "sheets": [t.sheet for t in tables if t.sheet]}
    if content.kind == "other":
        return report | {"samples": 0, "features": 0, "repairs": [], "message": content.reason}
    folder, questions = path.parent, list[str]()
    if content.kind == "clinical":
        spec = TableFile(file=path.name, sheet=content.sheet)
        table = _answering(lambda spec: read_clinical(spec, folder), spec, questions)
        report |= {"samples": len(table.frame), "features": table.frame.shape[1]}
        report |= {"id_column": table.frame.index.name, "columns": list(table.frame)}
        return report | {"repairs": list(table.repairs), "questions": questions}
    matrix = _answering(
        lambda spec: read_matrix(spec, folder),
        MatrixFile(file=path.name, sheet=content.sheet),
        questions,
    )
    report |= {"samples": len(matrix.samples), "features": len(matrix.features)}
    report |= {"scale": matrix.scale_hint, "unit": matrix.unit_hint}
    report["columns"] = list(matrix.sample_table.frame) if matrix.sample_table else []
    return report | content.proposed | {"repairs": list(matrix.repairs), "questions": questions}


def _answering(read: Callable[[S], T], spec: S, questions: list[str]) -> T:
    taken: set[str] = set()
    while True:
        try:
            return read(spec)
        except ChoiceNeededError as error:
            if len(questions) > 20:
                raise
            questions.append(str(error))
            choice = next((one for one in error.choices if one not in taken), error.choices[0])
            taken.add(choice)
            spec = answered(spec, error.option, choice)
