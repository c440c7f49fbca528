"""A good completion of any partial solution."""

import numpy as np
from scipy.spatial.distance import cdist

from l2o_core.jit import Ints
from l2o_core.routing.plus.fragments import Fragments
from l2o_core.routing.teachers.chained import improve
from l2o_core.routing.teachers.ruin import anneal
from l2o_core.stream import stream_from


def completion(state: Fragments, effort: float, rng: np.random.Generator, heat: float = 2.0) -> Ints:
    """The joins [count, 2] that finish the state, after `effort` steps for each fragment. Needs a distance matrix."""
    rows = np.flatnonzero((state.free > 0) & (state.partner <= np.arange(len(state.free))))
    steps = max(1, round(effort * len(rows)))
    if state.capacity:
        rows = np.r_[0, rows]
        ends = np.column_stack([rows, state.partner[rows]]).ravel()
        distance = cdist(state.xy[ends], state.xy[ends])
        apart = np.where(ends[:, None] * ends > 0, distance, np.inf).reshape(len(rows), 2, -1, 2).min(axis=(1, 3))
        spacing = np.sort(apart[1:, 1:], axis=1)[:, :4].mean()
        nearest = 1 + np.argsort(apart[:, 1:], axis=1)
        loads, stream = state.load[rows], stream_from(rng)
        plan = anneal(distance.astype(np.float32), loads, state.capacity, nearest, heat * spacing, steps, stream)
        joins = np.column_stack([ends[plan ^ 1], ends[np.roll(plan, -1)]])
    else:
        ends = np.array(list(dict.fromkeys(np.column_stack([rows, state.partner[rows]]).ravel())))
        distance = cdist(state.xy[ends], state.xy[ends])
        nearest = np.argsort(distance + np.diag(np.full(len(ends), np.inf)), axis=1)[:, : min(12, len(ends) - 1)]
        fixed = np.argmax(ends == state.partner[ends][:, None], axis=1)
        tour = ends[improve(distance, nearest.copy(), fixed, np.arange(len(ends)), steps, stream_from(rng))]
        joins = np.column_stack([tour, np.roll(tour, -1)])[state.partner[tour] != np.roll(tour, -1)]
    return np.ascontiguousarray(np.sort(joins[joins.any(axis=1)], axis=1)[:, ::-1])
