"""Gene sets set against a layer: its genes as the background, and over-representation in a list."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.data.features import Features
from analysis.data.gene_sets import GeneSets, gene_keys
from analysis.results.tables import Column
from analysis.stats.groups.enrichment import over_representation
from analysis.stats.multiplicity import benjamini_hochberg

_PREFIXES = {
    "HALLMARK": "Hallmark",
    "REACTOME": "Reactome",
    "GOBP": "GO",
    "GOCC": "GO",
    "GOMF": "GO",
}
SET_COLUMNS = {
    "set": Column("Gene set", "text"),
    "size": Column("Genes measured", "count"),
    "overlap": Column("In the list", "count"),
    "expected": Column("By chance"),
    "fold_enrichment": Column("Ratio"),
}


@dataclass(frozen=True, eq=False)
class Background:
    """The genes that could have been found, each once however many probes measure it."""

    keys: list[str]
    symbols: np.ndarray
    # Pairs of a feature's position and its gene's place in `keys`. A probe may have several.
    feature: np.ndarray
    gene: np.ndarray

    @classmethod
    def of(cls, features: Features, tested: np.ndarray | None = None) -> "Background":
        """`tested` holds positions; without it every feature counts."""
        positions = np.arange(len(features)) if tested is None else np.sort(tested)
        labels = np.array(features.genes or features.names, dtype=object)[positions]
        label_of, distinct = pd.factorize(labels)
        split = _annotated_genes if features.genes else lambda name: [name]
        named = pd.Series([split(label) for label in distinct], dtype=object).explode().dropna()
        named = named.sort_values(kind="stable")
        keys, first, gene = np.unique(gene_keys(named.tolist()), True, True)
        pairs = pd.DataFrame({"label": label_of, "feature": positions}).merge(
            pd.DataFrame({"label": named.index, "gene": gene}).drop_duplicates(), on="label"
        )
        feature, gene = (
            pairs.sort_values("feature", kind="stable")[["feature", "gene"]].to_numpy().T
        )
        return cls(keys.tolist(), named.to_numpy()[first], feature, gene)

    def marked(self, positions: np.ndarray) -> np.ndarray:
        """A mask of the genes that these features measure."""
        mask = np.zeros(len(self.keys), dtype=bool)
        mask[self.gene[np.isin(self.feature, positions)]] = True
        return mask


@dataclass(frozen=True, eq=False)
class MeasuredSets:
    """The sets that can be tested against a background, as places among its genes."""

    background: Background
    names: pd.DataFrame  # set, collection, size
    members: list[np.ndarray]
    untested: list[str]  # The user's own sets that have too few measured genes, or all of them.
    built_in: list[str]  # The labels of the built-in collections.

    @classmethod
    def of(
        cls,
        collections: Sequence[GeneSets],
        background: Background,
        fewest: int = 10,
        most: int = 500,
    ) -> "MeasuredSets":
        """The size limits weed the built-in collections; a set of the user's needs two genes."""
        rows, members, untested = [], [], []
        for sets in collections:
            low, high = (fewest, most) if sets.built_in else (2, len(background.keys))
            for name, places in sets.among(background.keys).items():
                if low <= len(places) <= min(high, len(background.keys) - 1):
                    rows.append((name, sets.label, len(places)))
                    members.append(places)
                elif not sets.built_in:
                    untested.append(name)
        names = pd.DataFrame(rows, columns=["set", "collection", "size"])
        return cls(
            background, names, members, untested, [c.label for c in collections if c.built_in]
        )

    def over_represented(self, positions: np.ndarray, below: float = np.inf) -> pd.DataFrame:
        """The overlap with the features at `positions` of each set with q `below`, best first."""
        hits = self.background.marked(positions)
        found = over_representation(hits, self.members)
        frame = self.names.assign(
            overlap=found.observed,
            expected=found.expected,
            fold_enrichment=found.observed / np.where(found.expected > 0, found.expected, np.nan),
            p=found.p,
            q=benjamini_hochberg(found.p),
        )
        frame = frame[~(frame["q"] >= below)]
        members = (self.members[row] for row in frame.index)
        shared = (self.background.symbols[places[hits[places]]] for places in members)
        frame = frame.assign(genes=[", ".join(sorted(genes)) for genes in shared])
        return frame.sort_values(["p", "set"], ignore_index=True)


def set_words(name: str) -> str:
    """HALLMARK_G2M_CHECKPOINT as "Hallmark: G2M CHECKPOINT", which can wrap in a table."""
    prefix, _, rest = name.partition("_")
    return (
        f"{_PREFIXES[prefix]}: {rest.replace('_', ' ')}" if prefix in _PREFIXES and rest else name
    )


def set_label(name: str, longest: int) -> str:
    """For a figure."""
    text = set_words(name)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _annotated_genes(annotation: str) -> list[str]:
    """The genes of a probe: `A;A;B` on Illumina's arrays, `A /// B` on Affymetrix's."""
    return sorted({cell.strip() for cell in annotation.replace("///", ";").split(";")} - {""})
