"""The Bayesian model beside BGLR, and the memory that a whole methylation array takes."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from analysis.models.folds import make_folds
from analysis.stats.bayes.chain_diagnostics import diagnose
from analysis.stats.bayes.gibbs import FOLD_BURN_IN, fit_folds, sample_posterior
from tests.benchmarks.harness import Limit, Ratio, best_time, run_r
from tests.omic_data import drawn_model

PATIENTS, SWEEPS, PEER_SWEEPS, PROBES = 500, 12_000, 6000, 485_000
BGLR = """
library(BGLR); setwd(tempdir())
terms <- lapply(1:4, function(k) {
  kept <- values[k, ] > 0
  list(V = vectors[, (k - 1) * length(y) + which(kept)], d = values[k, kept], model = "RKHS")
})
seconds <- system.time(BGLR(
  ifelse(died == 1, y, NA), a = ifelse(died == 1, NA, y), b = ifelse(died == 1, NA, Inf),
  ETA = c(terms, list(list(X = x, model = "FIXED"))), nIter = sweeps, burnIn = 0, thin = 1,
  verbose = FALSE
))[["elapsed"]]
cat(seconds, sapply(c(sprintf("ETA_%d_varU.dat", 1:4), "varE.dat"), scan, quiet = TRUE))
"""
PLAN = """
[cohort.array]
clinical = "clinical.tsv"
layers.methylation = { file = "methylation.tsv", scale = "beta" }
endpoints.os = { time = "days", unit = "days", event = "died", event_value = 1 }

[[step]]
id = "components"
analysis = "layer-components"
layers = ["methylation"]
covariates = ["age"]

[[step]]
id = "m-values"
analysis = "prepare"
transform = "m-values"

[[step]]
id = "model"
analysis = "multi-omic"
layers = ["m-values"]
covariates = ["age"]
"""


def bayesian_rows():
    model = drawn_model(1, PATIENTS, [2000] * 4, [0.2, 0.15, 0.1, 0.1, 0.45], censoring=-0.3)
    seconds, *draws = run_r(
        BGLR,
        y=model.log_time,
        died=model.event,
        x=model.x,
        values=[kernel.values for kernel in model.kernels],
        vectors=np.hstack([kernel.vectors for kernel in model.kernels]),
        sweeps=[PEER_SWEEPS],
    )
    kept = np.reshape(draws, (5, -1))[:, 500:]
    peer_size = min(diagnose(chain[:, None]).effective_size for chain in kept)
    peer_sweep = seconds / PEER_SWEEPS
    ours = best_time(lambda: sample_posterior(model, 1, SWEEPS), 2)
    size = min(found.effective_size for found in sample_posterior(model, 1, SWEEPS).diagnostics)
    folds = make_folds(np.arange(PATIENTS), 5, 1, strata=[model.event], repeats=20)
    train, part = np.array([fold.train for fold in folds.each]), 1500
    folded = best_time(lambda: fit_folds(model, train, 1, part - FOLD_BURN_IN), 1) * SWEEPS / part
    return [
        Ratio(
            "Bayesian model, 4 kernels, n = 500: 1,000 effective draws",
            1000 * ours / size,
            "BGLR",
            1000 * peer_sweep * kept.shape[1] / peer_size,
            10,
            f"Of the slowest variance. Ours: {SWEEPS:,} sweeps in {ours:.2f} s with burn-in. "
            f"BGLR: {PEER_SWEEPS:,} sweeps in {seconds:.1f} s, its burn-in not counted.",
        ),
        Ratio(
            "The same, 20 × 5-fold, 12,000 sweeps a fold",
            folded,
            "BGLR",
            len(train) * SWEEPS * peer_sweep,
            30,
            f"Ours scaled from {part:,} sweeps of all folds; BGLR from its one fit.",
        ),
    ]


def write_array(folder):
    rng, samples = np.random.default_rng(1), [f"P{i:03}" for i in range(PATIENTS)]
    people = zip(samples, *rng.integers([30, 0, 30], [3000, 2, 80], (PATIENTS, 3)).T, strict=True)
    lines = ["sample\tdays\tdied\tage", *("\t".join(map(str, row)) for row in people)]
    (folder / "clinical.tsv").write_text("\n".join(lines), encoding="utf-8")
    (folder / "plan.toml").write_text(PLAN, encoding="utf-8")
    cells = np.array([b"\t0.%04d" % value for value in range(10_000)])
    with (folder / "methylation.tsv").open("wb") as out:
        out.write("\t".join(["probe", *samples]).encode() + b"\n")
        for probe in range(PROBES):
            out.write(b"cg%08d%s\n" % (probe, cells[rng.integers(1, 10_000, PATIENTS)].tobytes()))


def methylation_row():
    with tempfile.TemporaryDirectory() as name:
        write_array(folder := Path(name))
        main, start, peak = Path(__file__).parents[2] / "main.py", time.perf_counter(), 0
        command = [sys.executable, main, "run", folder / "plan.toml", "--out", folder / "out"]
        with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
        assert process.returncode == 0
    note = (
        "Peak resident memory of `prognomics run`: reading the text file, components, M-values, "
        f"the model, its signature and the report, in {time.perf_counter() - start:.0f} s."
    )
    return Limit("A 485,000 × 500 methylation layer", peak / 1e9, 6, "GB", note)


def rows():
    return [*bayesian_rows(), methylation_row()]
