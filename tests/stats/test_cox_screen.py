import numpy as np
import pytest

from analysis.stats.survival.cox import fit_cox
from analysis.stats.survival.cox_screen import Reason, cox_screen
from analysis.work import CancelledError, Progress
from tests.survival_answers import DATA, GENES, OUTCOME, R, assert_matches

MODELS = {
    "efron": {},
    "breslow": {"ties": "breslow"},
    "adjusted": {"covariates": np.column_stack([DATA.x, DATA.age]), "strata": DATA.site},
}


@pytest.mark.parametrize("model", MODELS)
def test_matches_r(model):
    screen = cox_screen(GENES, *OUTCOME, **MODELS[model])
    assert_matches(
        np.column_stack([screen.n, screen.beta, screen.se, screen.likelihood_ratio]),
        R["screen"][model],
        1e-6,
    )


def test_reasons_and_cautions():
    first_death = np.where(DATA.event == 1, DATA.time, 99) == 3
    genes = [
        np.full(70, 0.1),
        np.where(DATA.event == 1, np.nan, DATA.x),
        np.full(70, np.nan),
        2 * DATA.age + 1,
        1.0 - DATA.event,
        np.arange(70) == np.argmax(first_death),
        DATA.x,
    ]
    screen = cox_screen(np.array(genes), *OUTCOME, covariates=DATA.age)
    names = [Reason(code).name for code in screen.reason]
    assert names == ["CONSTANT", "NO_EVENTS", "NO_EVENTS", "ALIASED", "INFINITE", "NONE", "NONE"]
    assert np.isnan(screen.p).tolist() == [True] * 5 + [False] * 2
    assert screen.rests_on_few.tolist() == [False] * 5 + [True, False]


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_single_fits_on_sparse_genes(seed):
    rng = np.random.default_rng(seed)
    n = 30
    time, event = rng.integers(0, 12, n), rng.random(n) < 0.6
    genes = rng.exponential(size=(120, n)) * (rng.random((120, n)) < rng.random((120, 1)))
    genes[rng.random(genes.shape) < 0.1] = np.nan
    # The second covariate marks censored patients, so its own coefficient is infinite.
    z = np.column_stack([rng.normal(size=n), ~event & (rng.random(n) < 0.4)])[:, : seed % 3]
    screen = cox_screen(genes, time, event, covariates=z)
    for gene, beta, se, ratio in zip(
        genes, screen.beta, screen.se, screen.likelihood_ratio, strict=True
    ):
        rows = ~np.isnan(gene)
        fit = fit_cox(np.column_stack([z, gene])[rows], time[rows], event[rows])
        assert np.isnan(beta) == np.isnan(fit.beta[-1])
        assert np.isnan(beta) or abs(beta - fit.beta[-1]) < 1e-5 * se
        assert_matches(se, fit.se[-1], 1e-5)
        gain = fit.gain_over(fit_cox(z[rows], time[rows], event[rows])).statistic
        assert np.isnan(beta) or ratio == pytest.approx(gain, abs=1e-6)


def test_shuffled_outcomes_are_rejected_at_the_nominal_rate():
    rng = np.random.default_rng(1)
    screen = cox_screen(
        rng.normal(size=(6000, 200)), rng.exponential(size=200), rng.random(200) < 0.6
    )
    assert 0.04 < np.mean(screen.p < 0.05) < 0.06


def test_cancel():
    progress = Progress()
    progress.cancel()
    with pytest.raises(CancelledError):
        cox_screen(GENES, *OUTCOME, progress=progress)
