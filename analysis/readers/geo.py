"""GEO's series matrix, SOFT family and platform annotation files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from analysis.data.genes import identify
from analysis.data.identifiers import words
from analysis.data.sources import ClinicalTable
from analysis.errors import InputError, listed
from analysis.readers import limits
from analysis.readers.cells import MISSING, Notation, is_missing, tidy
from analysis.readers.clinical import clinical_table
from analysis.readers.grid import Grid
from analysis.readers.header import Header
from analysis.readers.matrix import Draft, read_draft
from analysis.readers.roles import Roles
from analysis.readers.spec import MatrixFile, TableFile
from analysis.readers.table import Table, open_grid
from analysis.readers.text import TextGrid, line_blocks, lines_of, split
from analysis.work import Progress, require_memory

_FIELDS = {"title": "title", "source_name_ch1": "source", "description": "description"}
# Headings of a platform's gene column, best first.
_GENE_HEADINGS = (
    r"(gene |hugo |hgnc )?symbols?|genesymbol|ilmn gene|gene assignment",
    r"entrez( gene)?( id)?|gene id|gene",
    r"orf|gene name|ensembl( gene)?( id)?",
)


def is_series_matrix(grid: Grid) -> bool:
    return grid.head[0].cells[0].startswith(("!Series_", "!Sample_"))


def is_soft(grid: Grid) -> bool:
    return bool(re.match(r"\^(DATABASE|SERIES|PLATFORM|SAMPLE|Annotation)", grid.head[0].cells[0]))


def _notation(path: Path) -> Notation:
    return Notation(path.name, ".", True, frozenset())


def _cut_short(path: Path, line: int) -> InputError:
    return InputError(
        f"{path.name} is cut short: it stops at line {line:,}, before the end of its table. "
        "Download it again."
    )


def _note(fields: dict[str, str], key: str, value: str) -> None:
    """File one `!Sample_` entry. Each characteristic names itself, as their order varies."""
    if key.startswith("characteristics"):
        name, colon, rest = value.partition(":")
        name, value = (name.strip(), rest.strip()) if colon and name else ("characteristics", value)
        name += " (ch2)" * key.endswith("ch2")
    elif not (name := _FIELDS.get(key, "")):
        return
    if value:
        fields[name] = f"{fields[name]}; {value}" if name in fields else value


def _sample_table(path: Path, samples: list[str], fields: list[dict[str, str]]) -> ClinicalTable:
    names = dict.fromkeys(name for one in fields for name in one)
    limits.require_at_most(len(names), limits.MOST_CLINICAL_COLUMNS, "characteristics", path.name)
    columns = {name: [one.get(name, "") for one in fields] for name in names}
    columns = {name: cells for name, cells in columns.items() if not all(map(is_missing, cells))}
    return clinical_table("sample", samples, columns, _notation(path))


def series_header(path: Path) -> tuple[ClinicalTable, int]:
    """The samples' fields, and the line on which the table of values starts."""
    entries, samples, number = [], list[str](), 0
    for number, line in lines_of(path):
        if line.startswith("!series_matrix_table_begin"):
            break
        limits.require_at_most(number, 20_000, "lines before its table", path.name)
        if line.startswith("!Sample_"):
            key, *cells = map(tidy, split(line.removeprefix("!Sample_"), "\t"))
            entries.append((number, key, cells))
            samples = cells if key == "geo_accession" else samples
    else:
        raise _cut_short(path, number)
    if not samples or "" in samples or len(set(samples)) < len(samples):
        raise InputError(f"{path.name} does not name each sample once. Download it again.")
    fields: list[dict[str, str]] = [{} for _ in samples]
    for line_number, key, cells in entries:
        if len(cells) != len(samples):
            raise InputError(
                f"{path.name}, line {line_number} has {len(cells)} entries for {len(samples)} "
                "samples. Download the file again."
            )
        for one, cell in zip(fields, cells, strict=True):
            _note(one, key, cell)
    return _sample_table(path, samples, fields), number + 1


def series_table(path: Path, spec: TableFile) -> Table | None:
    """The table of values; None where GEO keeps them in supplementary files."""
    grid = TextGrid(path, series_header(path)[1])
    if not grid.head:
        raise _cut_short(path, series_header(path)[1])
    if len(grid.head) > 1 and grid.head[1].cells[0].startswith("!"):
        return None
    return Table(grid, spec, Header(grid.head[0].line, grid.head[0].cells, [], 0))


def series_roles(table: Table) -> Roles:
    return Roles("genes-in-rows", 0, list(range(1, len(table.names))), [])


def read_series(path: Path, spec: MatrixFile, progress: Progress) -> Draft:
    table = series_table(path, spec)
    if table is None or len(table.names) < 2:
        raise InputError(
            f"{path.name} holds clinical fields and no values. Use it as the clinical table, and "
            "take the values from the series' supplementary files."
        )
    draft = read_draft(table, series_roles(table), progress)
    if "!series_matrix_table_end" not in table.left_out.values():
        raise _cut_short(path, table.header.line + len(draft.features))
    draft.fields = series_header(path)[0]
    if list(draft.fields.frame.index) != draft.samples:
        raise InputError(f"{path.name} lists other samples than its table has. Download it again.")
    return _as_probes(draft, spec)


def _as_probes(draft: Draft, spec: MatrixFile) -> Draft:
    draft.unit = "array"
    # A platform's numbered spots must not be taken for Entrez IDs.
    draft.features = [_probe_name(name) for name in draft.features]
    if (
        spec.annotation is None
        and 2 * identify(draft.features[:500]).entrez.astype(bool).mean() < 1
    ):
        draft.repairs.append("The rows are probes. Add the platform's annotation to get genes.")
    return draft


def _probe_name(name: str) -> str:
    return f"probe_{name}" if name.isdecimal() else name


@dataclass
class _Entity:
    """One `^PLATFORM` or `^SAMPLE` of a SOFT file."""

    kind: str
    name: str
    fields: dict[str, str] = field(default_factory=dict)
    table: list[str] = field(default_factory=list)


def _entities(path: Path, progress: Progress) -> Iterator[_Entity]:
    entity, in_table, last = _Entity("", ""), False, 0
    for block in line_blocks(path):
        progress.report(min(block.done, 1))
        last = block.lines[-1]
        limits.require_at_most(len(entity.table), limits.MOST_FEATURES + 1, "probes", path.name)
        for line in block.records:
            if line.startswith("!") and line.rstrip().endswith(("_table_begin", "_table_end")):
                in_table = line.rstrip().endswith("begin")
            elif in_table:
                entity.table.append(line)
            elif line.startswith(("^", "!Sample_")):
                key, _, value = map(tidy, line.partition("="))
                if key.startswith("^"):
                    yield entity
                    entity = _Entity(key[1:].upper(), value)
                else:
                    _note(entity.fields, key.removeprefix("!Sample_"), value)
    if in_table:
        raise _cut_short(path, last)
    yield entity


def has_samples(path: Path) -> bool:
    """Whether a SOFT file is a series' family, not a platform alone."""
    return any(line.startswith(("^SERIES", "^SAMPLE")) for line in next(line_blocks(path)).records)


def _sample_values(sample: _Entity, path: Path) -> dict[str, float]:
    names, *rows = (line.split("\t") for line in sample.table if line)
    if "VALUE" not in names:
        raise InputError(f"{path.name}: the table of {sample.name} has no column VALUE.")
    at, notation, values = names.index("VALUE"), _notation(path), {}
    for row in rows:
        if (value := notation.value(row[at].strip() if at < len(row) else "")) is None:
            raise InputError(
                f"{path.name}: '{row[at][:40]}', for {row[0]} in {sample.name}, is not a number."
            )
        values[row[0]] = value
    return values


def read_family(path: Path, spec: MatrixFile, progress: Progress) -> Draft:
    probes: dict[str, int] = {}
    samples, fields, columns = [], [], []
    for sample in _entities(path, progress):
        if sample.kind == "SAMPLE" and any(sample.table):
            values = _sample_values(sample, path)
            rows = np.array([probes.setdefault(probe, len(probes)) for probe in values], np.int32)
            columns.append((rows, np.array(list(values.values()))))
            samples.append(sample.name)
            fields.append(sample.fields)
    if not probes:
        raise InputError(
            f"{path.name} holds no samples' values. If it describes a platform, choose it as the "
            "probe annotation of a series matrix."
        )
    require_memory(8 * len(probes) * len(samples), f"Reading {path.name}", "Read fewer samples.")
    matrix = np.full((len(probes), len(samples)), np.nan)
    for i, (rows, numbers) in enumerate(columns):
        matrix[rows, i] = numbers
    draft = Draft(path.name, list(probes), samples, matrix, _sample_table(path, samples, fields))
    return _as_probes(draft, spec.model_copy(update={"annotation": path.name}))


def family_fields(path: Path, progress: Progress) -> ClinicalTable:
    found = {e.name: e.fields for e in _entities(path, progress) if e.kind == "SAMPLE"}
    if not found:
        raise InputError(f"{path.name} describes a platform and no samples.")
    return _sample_table(path, list(found), list(found.values()))


def read_annotation(path: Path, progress: Progress) -> dict[str, str]:
    """The gene of each probe that has exactly one."""
    grid = open_grid(path)
    if not (grid.head and is_soft(grid)):
        table = Table.of(grid, TableFile(file=path.name))
        return _genes_of_probes(
            table.names, (row.cells for row in grid.rows() if row.line > table.header.end), path
        )
    genes: dict[str, str] = {}
    for entity in _entities(path, progress):
        if entity.kind == "SAMPLE":
            break
        if entity.kind != "SERIES" and entity.table:
            rows = (line.split("\t") for line in entity.table)
            for probe, gene in _genes_of_probes(next(rows), rows, path).items():
                # Two platforms of one series may number their spots alike.
                genes[probe] = gene if genes.get(probe, gene) == gene else probe
    if not genes:
        raise InputError(f"{path.name} holds no platform table. Choose the platform's own file.")
    return genes


def _genes_of_probes(names: list[str], rows: Iterator[list[str]], path: Path) -> dict[str, str]:
    keys = [words(name) for name in names]
    found = [
        i for form in _GENE_HEADINGS for i, key in enumerate(keys) if i and re.fullmatch(form, key)
    ]
    genes = {}
    for row in rows if found else ():
        entries = row[found[0]].split("///") if found[0] < len(row) else []
        # Affymetrix's gene_assignment reads "accession // symbol // title".
        named = {tidy(entry.split("//")[1] if "//" in entry else entry) for entry in entries}
        if len(named) == 1 and (gene := named.pop()).casefold() not in MISSING:
            genes[row[0]] = genes[_probe_name(row[0])] = gene
    if not genes:
        raise InputError(
            f"{path.name} gives no genes for its probes; its columns are {listed(names)}. An "
            "annotation has the probes in its first column and another headed 'Gene Symbol'."
        )
    return genes


def annotation_beside(path: Path) -> Path | None:
    """The series' SOFT file or its platform's annotation, if either lies in the same folder."""
    header = "\n".join(line[:60] for line in next(line_blocks(path)).records[:500])
    ids = re.findall(r'!Series_geo_accession\t"?(GSE\d+)|!Sample_platform_id\t"?(GPL\d+)', header)
    for accession in reversed([series or platform for series, platform in ids]):
        form = rf"{accession}(_family\.soft|\.annot|\.soft|(-\d+)?\.txt)(\.gz)?"
        for other in sorted(path.parent.glob(f"{accession}*")):
            if re.fullmatch(form, other.name) and other != path:
                return other
    return None
