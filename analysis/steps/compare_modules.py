"""Whether modules recur: in another layer, in another cohort, and in held-out patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.layer import Layer
from analysis.errors import InputError, listed
from analysis.options import option
from analysis.results.figures import GREY, Axis, Figure, HeatMap, Plot, Points
from analysis.results.result import Result
from analysis.results.tables import Column, Table
from analysis.stats.multiplicity import benjamini_hochberg
from analysis.stats.networks.coherence import module_coherence, module_indices
from analysis.stats.scaling import feature_scaling
from analysis.steps.frame.analysis import Analysis, StepOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts import found_modules as shared
from analysis.steps.parts.found_modules import FoundModules, ModulesRef, Overlaps, gene_background
from analysis.steps.parts.network_genes import FEWEST_SAMPLES, network_genes
from analysis.work import Progress, derive_seed

_LEVEL = 0.05
_FEWEST_GENES = 3
_INDICES = ("correlation", "concordance")


class Options(StepOptions):
    first: ModulesRef = option(
        ..., "Modules", "They are also tested in the patients that their own step left out."
    )
    second: ModulesRef | None = option(
        None, "Compare with", "The modules of another layer or another cohort."
    )
    draws: int = option(1000, "Random gene sets", rare=True, ge=19, le=100_000)
    jaccard: float = shared.JACCARD
    overlap_level: float = shared.OVERLAP_LEVEL


@dataclass(frozen=True, eq=False)
class _Replication:
    """One step's modules, set against data that they were not found in."""

    found: FoundModules
    place: str
    layer: Layer
    features: tuple[str, ...]  # Those that random sets are drawn from.

    @property
    def title(self) -> str:
        return f"{self.found.id} in {self.place}"


def run(context: Context, options: Options) -> Result:
    if options.first == options.second:
        raise InputError("'first' and 'second' are the same step. Choose two different ones.")
    steps = [FoundModules.of(context, name) for name in (options.first, options.second) if name]
    if empty := [f"'{found.id}'" for found in steps if not found.modules]:
        return Result(f"{listed(empty)} found no modules, so there is nothing to compare.", "")
    trials = _replications(context, steps)
    frames = []
    for number, trial in enumerate(trials):
        part = context.progress.item(number, len(trials), trial.title)
        frames.append(_coherence(trial, options.draws, derive_seed(context.seed, number), part))
    findings = list(map(_coherence_words, trials, frames))
    tables = [_index_table(name, frames, options.draws) for name in _INDICES]
    figures = [_coherence_figure(trials, frames)]
    if steps[1:]:
        overlaps = Overlaps.of(*steps)
        tables.insert(0, _overlap_table(steps, overlaps, options))
        figures.insert(0, _overlap_figure(steps, overlaps))
        findings.insert(0, _overlap_words(tables[0].frame, overlaps.genes))
    return Result(
        " ".join(findings),
        _methods(options),
        tuple(tables),
        tuple(figures),
        references=("han-2019", "han-2016"),
    )


def _replications(context: Context, steps: list[FoundModules]) -> list[_Replication]:
    trials = []
    if steps[1:]:
        for found, other in (steps, steps[::-1]):
            layer = other.context.cases(layers=[other.layer.name]).layer(other.layer.name)
            trials.append(_Replication(found, f"the data of {other.id}", layer, other.tested))
    for found in steps:
        if trial := _held_out(context, found):
            trials.append(trial)
    if not trials:
        raise InputError(
            f"There are no other data to test the modules of '{steps[0].id}' in. Name a second "
            f"modules step or another cohort, or keep at least {FEWEST_SAMPLES} patients out of "
            "that step."
        )
    return trials


def _held_out(context: Context, found: FoundModules) -> _Replication | None:
    """In this step's patients, less those that the modules were found in."""
    own, cohort = found.context.cohort, context.cohort
    if cohort.name != own.name and context.step.named("step")[1:]:
        return None
    cohort = cohort.take(~pd.Index(cohort.patients).isin(own.patients))
    if len(cohort) < FEWEST_SAMPLES:
        return None
    layer = found.context.recipe(found.layer.name).apply(cohort, found.layer.name)
    layer = layer.take_samples(np.flatnonzero(layer.measured))
    if len(layer.columns) < FEWEST_SAMPLES:
        return None
    positions = layer.features.find(found.tested)
    names = tuple(layer.names[at] for at in np.unique(positions[positions >= 0]))
    whose = "held-out samples" if cohort.name == own.name else f"samples of {cohort.name}"
    return _Replication(found, f"{len(layer.columns):,} {whose}", layer, names)


def _rows_of(trial: _Replication, progress: Progress) -> tuple[np.ndarray, list[np.ndarray]]:
    """The usable features' values, and each module's rows among them."""
    if not trial.features:
        return np.empty((0, 0)), [np.empty(0, int)] * len(trial.found.modules)
    layer = trial.layer.take_features(trial.layer.require(trial.features))
    layer = layer.take_features(network_genes(layer, len(layer.names), progress).positions)
    values, found = layer.log2(), trial.found
    if np.isin(trial.features, found.tested).mean() > 0.5:  # The same kind of feature.
        rows = (layer.features.find(module.genes) for module in found.modules)
        return values, [np.unique(at[at >= 0]) for at in rows]
    # Two probes or transcripts of one gene go together in any data: only the most variable counts.
    there = gene_background(layer.features, layer.names)
    pairs = pd.DataFrame({"gene": np.array(there.keys)[there.gene], "row": there.feature})
    pairs = pairs.iloc[np.argsort(-feature_scaling(values).sd[there.feature], kind="stable")]
    pairs = pairs.drop_duplicates("gene").drop_duplicates("row").sort_values("row")
    keys = np.array(found.background.keys)
    modules = [np.flatnonzero(pairs["gene"].isin(keys[members])) for members in found.members]
    return values[pairs["row"].to_numpy()], modules


def _coherence(trial: _Replication, draws: int, seed: int, progress: Progress) -> pd.DataFrame:
    found = trial.found
    values, rows = _rows_of(trial, progress.silent())
    own = found.layer.take_samples(np.flatnonzero(found.layer.measured))
    at_home = np.array([module_indices(own.log2(own.require(m.genes))) for m in found.modules])
    frame = pd.DataFrame({"step": found.id, "module": np.arange(1, len(rows) + 1)})
    frame = frame.assign(tested_in=trial.place, genes=[len(genes) for genes in rows])
    testable = np.flatnonzero(frame["genes"] >= _FEWEST_GENES)
    columns = np.full((2, 3, len(frame)), np.nan)
    if testable.size:
        result = module_coherence(values, [rows[i] for i in testable], draws, seed, progress)
        for place, index in enumerate((result.correlation, result.concordance)):
            columns[place][:, testable] = index.value, index.random_high, index.p
    for place, name in enumerate(_INDICES):
        frame[f"{name}_own"] = at_home[:, place]
        frame[[name, f"{name}_random", f"{name}_p"]] = columns[place].T
    return frame.assign(q=benjamini_hochberg(frame["correlation_p"]))


def _coherence_words(trial: _Replication, frame: pd.DataFrame) -> str:
    tested = frame["q"].notna().sum()
    if not tested:
        return f"Too few genes of the modules of {trial.found.id} are in {trial.place} to test."
    rest = f" ({len(frame) - tested} more have too few genes there)" * bool(tested < len(frame))
    return (
        f"In {trial.place}, {(frame['q'] < _LEVEL).sum()} of {tested} modules of {trial.found.id} "
        f"are more correlated than random gene sets{rest}."
    )


def _index_table(name: str, frames: list[pd.DataFrame], draws: int) -> Table:
    frame = pd.concat([f.assign(q=benjamini_hochberg(f[f"{name}_p"])) for f in frames])
    names = {f"{name}_own": "own", name: "index", f"{name}_random": "random", f"{name}_p": "p"}
    frame = frame.rename(columns=names).dropna(subset="p")
    frame = frame[["step", "module", "tested_in", "genes", *names.values(), "q"]]
    columns = {
        "genes": Column("Genes there", "count"),
        "own": Column("In own data"),
        "index": Column("There"),
    }
    note = (
        f"'Random' is the 95th percentile of {draws:,} random sets of as many genes. A module's "
        "own data get no p, since it was chosen for its correlation there. Modules with under "
        f"{_FEWEST_GENES} genes there are not listed."
    )
    return Table(name, f"{name.title()} index of each module", frame, columns, note)


def _coherence_figure(trials: list[_Replication], frames: list[pd.DataFrame]) -> Figure:
    def panel(trial: _Replication, frame: pd.DataFrame) -> Plot:
        series = (("_own", "Own data", 1), ("", "Other data", 0), ("_random", "Random", GREY))
        few = len(frame) <= 20  # Then each gets a tick, at positions that count from 0.
        at = frame["module"].to_numpy() - few
        marks = tuple(
            Points(at, frame[f"concordance{suffix}"].to_numpy(), label, colour)
            for suffix, label, colour in series
        )
        x = Axis("Module", categories=tuple(map(str, frame["module"])) if few else ())
        return Plot(marks, x, Axis("Concordance index", (0, 1)), trial.title)

    caption = (
        "The share of a module's variance along its first component: where it was found, in the "
        "other data, and at the 95th percentile of random gene sets there."
    )
    panels = tuple(map(panel, trials, frames))
    return Figure("coherence", "Modules in other data", panels, caption, min(len(panels), 2))


def _overlap_table(steps: list[FoundModules], overlaps: Overlaps, options: Options) -> Table:
    rows = []
    for found, side in zip(steps, (overlaps, overlaps.reversed()), strict=True):
        unique = side.unique(options.jaccard, options.overlap_level)
        for row, module in enumerate(found.modules):
            best = int(np.lexsort((-side.jaccard[row], side.p[row]))[0])
            common = side.common[row, best]
            match = best + 1 if common else np.nan, common, side.jaccard[row, best]
            sizes = len(module.genes), side.sizes[0][row]
            rows.append((found.id, row + 1, *sizes, *match, side.p[row, best], bool(unique[row])))
    columns = {
        "size": Column("Genes", "count"),
        "in_both": Column("In both networks", "count"),
        "best_match": Column("Best match", "count", "none"),
        "common": Column("Genes in common", "count"),
        "jaccard": Column("Jaccard index"),
    }
    frame = pd.DataFrame(rows, columns=["step", "module", *columns, "p", "unique"])
    frame = frame.astype({"best_match": "Int64", "common": int})
    note = f"Unique: {shared.unique_words(options.jaccard, options.overlap_level)}."
    return Table("overlap", "Each module's best match in the other step", frame, columns, note)


def _overlap_words(frame: pd.DataFrame, genes: int) -> str:
    if not genes:
        return "The two networks have no gene in common, so every module counts as unique."
    counts = " and ".join(
        f"{rows['unique'].sum()} of the {len(rows)} modules of {step}"
        for step, rows in frame.groupby("step", sort=False)
    )
    return f"Among the {genes:,} genes in both networks, {counts} are unique."


def _overlap_figure(steps: list[FoundModules], overlaps: Overlaps) -> Figure:
    down, across = (tuple(str(n + 1) for n in range(len(found.modules))) for found in steps)
    y, x = (Axis(f"Modules of {found.id}") for found in steps)
    panel = HeatMap(overlaps.jaccard, down, across, "Jaccard index", False, (0, 1), x=x, y=y)
    caption = "The genes that two modules have in common, as a share of the genes in either."
    return Figure("overlap", "Overlap of the modules", (panel,), caption)


def _methods(options: Options) -> str:
    unique = shared.unique_words(options.jaccard, options.overlap_level)
    return (f"A module was called unique if it had {unique}. " if options.second else "") + (
        "In data that a module was not found in, its correlation index (the squared Frobenius norm "
        "of its K genes' Spearman matrix less the identity, over K²) and its concordance index "
        f"(the largest eigenvalue of their Pearson matrix, over K) were set against "
        f"{options.draws:,} sets of K genes drawn at random from the network's genes."
    )


ANALYSIS = Analysis(
    title="Compare modules",
    family="Subtypes",
    summary="Do the same modules appear in another layer, another cohort or held-out patients?",
    options=Options,
    run=run,
    needs=("layer",),
    handles_reuse=True,
    follows_cohort=True,
)
