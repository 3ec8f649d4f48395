"""How a posterior splits the variance of log time, and how well its chains settled."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from analysis.results.figures import GREY, Axis, Figure, Line, Plot, Points
from analysis.results.tables import Column
from analysis.stats.bayes.gibbs import MOST_SWEEPS, RELATIVE_ERROR, Posterior
from analysis.steps.omics.options import RESIDUAL

_TRACE_POINTS, _TRACED_CHAINS = 300, 4
_UNSETTLED = 1.05

COLUMNS = {
    "mean": Column("Variance"),
    "share": Column("Share", "percent"),
    "share_low": Column("Share, 95% low", "percent"),
    "share_high": Column("Share, 95% high", "percent"),
    "prior_share": Column("Prior share", "percent"),
    "monte_carlo_se": Column("Monte Carlo error"),
    "effective_size": Column("Effective draws", "count"),
    "r_hat": Column("R-hat"),
    "sweeps": Column("Sweeps", "count"),
    "dic": Column("DIC"),
    "effective_parameters": Column("Effective parameters"),
}
SHARE_NOTE = (
    "Shares are of the variance of log time that the clinical variables leave. Limits are 95% "
    "credible intervals. A layer of pure noise also gets a share, so a share is no evidence that "
    "a layer predicts."
)


def variance_frame(posterior: Posterior, layers: Sequence[str]) -> pd.DataFrame:
    draws = posterior.variances.reshape(posterior.sweeps, -1)
    shares = draws / draws.sum(axis=1, keepdims=True)
    scales = posterior.model.prior_scales(np.ones(len(posterior.model.event), dtype=bool))
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    share_low, share_high = np.quantile(shares, [0.025, 0.975], axis=0)
    return pd.DataFrame(
        {
            "term": [*layers, RESIDUAL],
            "mean": draws.mean(axis=0),
            "sd": draws.std(axis=0, ddof=1),
            "low": low,
            "high": high,
            "share": shares.mean(axis=0),
            "share_low": share_low,
            "share_high": share_high,
            "prior_share": scales / scales.sum(),
        }
    )


def convergence_frame(posterior: Posterior, layers: Sequence[str]) -> pd.DataFrame:
    pairs = zip([*layers, RESIDUAL], posterior.diagnostics, strict=True)
    return pd.DataFrame([{"term": term, **asdict(found)} for term, found in pairs])


def fit_row(posterior: Posterior) -> dict[str, float]:
    return {
        "dic": posterior.dic,
        "effective_parameters": posterior.effective_parameters,
        "sweeps": posterior.sweeps,
    }


def convergence_notes(posterior: Posterior, subject: str = "The sampler") -> list[str]:
    notes, worst = [], max(found.r_hat for found in posterior.diagnostics)
    if posterior.relative_error >= RELATIVE_ERROR:
        limit = "its limit of " * (posterior.sweeps >= MOST_SWEEPS)
        notes.append(
            f"{subject} stopped at {limit}{posterior.sweeps:,} sweeps, with a Monte Carlo error of "
            f"up to {posterior.relative_error:.1%} of a variance. The aim is under 1%."
        )
    if worst > _UNSETTLED:
        notes.append(
            f"{subject} has chains that disagree (R-hat {worst:.2f}), so do not rely on its "
            "variances. It needs more sweeps, or more events."
        )
    return notes


def share_figure(frame: pd.DataFrame) -> Figure:
    at, column = np.arange(len(frame), dtype=float), lambda name: 100 * frame[name].to_numpy()
    marks = (
        Points(at, column("share"), "Estimate", 0, column("share_low"), column("share_high")),
        Points(at + 0.15, column("prior_share"), "Prior", GREY),
    )
    x = Axis("", (-0.5, len(frame) - 0.5), categories=tuple(frame["term"]))
    plot = Plot(marks, x, Axis("Share of the variance (%)", (0, 100)))
    return Figure("shares", "Share of the variance in each layer", (plot,), SHARE_NOTE)


def trace_figure(posterior: Posterior, layers: Sequence[str]) -> Figure:
    length, panels = len(posterior.variances), []
    kept = np.arange(0, length, max(1, length // _TRACE_POINTS))
    for at, term in enumerate([*layers, RESIDUAL]):
        chains = posterior.variances[kept, :_TRACED_CHAINS, at].T
        lines = tuple(Line(kept + 1.0, one, colour=c, thin=True) for c, one in enumerate(chains))
        r_hat = f"R-hat {posterior.diagnostics[at].r_hat:.3f}"
        panels.append(Plot(lines, Axis("Sweep after burn-in"), Axis("Variance"), term, r_hat))
    caption = (
        f"{_TRACED_CHAINS} of the chains, thinned for drawing. They should overlap and not drift."
    )
    return Figure("traces", "Traces of the variances", tuple(panels), caption, columns=2)
