"""A layer's feature names, and finding a gene among them under any of its names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.data.genes import Identities, identify

ABSENT = -1
AMBIGUOUS = -2


@dataclass(frozen=True, eq=False)
class Features:
    """Shared by every view of a layer, so that the look-up tables are built once."""

    names: tuple[str, ...]
    genes: tuple[str, ...] = ()  # For probes: the gene that the user's annotation gives to each.
    merge_rule: str = ""
    merged: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def identities(self) -> Identities:
        return identify(self.genes or self.names)

    def take(self, positions: np.ndarray) -> "Features":
        names = tuple(self.names[i] for i in positions)
        genes = tuple(self.genes[i] for i in positions) if self.genes else ()
        return Features(names, genes, self.merge_rule, self.merged)

    def find(self, names: Sequence[str]) -> np.ndarray:
        """Each name's position: by spelling, else as the same gene, else ABSENT or AMBIGUOUS."""
        positions = np.array([self._by_name.get(name, ABSENT) for name in names], dtype=np.intp)
        if unfound := np.flatnonzero(positions == ABSENT).tolist():
            wanted = [names[i] for i in unfound]
            for i, name, entrez in zip(unfound, wanted, identify(wanted).entrez, strict=True):
                folded = self._by_folded_name.get(name.strip().casefold(), ABSENT)
                positions[i] = self._by_gene.get(int(entrez), folded)
        return positions

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _by_folded_name(self) -> dict[str, int]:
        found: dict[str, int] = {}
        for position, name in enumerate(self.names):
            found[name.casefold()] = AMBIGUOUS if name.casefold() in found else position
        return found

    @cached_property
    def _by_gene(self) -> dict[int, int]:
        """The row that names each gene most directly; two equally direct rows are ambiguous."""
        found: dict[int, int] = {}
        best: dict[int, int] = {}
        pairs = zip(self.identities.entrez.tolist(), self.identities.rank.tolist(), strict=True)
        for position, (entrez, rank) in enumerate(pairs):
            if entrez and rank <= best.get(entrez, rank):
                found[entrez] = AMBIGUOUS if rank == best.get(entrez) else position
                best[entrez] = rank
        return found
