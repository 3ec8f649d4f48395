import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from analysis.errors import InputError
from tests.studies import make_cohort, run_one, run_steps

RISK = ["high"] * 10 + ["low"] * 11
IDH = ["mutant"] * 3 + ["WT"] * 7 + ["mutant"] * 8 + ["WT"] * 2 + [None]
AGE = np.arange(70.0, 49, -1)


def test_characteristics_by_group():
    data = make_cohort(risk=RISK, idh=IDH, age=AGE, label=[f"x{i}" for i in range(21)])
    table = run_one(data, "characteristics", group="risk").table("characteristics")
    rows = table.set_index(["variable", "level"])
    assert set(table["variable"]) == {"idh", "age"}
    assert list(rows.loc[("idh", "mutant")].iloc[:3]) == ["11 (55.0%)", "3 (30.0%)", "8 (80.0%)"]
    assert rows.loc[("idh", "missing"), "risk=low"] == "1"
    assert rows.loc[("age", "median (quartiles)"), "all"] == "60 (55 to 65)"
    exact = stats.mannwhitneyu(AGE[:10], AGE[10:], method="exact").pvalue
    assert_allclose(table["p"].dropna(), [stats.fisher_exact([[3, 7], [8, 2]]).pvalue, exact])


def test_cross_table():
    data = make_cohort(risk=RISK, idh=IDH, same=["x"] * 21)
    result = run_one(data, "cross-table", group="risk", variables=["idh", "same"])
    tests = result.table("tests")
    assert list(tests["n"]) == [20, 21]
    assert_allclose(tests["p"], [stats.fisher_exact([[3, 7], [8, 2]]).pvalue, np.nan])
    assert list(result.table("counts")["n"][:4]) == [7, 2, 3, 8]


@pytest.mark.parametrize("analysis", ["characteristics", "cross-table"])
def test_a_cut_point_is_never_tested_against_the_outcome_that_chose_it(analysis):
    rng = np.random.default_rng(1)
    time, event = rng.exponential(500, 120), rng.random(120) < 0.7
    data = make_cohort(
        None, time, event, marker=rng.normal(size=120), sex=rng.choice(["f", "m"], 120),
        status=np.where(event, "dead", "alive"), early=np.where(time < 300, "yes", "no"),
    )  # fmt: skip
    result = run_steps(
        data,
        {"id": "cut", "analysis": "cut-point", "marker": "marker"},
        {"analysis": analysis, "group": "cut.group", "variables": ["sex", "status", "early"]},
    )[analysis]
    table = next(table.frame for table in result.tables if "p" in table.frame)
    assert list(table["variable"][table["p"].notna()]) == ["sex"]


def heat_cohort():
    rng = np.random.default_rng(2)
    kind = rng.permutation(30) % 2
    values = rng.normal(size=(40, 30))
    values[:10] += 6 * np.outer([1, -1] * 5, kind)
    values[10], values[0, 0] = 1, np.nan
    return make_cohort(values, kind=np.where(kind, "x", "y"), age=rng.normal(60, 9, 30))


def test_heat_map_clusters_and_keeps_its_bars_aligned():
    data = heat_cohort()
    panel = run_one(data, "heat-map", top=10, annotate=["kind", "age"]).figures[0].panels[0]
    assert set(panel.rows) == {f"g{i}" for i in range(10)}
    assert np.count_nonzero(np.diff(panel.strips[0].values)) == 1
    assert_allclose(panel.strips[1].values, data.clinical["age"][list(panel.columns)])
    g1 = data.variable("g1").values[list(panel.columns)]
    assert_allclose(panel.values[panel.rows.index("g1")], stats.zscore(g1, ddof=1))
    backwards = run_one(data.take(np.arange(30)[::-1]), "heat-map", top=10).figures[0].panels[0]
    assert (backwards.rows, backwards.columns) == (panel.rows, panel.columns)


def test_heat_map_can_be_ordered_and_refuses_constant_genes():
    result = run_one(heat_cohort(), "heat-map", genes=["g3", "g10"], sort_by="age")
    assert (np.diff(result.figures[0].panels[0].strips[0].values) > 0).all()
    assert "g10" in result.notes[0]
    with pytest.raises(InputError, match="varies"):
        run_one(heat_cohort(), "heat-map", genes=["g10"])
