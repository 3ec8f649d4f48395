"""The three ready plans that build signatures, on the real cohorts of ../shared.

    python -m tests.benchmarks.study_signatures_real [hsu|prostate|neuroblastoma] [FOLDER]

With a folder, each study's report is written there.
"""

import sys
from pathlib import Path

from analysis.report.export import export_study
from analysis.steps.frame.analysis import Step
from analysis.study.plan import Plan
from analysis.study.ready_plans import ready_plans
from analysis.study.study import Study
from analysis.work import Progress
from tests.shared_data import shared


def cohort(name, file="expression.tsv.gz", scale="log2", time=None, **layer):
    spec = {
        "clinical": f"{name}/clinical.tsv",
        "layers": {"rna": {"file": f"{name}/{file}", "scale": scale, **layer}},
    }
    if time:
        endpoint = {"time": f"os_{time}", "unit": time, "event": "os_event", "event_value": 1}
        spec["endpoints"] = {"os": endpoint}
    return spec


STUDIES = {
    "hsu": (
        "hsu-glioma",
        {name: cohort(name, time="months", unit="array") for name in ("gse4271", "gse4412")},
        {"endpoint": "os", "group": "Grade", "case": ["IV"], "control": ["III"]},
        [{"id": "gse4412", "analysis": "validate", "signature": "ten-ratios", "cohort": "gse4412"}],
    ),
    "prostate": (
        "nikas-prostate",
        {"prostate": cohort("tcga-prostate", scale="linear")},
        {"group": "tissue", "case": ["tumour"], "control": ["normal"]},
        [],
    ),
    "neuroblastoma": (
        "discover-and-validate",
        {"seqc": cohort("seqc-neuroblastoma", "genes.tsv.gz", time="days")},
        {"endpoint": "os", "patients": {"split": ["Training"]}}
        | {"second": "seqc", "second_endpoint": "os"},
        [],
    ),
}


def run(name, folder=None):
    plan, cohorts, answers, further = STUDIES[name]
    study = Study(Plan.parse({"cohort": cohorts}, name), shared("data/cohorts"))
    ready = ready_plans()[plan]
    form = ready.form(cohort=next(iter(cohorts)), layer="rna", **answers)
    for step in [*ready.steps(form, study), *map(Step.parse, further)]:
        study.put_step(step)
    study.run(Progress())
    report = study.report(Progress())
    for section in report.steps:
        print(f"\n{name}, {section.id} ({section.seconds:.1f} s): {section.result.finding}")
        print(*section.result.notes, sep="\n")
        for table in section.result.tables:
            if table.name in ("performance", "by_group", "stages", "model"):
                print(table.frame.round(3).to_string(index=False))
    if folder:
        export_study(report, Path(folder) / name)


if __name__ == "__main__":
    for chosen in sys.argv[1:2] or STUDIES:
        run(chosen, *sys.argv[2:])
