import numpy as np
import pytest
from scipy.stats import rankdata

from analysis.errors import InputError
from analysis.models.definition import Definition, define_signature, read_weights
from analysis.models.scoring import score_cohort
from analysis.models.signature_file import signature_from
from tests.signature_cohorts import simulated
from tests.studies import make_cohort, run_steps

COHORT = simulated(1, 30, 300, unit="array")
X = COHORT.layer().log2()


def scores(cohort=COHORT, **definition):
    signature = define_signature(Definition(**definition))
    return score_cohort(signature_from(signature.data(), "test"), cohort).score


def test_each_kind_computes_what_it_says():
    assert scores(formula="log2(g0^2 / g1)") == pytest.approx(2 * X[0] - X[1])
    table = "Gene\tCoefficient\n(Intercept)\t2\ng0\t−0.5\n\ng1, 1e-1"
    assert scores(kind="weights", weights=table) == pytest.approx(2 - 0.5 * X[0] + 0.1 * X[1])
    sets = {"genes": ["g0", "g1"], "down": ["g2"]}
    assert scores(kind="mean", **sets) == pytest.approx((X[0] + X[1]) / 2 - X[2])
    ranks = (rankdata(X.round(), axis=0) - 0.5) / 300
    tied = make_cohort(X.round())
    assert scores(tied, kind="rank", **sets) == pytest.approx((ranks[0] + ranks[1]) / 2 - ranks[2])


def test_a_rank_score_is_the_same_alone_and_on_any_rising_scale():
    other = make_cohort(np.exp(X[:, 3:4]), scale="linear", unit="tpm")
    assert scores(other, kind="rank", genes=["g5"])[0] == scores(kind="rank", genes=["g5"])[3]


@pytest.mark.parametrize(
    "text", ["g0\t0,5", "g0 1\ng0 2", "g0 1\ng1 NA", "g0\t0.5\t1.65", "g0 1e999"]
)
def test_a_doubtful_table_of_weights_is_refused_with_its_line(text):
    with pytest.raises(InputError, match="Line"):
        read_weights(text)


def test_a_cut_off_needs_its_unit_and_a_check_case_has_to_hold():
    with pytest.raises(InputError, match="unit"):
        scores(formula="g0", cutoff=1)
    with pytest.raises(InputError, match="check case 1"):
        scores(formula="g0 + 1", checks=[{"inputs": {"g0": 1}, "score": 3}])


def test_the_prostate_template_needs_an_equation_that_gives_its_corner_values():
    up, down = "(X1 + X2 + X3 + X4)", "(X5 + X6 + X7 + X8 + X9)"
    with pytest.raises(InputError, match="Type in the equation"):
        define_signature(Definition(kind="template"))
    with pytest.raises(InputError, match=r"should score 0\.047"):
        define_signature(Definition(kind="template", formula=f"({up} + 1) / ({down} + 1)"))
    # Not the article's equation: a straight line through its two corners.
    line = f"6259.289 * {up} / 4e7 + 0.047 * {down} / 5e7"
    signature = define_signature(Definition(kind="template", formula=line))
    assert signature.classes.of(np.array([23.161, 23.162])).tolist() == ["tumour", "normal"]


def test_a_set_from_a_screen_cannot_be_validated_on_the_screened_patients():
    screen = {"analysis": "gene-screen"}
    define = {
        "id": "mean",
        "analysis": "define-signature",
        "kind": "mean",
        "genes": "gene-screen.risk",
    }
    results = run_steps(
        simulated(1, planted=8), screen, define, {"analysis": "validate", "signature": "mean"}
    )
    assert results["mean"].outputs.signature["name"] == "mean"
    assert results["validate"].finding.startswith("Not computed")
