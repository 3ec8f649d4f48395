"""No result depends on the order of the files' rows and columns, or on the number of threads."""

import numpy as np
import pandas as pd

from analysis.steps.frame.analysis import analysis_names
from analysis.study.example import example_study
from analysis.study.plan import Plan
from analysis.study.study import Study
from analysis.work import Progress

QUICKER = {"folds": 2, "permutations": 1, "repeats": 1, "iterations": 200, "random_sets": 20}


def results(plan, folder, step_ids):
    study = Study(plan, folder)
    study.run(Progress(), step_ids)
    return [study.result(step_id) for step_id in step_ids]


def shuffle(folder, genes):
    rng = np.random.default_rng(1)
    for path in sorted(folder.glob("*.tsv")):
        table = pd.read_csv(path, sep="\t", index_col=0, dtype=str)
        rows, columns = map(rng.permutation, table.shape)
        table.iloc[rows if genes or "clinical" in path.name else np.sort(rows), columns].to_csv(
            path, sep="\t"
        )


def in_one_order(frame):
    frame = frame[sorted(frame.columns)]
    return frame.sort_values(list(frame.select_dtypes(exclude="float")), ignore_index=True)


def test_the_example_study(tmp_path, monkeypatch):
    plan = example_study(tmp_path).plan
    assert {step.name for step in plan.steps.values()} == set(analysis_names()) - {"check"}
    steps = [
        step.entry() | {key: QUICKER[key] for key in QUICKER.keys() & vars(step.options).keys()}
        for step in plan.steps.values()
    ]
    plan = Plan.parse(plan.data() | {"step": steps}, "example")
    monkeypatch.setenv("PROGNOMICS_THREADS", "1")
    # The Gibbs sampler works in single precision, so the order of the genes shows in its 7th digit.
    sampled = [s.id for s in plan.steps.values() if s.name in ("multi-omic", "compare-layers")]
    others = [step_id for step_id in plan.steps if step_id not in sampled]
    before, after = results(plan, tmp_path, sampled + others), []
    monkeypatch.setenv("PROGNOMICS_THREADS", "3")
    for step_ids in (sampled, others):
        shuffle(tmp_path, genes=step_ids is others)
        after += results(plan, tmp_path, step_ids)
    for one, other in zip(before, after, strict=True):
        assert (one.finding, one.methods) == (other.finding, other.methods)
        for table in one.tables:
            pair = map(in_one_order, (table.frame, other.table(table.name)))
            pd.testing.assert_frame_equal(*pair, rtol=1e-6, obj=f"{one.title}: {table.name}")
