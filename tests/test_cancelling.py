import threading

import numpy as np
import pytest

from analysis.data.layer import Layer
from analysis.work import CancelledError, Progress, abandonable, cancellable, spread


def test_code_that_is_handed_no_progress_stops_with_its_step(monkeypatch):
    monkeypatch.setenv("PROGNOMICS_THREADS", "2")
    layer, progress = Layer.of("rna", ["A", "B"], np.ones((2, 3)), "linear"), Progress()
    with cancellable(progress):
        progress.cancel()
        with pytest.raises(CancelledError):
            spread(lambda _: layer.log2(), range(4), Progress())
    assert (np.array(spread(lambda _: layer.log2(), range(4))) == 1).all()


def test_a_call_that_cannot_be_stopped_is_left_behind():
    progress, release = Progress(), threading.Event()
    with cancellable(progress):
        assert abandonable(lambda: 3) == 3
        with pytest.raises(ZeroDivisionError):
            abandonable(lambda: 1 / 0)
        progress.cancel()
        with pytest.raises(CancelledError):
            abandonable(lambda: release.wait(5))
    release.set()
