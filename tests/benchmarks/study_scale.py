"""Time the import, every analysis, the project and the exports, on four sizes of study.

    python -m tests.benchmarks.study_scale [SIZE ...] [--only WORK ...] [--data DIR] [--limit S]

Each size runs in a process of its own. A cell gives seconds (CPU seconds), the process's peak
memory during the work, and the most CPU time that a thread spent between two cancel checks.
An analysis that outlasts the limit is cancelled, and a note says how far it had come.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path

import analysis  # noqa: F401  (fixes the BLAS thread count before numpy loads)

# isort: split
import numpy as np
import pandas as pd
import psutil
import tomli_w

from analysis.data.genes import gene_table
from analysis.errors import InputError
from analysis.models.signature_file import built_in_signatures, load_signature
from analysis.study.preload import preload
from analysis.study.study import Study
from analysis.work import CancelledError, Progress

SIZES = {"panel": (40, 30), "usual": (20_000, 700), "wide": (60_000, 1000), "many": (2000, 5000)}
LONGEST_GAP = 1.0
MAIN = Path(__file__).parents[2] / "main.py"

COHORT = """title = "Scale"
simulated = true
[cohort.all]
clinical = "clinical.tsv"
layers.rna = { file = "rna.tsv", scale = "linear", unit = "rsem-uq" }
layers.methylation = { file = "methylation.tsv", scale = "beta" }
endpoints.os = { time = "days", unit = "days", event = "status", event_value = ["cancer", "other"] }
[cohort.all.endpoints.cancer]
time = "days"
unit = "days"
event = "status"
event_value = "cancer"
competing_value = "other"
"""
RNA, OS, BOTH = {"layer": "rna"}, {"endpoint": "os"}, {"layers": ["rna", "methylation"]}
FIRST, SECOND = {"keep": {"site": ["A", "B"]}}, {"keep": {"site": ["C"]}}
BY_IDH = {"group": "idh", "case": "wild-type"}
# Each step has its defaults, and only the options that it cannot do without.
STEPS = {
    "check": RNA,
    "score": {"signature": "glioma-f1", **RNA},
    "characteristics": {"group": "idh"},
    "cross-table": {"group": "grade", "variables": ["idh", "site"]},
    "kaplan-meier": {"group": "grade", **OS},
    "cox": {"terms": ["EMP3", "age", "grade"], **OS},
    "subgroups": {"marker": "EMP3", "subgroups": ["idh", "grade"], **OS},
    "competing-risks": {"group": "idh", "endpoint": "cancer"},
    "cut-point": {"marker": "EMP3", **OS},
    "survival-accuracy": {"marker": "EMP3", "versus": "age", **OS},
    "evaluate": {"marker": "score.score", **BY_IDH},
    "gene-screen": RNA | OS,
    "gene-screen_adjusted": {"adjust": ["age", "grade"], **RNA, **OS},
    "gene-screen_cut-points": {"cut_points": True, **RNA, **OS},
    "differential-expression": RNA | BY_IDH,
    "differential-expression_adaptive": {"test": "adaptive", **RNA, **BY_IDH},
    "gene-list": {"source": "gene-screen", "top": 20},
    "gene-overlap": {"lists": ["gene-screen", "differential-expression"]},
    "enrichment": {"genes": "differential-expression"},
    "heat-map": RNA,
    "define-signature": {"formula": "log2(EMP3 + 1) - log2(TBP + 1)", "scale": "linear"},
    "build-signature": RNA | OS | FIRST,
    "build-signature_elastic-net": {"alpha": 0.1, **RNA, **OS},
    "build-signature_forest": {"method": "forest", **RNA, **OS},
    "build-signature_ratio-logistic": {"method": "ratio-logistic", **RNA, **OS},
    "build-signature_formula": {"method": "formula", **RNA, **OS, **BY_IDH},
    "validate": {"signature": "build-signature", **RNA, **OS, **SECOND},
    "recalibrate": {"signature": "build-signature", **RNA, **OS, **SECOND},
    "modules": RNA,
    "modules_second": RNA | SECOND,
    "compare-modules": {"first": "modules", "second": "modules_second"},
    "select-eigengenes": {"modules": "modules", **OS},
    "fusion": BOTH | OS,
    "multi-omic": {"covariates": ["age"], **BOTH, **OS},
    "compare-layers": {"covariates": ["age"], **BOTH, **OS},
    "layer-components": {"covariates": ["age", "grade"], **BOTH},
    "prepare": {"normalise": "quantile", "batch": "site", **RNA},
}


def write_study(folder, genes, patients):
    """Log-normal genes on 20 shared factors. Low ones are often 0, and one in 20 has gaps."""
    rng = np.random.default_rng([genes, patients])
    samples = [f"S{i:04}" for i in range(patients)]
    factors = rng.normal(size=(20, patients))
    clinical(samples, factors, rng).to_csv(folder / "clinical.tsv", sep="\t")
    needed = [*load_signature(built_in_signatures()["glioma-f1"]).inputs[0].features, "EMP3", "TBP"]
    needed = list(dict.fromkeys([*needed, "IPO8", "GAPDH", "RPL13A", "SDHA"]))
    table = gene_table()
    symbols = table.symbol[np.lexsort((rng.random(len(table)), ~table.protein_coding))]
    names = list(dict.fromkeys([*needed, *symbols, *(f"NOVEL{i}" for i in range(genes))]))[:genes]

    def expression(row):
        level = 9 if row < len(needed) else rng.normal(6, 4)
        shared = rng.exponential(0.6) * factors[row % 20]
        values = np.exp2(level + shared + rng.standard_t(8, patients) * 0.7)
        values[values < 1] = 0
        if row >= len(needed) and rng.random() < 0.05:
            values[rng.random(patients) < 0.03] = np.nan
        return values

    def methylation(row):
        shared = rng.exponential(0.5) * factors[row % 7]
        return 1 / (1 + np.exp2(rng.normal(0, 2) + shared + rng.normal(0, 0.6, patients)))

    write_layer(folder / "rna.tsv", names, samples, expression)
    probes = [f"cg{i:08}" for i in range(max(40, genes // 10))]
    write_layer(folder / "methylation.tsv", probes, samples, methylation)


def clinical(samples, factors, rng):
    count = len(samples)
    age = rng.normal(55, 12, count).round()
    death = rng.exponential(1200, count) * np.exp(-0.7 * factors[0] - 0.02 * (age - 55))
    ends = np.array([death, rng.exponential(8000, count), rng.uniform(100, 3000, count)])
    columns = {
        "days": 7 * np.ceil(ends.min(axis=0) / 7),  # Weekly visits, so that times tie.
        "status": np.array(["cancer", "other", "alive"])[ends.argmin(axis=0)],
        "age": np.where(rng.random(count) < 0.02, np.nan, age),
        "idh": np.where(factors[0] + rng.normal(size=count) > 0, "wild-type", "mutant"),
        "grade": np.array(["G2", "G3", "G4"])[np.digitize(factors[1], [-0.4, 0.4])],
        "site": np.resize(["A", "B", "C"], count),
    }
    return pd.DataFrame(columns, pd.Index(samples, name="sample"))


def write_layer(path, names, samples, values_of):
    form = "\t%.4f" * len(samples) + "\n"
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.write("\t".join(["gene", *samples]) + "\n")
        for row, name in enumerate(names):
            out.write(name + (form % tuple(values_of(row).tolist())).replace("nan", "NA"))


def write_plan(path, step_ids):
    steps = [{"id": i, "analysis": i.partition("_")[0], **STEPS[i]} for i in step_ids]
    path.write_text(tomli_w.dumps(tomllib.loads(COHORT) | {"step": steps}), encoding="utf-8")


class Gaps:
    """Keeps the longest stretch that a thread spent without a cancel check."""

    def __init__(self):
        self.longest, self.place, self.last = 0.0, "", threading.local()

    def mark(self, frame):
        while frame.f_back and frame.f_globals["__name__"] == "analysis.work":
            frame = frame.f_back
        here, now = f"{frame.f_globals['__name__']}:{frame.f_lineno}", time.thread_time()
        there, then = getattr(self.last, "check", (here, now))
        if now - then > self.longest:
            self.longest, self.place = now - then, f"{there} to {here}"
        self.last.check = here, now

    @contextmanager
    def recording(self):
        original = Progress.check

        def check(progress):
            self.mark(sys._getframe(1))
            original(progress)

        Progress.check = check
        self.mark(sys._getframe())
        try:
            yield
        finally:
            self.mark(sys._getframe())
            Progress.check = original


def watched(process, finished):
    """The peak memory of `process`, sampled until `finished(wait)` is true."""
    peak = 0
    while True:
        try:
            peak = max(peak, process.memory_info().rss)
        except psutil.Error:
            return peak
        if finished(0.02):
            return peak


def measure(name, work, limit=3600):
    gaps, over, peaks, shares, note = Gaps(), threading.Event(), [], [0.0], ""
    progress = Progress(lambda share, message: shares.append(share))
    watcher = threading.Thread(target=lambda: peaks.append(watched(psutil.Process(), over.wait)))
    timer = threading.Timer(limit, progress.cancel)
    wall, cpu = time.perf_counter(), time.process_time()
    watcher.start()
    timer.start()
    try:
        with gaps.recording():
            work(progress)
    except InputError as error:
        note = f"refused: {error}"
    except CancelledError:
        late = time.perf_counter() - wall - limit
        note = f"cancelled at {shares[-1]:.0%}, which took {late:.2f} s."
    finally:
        over.set()
        timer.cancel()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    watcher.join()
    if gaps.longest > LONGEST_GAP:
        note += f" No cancel check from {gaps.place}."
    emit(name, wall, cpu, peaks[0], gaps.longest, note)


def run_command(*words):
    """Its exit status and peak memory."""

    def finished(wait):
        time.sleep(wait)
        return child.poll() is not None

    child = subprocess.Popen([sys.executable, MAIN, *words], stdout=subprocess.DEVNULL)
    peak = watched(psutil.Process(child.pid), finished)
    return child.wait(), peak


def measure_command(name, *words):
    wall, before = time.perf_counter(), sum(os.times()[2:4])
    status, peak = run_command(*words)
    note = f"exit status {status}" if status else ""
    emit(name, time.perf_counter() - wall, sum(os.times()[2:4]) - before, peak, None, note)


def emit(name, wall, cpu, peak, gap, note):
    cell = f"{wall:.2f} ({cpu:.2f}) · {peak / 1e9:.1f} GB" + (f" · {gap:.2f}" if gap else "")
    print(json.dumps([name, cell, note.strip()]), flush=True)


def time_one_size(data, out, only, limit):
    from analysis.report import export

    def timed(name, work, *limit):
        if not only or name in only:
            measure(name, work, *limit)

    def report(progress):
        return study.report(progress, [i for i in STEPS if study.state(i) == "done"])

    def load(progress):
        cohorts = [one.cohort for one in study.load(progress).values()]
        preload(study.plan.steps.values(), cohorts, progress)

    def reopen(progress):
        opened = Study.open(out / "study.prognomics")
        opened.load(progress)
        opened.close()

    write_plan(data / "all.toml", STEPS)
    study = Study.from_plan_file(data / "all.toml")
    measure("import", load)
    for step_id in STEPS:
        unless_needed = [limit] * (not study.dependants(step_id))
        timed(step_id, lambda progress, one=step_id: study.run(progress, [one]), *unless_needed)
    timed("pdf", lambda progress: export.write_pdf(report(progress), out / "a.pdf", progress))
    timed("word", lambda progress: export.write_word(report(progress), out / "a.docx", progress))
    timed("workbook", lambda p: export.write_workbook(report(p), out / "a.xlsx", p))
    timed("folder", lambda progress: export.export_study(report(progress), out / "all", progress))
    timed("save", lambda progress: study.save_as(out / "study.prognomics", progress))
    study.close()
    timed("reopen", reopen)


def time_commands(data, out, only):
    write_plan(data / "short.toml", ["kaplan-meier", "cox", "gene-screen"])
    scoring = ["--signature", "glioma-f1", "--scale", "linear", "--unit", "rsem-uq"]
    commands = {
        "inspect-command": ["inspect", data / "rna.tsv"],
        "score-command": ["score", data / "rna.tsv", *scoring, "--out", out / "score"],
        "run-command": ["run", data / "short.toml", "--out", out / "run"],
    }
    for name, words in commands.items():
        if not only or name in only:
            measure_command(name, *words)


def print_table(sizes, only, folder, limit):
    cells, notes = {}, []
    for size in sizes:
        command = [sys.executable, "-m", __spec__.name, size, "--here", "--data", folder]
        command += ["--limit", str(limit), "--only", *only]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            for name, cell, note in map(json.loads, child.stdout):
                print(size, name, cell, note, file=sys.stderr)
                cells.setdefault(name, {})[size] = cell + " *" * bool(note)
                notes += [f"- {name}, {size}: {note}"] * bool(note)
        if child.returncode:
            notes.append(f"- {size}: the process ended with status {child.returncode}")
    print("| Work | " + " | ".join("{:,} × {:,}".format(*SIZES[size]) for size in sizes) + " |")
    print("|---" * (len(sizes) + 1) + "|")
    for name, row in cells.items():
        print(f"| {name} | " + " | ".join(row.get(size, "") for size in sizes) + " |")
    print("", *notes, sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", help=", ".join(SIZES))
    parser.add_argument("--only", nargs="*", default=[], help="names of rows")
    parser.add_argument("--data", type=Path, help="keeps the generated files for the next run")
    parser.add_argument("--limit", type=float, default=60, help="seconds for one analysis")
    parser.add_argument("--here", action="store_true", help="one size, in this process, as JSON")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.data or Path(scratch)
        if not given.here:
            return print_table(given.sizes or list(SIZES), given.only, folder, given.limit)
        data = folder / given.sizes[0]
        if not (data / "methylation.tsv").exists():
            data.mkdir(parents=True, exist_ok=True)
            write_study(data, *SIZES[given.sizes[0]])
        time_one_size(data, Path(scratch), given.only, given.limit)
        return time_commands(data, Path(scratch), given.only)


if __name__ == "__main__":
    main()
