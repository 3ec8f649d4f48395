import datetime
import re

import pytest

from analysis.errors import ChoiceNeededError, InputError

HEADER = "patient,age,site,days\n"
BODY = "007,55,Zürich,1200.5\n010,,Lyon,87\n7,61,Lyon,340\n"
CLEAN = HEADER + BODY
EXPECTED = {
    "007": {"age": "55", "site": "Zürich", "days": "1200.5"},
    "010": {"age": None, "site": "Lyon", "days": "87"},
    "7": {"age": "61", "site": "Lyon", "days": "340"},
}
SAME = {
    "clean": CLEAN,
    "european": CLEAN.replace(",", ";").replace("1200.5", "1.200,5").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "decomposed accent": CLEAN.replace("ü", "u\u0308"),
    "title and notes": "Follow-up\n\n" + CLEAN + "\n* lost to follow-up, see notes\n",
    "units": HEADER + ",years,,days\n" + BODY,
    "described": "#Patient,Age,Site,Days\n#STRING,NUMBER,STRING,NUMBER\n" + CLEAN,
    "total": CLEAN + "Total,116,,1627.5\n",
    "marker": CLEAN.replace(",,", ",[Not Available],"),
    "spaces": CLEAN.replace("Lyon,340", " Lyon ,340"),
    "an exact copy of a row": CLEAN + "7,61,Lyon,340\n",
    "workbook": [
        HEADER.strip().split(","),
        ["007", 55, "Zürich", 1200.5],
        ["010", None, "Lyon", 87],
        [7, 61, "Lyon", 340],
    ],
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_variations_give_the_clean_result(files, content):
    assert files.clinical(content).frame.to_dict("index") == EXPECTED


def test_a_short_header_never_shifts_the_columns(files):
    frame = files.clinical("age,site,days\nA1,55,Bern,12\nA2,61,Lyon,87\n").frame
    assert frame.loc["A2"].to_dict() == {"age": "61", "site": "Lyon", "days": "87"}


@pytest.mark.parametrize("first", ["A1,NA,x,NA", "A1,55 y,x,12 mo", "Smith,,x,"])
def test_a_first_patient_without_numbers_is_no_header(files, first):
    frame = files.clinical(f"{HEADER}{first}\nA2,1,y,2\nA3,3,y,4\nA4,5,y,6\n").frame
    assert (len(frame), list(frame)) == (4, ["age", "site", "days"])


def test_markers_are_counted_and_answers_are_not_markers(files):
    table = files.clinical("id,er,therapy,days\nA,+,None,-\nB,-,TMZ,5\nC,'--,n/a,#DIV/0!\n")
    assert table.frame.to_dict("list") == {
        "er": ["+", "-", None],
        "therapy": ["None", "TMZ", None],
        "days": [None, "5", None],
    }
    assert table.repairs[-1].startswith("Read 4 cells as missing")


def test_text_among_numbers_is_handed_on_unchanged(files):
    assert files.clinical(CLEAN.replace("87", "12 mo")).frame.loc["010", "days"] == "12 mo"


def test_a_workbook_s_cells(files):
    day = datetime.datetime(2020, 3, 1)
    rows = [
        ["id", "seen", "dead", "days"],
        [1, day, True, "1.200"],
        [None],
        [3, None, False, "2,5"],
    ]
    frame = files.clinical([*rows, [4, day, True, 1.234]]).frame
    assert frame.loc["1"].to_dict() == {"seen": "2020-03-01", "dead": "TRUE", "days": "1200"}
    assert list(frame["days"]) == ["1200", "2.5", "1.234"]


def test_the_sample_column_is_preferred_and_can_be_overruled(files):
    content = "no,patient,Sample ID,age\n1,A,A-1,50\n2,B,B-1,60\n"
    assert list(files.clinical(content).frame.index) == ["A-1", "B-1"]
    assert list(files.clinical(content, id_column="patient").frame.index) == ["A", "B"]


def test_the_same_id_twice(files):
    content = CLEAN + "010,70,Lyon,88\n"
    with pytest.raises(ChoiceNeededError, match=r"010.*'duplicate_samples'"):
        files.clinical(content)
    assert files.clinical(content, duplicate_samples="last").frame.loc["010", "days"] == "88"
    merged = files.clinical(content, duplicate_samples="merge").frame
    assert merged.loc["010"].to_dict() == {"age": "70", "site": "Lyon", "days": None}


def test_empty_cells_left_off_the_line_ends(files):
    content = "id,age,note\n" + "".join(f"A{i},5{i}\n" for i in range(6)) + "B,60,moved\n"
    frame = files.clinical(content).frame
    assert (frame.loc["A3", "age"], frame.loc["B", "note"]) == ("53", "moved")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN[:-6], "line 4 has 3 of 4 cells"),
        (CLEAN.replace("Zürich", "Zürich, CH"), "line 2 has 5 cells"),
        ("gene,P1,P2\nEGFR,1,2\nTP53,3,4\n", "a row for each gene"),
    ],
)
def test_refusals_name_the_cause(files, content, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        files.clinical(content)
