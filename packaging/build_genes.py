"""Build resources/genes.tsv.gz from Bioconductor's org.Hs.eg.db.

    apt-get download r-bioc-org.hs.eg.db && dpkg-deb -x r-bioc-org.hs.eg.db_*.deb unpacked
    python packaging/build_genes.py unpacked/usr/lib/R/site-library/*/extdata/org.Hs.eg.sqlite

Ambiguity is settled here: every alias and Ensembl ID that is written names exactly one gene.
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd

TARGET = Path(__file__).resolve().parents[1] / "resources" / "genes.tsv.gz"

# HGNC renamed these families because spreadsheets turn them into dates. The old name means the
# renamed gene, even where another gene also lists it as an alias (SEPT2 under SEPTIN6).
RENAMED = {
    **{f"SEPT{n}": f"SEPTIN{n}" for n in range(1, 15)},
    **{f"MARCH{n}": f"MARCHF{n}" for n in range(1, 12)},
    **{"MARC1": "MTARC1", "MARC2": "MTARC2", "DEC1": "DELEC1", "SEP15": "SELENOF"},
}
# miRBase's names are features of their own, not aliases of the gene that hosts them.
MIRNA = r"HSA-|MIR-|LET-7"


def read_genes(database: sqlite3.Connection) -> pd.DataFrame:
    genes = pd.read_sql(
        """SELECT _id, symbol, CAST(gene_id AS INTEGER) AS entrez,
                  gene_type = 'protein-coding' AS protein_coding,
                  (SELECT MIN(cytogenetic_location) FROM cytogenetic_locations AS band
                   WHERE band._id = genes._id) AS cytoband
           FROM genes JOIN gene_info USING (_id) JOIN genetype USING (_id)
           WHERE gene_type != 'biological-region' ORDER BY entrez""",
        database,
        index_col="_id",
    )
    # A symbol that two records share belongs to the protein-coding one, if there is one.
    return genes[~genes["symbol"].duplicated(keep=False) | (genes["protein_coding"] == 1)]


def read_aliases(database: sqlite3.Connection, genes: pd.DataFrame) -> pd.DataFrame:
    pairs = pd.read_sql("SELECT DISTINCT _id, UPPER(alias_symbol) AS name FROM alias", database)
    pairs = pairs[pairs["_id"].isin(genes.index)]
    owner = pairs["_id"].map(genes["symbol"])
    pairs = pairs[
        (pairs["name"].map(RENAMED).fillna(owner) == owner)
        & ~pairs["name"].isin(genes["symbol"].str.upper())
        & ~pairs["name"].str.match(MIRNA)
        & pairs["name"].str.fullmatch(r"[^\s|]*[A-Z][^\s|]*")
    ]
    return pairs.drop_duplicates("name", keep=False)


def read_ensembl(database: sqlite3.Connection, genes: pd.DataFrame) -> pd.DataFrame:
    """Where an ID maps to several genes, NCBI's own mapping wins, then a named gene over a LOC."""
    pairs = pd.read_sql(
        """SELECT _id, name, MIN(doubt) AS doubt FROM (
               SELECT _id, ensembl_id AS name, 0 AS doubt FROM ncbi2ensembl
               UNION SELECT _id, ensembl_id, 2 FROM ensembl) GROUP BY _id, name""",
        database,
    )
    pairs = pairs[pairs["_id"].isin(genes.index)].copy()
    pairs["doubt"] += pairs["_id"].map(genes["symbol"]).str.match(r"LOC\d")
    pairs = pairs[pairs["doubt"] == pairs.groupby("name")["doubt"].transform("min")]
    return pairs.drop_duplicates("name", keep=False)


def main(source: Path) -> None:
    with closing(sqlite3.connect(source)) as database:
        genes = read_genes(database)
        names = {"ensembl": read_ensembl(database, genes), "aliases": read_aliases(database, genes)}
    for column, pairs in names.items():
        genes = genes.assign(
            **{column: pairs.sort_values("name").groupby("_id")["name"].agg(" ".join)}
        )
    packing = {"method": "gzip", "mtime": 0}
    genes.to_csv(TARGET, sep="\t", index=False, lineterminator="\n", compression=packing)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
