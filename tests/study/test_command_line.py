import json
import socket
import tomllib
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader

from analysis.errors import InputError
from analysis.options import declared
from analysis.steps.frame.analysis import analysis_named, analysis_names
from analysis.study.cli import main
from analysis.study.plan import Plan, load_plan
from analysis.study.study import Study
from analysis.work import Progress
from gui import system_libraries
from tests.shared_data import shared

GLIOMA_PLAN = """
seed = 1

[cohort.tcga]
clinical = "{folder}/clinical.tsv"
keep = {{ use_for_survival = [1] }}
layers.rna = {{ file = "{folder}/expression.tsv.gz", scale = "linear" }}
endpoints.os = {{ time = "os_days", unit = "days", event = "os_event", event_value = 1 }}

[[step]]
id = "f1"
analysis = "score"
signature = "glioma-f1"

[[step]]
id = "adjusted"
analysis = "cox"
terms = ["f1.score", "age", "idh"]

[[step]]
id = "curves"
analysis = "kaplan-meier"
group = "f1.class"
"""


def table(path):
    return pd.read_csv(path, sep="\t")


def test_score_matches_r_for_every_glioma_sample(tmp_path):
    file = shared("data/cohorts/tcga-glioma/expression.tsv.gz")
    arguments = ["score", str(file), "--signature", "glioma-f1", "--scale", "linear"]
    assert main([*arguments, "--out", str(tmp_path)]) == 0
    ours, theirs = table(tmp_path / "score/scores.tsv"), table(shared("expected/f1_scores.tsv"))
    assert list(ours.columns[:4]) == ["sample", "score", "class", "reason"]
    assert ours[["sample", "class"]].equals(theirs[["sample", "class"]])
    np.testing.assert_allclose(ours["score"], theirs["score"], rtol=1e-12)
    clinical = table(shared("data/cohorts/tcga-glioma/clinical.tsv"))
    short = clinical.query("use_for_survival == 1 and os_event == 1 and os_days <= 365")
    scores = ours.set_index("sample")["score"][short["sample"]]
    assert (round(scores.min(), 3), round(scores.max(), 3)) == (27.796, 43.930)


def test_the_glioma_plan_gives_r_s_numbers_and_opens_no_connection(tmp_path, monkeypatch):
    def refuse(*arguments, **keywords):
        raise AssertionError("the study opened a socket")

    monkeypatch.setattr(socket.socket, "__init__", refuse)
    plan = tmp_path / "plan.toml"
    folder = shared("data/cohorts/tcga-glioma").as_posix()
    plan.write_text(GLIOMA_PLAN.format(folder=folder), encoding="utf-8")
    out = tmp_path / "out"
    assert main(["run", str(plan), "--out", str(out)]) == 0
    expected = json.loads(shared("expected/f1_statistics.json").read_bytes())
    terms = table(out / "adjusted/terms.tsv")
    assert terms["term"].tolist() == ["f1.score", "age", "idh=WT"]
    theirs = pd.DataFrame(expected["cox_f1_age_idh"]["terms"])
    np.testing.assert_allclose(terms[["beta", "se", "p"]], theirs[["beta", "se", "p"]], rtol=1e-6)
    assert table(out / "curves/tests.tsv")["p"][0] == pytest.approx(expected["logrank"]["p"], 1e-6)
    text = " ".join(" ".join(p.extract_text() for p in PdfReader(out / "report.pdf").pages).split())
    assert "for research use only" in text.lower() and "p = 0.47" in text and "3.0e-10" in text
    record = json.loads((out / "run.json").read_bytes())
    assert record["inputs"].keys() == {"clinical.tsv", "expression.tsv.gz"}
    assert record["steps"]["adjusted"]["seconds"] > 0


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("seed = 1", "sead = 1", "Did you mean 'seed'"),
        ("seed = 1", "seed = ", "is not a plan"),
        ('signature = "glioma-f1"', 'signature = "glioma-f1"\ncolour = 1', "no option 'colour'"),
        ('"glioma-f1"', '"glioma-f2"', "Did you mean 'glioma-f1'"),
        ('"score"', '"scoring"', "no analysis 'scoring'"),
        ('id = "f1"', 'id = "../f1"', "cannot be a step's id"),
        ('id = "age"', 'id = "F1"', "two steps have the id"),
        ("expression.tsv", "absent.tsv", "absent.tsv"),
        ("expression.tsv", "clinical.tsv", "clinical table"),
        ('scale = "linear"', 'scale = "log2"', "too large for logarithms"),
        ('scale = "linear"', 'scale = "logged"', "'layers.rna.scale' cannot be 'logged'"),
        ('scale = "linear", ', "", "Set the option 'scale'"),
        ('scale = "linear"', 'scale = "linear", shet = "a"', "layers.rna.shet"),
        (', event_value = "dead"', "", "Set the option 'event_value'"),
        ('"dead"', '"deceased"', "never says 'deceased'"),
        ('unit = "days"', 'unit = "years"', "cannot be years"),
    ],
)
def test_a_wrong_plan_gets_one_message(plan_file, capsys, old, new, words):
    plan_file.write_text(plan_file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    assert main(["run", str(plan_file), "--out", str(plan_file.parent / "out")]) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert words in message
    assert not (plan_file.parent / "out").exists()


@pytest.mark.parametrize("content", [None, b"", b"\x89PNG\r\n\x1a\n" + bytes(range(256))])
@pytest.mark.parametrize("command", ["run", "score", "inspect"])
def test_a_missing_empty_or_wrong_file_gets_one_message(tmp_path, capsys, command, content):
    file = tmp_path / "input.tsv"
    if content is not None:
        file.write_bytes(content)
    out = ["--out", str(tmp_path / "out")]
    rest = {"run": out, "score": ["--signature", "glioma-f1", "--scale", "linear", *out]}
    assert main([command, str(file), *rest.get(command, [])]) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert "input.tsv" in message


def test_a_refused_step_leaves_the_finished_ones(plan_file, capsys):
    text = plan_file.read_text(encoding="utf-8").replace('"f1.score", "age"', '"agee"')
    plan_file.write_text(text, encoding="utf-8")
    out = plan_file.parent / "out"
    assert main(["run", str(plan_file), "--out", str(out)]) == 2
    assert "Did you mean 'age'" in capsys.readouterr().err
    assert len(table(out / "f1/scores.tsv")) == 40
    assert "incomplete" in json.loads((out / "run.json").read_bytes())["title"]


def test_a_saved_plan_finds_its_files_from_its_new_folder(plan_file, tmp_path):
    study, moved = Study.from_plan_file(plan_file), tmp_path / "elsewhere" / "plan.toml"
    study.save_plan(moved)
    assert (
        tomllib.loads(moved.read_text(encoding="utf-8"))["cohort"]["lab"]["clinical"]
        == "../lab/clinical.tsv"
    )
    assert load_plan(moved).steps == study.plan.steps
    assert len(Study.from_plan_file(moved).load(Progress())["lab"].cohort) == 40


def test_a_deeply_nested_or_huge_plan_is_refused(tmp_path):
    for text in ("a = " + "[" * 100_000, "# " + "x" * 6_000_000):
        (tmp_path / "plan.toml").write_text(text, encoding="utf-8")
        with pytest.raises(InputError, match=r"not a plan|over the limit"):
            load_plan(tmp_path / "plan.toml")


VALUES = st.recursive(
    st.booleans() | st.integers(-2, 2000) | st.floats() | st.sampled_from(["", "a", "a.b", "loo"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "min"]), inner)
    ),
    max_leaves=4,
)


@given(st.data())
def test_any_options_give_a_plan_that_saves_as_it_loads_or_a_refusal(data):
    for name in data.draw(st.lists(st.sampled_from(analysis_names()), max_size=4)):
        keys = st.sampled_from([item.name for item in declared(analysis_named(name).options)])
        step = {"id": "s", "analysis": name, **data.draw(st.dictionaries(keys, VALUES, max_size=3))}
        with suppress(InputError):
            plan = Plan.parse({"step": [step]}, "plan")
            assert Plan.parse(json.loads(json.dumps(plan.data())), "plan") == plan


def test_missing_qt_libraries_are_named_by_package(monkeypatch):
    monkeypatch.setattr(system_libraries.sys, "platform", "linux")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(system_libraries, "_loads", lambda name: "cursor" not in name)
    assert "apt install libxcb-cursor0\n" in system_libraries.startup_problem()
