"""Reading a 120 MB table of text, and a workbook of 20,531 × 200."""

import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

from analysis.data.genes import gene_table
from analysis.readers.read import read_matrix
from analysis.readers.spec import MatrixFile
from analysis.work import thread_count
from tests.benchmarks.harness import Ratio, best_time, run_r, simulated_cohort


def expression(patients):
    values = np.round(np.exp2(simulated_cohort()[0][:, :patients]), 4)
    genes = gene_table().symbol[: len(values)]
    return genes, [f"P{i:03}" for i in range(patients)], values


def write_text(path, genes, samples, values):
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.write("\t".join(["gene", *samples]) + "\n")
        form = "%s" + "\t%.4f" * len(samples) + "\n"
        out.writelines(
            form % (gene, *row) for gene, row in zip(genes, values.tolist(), strict=True)
        )


def write_workbook(path, genes, samples, values):
    """openpyxl would take a minute over the cells, so it writes only the empty workbook."""
    empty = path.with_name("empty.xlsx")
    openpyxl.Workbook().save(empty)
    letters = [openpyxl.utils.get_column_letter(i + 1) for i in range(len(samples) + 1)]
    text, number = '<c r="{}{}" t="inlineStr"><is><t>{}</t></is></c>', '<c r="{}{}"><v>{}</v></c>'
    table = [
        ["gene", *samples],
        *([g, *row] for g, row in zip(genes, values.tolist(), strict=True)),
    ]
    sheet = [
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
    ]
    for line, row in enumerate(table, 1):
        cells = (
            (text if isinstance(cell, str) else number).format(letter, line, cell)
            for letter, cell in zip(letters, row, strict=True)
        )
        sheet.append(f'<row r="{line}">{"".join(cells)}</row>')
    xml = "".join([*sheet, "</sheetData></worksheet>"])
    with (
        zipfile.ZipFile(empty) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            target.writestr(name, xml if name.endswith("sheet1.xml") else source.read(name))


def our_time(path, values):
    spec = MatrixFile(file=path.name)
    np.testing.assert_array_equal(read_matrix(spec, path.parent).values, values)
    return best_time(lambda: read_matrix(spec, path.parent), 2)


def text_row(folder):
    path, table = folder / "expression.tsv", expression(670)
    write_text(path, *table)
    read = f'data.table::fread("{path.as_posix()}", nThread = {thread_count()})'
    (peer,) = run_r(f'cat(min(replicate(3, system.time({read})[["elapsed"]])))')
    work = f"Read a {path.stat().st_size / 1e6:.0f} MB TSV"
    return Ratio(work, our_time(path, table[2]), "fread", peer, 0.5)


def workbook_row(folder):
    path, table = folder / "expression.xlsx", expression(200)
    write_workbook(path, *table)
    peer = best_time(lambda: pd.read_excel(path, engine="calamine", index_col=0), 2)
    return Ratio("Read a 20,531 × 200 workbook", our_time(path, table[2]), "read_excel", peer, 2)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        return [text_row(Path(folder)), workbook_row(Path(folder))]
