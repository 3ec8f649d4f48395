"""From tables to a Cohort: joining, typing, endpoints, derived variables and pooling."""

import numpy as np
import pytest

from analysis.errors import ChoiceNeededError, InputError
from analysis.study.plan import Plan
from analysis.study.study import Study
from analysis.work import Progress

OS = {"time": "time", "unit": "days", "event": "status", "event_value": 1}


@pytest.fixture
def load(tmp_path):
    def write(name, text):
        lines = [line.strip().replace(" | ", "\t").replace("~", "") for line in text.split(";")]
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return name

    def spec(name, clinical=None, samples=None, genes=("EGFR", "TP53"), **more):
        layers = {}
        for key, ids in (samples if isinstance(samples, dict) else {"rna": samples}).items():
            if ids:
                rows = [
                    [g, *(str(10 * i + j + 0.5) for j in range(len(ids)))]
                    for i, g in enumerate(genes)
                ]
                text = ";".join(" | ".join(row) for row in [["gene", *ids], *rows])
                layers[key] = {
                    "file": write(f"{name}{key}.tsv", text),
                    "scale": "log2",
                    "orientation": "genes-in-rows",
                }
        tables = [clinical] if isinstance(clinical, str) else clinical or []
        files = [write(f"{name}{i}.tsv", text) for i, text in enumerate(tables)]
        return {"layers": layers, "clinical": files, **more}

    def load(*arguments, earlier=None, **more):
        cohorts = {name: spec(name, **options) for name, options in (earlier or {}).items()}
        plan = Plan.parse({"cohort": cohorts | {"c": spec("c", *arguments, **more)}}, "plan")
        return Study(plan, tmp_path).load(Progress())["c"].cohort

    return load


def same(values, expected):
    np.testing.assert_allclose(values, expected)


def test_tables_are_joined_by_id_whatever_the_order_case_and_separators(load):
    cohort = load("id | age; p 3 | 33; P-1 | 11; P-9 | 99; 4-a | 44", ["P.1", "P.2", "P.3", "X4.a"])
    same(cohort.variable("age").numbers(), [11, np.nan, 33, 44])
    assert any("nothing for 1 samples: P.2" in entry.text for entry in cohort.audit)


def test_ids_that_differ_only_in_spelling_within_one_file_stay_apart(load):
    same(load("id | age; P-1 | 11; Q | 5", ["P-1", "P.1"]).variable("age").numbers(), [11, np.nan])


def test_no_common_id_shows_both_spellings(load):
    with pytest.raises(InputError, match=r"no ID in common.*A1.*S1"):
        load("id | age; A1 | 11; A2 | 12", ["S1", "S2"])


def test_barcodes_meet_patients_and_survival_takes_one_primary_each(load):
    samples = [
        "TCGA-AA-0001-11A",
        "TCGA-AA-0001-01B",
        "TCGA.AA.0001.01A",
        "TCGA-AA-0002-02A",
        "TCGA-AA-0003-01A",
    ]
    clinical = (
        "id | time | status; TCGA-AA-0003 | 30 | 0; TCGA-AA-0001 | 10 | 1; TCGA-AA-0002 | 20 | 1"
    )
    cohort = load(clinical, samples, endpoints={"os": OS})
    same(cohort.endpoint().time, [10, 10, 10, 20, 30])
    used = cohort.with_follow_up().one_per_patient()
    assert list(used.patients) == ["TCGA-AA-0001", "TCGA-AA-0003"]
    assert [entry.samples for entry in used.audit[-3:]] == [
        (samples[0],),
        (samples[3],),
        (samples[2],),
    ]


def test_a_tumour_never_takes_the_row_of_its_patients_normal_sample(load):
    cohort = load(
        "id | purity; TCGA-AA-0001-11A | 0; TCGA-AA-0002-01 | 9",
        ["TCGA-AA-0001-01A", "TCGA-AA-0002-01A"],
    )
    same(cohort.variable("purity").numbers(), [np.nan, 9])


@pytest.mark.parametrize("order", [1, -1])
def test_a_layer_of_patients_joins_the_primary_tumours_of_another(load, order):
    layers = [
        ("rna", ["TCGA-AA-0001-11A", "TCGA-AA-0001-01A"]),
        ("cnv", ["TCGA-AA-0002", "TCGA-AA-0001"]),
    ]
    both = load(samples=dict(layers[::order])).complete(layers=["rna", "cnv"])
    same([both.layer("rna").log2()[0], both.layer("cnv").log2()[0]], [[1.5], [1.5]])


def test_a_patient_table_joins_through_the_sample_table(load):
    tables = ["sample | patient_id; S1 | A; S2 | A; S3 | B", "patient_id | age; B | 70; A | 50"]
    cohort = load(tables, ["S1", "S2", "S3"])
    same(cohort.variable("age").numbers(), [50, 50, 70])
    assert list(cohort.patients) == ["A", "A", "B"]


def test_text_among_numbers_is_named_and_stages_are_categories(load):
    rows = [f"P{i} | {40 + i} | {1 + i % 2} | male" for i in range(6)]
    clinical = ";".join(["id | age | stage | sex", *rows, "P6 | 45 y | 4S | Male"])
    cohort = load(clinical)
    with pytest.raises(InputError, match="for P6 it says '45 y'"):
        cohort.variable("age")
    assert cohort.variable("stage").levels == ("1", "2", "4S")
    assert cohort.variable("sex").counts() == {"male": 7}
    assert load(clinical, keep={"stage": [1, 2]}).variable("age").is_number


@pytest.mark.parametrize(
    ("alive", "dead", "typed"),
    [
        (0, 1, 1),
        (1, 2, "2"),
        ("Alive", "Dead", "dead"),
        ("0:LIVING", "1:DECEASED", "1:DECEASED"),
        ("FALSE", "TRUE", True),
    ],
)
def test_any_status_works_once_its_event_value_is_given(load, alive, dead, typed):
    clinical = f"id | time | status; A | 5 | {dead}; B | 6 | {alive}; C | 7 | {alive}"
    assert load(
        clinical, endpoints={"os": OS | {"event_value": typed}}
    ).endpoint().event.tolist() == [True, False, False]
    with pytest.raises(ChoiceNeededError, match=f"(?i)'{alive}' for 2, '{dead}' for 1"):
        load(clinical, endpoints={"os": OS | {"event_value": []}})


def test_a_third_status_is_not_taken_for_censoring(load):
    clinical = "id | time | status; A | 5 | 1; B | 6 | 0; C | 7 | lost"
    with pytest.raises(ChoiceNeededError, match="censored_value"):
        load(clinical, endpoints={"os": OS})
    cohort = load(clinical, endpoints={"os": OS | {"censored_value": 0}})
    assert list(cohort.with_follow_up().samples) == ["A", "B"]


def test_negative_and_missing_times_are_excluded_by_name_and_zero_is_kept(load):
    clinical = "id | time | status; A | -3 | 1; B | NA | 1; C | 0 | 1; D | 9 | 0; E | 4 | NA"
    cohort = load(clinical, endpoints={"os": OS})
    used = cohort.with_follow_up()
    assert list(used.samples) == ["C", "D"]
    assert {e.text: e.samples for e in used.audit if e.samples} == {
        "Negative time for os": ("A",), "No time for os": ("B",), "No known status for os": ("E",),
    }  # fmt: skip
    assert list(cohort.with_follow_up(positive=True).samples) == ["D"]


def test_death_wins_over_last_contact_and_contradictions_are_listed(load):
    clinical = (
        "id | time | contact | status; A | 10 | 8 | 1; B | NA | 50 | 0; C | 20 | 30 | 0; D | NA "
        "| 7 | 1"
    )
    cohort = load(clinical, endpoints={"os": OS | {"last_contact": "contact"}})
    same(cohort.endpoint().time, [10, 50, 20, np.nan])
    assert cohort.endpoint().event.tolist() == [True, False, True, False]
    assert any("used for C," in entry.text for entry in cohort.audit)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("2015-03-04", "2015-03-24"), ("04/03/2015", "24/03/2015"), ("3/4/15", "3/24/15"),
        ("04.03.2015", "24.03.2015"), ("4 Mar 2015", "March 24, 2015"), ("04-Mar-15", "24-Mar-15"),
        ("42067", "2015-03-24 00:00:00"), ("20150304", "2015/03/24"),
    ],
)  # fmt: skip
def test_dates_in_any_spelling(load, start, end):
    clinical = f"id | from | time | status; A | {start} | {end} | 1; B | {start} | {start} | 0"
    same(load(clinical, endpoints={"os": OS | {"start": "from"}}).endpoint().time, [20, 0])


def test_dates_that_could_be_swapped_mixed_or_partial_are_not_guessed(load):
    def times(start, end, **more):
        clinical = f"id | from | time | status; A | {start} | {end} | 1; B | {start} | {start} | 0"
        return load(clinical, endpoints={"os": OS | {"start": "from", **more}}).endpoint().time

    with pytest.raises(ChoiceNeededError, match="date_order"):
        times("01/02/2015", "01/03/2015")
    assert times("01/02/2015", "01/03/2015", date_order="day-first")[0] == 28
    assert times("01/02/2015", "01/03/2015", date_order="month-first")[0] == 1
    with pytest.raises(InputError, match="mix day first"):
        times("13/02/2015", "03/14/2015")
    with pytest.raises(InputError, match=r"'Mar 2015' .* not a whole date"):
        times("2015-01-01", "Mar 2015")


def test_bins_merged_levels_and_keep(load):
    clinical = "id | age | grade; A | 39 | G2; B | 40 | G3; C | 60 | G4; D | NA | G2"
    derived = {
        "band": {"source": "age", "bins": [40, 60]},
        "high": {"source": "grade", "merge": {"low": ["G2", "G3"]}},
    }
    cohort = load(clinical, derived=derived)
    assert cohort.variable("band").levels == ("under 40", "40 to under 60", "60 and over")
    assert cohort.variable("band").codes.tolist() == [0, 1, 2, -1]
    kept = load(clinical, derived=derived, keep={"high": "low", "age": {"min": 40}})
    assert list(kept.samples) == ["B"]
    with pytest.raises(InputError, match="no value 'G5'"):
        load(clinical, keep={"grade": ["G2", "G5"]})


def test_pooling_matches_genes_by_identity_and_converts_time_units(load):
    one = {
        "clinical": "id | time | status; A | 10 | 1; B | 20 | 0",
        "samples": ["A", "B"],
        "genes": ["MARCHF5", "TP53", "EGFR"],
        "endpoints": {"os": OS},
    }
    two = {
        "clinical": "id | time | status; C | 2 | 1; D | 4 | 0",
        "samples": ["C", "D"],
        "genes": ["TP53", "MARCH5"],
        "endpoints": {"os": OS | {"unit": "weeks"}},
    }
    cohort = load(earlier={"one": one, "two": two}, pool=["one", "two"])
    assert cohort.layer().names == ("MARCHF5", "TP53")
    same(cohort.layer().log2(), [[0.5, 1.5, 10.5, 11.5], [10.5, 11.5, 0.5, 1.5]])
    same(cohort.endpoint().time, [10, 20, 14, 28])
    assert cohort.variable("cohort").counts() == {"one": 2, "two": 2}
    with pytest.raises(InputError, match="share the samples A, B"):
        load(earlier={"one": one, "two": one}, pool=["one", "two"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_sample_number_is_not_taken_for_a_patient_number(load, order):
    tables = ["sample | patient_id; 1 | 2; 2 | 2; 3 | 1", "patient_id | age; 1 | 70; 2 | 50; 3 | 9"]
    same(load(tables[::order], ["1", "2", "3"]).variable("age").numbers(), [50, 50, 70])


def test_a_layer_of_patients_joins_a_table_of_samples_by_the_primary(load):
    clinical = "id | purity; TCGA-AA-0001-11 | 0; TCGA-AA-0001-01 | 7; TCGA-AA-0002-01 | 9"
    same(load(clinical, ["TCGA-AA-0001", "TCGA-AA-0002"]).variable("purity").numbers(), [7, 9])


@pytest.mark.parametrize(
    ("column", "normal", "tumour"),
    [("tissue", "Normal", "Tumor"), ("sample_type", "non-tumour", "non-recurrent primary")],
)
def test_survival_never_prefers_a_patients_normal_tissue(load, column, normal, tumour):
    clinical = (
        f"id | patient | {column} | time | status; A_N | A | {normal} | 5 | 1; "
        f"A_T | A | {tumour} | 5 | 1; B_N | B | {normal} | 7 | 0"
    )
    cohort = load(clinical, endpoints={"os": OS})
    assert list(cohort.with_follow_up().one_per_patient().samples) == ["A_T"]


@pytest.mark.parametrize("heading", ["PatientID", "Participant", "Pt No", "donor_id"])
def test_the_patient_column_is_known_by_any_usual_heading(load, heading):
    clinical = f"sample | {heading} | case; S1 | A | yes; S2 | A | no; S3 | B | yes"
    assert list(load(clinical, ["S1", "S2", "S3"]).patients) == ["A", "A", "B"]


def test_a_patient_has_one_spelling_in_every_cohort(load):
    assert list(load(samples=["p.1", "X2"]).patients) == list(load(samples=["P-1", "2"]).patients)
    assert len(set(load(samples=["P-1", "P.1"]).patients)) == 2


def test_genotypes_and_underscores_are_not_merged(load):
    cohort = load("id | snp | plate; A | AA | 1_2; B | Aa | 12; C | aa | x")
    assert len(cohort.variable("snp").levels) == len(cohort.variable("plate").levels) == 3


def test_a_mistyped_column_is_not_taken_for_a_gene(load):
    cohort = load("id | Race; A | x; B | y", ["A", "B"], ["AMACR", "EGFR"])
    with pytest.raises(InputError, match="the column 'Race' or the gene AMACR"):
        cohort.variable("race")
    same(cohort.variable("egfr").numbers(), [10.5, 11.5])


def test_a_death_column_filled_in_for_the_living_does_not_kill_them(load):
    clinical = "id | time | contact | status; A | 9 | 9 | 1; B | 0 | 50 | 0; C | 0 | 30 | 0"
    with pytest.raises(InputError, match="filled in for 2 samples that had no event"):
        load(clinical, endpoints={"os": OS | {"last_contact": "contact"}})


def test_a_workbooks_dates_are_not_taken_for_days(load):
    with pytest.raises(InputError, match="name the 'start' column"):
        load("id | time | status; A | 42067 | 1; B | 41900 | 0", endpoints={"os": OS})


def test_pooled_studies_that_number_their_patients_alike_lose_none(load):
    def study(tag, time, **more):
        rows = f"sample | case_id | time | status; {tag}a | 1 | {time} | 1; {tag}b | 2 | 9 | 0"
        return {"clinical": rows, "endpoints": {"os": OS}, **more}

    with pytest.raises(InputError, match="patients 1 are in more than one cohort"):
        load(earlier={"x": study("x", 5), "y": study("y", 50)}, pool=["x", "y"])
    earlier = {"x": study("x", 5), "y": study("y", 50, independent=True)}
    assert len(load(earlier=earlier, pool=["x", "y"]).one_per_patient()) == 4


def test_more_levels_than_a_grouping_allows_can_be_merged(load):
    clinical = ";".join(["id | site", *(f"P{i} | s{i}" for i in range(55))])
    derived = {"region": {"source": "site", "merge": {"north": [f"s{i}" for i in range(54)]}}}
    assert load(clinical, derived=derived).variable("region").counts() == {"north": 54, "s54": 1}
