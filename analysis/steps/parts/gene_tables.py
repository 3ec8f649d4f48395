"""Reading the gene table behind a list, and drawing it as a volcano plot."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.data.features import Features
from analysis.data.genes import identify
from analysis.results.figures import GREY, Axis, Figure, Mark, Plot, Points
from analysis.steps.frame.context import Context

_NAMED_POINTS = 5


def symbols_of(features: Features) -> np.ndarray:
    """Today's symbols; for a probe that has none, the text of its annotation."""
    if not features.genes:
        return features.identities.symbol
    label_of, labels = pd.factorize(np.array(features.genes, dtype=object))
    symbols = identify(labels.tolist()).symbol
    return np.where(symbols == "", labels, symbols)[label_of]


def source_step(context: Context, reference: Sequence[str] | str | None) -> str | None:
    """The id of the step that made a gene list; None for a panel or typed names."""
    step_id = reference.partition(".")[0] if isinstance(reference, str) else None
    return step_id if step_id in context.chain.steps else None


def variable_step(context: Context, name: str) -> str | None:
    """The id of the earlier step that made a variable; None for a clinical column or a gene."""
    return next((step.id for step in context.upstream if name.startswith(f"{step.id}.")), None)


def tested_genes(context: Context, reference: Sequence[str] | str) -> tuple[str, ...]:
    """The genes that had a chance to be in a list; empty where that is not known."""
    if background := context.genes(reference).background:
        return background
    step_id = source_step(context, reference)
    main = context.outputs(step_id).genes.get("") if step_id else None
    if main is None or main.statistics is None or "p" not in main.statistics:
        return ()
    return tuple(main.statistics["gene"][main.statistics["p"].notna()])


def directions(table: pd.DataFrame | None) -> pd.Series | None:
    """+1 for a gene that goes with the cases or with early events, and −1 for the opposite."""
    for column in ("beta", "statistic"):
        if table is not None and column in table:
            return pd.Series(np.sign(table[column].to_numpy(dtype=float)), index=table["gene"])
    return None


def volcano_figure(
    table: pd.DataFrame, effect: str, label: str, hits: np.ndarray, caption: str = ""
) -> Figure:
    """`table` has the columns gene, p and `effect`, with the smallest p first."""
    x, p = table[effect].to_numpy(dtype=float), table["p"].to_numpy(dtype=float)
    y, names = -np.log10(np.maximum(p, 1e-300)), table["gene"].to_numpy()
    marks: list[Mark] = []
    for members, legend, colour in (
        (~hits, "Not selected", GREY),
        (hits & (x < 0), "Lower", 0),
        (hits & (x >= 0), "Higher", 1),
    ):
        shown = members & np.isfinite(x + y)
        if count := int(shown.sum()):
            named = tuple(range(min(count, _NAMED_POINTS))) if colour != GREY else ()
            title = f"{legend} ({count:,})"
            marks.append(
                Points(x[shown], y[shown], title, colour, names=tuple(names[shown]), annotate=named)
            )
    plot = Plot(tuple(marks), Axis(label), Axis("−log10 p"), points_are="genes")
    return Figure("volcano", "Volcano plot", (plot,), caption)
