"""Local maximal quasi-clique merging (Zhang and Huang 2014), as R's lmQCM 0.2.4 does it."""

from dataclasses import dataclass

import numpy as np

from analysis.stats.jit import kernel
from analysis.work import Progress

_TAKEN = -(2**62)  # The sum given to a gene that is already inside, so that it never wins again.


@dataclass(frozen=True)
class Clique:
    """Genes grown from one seed edge, and that edge's weight as a share of the heaviest."""

    genes: np.ndarray
    seed_share: float


def grow_cliques(
    weights: np.ndarray,
    gamma: float,
    lambda_: float = 1.0,
    t: float = 1.0,
    progress: Progress | None = None,
) -> list[Clique]:
    """The quasi-cliques of a `gene_network`, by falling seed weight down to `gamma`.

    γ only ends the list, so one run at a low γ holds the cliques of every higher one.
    """
    watch = progress or Progress()
    if len(weights) < 2:
        return []
    partner = weights.argmax(axis=1)
    heaviest = weights[np.arange(len(weights)), partner]
    seeds = np.flatnonzero((heaviest == heaviest[partner]) & (heaviest > 0))
    seeds = seeds[np.argsort(-heaviest[seeds], kind="stable")]
    shares = heaviest[seeds] / max(heaviest.max(), 1)
    seeds = seeds[shares >= gamma]
    covered = np.zeros(len(weights), bool)
    cliques = []
    for place, gene in enumerate(seeds):
        if not (covered[gene] or covered[partner[gene]]):
            watch.report(place / len(seeds))
            genes = _grow(weights, gene, partner[gene], float(lambda_), float(t))
            covered[genes] = True
            cliques.append(Clique(genes, float(shares[place])))
    return cliques


@kernel
def _grow(weights: np.ndarray, first: int, second: int, lambda_: float, t: float) -> np.ndarray:
    count = len(weights)
    members = np.empty(count, np.int64)
    sums = np.zeros(count, np.int64)  # Each gene's weight to the members.
    size, inner, gene = 0, 0, first
    while True:
        inner += sums[gene]
        members[size] = gene
        size += 1
        sums[gene] = _TAKEN
        row, best = weights[gene], _TAKEN
        for other in range(count):
            total = sums[other] + row[other]
            sums[other] = total
            best = max(best, total)
        if size == 1:
            gene = second
            continue
        density = inner / (size * (size - 1) / 2)
        if size == count or best / size < (1 - 1 / (2 * lambda_ * (size + t))) * density:
            return members[:size].copy()
        gene = 0
        while sums[gene] != best:
            gene += 1


def merge_cliques(
    cliques: list[Clique],
    gamma: float,
    beta: float = 0.4,
    min_size: int = 10,
    progress: Progress | None = None,
) -> list[np.ndarray]:
    """The modules at `gamma`, largest first, each as rising gene indices. They may overlap."""
    watch = progress or Progress()
    sets = [_bits(c.genes) for c in cliques if c.seed_share >= gamma and len(c.genes) >= min_size]
    while True:
        waiting, merged = sorted(sets, key=int.bit_count, reverse=True), []
        while waiting:
            watch.check()
            module, waiting = _absorb(waiting[0], waiting[1:], beta)
            merged.append(module)
        if len(merged) == len(sets):
            return [_indices(module) for module in merged]
        sets = merged


def _absorb(module: int, later: list[int], beta: float) -> tuple[int, list[int]]:
    left = []
    for other in later:
        common = module & other
        if common and common.bit_count() >= beta * min(module.bit_count(), other.bit_count()):
            module |= other
        else:
            left.append(other)
    return module, left


def _bits(genes: np.ndarray) -> int:
    present = np.zeros(genes.max() + 1, bool)
    present[genes] = True
    return int.from_bytes(np.packbits(present, bitorder="little").tobytes(), "little")


def _indices(bits: int) -> np.ndarray:
    packed = np.frombuffer(bits.to_bytes(bits.bit_length() // 8 + 1, "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))
