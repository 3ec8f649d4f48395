"""Held-out C of our forest beside randomForestSRC's: `python -m tests.benchmarks.study_forest`.

Both use their defaults. Ours may be at most 0.01 lower, averaged over the seeds of a scenario.
"""

import sys

import numpy as np

from analysis.stats.learning.forest import grow_forest
from analysis.stats.survival.concordance import harrell_c
from tests.benchmarks.harness import run_r

SEEDS, HELD_OUT = 20, 1000
PEER = """
suppressMessages(library(randomForestSRC))
options(rf.cores = 1)
fit <- rfsrc(Surv(time, event) ~ ., data.frame(time, event, x), seed = -seed, perf.type = "none")
cat(predict(fit, data.frame(new))$predicted)
"""


def additive(rng, rows):
    x = rng.normal(size=(rows, 104)) + 0.6 * rng.normal(size=(rows, 1))
    return x, x[:, :6] @ [0.6, 0.5, 0.4, -0.5, -0.4, 0.3]


def interacting(rng, rows):
    x = rng.normal(size=(rows, 20))
    return x, 1.5 * (x[:, 0] > 0) * (x[:, 1] > 0) + abs(x[:, 2])


def small_and_discrete(rng, rows):
    x = np.hstack([rng.poisson(1, (rows, 20)), rng.random((rows, 10)) < 0.15])
    return x, 0.7 * x[:, 0] - 0.5 * x[:, 1] + 1.2 * x[:, 20]


def compare(scenario, patients, seed):
    rng = np.random.default_rng(seed)
    x, log_hazard = scenario(rng, patients + HELD_OUT)
    death = rng.exponential(1000, len(x)) * np.exp(log_hazard.mean() - log_hazard)
    censoring = rng.exponential(1200, len(x))
    time, event = np.ceil(np.minimum(death, censoring)), death <= censoring
    training = {"x": x[:patients], "time": time[:patients], "event": event[:patients]}
    ours = grow_forest(**training, seed=seed).forest.predict_mortality(x[patients:])
    theirs = run_r(PEER, **training, new=x[patients:], seed=seed)
    return [harrell_c(score, time[patients:], event[patients:]).value for score in (ours, theirs)]


def main():
    print("| Scenario | Patients | Prognomics | randomForestSRC | Difference (SE) |")
    print("|---|---|---|---|---|")
    worst = 0
    for scenario, patients in ((additive, 409), (interacting, 250), (small_and_discrete, 85)):
        ours, theirs = np.transpose([compare(scenario, patients, s + 1) for s in range(SEEDS)])
        gap, error = (ours - theirs).mean(), (ours - theirs).std(ddof=1) / SEEDS**0.5
        name, worst = scenario.__name__.replace("_", " "), min(worst, gap)
        means = f"{ours.mean():.4f} | {theirs.mean():.4f}"
        print(f"| {name} | {patients} | {means} | {gap:+.4f} ({error:.4f}) |", flush=True)
    return worst < -0.01


if __name__ == "__main__":
    sys.exit(main())
