"""Whole studies, each from a fresh command: a step's own seconds, and the peak memory.

The other rows time the numerical work. These add all that a step does around it, against the
seconds that the same targets allow on the machine of SPEED.md.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

from analysis.data.genes import gene_table
from tests.benchmarks import study_scale
from tests.benchmarks.harness import Limit, simulated_cohort

_LAYERS = ["rna", "second", "third"]
# The work, its genes and patients, the step, and the peer's seconds over the target ratio.
STEPS = (
    ("Cox fit of every gene", 20_531, 670, {"analysis": "gene-screen"}, 3.6 / 10),
    ("Adjusted", 20_531, 670, {"analysis": "gene-screen", "adjust": ["a", "b", "c"]}, 4.9 / 4),
    ("Best cut-points", 20_531, 670, {"analysis": "gene-screen", "cut_points": True}, 47 / 30),
    (
        "Two-group tests",
        20_531,
        670,
        {"analysis": "differential-expression", "group": "arm", "case": "x", "test": "adaptive"},
        18 / 10,
    ),
    ("Leave-one-out lasso", 62, 498, {"analysis": "build-signature", "folds": "loo"}, 103 / 10),
    ("Modules", 9583, 498, {"analysis": "modules"}, 37 / 10),
    (
        "Fusion, no resampling",
        2000,
        670,
        {"analysis": "fusion", "layers": _LAYERS, "resamples": 0},
        3.7 / 5,
    ),
)


def write_plan(folder, genes, patients, step):
    values, days, dead = simulated_cohort(genes, patients)
    rng, samples = np.random.default_rng(1), [f"P{i:03}" for i in range(patients)]
    columns = {name: rng.normal(size=patients) for name in "abc"}
    columns |= {"days": days, "dead": dead.astype(int), "arm": rng.choice(["x", "y"], patients)}
    pd.DataFrame(columns, pd.Index(samples, name="sample")).to_csv(folder / "clinical.csv")
    layers = {}
    for name in step.get("layers", ["rna"]):
        path = folder / f"{name}-{genes}.tsv"
        if not path.exists():
            own = values if name == "rna" else values + rng.normal(size=values.shape)
            study_scale.write_layer(path, gene_table().symbol[:genes], samples, own.__getitem__)
        layers[name] = {"file": path.name, "scale": "log2"}
    endpoint = {"time": "days", "unit": "days", "event": "dead", "event_value": 1}
    cohort = {"clinical": "clinical.csv", "layers": layers, "endpoints": {"os": endpoint}}
    plan = {"cohort": {"all": cohort}, "step": [{"id": "step", **step}]}
    (folder / "plan.toml").write_text(tomli_w.dumps(plan), encoding="utf-8")
    return folder / "plan.toml"


def step_seconds(plan):
    out = plan.with_name("out")
    command = [sys.executable, study_scale.MAIN, "run", plan, "--out", out]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return json.loads((out / "run.json").read_bytes())["steps"]["step"]["seconds"]


def memory_rows(folder):
    study_scale.write_study(folder, *study_scale.SIZES["wide"])
    usual = ["check", "score", "gene-screen", "differential-expression", "build-signature"]
    for work, steps in (("", usual), (", with modules", ["modules"])):
        study_scale.write_plan(plan := folder / "plan.toml", steps)
        status, peak = study_scale.run_command("run", plan, "--out", folder / "out")
        assert status == 0
        note = f"reading, {', '.join(steps)} and the reports"
        yield Limit(f"A 60,000 × 1,000 study{work}", peak / 1e9, 2.5, "GB", note)


def rows():
    with tempfile.TemporaryDirectory() as scratch:
        for work, genes, patients, step, limit in STEPS:
            plan = write_plan(Path(scratch), genes, patients, step)
            seconds = min(step_seconds(plan) for _ in range(2))
            note = (
                f"{genes:,} × {patients}; from run.json; the limit is SPEED.md's, not a peer's run"
            )
            yield Limit(f"{work}, as a whole step", seconds, round(limit, 2), "s", note)
        yield from memory_rows(Path(scratch))
