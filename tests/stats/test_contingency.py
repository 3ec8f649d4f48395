import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from analysis.stats.groups.contingency import odds_ratio, rank_test, table_test
from tests.shared_data import FIXTURES

R = json.loads((FIXTURES / "groups.json").read_text("utf-8"))


@pytest.mark.parametrize("r", R["tables"])
def test_fisher_and_chi_square_match_r(r):
    fisher = table_test(r["counts"], "fisher")
    assert fisher.test == "Fisher"
    assert_allclose(fisher.p, r["fisher"], 1e-9)
    assert_allclose(table_test(r["counts"], "chi-square").p, r["chi"], 1e-10)
    if r["odds"]:
        odds = odds_ratio(r["counts"])
        # R finds these roots only to about 1e-4 of their reciprocals.
        assert_allclose([odds.estimate, odds.low, odds.high], r["odds"], 5e-3)


def test_a_table_too_large_to_enumerate_is_simulated():
    result = table_test(R["large"]["counts"], "fisher")
    assert result.test == "Fisher (simulated)"
    assert_allclose(result.p, R["large"]["fisher"], atol=0.003)


def test_automatic_choice_follows_the_expected_counts():
    chosen = [table_test(r["counts"]).test for r in R["tables"]]
    assert chosen == ["Fisher"] * 4 + ["chi-square"]


def test_empty_rows_are_dropped_and_one_level_is_not_tested():
    assert_allclose(table_test([[7, 3], [0, 0], [2, 9]]).p, R["tables"][0]["fisher"])
    assert np.isnan(table_test([[4, 5], [0, 0]]).p)


def test_kruskal_wallis_matches_r():
    groups = [np.array([*group, np.nan]) for group in R["kruskal"]["groups"]]
    assert_allclose(rank_test([*groups, np.array([np.nan])]).p, R["kruskal"]["p"])
