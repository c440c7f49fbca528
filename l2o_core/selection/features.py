"""Numbers that describe an instance, given as nodes [node, 2], or [node, 3] for a CVRP with its depot first."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from l2o_core.jit import Floats, Ints, kernel

NEIGHBOURS = 10
MOST_NODES = 2000  # a larger instance is described by an even sample of its nodes


@kernel
def _survey(x: Floats, y: Floats, nearest: Floats, tree: Floats, parents: Ints, far: Floats) -> tuple[float, float]:
    """One pass of Prim's algorithm over all pairs. Returns the mean distance and the mean square.

    It fills each node's distances to its nearest neighbours, in order, its edge to its parent, and its mean distance.
    """
    n, node, mean, square = len(x), 0, 0.0, 0.0
    row, open_cost, done = np.empty(n, np.float32), np.full(n, 9, np.float32), np.zeros(n, np.bool_)
    for _ in range(n):
        done[node], open_cost[node], own, own_square = True, 9, np.float32(0), np.float32(0)
        for j in range(n):
            squared = (x[j] - x[node]) ** 2 + (y[j] - y[node]) ** 2
            row[j] = np.sqrt(squared)
            own, own_square = own + row[j], own_square + squared
        far[node], mean, square, row[node] = own / n, mean + float(own) / n**2, square + float(own_square) / n**2, 9
        following, kept = node, nearest[node]
        for j in range(n):
            if row[j] < kept[-1]:
                slot = len(kept) - 1
                while slot and kept[slot - 1] > row[j]:
                    kept[slot], slot = kept[slot - 1], slot - 1
                kept[slot] = row[j]
            if not done[j] and row[j] < open_cost[j]:
                open_cost[j], tree[j], parents[j] = row[j], row[j], node
            following = j if open_cost[j] < open_cost[following] else following
        node = following
    return mean, square


def _ratio(a: float | np.floating, b: float | np.floating) -> float:
    return float(a / (b + 1e-9))


def _variation(values: Floats) -> float:
    return _ratio(values.std(), values.mean())


def described(nodes: Floats) -> tuple[list[float], list[float]]:
    """The cheap features, and those that selector+ adds to them. The nodes lie in the unit square."""
    count, nodes = len(nodes), nodes[np.linspace(0, len(nodes) - 1, min(len(nodes), MOST_NODES)).astype(int)]
    n, xy = len(nodes), nodes[:, :2].astype(float)
    nearest = np.full((n, min(NEIGHBOURS, n - 1)), 9, np.float32)
    tree, parents, far = np.zeros(n), np.zeros(n, np.int64), np.empty(n)
    x, y = np.ascontiguousarray(xy.T, np.float32)
    mean, square = _survey(x, y, nearest, tree, parents, far)
    first, fifth, tenth = (nearest[:, min(k, n - 2)].astype(float) for k in (0, 4, 9))
    edges, length, root = np.sort(tree[1:]), tree.sum(), math.sqrt(n)

    def grid(side: int) -> list[float]:
        shares = np.bincount((xy * side).astype(int).clip(0, side - 1) @ [side, 1]) / n
        return [np.count_nonzero(shares) / side**2, -float(shares @ np.log(shares + 1e-30)) / math.log(side**2)]

    narrow, wide = np.linalg.eigvalsh(np.cov(xy.T))
    cheap = [count, mean, math.sqrt(max(square - mean**2, 0)), first.mean() * root, _variation(first)]
    cheap += [fifth.mean() * root, _variation(fifth), length / root, _variation(edges), edges[-1], *grid(8)]
    cheap += [_ratio(narrow, wide)]
    logs, median = np.log(tenth + 1e-4), np.median(edges)
    more = [logs.mean(), logs.std(), *np.log(np.quantile(tenth, [0.1, 0.5, 0.9]) * root + 1e-3), *grid(3), *grid(20)]
    more += [
        math.log(length + 1e-3),
        math.log(median + 1e-4),
        _variation(far),
        far.min(),
        _ratio(first.mean(), tenth.mean()),
    ]
    more += [_ratio(edges[-k:].sum(), length) for k in (1, 3, 10)]
    more += [math.log1p(np.count_nonzero(edges > limit)) for limit in (0.05, 0.15)]
    more += [_ratio(edges[edges < limit].sum(), length) for limit in (0.01, 0.025)]
    more += [math.log1p(np.count_nonzero(tree > 1.5 * np.maximum(fifth, fifth[parents])))]
    if nodes.shape[1] > 2:
        loads, away = nodes[1:, 2].astype(float), np.linalg.norm(xy[1:] - xy[0], axis=1)
        per_route, radial = min(_ratio(1, loads.mean()), count), 2 * loads @ away
        cheap += [per_route, _variation(loads), loads.mean() * (count - 1), away.mean(), away.std()]
        cheap += [float(np.linalg.norm(xy[0] - xy[1:].mean(axis=0))), _ratio(radial, length)]
        heading = np.linalg.norm(((xy[1:] - xy[0]) / (away[:, None] + 1e-9)).mean(axis=0))
        more += [math.log(per_route), math.log(loads.sum() + 1e-3), _ratio(radial, radial + length), float(heading)]
        more += [away.min(), away.max(), math.log(per_route / (30 + count / 5) * 5), float(np.abs(xy[0] - 0.5).max())]
    return cheap, more


def cheap(nodes: Floats) -> Floats:
    return np.array(described(nodes)[0])


def rich(nodes: Floats) -> Floats:
    return np.concatenate(described(nodes))


def spaced(nodes: Floats, ranks: Sequence[int]) -> Floats:
    """The nodes, and each one's log distance to its k-th nearest for each k of `ranks`, in units of an even spacing."""
    if not ranks:
        return nodes
    xy, n = nodes[:, :2], len(nodes)
    distances = scipy.spatial.KDTree(xy).query(xy, [min(k + 1, n) for k in ranks])[0]
    return np.hstack([nodes, np.log(distances * math.sqrt(n) + 0.05)], dtype=np.float32)


def manual(nodes: Floats) -> Floats:
    """The paper's hand-made features, as the authors' code computes them, which leaves out the last cluster."""
    from sklearn.cluster import HDBSCAN

    xy, n = nodes[:, :2].astype(float), len(nodes)
    distances, centre, labels = (
        scipy.spatial.distance.cdist(xy, xy),
        xy.mean(axis=0),
        HDBSCAN(copy=True).fit_predict(xy),
    )
    unused = np.count_nonzero(np.bincount(np.rint(100 * distances).astype(int).ravel()) == 0)
    radii = [np.linalg.norm(xy[labels == k] - xy[labels == k].mean(axis=0)) for k in range(labels.max())]
    features = [distances.std(), *centre, np.linalg.norm(xy - centre, axis=1).mean(), unused]
    features += [
        np.partition(distances, 1)[:, 1].std(),
        max(labels.max(), 0) / n,
        (labels < 0).mean(),
        np.mean(radii or 0),
    ]
    return np.array(features + ([nodes[:, 2].mean(), nodes[:, 2].std()] if nodes.shape[1] > 2 else []))
