"""The real-data and shuffled-outcome results of docs/subtypes.md.

python -m tests.benchmarks.study_subtypes neuroblastoma|median-split|gliomas|shuffled [FOLDER or N]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.steps.frame.analysis import Step
from analysis.steps.frame.chain import Chain
from analysis.steps.frame.runner import run_step
from analysis.study.plan import Plan
from analysis.study.ready_plans import ready_plans
from analysis.study.study import Study
from analysis.work import Progress
from tests.shared_data import SHARED

COHORTS = SHARED / "data" / "cohorts"


def cohort_spec(name, time, unit, **files):
    layers = {
        key: {"file": f"{name}/{file}.tsv.gz", "scale": "log2"} for key, file in files.items()
    }
    endpoint = {"time": time, "unit": unit, "event": "os_event", "event_value": 1}
    return {"clinical": f"{name}/clinical.tsv", "layers": layers, "endpoints": {"os": endpoint}}


def neuroblastoma(split=True):
    """The ready plan, with the answers that a user would give."""
    files = {"genes": "genes", "transcripts": "transcripts"}
    spec = cohort_spec("seqc-neuroblastoma", "os_days", "days", **files)
    study = Study(Plan.parse({"seed": 1, "cohort": {"seqc": spec}}, "study"), COHORTS)
    ready = ready_plans()["han-neuroblastoma"]
    halves = {"split": "split", "training": "Training", "validation": "Validation"}
    answers = ready.form(
        cohort="seqc", first="genes", second="transcripts", endpoint="os", subgroup="high_risk",
        within="Y", staging="inss_stage", **(halves if split else {}),
    )  # fmt: skip
    study.put_step(*ready.steps(answers, study))
    return study


def with_lasso(study):
    """The paper's two-level lasso-Cox on the genes' eigengenes, and its test on the other half."""
    build = {"analysis": "build-signature", "method": "lasso-cox", "layer": "first-modules"}
    test = {"analysis": "validate", "signature": "lasso", "random_sets": 0}
    staged = {"covariates": ["high_risk"]}
    study.put_step(
        Step.parse({"id": "lasso", "folds": "loo", "keep": {"split": "Training"}} | build | staged),
        Step.parse({"id": "tested", "keep": {"split": "Validation"}} | test | staged),
    )
    return study


def median_split():
    """The paper's leave-one-out risk groups, with the modules of all Training patients."""
    study = neuroblastoma()
    step = {"id": "split", "analysis": "build-signature", "layer": "first-modules", "folds": "loo"}
    step |= {"keep": {"split": "Training"}, "permutations": 39, "refit_preparation": False}
    study.put_step(Step.parse(step))
    (section,) = study.report(Progress(), ["split"]).steps
    print(section.result.finding, section.result.table("groups"), section.result.table("tests"))


def gliomas():
    names = ("gse4271", "gse4412")
    cohorts = {name: cohort_spec(name, "os_months", "months", rna="expression") for name in names}
    steps = [{"id": name, "analysis": "modules", "cohort": name} for name in names]
    steps.append(
        {"id": "both", "analysis": "compare-modules", "first": names[0], "second": names[1]}
    )
    return Study(Plan.parse({"seed": 1, "cohort": cohorts, "step": steps}, "study"), COHORTS)


def show(study, folder=None):
    report = study.report(Progress())
    for section in report.steps:
        print(f"{section.id} ({section.seconds:.1f} s): {section.result.finding}")
    if folder:
        from analysis.report.export import export_study

        export_study(report, Path(folder))


def shuffled(studies="200"):
    """The chain with no held-out patients, on outcomes dealt out afresh among all 498."""
    from scipy.stats import chi2

    study = neuroblastoma(split=False)
    cohort = study.load(Progress())["seqc"].cohort
    steps = dict(study.plan.steps)
    quick = {"resamples": 0, "shuffles": 19}
    steps["subtypes"] = Step.parse(steps["subtypes"].entry() | quick)
    first = Chain(0, {"seqc": cohort}, steps, {}, Path)
    for name in ("first-modules", "second-modules"):
        run_step(first, steps[name], Progress())
    rejected = []
    for seed in range(int(studies)):
        dealt = cohort.endpoint("os").take(np.random.default_rng(seed).permutation(len(cohort)))
        cohorts = {"seqc": replace(cohort, endpoints={"os": dealt})}
        chain = Chain(seed, cohorts, steps, dict(first.outputs), Path)
        for name in ("first-chosen", "second-chosen", "subtypes"):
            result = run_step(chain, steps[name], Progress()).result
        test = result.table("tests").iloc[0]
        rejected.append((test["p"] <= 0.05, chi2.sf(test["statistic"], test["df"]) <= 0.05))
        reported, plain = np.sum(rejected, axis=0)
        print(
            f"{seed + 1} studies: p ≤ 0.05 in {reported}; a plain log-rank p in {plain}", flush=True
        )


if __name__ == "__main__":
    which, *rest = sys.argv[1:]
    if which == "shuffled":
        shuffled(*rest)
    elif which == "median-split":
        median_split()
    else:
        show(gliomas() if which == "gliomas" else with_lasso(neuroblastoma()), *rest)
