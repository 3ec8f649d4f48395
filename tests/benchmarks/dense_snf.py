"""Network fusion written plainly in dense NumPy: the tests' reference and the speed baseline."""

import numpy as np

from analysis.stats.networks.spectral import _discretise

EPSILON = np.finfo(float).eps


def affinity(layer, neighbours, mu):
    z = (layer.T - layer.mean(axis=1)) / layer.std(axis=1, ddof=1)
    lengths = (z**2).sum(axis=1)
    distance = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * z @ z.T, 0))
    np.fill_diagonal(distance, 0)
    spacing = np.sort(distance, axis=1)[:, 1 : neighbours + 1].mean(axis=1) + EPSILON
    sd = mu * ((spacing[:, None] + spacing + distance) / 3 + EPSILON)
    return np.exp(-(distance**2) / (2 * sd**2)) / (sd * np.sqrt(2 * np.pi))


def normalise(weights):
    shares = weights / (2 * (weights.sum(axis=1) - np.diag(weights)))[:, None]
    np.fill_diagonal(shares, 0.5)
    return (shares + shares.T) / 2


def fuse(affinities, neighbours, rounds=20):
    status = [normalise(weights) for weights in affinities]
    local = [view.copy() for view in status]
    for view in local:
        np.put_along_axis(view, np.argsort(view, kind="stable")[:, :-neighbours], 0, axis=1)
        view /= view.sum(axis=1, keepdims=True)
    for _ in range(rounds):
        total = sum(status)
        others = [(total - view) / (len(status) - 1) for view in status]
        status = [normalise(s @ other @ s.T) for s, other in zip(local, others, strict=True)]
    return normalise(sum(status) / len(status))


def clusters(network, count):
    scale = 1 / np.sqrt(network.sum(axis=1))
    _, vectors = np.linalg.eigh(np.eye(len(network)) - scale[:, None] * network * scale)
    points = vectors[:, :count]
    return _discretise(points / np.linalg.norm(points, axis=1, keepdims=True))
