import numpy as np
import pandas as pd

from analysis.results import codec


def test_long_lists_and_shared_tables_come_back_as_they_were():
    names = [f"gène\t{i}" for i in range(4500)]
    frame = pd.DataFrame(
        {"gene": names, "p": np.linspace(0, 1, 4500), "why": ["", "x", None] * 1500}
    )
    lists = {
        "names": tuple(names[::-1]),
        "more": ["new", *names[:300], "new"],
        "floats": [0.1 * i for i in range(300)] + [float("inf")],
        "mixed": [1, 1.5, True, None, "1"] * 900,
        "pairs": [[i, (str(i),)] for i in range(2500)],
    }
    tables = [frame, frame.head(0), frame]
    back, frames, empty = codec.loads(codec.dumps([lists, tables, np.empty((0, 3))]))
    assert repr(back) == repr(lists)
    assert empty.shape == (0, 3)
    for found, given in zip(frames, tables, strict=True):
        pd.testing.assert_frame_equal(found, given)
