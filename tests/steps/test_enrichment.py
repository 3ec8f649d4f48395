from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from analysis.data.features import Features
from analysis.data.gene_sets import built_in_sets, gene_keys
from analysis.errors import InputError
from tests.studies import make_cohort, run_one, run_steps

DE = {"id": "de", "analysis": "differential-expression", "group": "arm", "case": "a"}
ENRICH = {"analysis": "enrichment", "genes": "de"}
ARM = ["a", "b"] * 20


def test_built_in_sets_hold_their_known_genes():
    vegfa, egfr = gene_keys(["VEGFA", "ERBB1"])
    assert len(built_in_sets("hallmark").members) == 50
    assert vegfa in built_in_sets("hallmark").members["HALLMARK_HYPOXIA"]
    assert egfr in built_in_sets("reactome").members["REACTOME_SIGNALING_BY_EGFR"]
    assert egfr in built_in_sets("cytoband").members["chr7p11"]


def test_a_planted_pathway_leads_both_tests():
    sets = built_in_sets("hallmark").members
    genes = sorted({gene for members in sets.values() for gene in members})[::2]
    values = np.random.default_rng(1).normal(size=(len(genes), 40))
    values[np.isin(genes, sets["HALLMARK_HYPOXIA"]), ::2] -= 1.5
    data = make_cohort(values, genes=genes, arm=ARM)
    result = run_steps(data, DE, ENRICH | {"collections": ["hallmark"]})["enrichment"]
    assert list(result.table("ranks").loc[0, ["set", "direction"]]) == ["HALLMARK_HYPOXIA", "down"]
    assert result.table("over_representation")["set"][0] == "HALLMARK_HYPOXIA"
    assert result.table("quartiles")["lowest"][0] == result.table("ranks")["size"][0]


def test_the_background_is_the_genes_that_were_tested(tmp_path):
    values = np.random.default_rng(2).normal(size=(100, 40))
    values[:5, ::2] += 5
    values[60:] = 0
    gmt = tmp_path / "mine.gmt"
    gmt.write_text("mine\t\tG0\tg1\tg2\tg50\tg70\tabsent\nlone\t\tg9\n", encoding="utf-8")
    best = {"id": "best", "analysis": "gene-list", "source": "de", "top": 5}
    entry = ENRICH | {"genes": "best", "gmt": str(gmt)}
    result = run_steps(make_cohort(values, arm=ARM), DE, best, entry)["enrichment"]
    row = result.table("over_representation").iloc[0]
    assert (row["size"], row["overlap"], row["genes"]) == (4, 3, "g0, g1, g2")
    assert_allclose(row["p"], stats.hypergeom.sf(2, 60, 4, 5))
    assert "ranks" not in {table.name for table in result.tables}
    assert "lone" in result.notes[0]


def test_probes_count_once_for_each_of_their_genes():
    rng, age = np.random.default_rng(3), np.linspace(30, 80, 40)
    values = rng.normal(size=(300, 40)) + np.outer(np.arange(300) < 30, age / 10)
    data = make_cohort(values, age=age)
    annotation = ("n0;n0;extra", *(f"n{i // 3}" for i in range(1, 297)), "", "", "")
    layer = replace(data.layer(), features=Features(data.layer().names, annotation))
    result = run_steps(
        replace(data, layers={"rna": layer}),
        {"id": "de", "analysis": "differential-expression", "against": "age"},
        ENRICH | {"sets": [["extra", *(f"n{i}" for i in range(10))]]},
    )["enrichment"]
    assert "the 100 genes" in result.methods
    row = result.table("ranks").iloc[0]
    assert (row["size"], row["auc"]) == (11, 1) and row["p"] < 1e-4


def test_the_best_genes_of_noise_are_not_offered_as_evidence():
    rng = np.random.default_rng(4)
    values = rng.normal(size=(400, 40)) + np.repeat(rng.normal(0, 4, (20, 40)), 20, axis=0)
    sets = [[f"g{i}" for i in range(start, start + 20)] for start in range(0, 400, 20)]
    entry = ENRICH | {"sets": sets, "top": 20}
    result = run_steps(make_cohort(values, arm=ARM), DE, entry)["enrichment"]
    assert result.table("over_representation")["q"].min() < 0.01
    assert result.finding.startswith("None of 20") and "no evidence" in result.finding


def test_a_layer_with_no_known_genes_is_explained():
    with pytest.raises(InputError, match="annotation table"):
        run_one(make_cohort(np.eye(20)), "enrichment", genes=["g1"], collections=["hallmark"])
