import numpy as np
import pandas as pd
import pytest

from analysis.data.gene_sets import built_in_sets
from analysis.errors import InputError
from analysis.models.recipe import Recipe
from tests.shared_data import shared
from tests.studies import make_cohort, run_one, run_steps

QUICK = {"analysis": "modules", "density_lambda": 0.2, "collections": []}
BLOCKS = [range(0, 25), range(25, 45), range(45, 60)]


def expression(blocks=BLOCKS, samples=80, seed=0):
    rng = np.random.default_rng(seed)
    values, factors = rng.normal(8, 1, (200, samples)), rng.normal(size=(len(blocks), samples))
    for genes, factor in zip(blocks, factors, strict=True):
        values[list(genes)] += 3 * factor
    return values, factors


def members(result):
    return [set(rows.gene) for _, rows in result.table("members").groupby("module")]


def test_planted_modules_and_their_activity_are_recovered_in_any_order_of_the_file():
    values, factors = expression()
    result = run_one(make_cohort(values), **QUICK)
    assert members(result) == [{f"g{i}" for i in genes} for genes in BLOCKS]
    for number, factor in enumerate(factors, 1):
        assert np.corrcoef(result.outputs.variables[f"module_{number}"], factor)[0, 1] > 0.99
    names = [f"g{i}" for i in range(200)]
    backwards = run_one(make_cohort(values[::-1, ::-1], genes=names[::-1]), **QUICK)
    assert members(backwards) == members(result)
    np.testing.assert_allclose(backwards.outputs.variables[::-1], result.outputs.variables)


def test_the_step_gives_the_modules_of_r_and_answers_the_papers_setting_in_words():
    table = pd.read_table(shared("data/cohorts/seqc-neuroblastoma/genes.tsv.gz"), index_col=0)
    cohort = make_cohort(table.to_numpy(), genes=list(table.index))
    expected = pd.read_table(shared("expected/modules.tsv")).query("gamma == 0.8")
    result = run_one(cohort, "modules", gamma=0.8, collections=[])
    assert members(result) == [set(rows.gene) for _, rows in expected.groupby("module")]
    papers = run_one(cohort, "modules", gamma=0.8, normalise=True, collections=[])
    assert "No module of 10 genes" in papers.finding
    assert "would give" in papers.finding


def test_one_new_patient_gets_the_same_eigengenes_and_too_many_gaps_give_none():
    values, _ = expression()
    cohort = make_cohort(values, half=["a", "b"] * 40)
    outputs = run_one(cohort, **QUICK, keep={"half": "a"}).outputs
    recipe, new = Recipe.model_validate(outputs.layer), values[:, [1]].copy()
    alone = recipe.apply(make_cohort(new), "m").log2()[:, 0]
    assert alone.tolist() == outputs.variables.iloc[1].tolist()
    new[:2], new[25:35] = np.nan, np.nan
    gappy = recipe.apply(make_cohort(new), "m").log2()[:, 0]
    assert gappy[0] == pytest.approx(alone[0], abs=0.05)
    assert np.isnan(gappy[1])


def test_a_module_on_one_cytoband_is_named():
    band = list(built_in_sets("cytoband").members["chr17q21"])[:25]
    others = list(built_in_sets("cytoband").members["chr1p36"])[:175]
    cohort = make_cohort(expression(BLOCKS[:1])[0], genes=band + others)
    result = run_one(cohort, **QUICK | {"collections": ["cytoband"]})
    assert result.table("modules")["cytoband"].tolist() == ["chr17q21"]


def test_constant_nearly_constant_and_missing_genes_are_left_out_in_words():
    values, _ = expression()
    values[100:130], values[115:130, 0], values[130, :40] = 0, 5, np.nan
    result = run_one(make_cohort(values), **QUICK)
    assert len(members(result)) == 3
    assert "samples: 1 (g130)" in result.notes[0]
    assert "constant" in result.notes[1]
    assert "samples: 30 " in result.notes[1]
    with pytest.raises(InputError, match="Only 0 genes"):
        run_one(make_cohort(np.ones((30, 20))), **QUICK)


def test_one_giant_module_and_no_module_are_answered_in_words():
    giant = run_one(make_cohort(expression([range(200)])[0]), **QUICK)
    assert giant.finding.startswith("One giant module")
    noise = make_cohort(expression([])[0], np.arange(1, 81), np.ones(80))
    none = {"id": "m", "analysis": "modules"}
    results = run_steps(noise, none, {"analysis": "compare-modules", "first": "m"})
    assert results["m"].finding.startswith("No module")
    assert "nothing to compare" in results["compare-modules"].finding
    for later in (
        {"analysis": "fusion", "layers": ["m"]},
        {"analysis": "select-eigengenes", "modules": "m"},
    ):
        with pytest.raises(InputError, match="No modules were found"):
            run_steps(noise, none, later)


def test_two_cohorts_share_two_modules_and_each_has_a_unique_one():
    first = make_cohort(expression()[0], name="a")
    second = make_cohort(expression([*BLOCKS[:2], range(100, 112)], seed=1)[0], name="b")
    steps = [{**QUICK, "id": name, "cohort": name} for name in "ab"]
    compare = {"id": "c", "analysis": "compare-modules", "first": "a", "second": "b", "draws": 99}
    result = run_steps([first, second], *steps, compare)["c"]
    assert result.table("overlap")["unique"].tolist() == [False, False, True] * 2
    assert result.table("overlap")["jaccard"].tolist() == [1, 1, 0] * 2
    for index in ("correlation", "concordance"):
        assert (result.table(index)["q"] < 0.05).tolist() == [True, True, False] * 2
    elsewhere = {"id": "c", "analysis": "compare-modules", "first": "a", "cohort": "b", "draws": 99}
    finding = run_steps([first, second], steps[0], elsewhere)["c"].finding
    assert finding.startswith("In 80 samples of b, 2 of 3 modules")


def test_stability_is_measured_only_in_patients_that_the_modules_never_saw():
    values = np.hstack([expression()[0], expression(BLOCKS[:1], samples=40, seed=1)[0]])
    cohort = make_cohort(values, half=["train"] * 80 + ["test"] * 40)
    compare = {"id": "c", "analysis": "compare-modules", "first": "modules", "draws": 99}
    table = run_steps(cohort, {**QUICK, "keep": {"half": "train"}}, compare)["c"].table(
        "concordance"
    )
    assert set(table["tested_in"]) == {"40 held-out samples"}
    assert (table["p"] < 0.05).tolist() == [True, False, False]
    with pytest.raises(InputError, match="no other data"):
        run_steps(cohort, QUICK, compare)


def test_selection_keeps_the_prognostic_eigengenes_that_the_other_layer_lacks():
    values, factors = expression(samples=200)
    time = np.random.default_rng(1).exponential(np.exp(factors[0] - factors[2]))
    other = expression(BLOCKS[:2], samples=200, seed=2)[0]
    cohort = make_cohort(values, time, np.ones(200), layers={"array": other})
    select = {"analysis": "select-eigengenes", "modules": "r", "penalty": "1se"}
    results = run_steps(
        cohort,
        {**QUICK, "id": "r", "layer": "rna"},
        {**QUICK, "id": "a", "layer": "array"},
        {**select, "id": "all"},
        {**select, "id": "unique", "unique_from": "a"},
        {**select, "id": "eased", "at_least": 3},
    )
    chosen = {
        name: Recipe.model_validate(results[name].outputs.layer).apply(cohort, name).names
        for name in ("all", "unique")
    }
    assert chosen == {"all": ("module_1", "module_3"), "unique": ("module_3",)}
    assert "eased to let in 1" in results["eased"].finding
    assert len(results["all"].outputs.saw) == 200
