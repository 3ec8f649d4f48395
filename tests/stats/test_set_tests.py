import json
import math

import numpy as np
from numpy.testing import assert_allclose

from analysis.stats.enrichment import (
    mean_correlation,
    over_representation,
    rank_enrichment,
    unit_rows,
)
from analysis.stats.two_groups import compare_groups
from tests.shared_data import FIXTURES

R = {
    name: np.array(values, dtype=float)
    for name, values in json.loads((FIXTURES / "limma.json").read_text("utf-8")).items()
}
SETS = [R[name].astype(int) - 1 for name in ("set1", "set2", "set3")]


def test_rank_test_of_independent_genes_matches_gene_set_test():
    result = rank_enrichment(R["tied"], SETS)
    assert_allclose([result.p_up, result.p_down], [R["up"], R["down"]], 1e-10)
    assert_allclose(rank_enrichment(np.abs(R["tied"]), SETS).p_up, R["mixed"], 1e-10)


def test_rank_test_of_correlated_genes_matches_camera():
    unit = unit_rows(R["full"].reshape(60, 12))
    assert_allclose(mean_correlation(unit, SETS), R["correlation"], 1e-10)
    positive = R["residual_correlation"] > 0
    result = rank_enrichment(R["t"], SETS, R["residual_correlation"], df=10)
    assert positive.any()
    assert_allclose(result.p[positive], R["camera"][positive], 1e-10)


def test_only_the_corrected_test_holds_its_level_on_correlated_sets():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(8000, 40)) + 0.5 * np.repeat(rng.normal(size=(400, 40)), 20, axis=0)
    sets = list(np.arange(8000).reshape(400, 20))
    t = compare_groups(values[:, :20], values[:, 20:], "student").statistic
    corrected = rank_enrichment(t, sets, mean_correlation(unit_rows(values), sets), 38)
    assert 0.02 < np.mean(corrected.p < 0.05) < 0.07
    assert np.mean(rank_enrichment(t, sets).p < 0.05) > 0.25


def test_over_representation_is_the_hypergeometric_tail():
    result = over_representation(np.arange(50) < 8, [np.arange(3, 13)])
    tail = sum(math.comb(8, k) * math.comb(42, 10 - k) for k in range(5, 9)) / math.comb(50, 10)
    assert_allclose([result.observed[0], result.expected[0], result.p[0]], [5, 1.6, tail])
