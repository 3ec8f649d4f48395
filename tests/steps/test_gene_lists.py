from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from analysis.errors import InputError
from analysis.steps.frame.analysis import Step
from analysis.steps.frame.chain import Chain
from analysis.steps.frame.context import Context
from analysis.steps.frame.runner import run_step
from analysis.work import Progress
from tests.studies import make_cohort, run_one, run_steps

DE = {"id": "de", "analysis": "differential-expression", "group": "arm", "case": "a"}
RULE = {"id": "kept", "analysis": "gene-list", "source": "de"}
USE = {"id": "use", "analysis": "heat-map", "genes": "kept"}


def cohort(name="study", shifts=(), genes=None):
    values = np.random.default_rng(len(name)).normal(size=(200, 40))
    values[: len(shifts), ::2] += np.reshape(shifts, (-1, 1))
    return make_cohort(
        values, name=name, genes=genes, arm=["a", "b"] * 20, half=np.arange(40) // 20
    )


def last_context(data, *entries):
    steps = [Step.parse(entry) for entry in entries]
    chain = Chain(1, {data.name: data}, {step.id: step for step in steps}, {}, Path)
    for step in steps[:-1]:
        run_step(chain, step, Progress())
    return Context(chain, steps[-1], Progress())


def test_filters_choose_from_the_whole_table():
    filters = [{"column": "p", "max": 0.3}, {"column": "fold_change", "min": 1.5, "absolute": True}]
    results = run_steps(cohort(), DE, RULE | {"filters": filters})
    table = results["de"].table("genes")
    expected = table["gene"][(table["p"] <= 0.3) & (table["fold_change"].abs() >= 1.5)]
    assert len(expected) > 5
    assert results["kept"].outputs.genes[""].genes == tuple(expected)


def test_a_rule_is_redone_without_the_held_out_patients():
    data, rule = cohort(), RULE | {"filters": [{"column": "p", "max": 0.05}]}
    context = last_context(data, DE, rule, USE)
    fold = context.replay(data.patients[20:]).genes("kept").genes
    alone = run_steps(data.take(np.arange(20)), DE, rule)["kept"].outputs.genes[""].genes
    assert fold == alone != context.genes("kept").genes
    assert context.by_hand() == []


def test_a_hand_picked_list_is_spent_only_on_the_patients_that_chose_it():
    data = cohort()
    context = last_context(data, DE | {"keep": {"half": 0}}, RULE | {"genes": ["g3", "g1"]}, USE)
    assert context.genes("kept").genes == ("g3", "g1")
    assert context.by_hand() == ["kept"]
    assert context.by_hand(data.take(np.arange(20, 40))) == []


@pytest.mark.parametrize("answer", [True, False])
def test_a_pasted_list_remembers_whether_these_patients_chose_it(answer):
    outputs = run_one(cohort(), "gene-list", genes=["g1"], chosen_here=answer).outputs
    assert (outputs.by_hand, len(outputs.saw)) == (answer, 40 * answer)


def test_an_empty_list_is_a_result():
    kept = run_steps(cohort(), DE, RULE | {"filters": [{"column": "p", "max": 1e-30}]})["kept"]
    assert "has 0 genes" in kept.finding


def test_overlap_matches_genes_across_cohorts_under_any_name():
    names = [f"g{i}" for i in range(1, 200)]
    cohorts = [
        cohort("one", [4, 4, 4, 4, 0], ["MARCH5", *names]),
        cohort("other", [4, 4, -4, 0, 4], ["MARCHF5", *names]),
    ]
    screens = [
        DE | {"id": c.name, "cohort": c.name, "select": "bonferroni", "level": 1e-3}
        for c in cohorts
    ]
    overlap = {"analysis": "gene-overlap", "lists": ["one", "other"]}
    results = run_steps(
        cohorts, *screens, overlap, overlap | {"id": "same", "same_direction": True},
        overlap | {"id": "any", "at_least": 1},
    )  # fmt: skip
    found = {key: set(result.outputs.genes[""].genes) for key, result in results.items()}
    assert found["gene-overlap"] == {"MARCH5", "g1", "g2"}
    assert found["same"] == {"MARCH5", "g1"} and len(found["any"]) == 5
    assert_allclose(results["same"].table("pairs")["p"], stats.hypergeom.sf(2, 200, 4, 4))
    assert len(results["same"].outputs.saw) == 80


def test_lists_from_the_same_patients_get_no_overlap_p_and_empty_ones_no_error():
    overlap = {"analysis": "gene-overlap", "lists": ["de", "again"]}
    result = run_steps(cohort(), DE, DE | {"id": "again", "test": "welch"}, overlap)["gene-overlap"]
    assert result.table("pairs")["p"].isna().all()
    assert result.outputs.genes[""].genes == ()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"analysis": "gene-list", "genes": ["g1"]}, "chosen_here"),
        (RULE | {"filters": [{"column": "fold", "min": 1}]}, "no column 'fold'"),
        (RULE | {"filters": [{"column": "test", "min": 1}]}, "holds text"),
        (RULE | {"filters": [{"column": "p"}]}, "needs 'min'"),
        ({"analysis": "gene-overlap", "lists": ["de", "de"]}, "named twice"),
    ],
)
def test_bad_options_are_explained(entry, message):
    with pytest.raises(InputError, match=message):
        run_steps(cohort(), DE, entry)
