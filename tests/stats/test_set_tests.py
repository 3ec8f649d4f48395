import json
import math

import numpy as np
from numpy.testing import assert_allclose

from analysis.stats.groups.enrichment import (
    against_random_sets,
    against_shuffled_patients,
    over_representation,
)
from analysis.stats.groups.two_groups import compare_groups
from analysis.stats.scaling import unit_rows
from tests.shared_data import FIXTURES

R = {
    name: np.array(values, dtype=float)
    for name, values in json.loads((FIXTURES / "limma.json").read_text("utf-8")).items()
}
SETS = [R[name].astype(int) - 1 for name in ("set1", "set2", "set3")]


def test_rank_test_of_independent_genes_matches_gene_set_test():
    result = against_random_sets(R["tied"], SETS)
    assert_allclose([result.p_up, result.p_down], [R["up"], R["down"]], 1e-10)
    assert_allclose(against_random_sets(np.abs(R["tied"]), SETS).p_up, R["mixed"], 1e-10)


def test_shuffled_null_agrees_with_real_shuffles():
    rng = np.random.default_rng(2)
    unit = unit_rows(
        rng.normal(size=(60, 200)) + np.outer(np.arange(60) < 15, rng.normal(size=200))
    )
    outcome = (np.arange(200) % 2 * 2 - 1.0) * (199 / 200) ** 0.5
    z = unit @ np.column_stack([outcome, *(rng.permutation(outcome) for _ in range(4000))])
    contrasts = np.array([z[members].mean(axis=0) - z.mean(axis=0) for members in SETS])
    counted = (contrasts[:, 1:] >= contrasts[:, :1]).mean(axis=1)
    assert_allclose(against_shuffled_patients(z[:, 0], unit, SETS).p_up, counted, atol=0.025)


def test_only_the_joint_test_holds_its_level_on_correlated_sets():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(8000, 80)) + 0.5 * np.repeat(rng.normal(size=(400, 80)), 20, axis=0)
    sets = list(np.arange(8000).reshape(400, 20))
    z = compare_groups(values[:, :40], values[:, 40:]).statistic
    ranks = against_random_sets(z, sets)
    joint = ranks & against_shuffled_patients(z, unit_rows(values), sets)
    assert 0.02 < np.mean(joint.p < 0.05) < 0.08
    assert np.mean(ranks.p < 0.05) > 0.25


def test_over_representation_is_the_hypergeometric_tail():
    result = over_representation(np.arange(50) < 8, [np.arange(3, 13)])
    tail = sum(math.comb(8, k) * math.comb(42, 10 - k) for k in range(5, 9)) / math.comb(50, 10)
    assert_allclose([result.observed[0], result.expected[0], result.p[0]], [5, 1.6, tail])
