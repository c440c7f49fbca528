"""Clarke and Wright's (1964) savings, plain and with random parameters. Nothing here is learned."""

import numpy as np
from scipy.spatial import KDTree

from l2o_core.jit import Floats, Ints, kernel
from l2o_core.routing.instance import Instance
from l2o_core.routing.plus.fragments import Fragments, after, can_join, join, start, walk

_NEIGHBOURS = 100


@kernel
def _merge(initial: Fragments, pairs: Ints, order: Ints) -> Ints:
    """Make each join that still fits, then tie every open end to the depot."""
    state = after(initial, pairs[:0])
    joins, made = np.zeros((2 * len(state.free), 2), np.int64), 0
    for k in order:
        if can_join(state, pairs[k, 0], pairs[k, 1]):
            join(state, pairs[k, 0], pairs[k, 1])
            joins[made, 0], joins[made, 1] = pairs[k, 0], pairs[k, 1]
            made += 1
    for row in range(len(state.free)):
        for _ in range(state.free[row]):
            joins[made, 0] = row
            made += 1
    return joins[:made]


def _pairs(xy: Floats, neighbours: int) -> Ints:
    """Each customer with its nearest ones, every pair once."""
    n = len(xy)
    near = 1 + KDTree(xy[1:]).query(xy[1:], range(1, min(neighbours + 1, n - 1) + 1))[1]
    own = np.arange(1, n)[:, None]
    codes = np.sort(np.minimum(own, near) * n + np.maximum(own, near), axis=None)
    return np.column_stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], n))


def savings(instance: Instance, rng: np.random.Generator, runs: int = 1) -> Ints:
    """The best of `runs` solutions, the first by the plain saving r_i + r_j - d_ij, with r the way to the depot.

    Later runs draw a weight for d_ij (Gaskell, 1967), for |r_i - r_j| (Paessens, 1988) and for the two demands
    (Altinel and Öncan, 2005). In a TSP the most central node plays the depot, and routes that remain are chained.
    """
    tour = instance.kind == "tsp"
    if tour:
        hub = np.hypot(*(instance.plane - instance.plane.mean(axis=0)).T).argmin()
        nodes = np.roll(np.arange(instance.size), -hub)
        state, rows = start(Instance(instance.plane[nodes], np.zeros(instance.size, np.int64), 1))
        rows = nodes[rows]
    else:
        state, rows = start(instance)
    pairs = _pairs(state.xy, max(_NEIGHBOURS, tour * 10**6 // instance.size))
    radius, (i, j) = np.hypot(*(state.xy - state.xy[0]).T), pairs.T
    demand = state.load * radius.mean() / max(state.load.mean(), 1)
    terms = [radius[i] + radius[j], -np.hypot(*(state.xy[i] - state.xy[j]).T), abs(radius[i] - radius[j])]
    terms_array = np.array([*terms, (demand[i] + demand[j]) / 10])
    best, least = pairs, np.inf
    for run in range(runs):
        saving = (rng.uniform((1, 0.4, 0, 0), (1, 2, 1, 1)) if run else np.array([1.0, 1, 0, 0])) @ terms_array
        joins = _merge(state, pairs, np.argsort(-saving)[: np.count_nonzero(saving > 0)])
        if (score := instance.score(*rows[joins].T)) < least:
            best, least = joins, float(score)
    order = walk(best, len(rows))
    return rows[np.r_[0, order[order > 0]] if tour else order]
