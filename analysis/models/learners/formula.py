"""A search for a closed form in Nikas's style: genes that rise over genes that fall, with powers.

The papers give no algorithm. This one adds a gene and its power at a time, to a numerator or a
denominator that is either a sum or a product, and takes whatever parts the two classes furthest.
"""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from analysis.data.scales import Scale
from analysis.models.formula import written
from analysis.models.kinds.formula import Formula
from analysis.models.kinds.linear import Linear
from analysis.models.learners.screens import Screen, screened, smallest
from analysis.models.learners.training import Learnt, Training, filled
from analysis.models.signature import Classes
from analysis.options import Options, option
from analysis.stats.groups.roc import roc_curve
from analysis.stats.groups.two_groups import compare_groups
from analysis.work import Progress

POWERS = np.array([1.0, 0.25, 0.5, 0.75, 1.5, 2.0, 2.5])  # On a tie, the first.
_SHORTLIST = 50  # On each side.
_WORTHWHILE = 1.02  # A further gene has to widen the separation by this factor.
_UNLOGGED: tuple[Scale, ...] = ("as-is", "beta")  # These have no linear form to raise to a power.
_option = partial(option, when={"method": ["formula"]})


class Settings(Options):
    most_genes: int = _option(9, "Most genes in the formula", ge=1, le=20)
    gene_p: float | None = _option(
        None,
        "Candidate genes: p under",
        "By default, 0.05 divided by the number of genes (Bonferroni).",
        gt=0,
        le=1,
        rare=True,
    )


class Term(NamedTuple):
    gene: int
    power: float
    side: int  # 0 in the numerator, 1 in the denominator


@dataclass(frozen=True, eq=False)
class _Draft:
    summed: tuple[bool, ...]  # For each side: a sum of its terms, or else their product.
    terms: tuple[Term, ...] = ()
    sides: tuple[np.ndarray | None, ...] = (None, None)  # The log2 of each, for each patient.
    separation: float = 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class LearntFormula(Learnt):
    tested: int
    level: float
    significant: int
    terms: tuple[Term, ...] = ()  # One for each of `features`.
    sd: float = 1.0  # Of the training scores.

    def predict(self, data: Training) -> tuple[np.ndarray, np.ndarray]:
        """In training SDs: each fold's formula has a scale of its own, and leave-one-out pools."""
        score, high = super().predict(data)
        return score / self.sd, high


def learn(data: Training, settings: Settings, seed: int, progress: Progress) -> LearntFormula:
    assert data.groups
    data = data.take(~np.isnan(data.groups.case))
    assert data.groups
    case, layer = data.groups.case == 1, data.candidates
    tested = len(data.pool.names)
    level = settings.gene_p or 0.05 / max(tested, 1)
    effect, p = screened(layer, partial(_mann_whitney, case=case), progress.part(0, 0.9))
    passed = smallest(layer, np.where(p < level, p, np.nan), data.top or len(p))
    significant = int(np.sum(p < level))
    found = partial(LearntFormula, tested=tested, level=level, significant=significant)
    values, side = filled(layer.log2(passed).T)[0].T, (effect[passed] < 0).astype(int)
    shapes = product([False] if layer.scale in _UNLOGGED else [False, True], repeat=2)
    drafts = [_grown(_Draft(shape), values, side, case, settings.most_genes) for shape in shapes]
    best = max(drafts, key=lambda draft: round(draft.separation, 9))
    if not best.terms:
        return found(model=Linear(weights=[]), features=(), fill=np.empty(0))
    positions = passed[[term.gene for term in best.terms]]
    names = tuple(layer.names[i] for i in positions)
    learnt = found(
        model=Formula(formula=_text(best, names, layer.scale)),
        features=names,
        fill=np.nanmedian(layer.linear(positions), axis=1),
        form="linear",
        terms=best.terms,
    )
    score, (above, below) = learnt.predict(data)[0], data.groups.names
    classes = Classes(cutoff=youden_cut(score, case), above=above, below=below)
    return replace(learnt, classes=classes, sd=float(np.nanstd(score)) or 1.0)


def youden_cut(score: np.ndarray, case: np.ndarray) -> float:
    """The middle of the gap in the scores at which sensitivity + specificity is greatest."""
    curve = roc_curve(score, case)
    gain = (curve.sensitivity - curve.false_positive_rate)[1:-1]
    if not len(gain):
        return float(curve.threshold[-1])
    best = np.flatnonzero(gain >= gain.max() - 1e-12)
    corner = best[len(best) // 2] + 1
    return float(curve.threshold[corner] + curve.threshold[corner + 1]) / 2


def _mann_whitney(values: np.ndarray, case: np.ndarray) -> Screen:
    found = compare_groups(values[:, case], values[:, ~case], "mann-whitney")
    return Screen(found.auc - 0.5, found.p)


def _separation(scores: np.ndarray, case: np.ndarray) -> np.ndarray:
    """The distance between the classes' means in SDs. Unlike the AUC, it does not stop at 1."""
    cases, controls = scores[..., case], scores[..., ~case]
    spread = np.sqrt((cases.var(axis=-1) + controls.var(axis=-1)) / 2)
    return (cases.mean(axis=-1) - controls.mean(axis=-1)) / np.maximum(spread, 1e-9)


def _grown(
    draft: _Draft, values: np.ndarray, side: np.ndarray, case: np.ndarray, most: int
) -> _Draft:
    if not len(values):
        return draft
    alone = np.argsort(-np.abs(_separation(values, case)), kind="stable")
    unused = [alone[side[alone] == s][:_SHORTLIST].tolist() for s in (0, 1)]
    while len(draft.terms) < most and any(unused):
        # The second gene goes on the other side: a ratio cancels how much RNA was loaded.
        lacking = [s for s in (0, 1) if unused[s] and draft.sides[s] is None]
        open_sides = lacking or [s for s in (0, 1) if unused[s]]
        longer = max(
            (_with_best(draft, values, unused[s], s, case) for s in open_sides),
            key=lambda one: one.separation,
        )
        if not lacking and longer.separation < _WORTHWHILE * draft.separation:
            break
        draft = longer
        unused[draft.terms[-1].side].remove(draft.terms[-1].gene)
    return draft


def _with_best(
    draft: _Draft, values: np.ndarray, genes: list[int], side: int, case: np.ndarray
) -> _Draft:
    own, other = draft.sides[side], draft.sides[1 - side]
    powers = POWERS if draft.terms else POWERS[:1]
    tried = values[genes][:, None, :] * powers[:, None]
    if own is not None:
        tried = np.logaddexp2(own, tried) if draft.summed[side] else own + tried
    separation = _separation((tried - (0 if other is None else other)) * (1 - 2 * side), case)
    gene, power = np.unravel_index(separation.argmax(), separation.shape)
    return _Draft(
        draft.summed,
        (*draft.terms, Term(genes[gene], float(powers[power]), side)),
        (other, tried[gene, power]) if side else (tried[gene, power], other),
        float(separation[gene, power]),
    )


def _text(draft: _Draft, names: tuple[str, ...], scale: Scale) -> str:
    sides: list[list[str]] = [[], []]
    for term, name in zip(draft.terms, map(written, names), strict=True):
        if scale in _UNLOGGED:
            sides[term.side].append(f"{term.power:g} * {name}")
        else:
            base = name if scale in ("log2", "ct") else f"({name} + 1)"
            sides[term.side].append(base if term.power == 1 else f"{base}^{term.power:g}")
    if scale in _UNLOGGED:
        return " - ".join([" + ".join(sides[0]) or "0", *sides[1]])
    above, below = (
        (" + " if summed else " * ").join(terms) or "1"
        for summed, terms in zip(draft.summed, sides, strict=True)
    )
    return f"log2(({above}) / ({below}))"
