"""What the commands that run a study do."""

from dataclasses import replace
from pathlib import Path

from analysis.errors import InputError, unknown
from analysis.files import write_json
from analysis.models.signature_file import built_in_signatures, load_signature
from analysis.results.result import Report
from analysis.study.plan import Plan
from analysis.study.study import Study
from analysis.work import Progress


def run_study(study: Study, out: Path, patient_pages: bool = False) -> None:
    """Run every step and write `out`. If a step is refused, those before it are still written."""
    if out.is_file():
        raise InputError(f"{out} is a file. Give --out a folder.")

    def say(step_id: str) -> None:
        result = study.result(step_id)
        print(f"{step_id}: {result.finding if result else ''}", flush=True)

    if study.plan.simulated:
        print("Simulated data: these are not real patients.")
    try:
        study.run(Progress(), on_finished=say)
    except InputError as error:
        done = [step_id for step_id in study.plan.steps if study.state(step_id) == "done"]
        if not done:
            raise
        report = study.report(Progress(), done)
        _write(study, replace(report, title=f"{report.title} (incomplete)"), out, False, str(error))
        raise InputError(f"{error} (The steps before it are in {out}.)") from None
    _write(study, study.report(Progress(), study.plan.steps), out, patient_pages)
    print(f"The report is {out / 'report.pdf'}")


def _write(study: Study, report: Report, out: Path, patient_pages: bool, error: str = "") -> None:
    from analysis.report.export import export_study

    unreported = [step.id for step in study.plan.steps.values() if not step.report]
    export_study(report, out, Progress(), patient_pages, unreported)
    steps = {
        s.id: {
            "analysis": study.plan.steps[s.id].name,
            "seconds": s.seconds,
            "seed": s.seed,
            "finding": s.result.finding,
        }
        for s in report.steps
    }
    record = {
        "title": report.title,
        "created": report.created,
        "simulated": report.simulated,
        "versions": report.versions,
        "seed": report.seed,
        "inputs": report.inputs,
        "steps": steps,
        **({"error": error} if error else {}),
    }
    write_json(out / "run.json", record)


def scoring_study(
    file: Path, signature: str, layer: dict[str, object], clinical: Path | None
) -> Study:
    """The one step `score` on one file; `layer` holds the options that say how to read it."""
    built_in = built_in_signatures()
    if signature not in built_in and not Path(signature).suffix and not Path(signature).exists():
        raise unknown("built-in signature", signature, built_in)
    inputs = load_signature(built_in.get(signature, Path(signature))).inputs
    if len({source.layer for source in inputs}) != 1:
        raise InputError(
            "This signature does not read exactly one layer. Score with a plan instead."
        )
    merging = {"duplicate_genes": inputs[0].duplicate_genes} if inputs[0].duplicate_genes else {}
    cohort = {
        "layers": {inputs[0].layer: {"file": str(file), **merging, **layer}},
        "clinical": [str(clinical)] if clinical else [],
    }
    step = {"id": "score", "analysis": "score", "signature": signature}
    return Study(
        Plan.parse(
            {"title": f"Scores for {file.name}", "cohort": {"samples": cohort}, "step": [step]},
            "score",
        )
    )
