"""Build resources/gene_sets from the MSigDB tables inside the R package msigdbr 7.5.1.

    micromamba create -p msigdbr -c conda-forge --no-deps r-msigdbr=7.5.1
    python packaging/build_gene_sets.py msigdbr/lib/R/library/msigdbr

Needs Rscript, to open the package's data. KEGG and BioCarta stay out: their terms forbid it.
"""

import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

TARGET = Path(__file__).resolve().parents[1] / "resources" / "gene_sets"
PREFIXES = {
    ("H", ""): ("hallmark", "HALLMARK_"),
    ("C2", "CP:REACTOME"): ("reactome", "REACTOME_"),
    ("C5", "GO:BP"): ("go-process", "GOBP_"),
    ("C5", "GO:CC"): ("go-component", "GOCC_"),
    ("C5", "GO:MF"): ("go-function", "GOMF_"),
}
EXPORT = (
    "a <- commandArgs(TRUE); invisible(lazyLoad(a[1])); write.csv(get(a[2]), row.names = FALSE)"
)


def read_table(package: Path, name: str) -> pd.DataFrame:
    data = package / "R" / "sysdata"
    command = [os.environ.get("RSCRIPT", "Rscript"), "-e", EXPORT, str(data), name]
    text = subprocess.run(command, capture_output=True, check=True).stdout
    return pd.read_csv(io.BytesIO(text), keep_default_na=False)


def main(package: Path) -> None:
    sets = read_table(package, "msigdbr_genesets")
    members = (
        read_table(package, "msigdbr_geneset_genes")
        .merge(read_table(package, "msigdbr_genes")[["gene_id", "human_entrez_gene"]])
        .groupby("gs_id")["human_entrez_gene"]
        .unique()
    )
    TARGET.mkdir(exist_ok=True)
    for (category, subcategory), (name, prefix) in PREFIXES.items():
        chosen = sets[(sets.gs_cat == category) & (sets.gs_subcat == subcategory)]
        assert chosen.gs_name.str.startswith(prefix).all()
        lines = [
            "\t".join([row.gs_name, row.gs_exact_source, *map(str, sorted(members[row.gs_id]))])
            for row in chosen.sort_values("gs_name").itertuples()
        ]
        packed = gzip.compress("\n".join([*lines, ""]).encode("utf-8"), mtime=0)
        (TARGET / f"{name}.gmt.gz").write_bytes(packed)
        print(f"{name}: {len(lines):,} sets, {len(packed):,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
