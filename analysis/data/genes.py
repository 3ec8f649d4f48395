"""Which human gene a name stands for, from the table that ships with the program."""

import gzip
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

DIRECT, RESPELLED, ALIAS, UNKNOWN = 0, 1, 2, 3

_ENTREZ = re.compile(r"(?:LOC)?([1-9]\d*)")
_ENSEMBL = re.compile(r"(ENSG\d{11})(?:\.\d+(?:_\d+)?)?")
_PAIR = re.compile(r"([^|]*)\|([^|]*)|(\S+) \((\d+|ENSG\S+)\)")
_NOT_FOUND = (-1, UNKNOWN)


@dataclass(frozen=True)
class Identities:
    """Arrays aligned to the names that were looked up."""

    symbol: np.ndarray
    """Today's symbol; '' if the name is unknown or ambiguous."""
    entrez: np.ndarray
    """0 if unknown."""
    protein_coding: np.ndarray
    cytoband: np.ndarray
    rank: np.ndarray
    """0 approved symbol or an ID, 1 other case, 2 alias or former symbol, 3 unknown."""


@dataclass(frozen=True)
class GeneTable:
    """One entry a gene. `ensembl` and `aliases` hold space-separated names of that gene alone."""

    symbol: np.ndarray
    entrez: np.ndarray
    protein_coding: np.ndarray
    cytoband: np.ndarray
    ensembl: list[str]
    aliases: list[str]

    def __len__(self) -> int:
        return len(self.symbol)

    @cached_property
    def _by_symbol(self) -> dict[str, int]:
        return {symbol.upper(): row for row, symbol in enumerate(self.symbol.tolist())}

    @cached_property
    def _by_entrez(self) -> dict[str, int]:
        return {str(entrez): row for row, entrez in enumerate(self.entrez.tolist())}

    @cached_property
    def _by_ensembl(self) -> dict[str, int]:
        return {name: row for row, names in enumerate(self.ensembl) for name in names.split()}

    @cached_property
    def _by_alias(self) -> dict[str, int]:
        return {name: row for row, names in enumerate(self.aliases) for name in names.split()}

    def find(self, name: str) -> tuple[int, int]:
        """The gene's row (−1 if there is none) and the name's rank."""
        name = name.strip()
        key = name.upper()
        if (row := self._by_symbol.get(key)) is not None:
            return row, DIRECT if self.symbol[row] == name else RESPELLED
        if ("|" in name or "(" in name) and (pair := _PAIR.fullmatch(name)):
            return self._find_pair(*(part for part in pair.groups() if part is not None))
        if (row := self._row_of_id(key)) is not None:
            return row, DIRECT
        if (row := self._by_alias.get(key)) is not None:
            return row, ALIAS
        # R's make.names writes HPN-AS1 as HPN.AS1.
        if "." in key and (row := self._by_symbol.get(key.replace(".", "-"))) is not None:
            return row, RESPELLED
        return _NOT_FOUND

    def _row_of_id(self, key: str) -> int | None:
        if entrez := _ENTREZ.fullmatch(key):
            return self._by_entrez.get(entrez[1])
        if ensembl := _ENSEMBL.fullmatch(key):
            return self._by_ensembl.get(ensembl[1])
        return None

    def _find_pair(self, first: str, second: str) -> tuple[int, int]:
        """A symbol with an ID. Symbols are reused and IDs are not, so the ID decides."""
        for identifier, symbol in ((second, first), (first, second)):
            key = identifier.strip().upper()
            if (row := self._row_of_id(key)) is not None:
                return row, DIRECT
            if key.isdecimal() or _ENSEMBL.fullmatch(key):  # An ID that has been retired.
                row, _ = self.find(symbol)
                return (row, ALIAS) if row >= 0 else _NOT_FOUND
        return _NOT_FOUND


@cache
def gene_table() -> GeneTable:
    text = gzip.decompress(files("resources").joinpath("genes.tsv.gz").read_bytes()).decode("utf-8")
    cells = text.rstrip("\n").replace("\n", "\t").split("\t")
    symbol, entrez, coding, cytoband, ensembl, aliases = (cells[6 + i :: 6] for i in range(6))
    return GeneTable(
        np.array(symbol, dtype=object),
        np.array(entrez, dtype=np.int64),
        np.array(coding, dtype=object) == "1",
        np.array(cytoband, dtype=object),
        ensembl,
        aliases,
    )


def identify(names: Sequence[str]) -> Identities:
    """The gene behind each name. Probes, miRNAs and ambiguous aliases come back unknown."""
    table = gene_table()
    found = np.array([table.find(name) for name in names], dtype=np.int64).reshape(-1, 2)
    rows = found[:, 0]
    known = rows >= 0
    return Identities(
        symbol=np.where(known, table.symbol[rows], ""),
        entrez=np.where(known, table.entrez[rows], 0),
        protein_coding=known & table.protein_coding[rows],
        cytoband=np.where(known, table.cytoband[rows], ""),
        rank=found[:, 1],
    )
