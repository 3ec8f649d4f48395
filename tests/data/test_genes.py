import pytest

from analysis.data.genes import gene_table, identify


@pytest.mark.parametrize(
    ("name", "symbol", "rank"),
    [
        ("EGFR", "EGFR", 0),
        ("Egfr", "EGFR", 1),
        ("ERBB1", "EGFR", 2),
        ("EGFR|1956", "EGFR", 0),
        ("?|1956", "EGFR", 0),
        ("TP53|1956", "EGFR", 0),
        ("EGFR|999999999", "EGFR", 2),
        ("EGFR (1956)", "EGFR", 0),
        ("ENSG00000146648.21|EGFR", "EGFR", 0),
        ("1956", "EGFR", 0),
        ("ENSG00000146648", "EGFR", 0),
        ("ENSG00000146648.21", "EGFR", 0),
        ("LOC100128675", "HPN-AS1", 0),
        ("LOC254559", "MIR9-3HG", 0),
        ("HPN-AS1", "HPN-AS1", 0),
        ("HPN.AS1", "HPN-AS1", 1),
        ("NKX2-3", "NKX2-3", 0),
        ("C1ORF43", "C1orf43", 1),
        ("MARCH5", "MARCHF5", 2),
        ("SEPT2", "SEPTIN2", 2),
        ("MET", "MET", 0),  # Also an alias of RNMT and SLTM.
        ("MEMO1", "MEMO1", 0),
    ],
)
def test_every_spelling_finds_its_gene(name, symbol, rank):
    found = identify([name])
    assert (found.symbol[0], found.rank[0]) == (symbol, rank)


def test_probes_mirnas_and_ambiguous_aliases_are_not_guessed():
    names = ["cg00000029", "hsa-mir-21", "hsa-miR-21-5p", "1007_s_at", "P40", "", "007", "EGFR|MET"]
    found = identify(names)
    assert set(found.symbol) == set(found.cytoband) == {""}
    assert not found.entrez.any()
    assert not found.protein_coding.any()


def test_facts_of_a_gene():
    found = identify(["TP53", "MALAT1"])
    assert list(found.entrez) == [7157, 378938]
    assert list(found.protein_coding) == [True, False]
    assert list(found.cytoband) == ["17p13.1", "11q13.1"]
    assert len(identify([]).symbol) == 0


def test_every_approved_symbol_finds_itself():
    table = gene_table()
    assert (identify(table.symbol).entrez == table.entrez).all()
