"""The Python peers of `speed_learners`, which runs this file in the peers' own environment.

Arguments: the job, and an .npz file of its arrays. Prints the peer's seconds.
"""

import sys
import time as clock

import numpy as np


def adelie_path(x, time, event, lambdas):
    import adelie

    family = adelie.glm.cox(np.zeros(len(time)), time, event.astype(float), tie_method="breslow")
    options = {"intercept": False, "early_exit": False, "progress_bar": False}
    state = adelie.grpnet(np.asfortranarray(x), family, lmda_path=lambdas, **options)
    return state.betas.toarray()


def coxnet_path(x, time, event, lambdas):
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.util import Surv

    model = CoxnetSurvivalAnalysis(l1_ratio=1.0, alphas=lambdas)
    return model.fit(x, Surv.from_arrays(event, time)).coef_.T


def main(job, file):
    data = dict(np.load(file))
    path = {"adelie": adelie_path, "scikit-survival": coxnet_path}[job]
    x, time, event, lambdas = (data[name] for name in ("x", "time", "event", "lambdas"))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    path(x[:, :5], time, event, lambdas[:2] / 1000)  # Imports are not timed.
    subsets = [(np.asfortranarray(x[rows]), time[rows], event[rows]) for rows in data["subsets"]]
    start = clock.perf_counter()
    for subset in subsets:
        path(*subset, lambdas)
    print(clock.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
