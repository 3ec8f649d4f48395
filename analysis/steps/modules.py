"""Co-expression modules by lmQCM, and their eigengenes as a layer for later steps."""

from dataclasses import dataclass
from typing import Literal, Self

import pandas as pd
from pydantic import model_validator

from analysis.data.cohort import Cohort
from analysis.data.gene_sets import Collection
from analysis.data.layer import Layer
from analysis.data.scales import log2_wording
from analysis.errors import InputError, listed
from analysis.models.recipe import Recipe
from analysis.models.transforms.eigengenes import Eigengenes, Module
from analysis.options import GenesRef, option
from analysis.results.result import GeneList, Outputs, Result
from analysis.stats.networks.coexpression import gene_network
from analysis.stats.networks.eigengenes import fit_eigengene
from analysis.stats.networks.lmqcm import Clique, grow_cliques, merge_cliques
from analysis.steps.frame.analysis import Analysis, LayerOptions
from analysis.steps.frame.context import Context
from analysis.steps.parts import module_report
from analysis.steps.parts.found_modules import TESTED, gene_background
from analysis.steps.parts.gene_sets import Background
from analysis.steps.parts.network_genes import FEWEST_SAMPLES, network_genes
from analysis.work import Progress

_PREVIEW = tuple(step / 20 for step in range(6, 20))
_GIANT = 0.5  # A module with more than this share of the genes tells none of them apart.


class Options(LayerOptions):
    gamma: float = option(
        0.7,
        "γ",
        "A module starts from a pair of genes at least this share as strong as the strongest "
        "pair. Lower gives more modules; the result shows what other values would give.",
        gt=0,
        le=1,
    )
    normalise: bool = option(
        False,
        "Normalise the weights",
        "Plays down genes that correlate with everything. It needs a lower γ, such as 0.4.",
    )
    min_size: int = option(10, "Fewest genes in a module", ge=2)
    correlation: Literal["spearman", "pearson"] = option("spearman", "Correlation", rare=True)
    signed: bool = option(
        False, "Positive correlations only", "Keeps opposed genes apart.", rare=True
    )
    density_lambda: float = option(
        1.0, "λ", "Lower lets a module take in more weakly linked genes.", rare=True, gt=0
    )
    density_t: float = option(1.0, "t", "Higher stops small modules sooner.", rare=True, ge=0)
    beta: float = option(
        0.4,
        "β",
        "Two modules merge if this share of the smaller is in both.",
        rare=True,
        gt=0,
        le=1,
    )
    genes: GenesRef | None = option(None, "Genes", "By default, the whole layer.", rare=True)
    most_genes: int = option(
        15_000, "Most genes", "Beyond this, the most variable are used.", rare=True, ge=10
    )
    collections: list[Collection] = option(
        ["hallmark", "go-process", "cytoband"], "Gene sets to describe the modules", rare=True
    )

    @model_validator(mode="after")
    def _can_be_normalised(self) -> Self:
        if self.signed and self.normalise:
            raise ValueError(
                "signed weights cannot be normalised. Turn off 'signed' or 'normalise'"
            )
        return self


@dataclass(frozen=True, eq=False)
class Mined:
    layer: Layer  # The network's genes in the samples that were mined.
    cliques: list[Clique]
    modules: list[Module]
    source: Recipe
    notes: tuple[str, ...]

    def eigengenes(self, cohort: Cohort) -> pd.DataFrame:
        layer = cohort.layer(self.layer.name)
        return pd.DataFrame({m.name: m.values(layer) for m in self.modules}, cohort.samples)

    def apply(self, cohort: Cohort) -> Outputs:
        members = sorted({gene for module in self.modules for gene in module.genes})
        lists = {m.name: GeneList(tuple(m.genes), f"in {m.name}") for m in self.modules}
        return Outputs(
            variables=self.eigengenes(cohort),
            genes={
                "": GeneList(tuple(members), "in any module"),
                **lists,
                TESTED: GeneList(self.layer.names, "in the network"),
            },
            layer=self.source.then(Eigengenes(modules=self.modules)).model_dump(mode="json"),
        )


def fit(context: Context, options: Options) -> Mined:
    return _mine(context, options, options.gamma, context.progress)


def _mine(context: Context, options: Options, lowest_gamma: float, progress: Progress) -> Mined:
    cohort = context.cases(layers=[options.layer])
    if len(cohort) < FEWEST_SAMPLES:
        raise InputError(
            f"Correlations between genes need at least {FEWEST_SAMPLES} samples, and there are "
            f"{len(cohort)}. Use more samples."
        )
    layer = context.features(cohort.layer(options.layer), options.genes)
    usable = network_genes(layer, options.most_genes, progress.part(0, 0.1, "Reading the genes"))
    if len(usable.positions) < options.min_size:
        raise InputError(
            f"Only {len(usable.positions)} genes of '{layer.name}' vary in these samples, and a "
            f"module needs {options.min_size}. Use more genes, or a smaller 'min_size'. "
            + " ".join(usable.notes)
        )
    layer = layer.take_features(usable.positions)
    values = layer.log2()
    weights = gene_network(
        values,
        spearman=options.correlation == "spearman",
        signed=options.signed,
        normalise=options.normalise,
        progress=progress.part(0.1, 0.7, "Correlating the genes"),
    )
    growing = progress.part(0.7, 1, "Growing the modules")
    cliques = grow_cliques(
        weights, lowest_gamma, options.density_lambda, options.density_t, growing
    )
    merged = merge_cliques(cliques, options.gamma, options.beta, options.min_size, progress)
    modules = []
    for number, genes in enumerate(merged, 1):
        progress.check()
        names = [layer.names[gene] for gene in genes]
        modules.append(Module.of(f"module_{number}", names, fit_eigengene(values[genes])))
    return Mined(layer, cliques, modules, context.recipe(options.layer), usable.notes)


def run(context: Context, options: Options) -> Result:
    gammas = sorted({*_PREVIEW, options.gamma})
    mined = _mine(context, options, gammas[0], context.progress.part(0, 0.7))
    preview = module_report.preview_table({
        gamma: merge_cliques(mined.cliques, gamma, options.beta, options.min_size, context.progress)
        for gamma in gammas
    })  # fmt: skip
    outputs = mined.apply(context.everyone)
    whole = context.everyone.layer(options.layer)
    background = gene_background(whole.features, mined.layer.names)
    enrichment = module_report.enrichment_table(
        mined.modules,
        whole.features,
        background,
        options.collections,
        context.progress.part(0.7, 1, "Describing the modules"),
    )
    figures = [module_report.preview_figure(preview.frame, options.gamma)]
    if mined.modules:
        mined_in = context.cases(layers=[options.layer])
        figures.append(module_report.eigengene_figure(mined.eigengenes(mined_in)))
    return Result(
        finding=_finding(mined, options, preview.frame),
        methods=_methods(mined, options),
        tables=(
            module_report.summary_table(mined.modules, enrichment.frame),
            module_report.members_table(mined.modules, mined.layer),
            enrichment,
            preview,
            module_report.eigengene_table(outputs.variables),
        ),
        figures=tuple(figures),
        notes=(*mined.notes, *_one_gene_notes(mined.modules, whole, background)),
        references=("zhang-huang-2014", "han-2019"),
        outputs=outputs,
    )


def _one_gene_notes(modules: list[Module], layer: Layer, background: Background) -> list[str]:
    alone = [
        number
        for number, module in enumerate(modules, 1)
        if background.marked(layer.features.find(module.genes)).sum() == 1
    ]
    note = f"Modules made of one gene's own transcripts or probes: {listed(alone, 12)}."
    return [note] if alone else []


def _finding(mined: Mined, options: Options, preview: pd.DataFrame) -> str:
    sizes, total = [len(module.genes) for module in mined.modules], len(mined.layer.names)
    at = f"γ = {options.gamma:g}"
    if not sizes:
        working = preview[preview["modules"] > 0]
        remedy = (
            f"γ = {working['gamma'].iloc[-1]:g} would give {working['modules'].iloc[-1]}, and the "
            "preview shows lower values."
            if len(working)
            else "No γ in the preview gives one: try a smaller module size or a lower λ."
        )
        plain = " Turning off normalisation may also help." if options.normalise else ""
        return f"No module of {options.min_size} genes or more was found at {at}. {remedy}{plain}"
    if sizes[0] > _GIANT * total:
        return (
            f"One giant module holds {sizes[0]:,} of the {total:,} genes"
            + (f", beside {len(sizes) - 1} smaller" if sizes[1:] else "")
            + ". A single influence, such as a batch, the tissue or unnormalised data, may drive "
            "most genes. Correct for it, or raise γ or λ."
        )
    covered = len({gene for module in mined.modules for gene in module.genes})
    count = f"{len(sizes)} modules of {sizes[-1]:,} to {sizes[0]:,} genes were"
    return (
        f"{count if sizes[1:] else 'One module was'} found at {at}, with {covered:,} of the "
        f"{total:,} genes. Later steps can use the eigengenes as a layer or as variables."
    )


def _methods(mined: Mined, options: Options) -> str:
    weights = f"{'signed' if options.signed else 'absolute'} {options.correlation.title()}"
    normalised = ", divided by the root of the two genes' summed weights" * options.normalise
    sets = (
        " Modules were tested for over-representation of gene sets by one-sided Fisher tests "
        "against the network's genes, with Benjamini-Hochberg q-values within each module."
    )
    return (
        f"Co-expression modules among {len(mined.layer.names):,} features of '{mined.layer.name}' "
        f"({log2_wording(mined.layer.scale)}) in {len(mined.layer.columns):,} samples were mined "
        f"by lmQCM on {weights} correlations{normalised} (γ = {options.gamma:g}, "
        f"λ = {options.density_lambda:g}, t = {options.density_t:g}, β = {options.beta:g}, "
        f"at least {options.min_size} genes). No outcome was used. An eigengene is the first "
        "principal component of a module's z-scored genes, scaled to SD 1 and signed to rise with "
        "most of them; means, SDs and loadings were frozen for other patients."
    ) + (sets if options.collections and mined.modules else "")


ANALYSIS = Analysis(
    title="Co-expression modules",
    family="Subtypes",
    summary="Which genes rise and fall together, and how active is each such module in each "
    "patient?",
    options=Options,
    run=run,
    fit=fit,
    learns="data",
    gives=("variables", "genes", "layer"),
    needs=("layer",),
    handles_reuse=True,
)
