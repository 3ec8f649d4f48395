import numpy as np
import pytest

from analysis.stats.survival.cut_point import best_cuts, cut_profile, profile_p
from tests.survival_answers import DATA, GENES, OUTCOME, R, assert_matches


def test_matches_maxstat():
    cuts = best_cuts(GENES, *OUTCOME)
    ours = np.column_stack([cuts.cut, np.abs(cuts.z), cuts.p_lausen_1992, cuts.p_lausen_1994])
    assert_matches(ours, R["cuts"], rtol=1e-6)
    assert cuts.z[0] > 0


def test_profile_peaks_at_the_best_cut():
    cuts, z = cut_profile(GENES[1], *OUTCOME)
    assert cuts[np.argmax(np.abs(z))] == R["cuts"][1][0]
    assert_matches(profile_p(GENES[0], *OUTCOME, 0.1, 0, 1)[1].min(), min(R["cuts"][0][2:]), 1e-6)


def test_no_cut_without_variation_or_events():
    markers = np.array([np.ones(70), np.arange(70) < 2, np.full(70, np.nan)])
    assert np.isnan(best_cuts(markers, *OUTCOME).p_corrected).all()
    assert np.isnan(best_cuts(GENES, DATA.time, np.zeros(70)).cut).all()


@pytest.mark.parametrize("patients", [40, 200])
def test_noise_is_rejected_no_more_often_than_promised(patients):
    rng = np.random.default_rng(2)
    outcome = rng.exponential(size=patients), rng.random(patients) < 0.6
    assert np.mean(best_cuts(rng.normal(size=(8000, patients)), *outcome).p_corrected < 0.05) < 0.05


def test_permutation_p_is_near_the_formula():
    p = profile_p(GENES[2], *OUTCOME, 0.1, 1999, seed=1)[1].min()
    assert p == pytest.approx(best_cuts(GENES[2:3], *OUTCOME).p_corrected[0], rel=0.3)


def test_only_the_order_of_a_marker_matters():
    ranks = np.unique(GENES[0], return_inverse=True)[1]
    markers = np.array([GENES[0], 1 + ranks * 2.0**-52, -1 + ranks * 2.0**-52])
    assert_matches(best_cuts(markers, *OUTCOME).z, [R["cuts"][0][1]] * 3)
