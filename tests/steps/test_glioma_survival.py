"""The survival steps on the real glioma cohort, against R."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.shared_data import shared
from tests.studies import run_one, run_steps, shared_cohort
from tests.survival_answers import assert_matches

SCORE = {"id": "f1", "analysis": "score", "signature": "glioma-f1"}
ADJUSTED = ["f1.score", "age", "idh"]
MODELS = {
    "cox_f1": {"terms": ["f1.score"]},
    "cox_f1_age_idh": {"terms": ADJUSTED},
    "cox_f1_age_idh_breslow": {"terms": ADJUSTED, "ties": "breslow"},
}


def test_f1_statistics():
    r = json.loads(shared("expected/f1_statistics.json").read_text(encoding="utf-8"))
    models = [{"id": name, "analysis": "cox", **options} for name, options in MODELS.items()]
    curves = {"analysis": "kaplan-meier", "group": "f1.class"}
    results = run_steps(shared_cohort("tcga-glioma"), SCORE, curves, *models)

    groups = results["kaplan-meier"].table("groups").set_index("group")
    expected = pd.DataFrame(r["kaplan_meier"]).set_index("group")
    assert_matches(groups.loc[expected.index, expected.columns], expected)
    logrank = results["kaplan-meier"].table("tests").iloc[0]
    assert logrank[["statistic", "p"]].to_dict() == pytest.approx(r["logrank"], rel=1e-6, abs=0)
    for name in MODELS:
        result, terms, whole = (
            results[name],
            ["beta", "se", "p"],
            ["n", "events", "loglik", "concordance"],
        )
        assert_matches(result.table("terms")[terms], pd.DataFrame(r[name]["terms"])[terms], 1e-6)
        assert_matches(result.table("model")[whole].iloc[0], [r[name][key] for key in whole], 1e-6)
        hazards = result.table("proportional_hazards")["p"].iloc[-1]
        assert_matches(hazards, r[name]["proportional_hazards_global_p"], 1e-6)
    assert "no added value over age and idh" in results["cox_f1_age_idh"].finding
    assert "p = 0.47" in results["cox_f1_age_idh"].finding


@pytest.mark.parametrize(("suffix", "adjust"), [("", []), ("_age", ["age"])])
def test_genome_screen(suffix, adjust):
    r = pd.read_csv(shared("expected/gene_screen.tsv.gz"), sep="\t", index_col="gene")
    result = run_one(shared_cohort("tcga-glioma"), "gene-screen", adjust=adjust)
    ours = result.table("genes").set_index("gene").loc[r.index]
    beta, se = r["beta" + suffix], r["se" + suffix]
    known = beta.notna()
    assert (ours["n"] == r["n"]).all()
    assert (np.abs(ours["beta"] - beta) / se < 1e-6)[known].all()
    assert (np.abs(ours["se"] / se - 1) < 1e-6)[known].all()
    # R takes the nearly zero coefficient of ACY1 for an infinite one.
    assert set(r.index[~known & (ours["reason"] == "")]) <= {"ACY1"}
