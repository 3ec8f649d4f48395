"""The gene table behind a list: the rule that selects from it, and what later steps read."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.data.features import Features
from analysis.data.genes import identify
from analysis.options import option
from analysis.steps.frame.context import Context

SELECT = option("q", "Select genes by", "q is the false discovery rate; p is not corrected.")
LEVEL = option(0.05, "Below", "The genes below this make the step's list.", gt=0, le=1)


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
