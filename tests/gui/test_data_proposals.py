import numpy as np
import pandas as pd
import pytest

from analysis.data.sources import Matrix
from gui.data.proposals import propose_endpoint, propose_meanings, propose_scale


@pytest.mark.parametrize(
    ("values", "features", "scale"),
    [
        ([0.5, 900.25], 5, "linear"),
        ([0, 9000], 2000, "counts"),
        ([2.5, 14.5], 2000, "log2"),
        ([0, 14.5], 2000, "log2p1"),
        ([0.01, 0.9], 2000, "beta"),
        ([-2.5, 2.5], 2000, "as-is"),
        ([2.5, 14.5], 5, None),
        ([18.5, 34.5], 5, None),
        ([12, 900], 5, None),
    ],
)
def test_a_scale_is_proposed_only_where_the_values_show_it(values, features, scale):
    names = tuple(map(str, range(features)))
    matrix = Matrix(names, ("a", "b"), np.tile(np.array(values, dtype=float), (features, 1)))
    assert propose_scale(matrix, tuple(values)) == scale


@pytest.mark.parametrize(
    ("heading", "labels", "events"),
    [
        ("status", ["0", "1"], ["1"]),
        ("status", ["Alive", "Dead", "Lost"], ["Dead"]),
        ("OS_STATUS", ["0:LIVING", "1:DECEASED"], ["1:DECEASED"]),
        ("died", ["yes", "no"], ["yes"]),
        ("status", ["1", "2"], []),
        ("status", ["0", "1", "2"], []),
        ("censor", ["0", "1"], []),
        ("alive", ["0", "1"], []),
    ],
)
def test_an_event_value_is_proposed_only_where_the_labels_say_it(heading, labels, events):
    assert propose_meanings(pd.Series(labels, name=heading))["event_value"] == events


def test_death_and_last_contact_in_separate_columns():
    table = pd.DataFrame(
        {
            "days_to_birth": ["-1", "-2", "-3", "-4"],
            "days_to_death": ["10", "20", "30", None],
            "days_to_last_follow_up": ["5", "6", None, "40"],
            "vital_status": ["Dead", "Dead", "Dead", "Alive"],
        }
    )
    name, values = propose_endpoint(table, ())
    assert (name, values["time"], values["unit"]) == ("os", "days_to_death", "days")
    assert values["last_contact"] == "days_to_last_follow_up"
    assert propose_endpoint(table, ["os"]) is None
