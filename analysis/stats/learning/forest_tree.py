"""Growing one survival tree: log-rank splits and Nelson-Aalen leaves.

Patients are numbered by falling time and stay in that order within each node, so one sweep down a
node builds its risk sets. Every candidate cut of every candidate feature is a lane of that sweep.
"""

from typing import NamedTuple

import numpy as np

from analysis.stats.jit import kernel
from analysis.stats.learning.forest_model import LEAF

_LANE_MULTIPLE = 16


class Training(NamedTuple):
    ranks: np.ndarray  # features × patients; equal values share a rank
    stage: np.ndarray  # equal for equal times
    event: np.ndarray
    later_times: np.ndarray  # how many of the times that mortality sums over are not earlier
    interval: np.ndarray  # the first stored time that is not earlier
    sample_size: int
    candidates: int
    cuts: int
    node_size: int
    smallest_leaf: int


class Room(NamedTuple):
    """Working arrays, which a run of trees shares."""

    random: np.ndarray
    rows: np.ndarray
    spare: np.ndarray
    features: np.ndarray
    seen: np.ndarray
    spans: np.ndarray  # nodes × 2: each node's stretch of `rows`
    by_row: np.ndarray  # 3 × patients: see `_weigh_rows`
    values: np.ndarray  # patients × candidates
    lane_feature: np.ndarray
    lane_cut: np.ndarray
    sums: np.ndarray  # 3 × lanes: patients on the left, observed − expected deaths, variance


class Tree(NamedTuple):
    in_bag: np.ndarray
    nodes: np.ndarray  # feature, child, and the patients just below and just above the cut
    leaves: np.ndarray  # mortality, then the hazard added in each interval


def room_for(training: Training) -> Room:
    features, patients = training.ranks.shape
    lanes = -(-training.candidates * training.cuts // _LANE_MULTIPLE) * _LANE_MULTIPLE
    return Room(
        np.zeros(1, np.uint64),
        np.empty(patients, np.uint32),
        np.empty(patients + 1, np.uint32),
        np.empty(features, np.uint32),
        np.zeros(patients, np.bool_),
        np.empty((2 * patients, 2), np.int64),
        np.empty((3, patients), np.float32),
        np.empty((patients, training.candidates), np.uint32),
        np.zeros(lanes, np.uint32),
        np.zeros(lanes, np.uint32),
        np.empty((3, lanes), np.float32),
    )


@kernel
def _draw(random: np.ndarray, pool: np.ndarray, size: int, count: int) -> None:
    """Bring `count` of the first `size` of `pool` to the front, by Steele's SplitMix64."""
    for k in range(count):
        z = random[0] = random[0] + np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        other = np.uint64(k) + ((z >> np.uint64(32)) * np.uint64(size - k) >> np.uint64(32))
        pool[k], pool[other] = pool[other], pool[k]


@kernel
def _weigh_rows(
    stage: np.ndarray, event: np.ndarray, rows: np.ndarray, by_row: np.ndarray
) -> float:
    """For each row its log-rank score; and, at the last row of each time, the hazard d/n and the
    variance's factor d(n − d)/(n²(n − 1)). Returns the node's whole hazard."""
    deaths = 0
    for r in range(len(rows)):
        deaths += event[rows[r]]
        by_row[1, r] = by_row[2, r] = 0
        if deaths and (r + 1 == len(rows) or stage[rows[r + 1]] != stage[rows[r]]):
            n = r + 1.0
            by_row[1, r] = deaths / n
            by_row[2, r] = deaths * (n - deaths) / (n * n * max(n - 1, 1.0))
            deaths = 0
    hazard = 0.0
    for r in range(len(rows) - 1, -1, -1):
        hazard += by_row[1, r]
        by_row[0, r] = event[rows[r]] - hazard
    return hazard


@kernel
def _draw_cuts(training: Training, room: Room, rows: np.ndarray) -> None:
    """Each candidate feature's cuts, from its distinct values in the node other than the top."""
    ranks, seen, distinct, values = training.ranks, room.seen, room.spare, room.values
    _draw(room.random, room.features, len(room.features), training.candidates)
    for candidate in range(training.candidates):
        feature, count, top = room.features[candidate], 0, np.uint32(0)
        for r in range(len(rows)):
            rank = values[r, candidate] = ranks[feature, rows[r]]
            distinct[np.uint64(count)] = rank
            count += not seen[rank]
            seen[rank] = True
            top = max(top, rank)
        lower = count - 1
        for k in range(lower + 1):
            seen[distinct[k]] = False
            if distinct[k] == top:
                distinct[k], distinct[lower] = distinct[lower], top
                seen[distinct[k]] = False
        _draw(room.random, distinct, lower, min(training.cuts, lower))
        for k in range(training.cuts):
            room.lane_feature[candidate * training.cuts + k] = candidate
            room.lane_cut[candidate * training.cuts + k] = distinct[min(k, lower)]


@kernel
def _best_lane(training: Training, room: Room, size: int) -> int:
    """The cut with the largest log-rank |z|, or −1 if none is allowed."""
    values, lane_feature, lane_cut = room.values, room.lane_feature, room.lane_cut
    left, excess, variance = room.sums[0], room.sums[1], room.sums[2]
    for lane in range(len(left)):
        left[lane] = excess[lane] = variance[lane] = 0
    for r in range(size):
        score, factor, at_risk = room.by_row[0, r], room.by_row[2, r], np.float32(r + 1)
        for lane in range(len(left)):
            goes_left = np.float32(values[r, lane_feature[lane]] <= lane_cut[lane])
            count = left[lane] = left[lane] + goes_left
            excess[lane] += goes_left * score
            variance[lane] += factor * count * (at_risk - count)
    best, largest = -1, -1.0
    for lane in range(training.candidates * training.cuts):
        allowed = min(left[lane], size - left[lane]) >= training.smallest_leaf
        if (
            allowed
            and variance[lane] > 0
            and excess[lane] * excess[lane] > largest * variance[lane]
        ):
            best, largest = lane, excess[lane] * excess[lane] / variance[lane]
    return best


@kernel
def _divide(room: Room, rows: np.ndarray, lane: int, node: np.ndarray) -> int:
    """Put the left child's rows first, keeping their order, and return their number."""
    candidate, cut = room.lane_feature[lane], room.lane_cut[lane]
    left = right = 0
    nearest = len(room.rows)
    node[0] = room.features[candidate]
    for r in range(len(rows)):
        row, rank = rows[r], room.values[r, candidate]
        rows[left] = room.spare[right] = row
        left += rank <= cut
        right += rank > cut
        if rank == cut:
            node[2] = row
        if (cut < rank) & (rank < nearest):
            nearest, node[3] = rank, row
    for r in range(right):
        rows[left + r] = room.spare[r]
    return left


@kernel
def grow_tree(training: Training, room: Room, tree: Tree) -> int:
    """Grow from the seed in `room.random` into `tree`, which starts as zeros. Returns the nodes."""
    order, spans = room.rows, room.spans
    for k in range(len(room.features)):
        room.features[k] = k
    for k in range(len(order)):
        order[k] = k
    _draw(room.random, order, len(order), training.sample_size)
    for k in range(training.sample_size):
        tree.in_bag[order[k]] = True
    size = 0
    for k in range(len(order)):
        order[size] = k
        size += tree.in_bag[k]
    spans[0, 0], spans[0, 1] = 0, size
    node, nodes, leaves = 0, 1, 0
    while node < nodes:
        start, end = spans[node, 0], spans[node, 1]
        rows, lane = order[start:end], -1
        hazard = _weigh_rows(training.stage, training.event, rows, room.by_row)
        if hazard > 0 and len(rows) >= 2 * training.node_size:
            _draw_cuts(training, room, rows)
            lane = _best_lane(training, room, len(rows))
        if lane >= 0:
            middle = start + _divide(room, rows, lane, tree.nodes[node])
            tree.nodes[node, 1] = nodes
            spans[nodes, 0], spans[nodes, 1] = start, middle
            spans[nodes + 1, 0], spans[nodes + 1, 1] = middle, end
            nodes += 2
        else:
            tree.nodes[node, 0], tree.nodes[node, 1] = LEAF, leaves
            for r in range(len(rows)):
                tree.leaves[leaves, 0] += room.by_row[1, r] * training.later_times[rows[r]]
                tree.leaves[leaves, 1 + training.interval[rows[r]]] += room.by_row[1, r]
            leaves += 1
        node += 1
    return nodes
