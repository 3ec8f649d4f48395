import json

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.models.scoring import score_cohort
from analysis.models.signature_file import signature_from
from analysis.stats.networks.subtyping import adjusted_rand
from analysis.stats.survival.logrank import logrank
from tests.shared_data import shared
from tests.studies import make_cohort, run_one, run_steps

FUSION = {"analysis": "fusion", "layers": ["a", "b"], "resamples": 0}


def subtyped(patients=90, shift=2.5):
    rng = np.random.default_rng(0)
    truth = np.arange(patients) % 3
    raised = shift * np.equal.outer(np.arange(12) % 3, truth)
    layers = {name: rng.normal(8, 1, (12, patients)) + raised for name in "ab"}
    time = rng.exponential(100 * 4.0**truth)
    halves = np.where(np.arange(patients) < 60, "train", "test")
    stage = rng.choice(["I", "II"], patients)
    return make_cohort(
        None, time, np.ones(patients), layers=layers, half=halves, stage=stage
    ), truth


def test_planted_subtypes_are_counted_found_stable_and_differ_in_survival():
    cohort, truth = subtyped()
    result = run_one(cohort, **FUSION | {"resamples": 5}, staging="stage")
    assert adjusted_rand(result.table("clusters")["cluster"].to_numpy(), truth) == 1
    assert "3 subtypes of 30, 30 and 30, which hold under resampling" in result.finding
    assert result.table("subtypes")["rule_agrees"].tolist() == [1, 1, 1]
    survival = cohort.endpoint()
    assert result.table("tests")["p"][0] == pytest.approx(
        logrank(truth, survival.time, survival.event).test.p
    )
    assert [panel.title for panel in result.figures[0].panels] == ["By subtype", "By stage"]
    assert result.table("settings")["adjusted_rand"].min() > 0.9


def test_noise_is_called_unstable_whatever_the_order_of_the_samples():
    cohort, _ = subtyped(shift=0)
    options = FUSION | {"resamples": 10, "clusters": 3}
    result = run_one(cohort, **options)
    assert "none holds under resampling" in result.finding
    backwards = run_one(cohort.take(np.arange(90)[::-1]), **options)
    pd.testing.assert_frame_equal(backwards.table("clusters"), result.table("clusters"))


def test_the_step_gives_the_network_and_clusters_of_snftool():
    expected = pd.read_table(shared("expected/fusion_network.tsv.gz"), index_col=0)
    samples = list(expected.index[::-1])
    layers = {
        name: pd.read_table(shared(f"data/cohorts/tcga-gbm-omics/{name}.tsv.gz"))[
            samples
        ].to_numpy()
        for name in ("rna", "mirna", "methylation")
    }
    cohort = make_cohort(layers=layers, samples=samples, scale="as-is")
    result = run_one(cohort, **FUSION | {"layers": list(layers)}, neighbours=30, mu=0.8, clusters=3)
    np.testing.assert_allclose(result.table("network").set_index("sample"), expected, rtol=1e-6)
    clusters = pd.read_table(shared("expected/fusion_clusters.tsv"))["cluster"].to_numpy()
    assert adjusted_rand(result.table("clusters")["cluster"].to_numpy(), clusters) == 1


def test_held_out_patients_are_placed_one_at_a_time_by_a_rule_with_no_training_rows():
    cohort, truth = subtyped()
    result = run_one(cohort, **FUSION, judge_on={"half": "test"}, clusters=3)
    assert len(result.table("clusters")) == 60
    assert result.table("groups")["n"].sum() == 30
    groups = result.outputs.variables["cluster"]
    assert adjusted_rand(groups.cat.codes.to_numpy(), truth) == 1
    rule = signature_from(result.outputs.signature, "test")
    for row in (60, 61, 62):
        assert (
            score_cohort(rule, cohort.take(np.array([row]))).label[0]
            == f"subtype {groups.iloc[row]}"
        )
    text = json.dumps(result.outputs.signature)
    assert not any(sample in text for sample in cohort.samples)
    assert not any(repr(value) in text for value in cohort.layer("a").log2().ravel().tolist())


def test_a_tiny_subtype_gets_no_centre_and_no_place_in_the_test():
    values = np.random.default_rng(0).normal(size=(6, 43)) + np.repeat([0, 9, -30], [20, 20, 3])
    cohort = make_cohort(values, np.arange(43, 0, -1), np.ones(43))
    result = run_one(cohort, "fusion", layers=["rna"], clusters=3, neighbours=2, resamples=0)
    assert result.table("subtypes")["n"].tolist() == [20, 20, 3]
    assert list(result.outputs.signature["model"]["centres"]) == ["subtype 1", "subtype 2"]
    assert result.table("tests")["df"][0] == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"neighbours": 90}, "cannot have 90 neighbours among 90 patients"),
        ({"layers": ["a", "a"]}, "named twice"),
        ({"clusters": 20, "keep": {"half": "test"}}, "three for each subtype"),
        ({"staging": "stag"}, "Did you mean 'stage'"),
    ],
)
def test_impossible_settings_are_answered_in_words(options, words):
    with pytest.raises(InputError, match=words):
        run_one(subtyped()[0], **FUSION | options)


def test_a_constant_layer_is_answered_in_words():
    with pytest.raises(InputError, match="Every feature of 'rna' is constant"):
        run_one(make_cohort(np.ones((5, 30))), "fusion", layers=["rna"])


def chain(effect, seed, **fusion):
    """Twelve modules, of which the first may matter; all the patients choose among them."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(12, 60))
    values = 4 * np.repeat(factors, 10, axis=0) + rng.normal(size=(120, 60))
    cohort = make_cohort(values, rng.exponential(np.exp(effect * factors[0])), np.ones(60))
    return run_steps(
        cohort,
        {"id": "m", "analysis": "modules", "density_lambda": 0.2, "collections": []},
        {"id": "s", "analysis": "select-eigengenes", "modules": "m", "penalty": "1se"},
        {**FUSION, "layers": ["s"], "clusters": 2, "shuffles": 39, **fusion},
    )["fusion"]


def test_features_chosen_by_outcome_get_a_permutation_p_and_cross_validated_curves():
    real = chain(effect=2, seed=0)
    assert real.table("tests")["p"][0] == 1 / 40
    assert "groups" not in [table.name for table in real.tables]
    best, worst = real.figures[0].panels[0].curves
    assert (best.line.label, worst.line.label) == ("Best", "Worst")
    assert np.median(best.line.x) > 3 * np.median(worst.line.x)
    noise = chain(effect=0, seed=5).table("tests").iloc[0]
    assert noise["statistic"] > 3.84  # A plain log-rank test would call this noise significant.
    assert noise["p"] > 0.05
