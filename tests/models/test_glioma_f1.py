"""Scoring, the unit check and the signature file, on the built-in signature."""

import json
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.data.genes import gene_table
from analysis.errors import InputError
from analysis.models.scoring import score_cohort
from analysis.models.signature_file import (
    built_in_signatures,
    load_signature,
    save_signature,
    signature_from,
)
from tests.studies import make_cohort, run_one, shared_cohort

F1 = load_signature(built_in_signatures()["glioma-f1"])
GENES = F1.inputs[0].features
MEANS = np.array(
    [[608.66, 77.65, 85.37, 1676.88, 2769.10], [1019.94, 1303.13, 1390.48, 139.33, 1094.39]]
).T


def score(values, genes=GENES, scale="linear", unit=None):
    return score_cohort(F1, make_cohort(values, genes=list(genes), scale=scale, unit=unit))


@cache
def transcriptome():
    """Two samples whose upper quartile is 1,071, with the paper's group means for F1's genes."""
    table = gene_table()
    others = [gene for gene in table.symbol[table.protein_coding] if gene not in GENES][:16_000]
    values = np.random.default_rng(1).lognormal(5, 2, (len(others), 2))
    values[:2000] = 0
    values *= 1071 / np.quantile(values[2000:], 0.75, axis=0)
    return np.vstack([MEANS, values]), (*GENES, *others)


def test_a_whole_transcriptome_shows_its_unit_logged_or_not():
    values, genes = transcriptome()
    for scores in (score(values, genes), score(np.log2(values + 1), genes, "log2p1")):
        np.testing.assert_allclose(scores.score, [18.966, 33.830], atol=5e-4)
        assert scores.label.tolist() == ["long", "short"]


@pytest.mark.parametrize("factor", [0.8, 1.25, 1 / 40])
@pytest.mark.parametrize("unit", [None, "rsem-uq"])
def test_rescaled_data_keep_a_score_and_get_no_class(factor, unit):
    layer = shared_cohort("tcga-glioma").layer()
    scores = score(layer.linear()[:, :20] * factor, layer.names, unit=unit)
    assert np.isfinite(scores.score).all() and set(scores.label) == {""}
    assert all("upper quartile" in reason for reason in scores.reason)


@pytest.mark.parametrize(
    ("scale", "unit"),
    [("linear", "tpm"), ("linear", "fpkm"), ("counts", "tpm"), ("log2", "array"), ("log2", None)],
)
def test_another_unit_gets_no_class_even_with_the_right_quartile(scale, unit):
    values, genes = transcriptome()
    scores = score(np.log2(values + 1e-9) if scale == "log2" else values, genes, scale, unit)
    assert set(scores.label) == {""} and "holds only for" in scores.reason[0]


def test_counts_are_scaled_by_sample_and_non_coding_genes_change_nothing():
    values, genes = transcriptome()
    counts, table = values * [3.0, 0.4], gene_table()
    plain = score(counts, genes, "counts")
    quartiles = [np.quantile(sample[sample > 0], 0.75) for sample in counts.T]
    np.testing.assert_allclose(plain.score, score(counts[:5] * 1071 / quartiles).score, rtol=1e-12)
    extra = table.symbol[~table.protein_coding][:20_000]
    padded = score(np.vstack([counts, np.full((len(extra), 2), 2.0)]), (*genes, *extra), "counts")
    assert len(extra) == 20_000 and padded.score.tolist() == plain.score.tolist()
    assert padded.label.tolist() == ["long", "short"]


def test_a_panel_needs_its_unit_declared_and_values_in_range():
    assert score(MEANS, unit="rsem-uq").label.tolist() == ["long", "short"]
    assert "set the unit to rsem-uq" in score(MEANS).reason[0]
    assert "FAM120AOS is 25.5 (range" in score(MEANS / 40, unit="rsem-uq").reason[1]
    assert set(score(MEANS, scale="counts", unit="rsem-uq").label) == {""}


def test_no_score_comes_with_its_reason_and_harms_no_other_patient():
    values = np.tile(MEANS[:, :1], 4)
    values[3, 0], values[1, 1], values[3, 2] = 0, np.nan, 1e6
    scores = score(values, unit="rsem-uq")
    assert np.isnan(scores.score).tolist() == [True, True, True, False]
    assert "PCDH15 is 0" in scores.reason[0] and "No value for PDLIM4" in scores.reason[1]
    assert "square root" in scores.reason[2] and scores.label.tolist() == ["", "", "", "long"]
    result = run_one(
        make_cohort(MEANS[:4], genes=GENES[:4], scale="linear"), "score", signature="glioma-f1"
    )
    assert "no row for MXI1" in result.finding and result.table("scores")["score"].isna().all()


@given(st.integers(0, 10**6), st.integers(1, 40))
def test_a_patient_scores_the_same_alone_and_in_any_batch(seed, size):
    rng = np.random.default_rng(seed)
    values, order = MEANS[:, 1:] * rng.lognormal(0, 0.5, (5, size)), rng.permutation(5)
    batch, alone = (
        score(values, unit="rsem-uq"),
        score(values[order, -1:], np.array(GENES)[order], unit="rsem-uq"),
    )
    assert (alone.score[0], alone.label[0]) == (batch.score[-1], batch.label[-1])


def test_genes_are_found_under_their_ids_and_the_cutoff_itself_is_short():
    names = ["FAM120AOS|158293", "8572", "ociad2", "ENSG00000150275.14", "MXI1"]
    assert score(MEANS, names).score.tolist() == score(MEANS).score.tolist()
    assert F1.classes.of(np.array([25.2, 25.1999])).tolist() == ["short", "long"]


def test_a_file_is_verified_by_its_hash_and_its_check_cases(tmp_path):
    save_signature(F1.changed(validations=["elsewhere"]), tmp_path / "f1.json")
    assert load_signature(tmp_path / "f1.json").hash == F1.hash
    text = (tmp_path / "f1.json").read_text(encoding="utf-8")
    for old, new, words in [
        ("25.2", "24.2", "hash"),
        ("^2.5", "^2.4", "check case 1"),
        ('"format_version": 1', '"format_version": 2', "newer"),
        ("{", "[" * 99_999, "not JSON"),
    ]:
        (tmp_path / "f1.json").write_text(text.replace(old, new), encoding="utf-8")
        with pytest.raises(InputError, match=words):
            load_signature(tmp_path / "f1.json")


@settings(max_examples=300)
@given(
    st.randoms(use_true_random=False),
    st.sampled_from([None, "", "x", -1, 1e308, float("nan"), [], [[]], {}, {"kind": "os"}, True]),
)
def test_a_tampered_file_scores_or_is_refused(rng, junk):
    data = json.loads(built_in_signatures()["glioma-f1"].read_bytes())
    holder, key = data, rng.choice(sorted(data))
    while isinstance(holder[key], dict | list) and rng.random() < 0.8:
        holder = holder[key]
        key = rng.choice(sorted(holder)) if isinstance(holder, dict) else rng.randrange(len(holder))
    holder[key] = junk
    with suppress(InputError):
        cohort = make_cohort(MEANS, genes=GENES, scale="linear", unit="rsem-uq")
        np.testing.assert_allclose(
            score_cohort(signature_from(data, "file"), cohort).score, [18.966, 33.83], atol=5e-4
        )
