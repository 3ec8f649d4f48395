from dataclasses import replace

import numpy as np
import pytest

from analysis.results.result import Marker
from analysis.stats.survival.cut_point import best_cuts
from analysis.stats.survival.logrank import logrank
from analysis.study.explore import explore

SIX = Marker(
    "m",
    np.array([1.0, 2, 3, 4, 5, 6, np.nan]),
    4.0,
    time=np.array([9.0, 8, 5, 1, 2, np.nan, 3]),
    event=np.array([0, 1, 1, 1, 1, 0, 1]),
    case=np.array([0, 0, 1, 1, np.nan, 1, 0]),
)


def noise(seed, patients=120):
    rng = np.random.default_rng(seed)
    values, time = rng.normal(size=patients), rng.exponential(size=patients)
    return Marker("m", values, None, time, rng.random(patients) < 0.7, case=1.0 * (time < 0.7))


def test_curves_and_calls_of_a_tiny_sample():
    found = explore(SIX)
    split = found.survival.at(4.0)
    assert split.low.time.tolist() == [0, 5, 5, 8, 8, 9, 9]
    assert split.low.survival == pytest.approx([1, 1, 2 / 3, 2 / 3, 1 / 3, 1 / 3, 1 / 3])
    assert (split.low.median, split.high.patients, split.high.events) == (8, 2, 2)
    calls = found.classes.at(4.0)
    assert (calls.sensitivity.estimate, calls.specificity.estimate) == (2 / 3, 1)
    assert found.counts.sum() == 6


def test_a_value_at_the_cut_off_falls_on_the_markers_own_side():
    assert explore(replace(SIX, cutoff_is_high=False)).survival.at(4.0).high.patients == 1


def test_the_p_at_the_best_cut_is_that_of_the_cut_point_analysis():
    marker = replace(noise(3), cutoff_is_high=False)
    best = best_cuts(marker.values[None], marker.time, marker.event)
    found = explore(marker).survival
    assert found.at(best.cut[0]).p_corrected == pytest.approx(best.p_corrected[0])
    assert np.isnan(found.at(np.quantile(marker.values, 0.03)).p_corrected)
    assert found.at(-99).low.patients == 0


def test_dragging_over_noise_rarely_finds_a_significant_cut_off():
    hits = np.zeros(2)
    for seed in range(100):
        marker = noise(seed)
        found = explore(marker)
        best = best_cuts(marker.values[None], marker.time, marker.event).cut[0]
        best_call = best_cuts(marker.values[None], np.ones(120), marker.case == 1).cut[0]
        p = (
            found.survival.at(best + 1e-9).p_corrected,
            found.classes.at(best_call + 1e-9).p_corrected,
        )
        assert np.isfinite(p).all()
        hits += np.less(p, 0.05)
    assert hits.max() <= 10  # An uncorrected p would give about 40.


def test_what_a_marker_lacks_is_not_explored():
    found = explore(replace(SIX, time=None, case=np.ones(7), cutoff=None))
    assert (found.survival, found.classes, found.start) == (None, None, 3.5)


def test_the_corrected_p_is_never_below_the_plain_one():
    values = np.arange(200.0)
    time = np.random.default_rng(1).exponential(np.where(values < 30, 20, 1))
    marker = Marker("m", values, 29.5, time, np.ones(200))
    plain = logrank(values > 29.5, time, marker.event).test.p
    assert best_cuts(values[None], time, marker.event).p_corrected[0] == pytest.approx(plain)
    assert explore(marker).survival.at(29.5).p_corrected == plain
