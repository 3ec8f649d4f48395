"""Kill a process at random moments while it saves: `python -m tests.benchmarks.study_kills`."""

import itertools
import random
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.steps.frame.analysis import Step
from analysis.study.cohort_spec import CohortSpec
from analysis.study.study import Study
from analysis.work import Progress

VALUES = np.random.default_rng(0).normal(8, 1, (400, 60)).round(3)


@dataclass
class Outcome:
    finished: int = 0
    lost: int = 0
    in_a_save: int = 0


def cohort(number):
    """Each number reads the file as a new source, so that every save writes data too."""
    layer = {"file": "rna.tsv", "scale": "log2", "missing": [f"unused {number}"]}
    return CohortSpec(layers={"rna": layer})


def work_until_killed(path):
    study = Study.open(path)
    for number in itertools.count(len(study.plan.steps)):
        name = f"s{number}"
        study.put_cohort(name, cohort(number))
        study.put_step(
            Step.parse({"id": name, "analysis": "score", "cohort": name, "signature": "glioma-f1"})
        )
        study.run(Progress(), [name], on_finished=lambda step_id: print(step_id, flush=True))
        print("saving", flush=True)
        for _ in range(20):
            study.save(Progress())


def kill_during_saves(folder, kills):
    frame = pd.DataFrame(VALUES, [f"g{i}" for i in range(400)], [f"P{i}" for i in range(60)])
    frame.rename_axis("gene").to_csv(folder / "rna.tsv", sep="\t")
    rng, outcome = random.Random(1), Outcome()
    for kill in range(kills):
        path = folder / f"{kill}.prognomics"
        with closing(Study(folder=folder)) as study:
            study.save_as(path, Progress())
        command = [sys.executable, "-m", "tests.benchmarks.study_kills", str(path)]
        root = Path(__file__).parents[2]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", cwd=root) as child:
            first = child.stdout.readline()
            time.sleep(rng.uniform(0, 0.4))
            child.kill()
            finished = [word for word in (first + child.stdout.read()).split() if word != "saving"]
        journal = Path(f"{path}-journal")
        outcome.in_a_save += journal.exists() and any(journal.read_bytes()[:28])
        with closing(Study.open(path)) as study:
            outcome.finished += len(finished)
            outcome.lost += sum(
                s not in study.plan.steps or study.state(s) != "done" for s in finished
            )
            for assembled in study.load(Progress()).values():
                np.testing.assert_array_equal(assembled.cohort.layer().log2(), VALUES)
    return outcome


if __name__ == "__main__":
    if len(sys.argv) > 1:
        work_until_killed(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as scratch:
        print(kill_during_saves(Path(scratch), 50))
