"""What the policies see: for each open end a few slots, each holding another end, and scale-free features of them.

Slot 0 holds the fragment's other end. In a CVRP, slot 1 holds the depot. The rest hold ends that may be joined: the
nearest in each quadrant, and the nearest overall. A slot with nothing to hold has the end itself.
"""

import math
from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel, kernel
from l2o_core.routing.plus.fragments import Fragments, can_join, gap

NODE_FEATURES, EDGE_FEATURES = 12, 24
_SCANNED = 2000  # ends to each side along x, which bounds the search where few loads fit together
_TINY = 1e-7
_FAR = 1e30


class Graph(NamedTuple):
    ends: Ints  # the open rows
    slots: Ints  # [end, slot] rows
    sources: Ints  # the same as positions in `ends`; the depot counts as the end itself
    scale: Floats  # [row] the mean distance to the nearest ends that may be joined
    remoteness: Floats  # [end] from 0 for the end nearest row 0 to 1 for the farthest
    nodes: Floats  # [end, feature]
    edges: Floats  # [end * slot, feature]


@kernel
def _fill_slots(state: Fragments, ends: Ints, slots: Ints, scale: Floats) -> None:
    x, y, load = state.xy[ends, 0], state.xy[ends, 1], state.load[ends]
    first = 2 if state.capacity else 1
    k, lightest = slots.shape[1] - first, load.min()
    near, squares = np.empty(k, np.int64), np.empty(k)
    corner, corner_squares = np.empty(4, np.int64), np.empty(4)
    for a in range(len(ends)):
        i, room = ends[a], state.capacity - load[a]
        partner = state.partner[i]
        for s in range(k):
            near[s], squares[s] = i, _FAR
        for q in range(4):
            corner[q], corner_squares[q] = i, _FAR
        for side in range(2 if room >= lightest else 0):
            step, reach = 2 * side - 1, _FAR
            for b in range(a + step, min(len(ends), a + _SCANNED) if side else max(-1, a - _SCANNED), step):
                dx, dy = x[b] - x[a], y[b] - y[a]
                if dx * dx >= reach:
                    break
                square, q = dx * dx + dy * dy, 2 * side + (dy > 0)
                if square >= max(squares[k - 1], corner_squares[q]) or load[b] > room or ends[b] == partner:
                    continue
                if square < corner_squares[q]:
                    corner[q], corner_squares[q] = ends[b], square
                if square < squares[k - 1]:
                    s = k - 1
                    while s > 0 and squares[s - 1] > square:
                        near[s], squares[s] = near[s - 1], squares[s - 1]
                        s -= 1
                    near[s], squares[s] = ends[b], square
                reach = max(squares[k - 1], corner_squares[2 * side], corner_squares[2 * side + 1])
                reach = reach if squares[k - 1] > 0 else 0.0  # a crowd at one address needs no quadrants
        total, count = 0.0, 0
        for s in range(5):
            if squares[s] < _FAR:
                total, count = total + math.sqrt(squares[s]), count + 1
        scale[i] = _TINY + (total / count if count else gap(state.xy, i, 0))
        s = k - 1
        for q in range(4):  # quadrants that the nearest leave out take the last slots that no quadrant needs
            if squares[k - 1] < corner_squares[q] < _FAR:
                while near[s] == corner[0] or near[s] == corner[1] or near[s] == corner[2] or near[s] == corner[3]:
                    s -= 1
                near[s] = corner[q]
        slots[a, 1], slots[a, 0] = 0, partner
        for s in range(k):
            slots[a, first + s] = near[s]


@inner_kernel
def _squash(length: float, scale: float) -> float:
    """From -1 for no length, through 0 at the scale, to 1."""
    return (length - scale) / (length + scale)


@inner_kernel
def describe_edge(state: Fragments, scale: Floats, i: int, j: int, slot: int, out: Floats) -> None:
    """Write the features of the edge from end `i` to `j`, with directions measured from the way to row 0."""
    xy, unit, a, b = state.xy, scale[i], state.partner[i], state.partner[j]
    length, radius = gap(xy, i, j), gap(xy, i, 0) + _TINY
    dx, dy, ux, uy = xy[j, 0] - xy[i, 0], xy[j, 1] - xy[i, 1], xy[0, 0] - xy[i, 0], xy[0, 1] - xy[i, 1]
    cos, sin = (dx * ux + dy * uy) / (radius * (length + _TINY)), (dy * ux - dx * uy) / (radius * (length + _TINY))
    near = min(length / unit, 3.0)
    other = 1.0 if slot > 0 and j > 0 and j != i else 0.0
    out[0], out[1], out[2] = near - 1, 2 * _squash(length, unit / 2), 2 * _squash(length, 8 * unit) + 1
    out[3], out[4], out[5], out[6] = cos, sin, cos * near, sin * near
    out[7], out[8], out[9] = slot == 0, j == 0, j == i
    out[10] = other * 2 * _squash(scale[j], unit)
    out[11], out[12] = state.free[i] - 1.5, other * (state.free[j] - 1.5)
    out[13] = other * _squash(gap(xy, a, b), 2 * unit)
    out[14], out[15] = other * _squash(gap(xy, a, j), 2 * unit), other * _squash(gap(xy, i, b), 2 * unit)
    if state.capacity:
        own = state.load[i] / state.capacity
        both = min(own + other * state.load[j] / state.capacity, 1.0)
        out[16], out[17], out[18] = 2 * own - 1, 3 * both - 1.5, _squash(1 - both, state.mean_demand / 2)
        out[19], out[20], out[21] = _squash(1 - both, 0.1), a == 0, other * (b == 0)
        out[22] = 2 * _squash(length, 0.2 * (radius + gap(xy, j, 0)))
        out[23] = other * _squash(gap(xy, a, 0) + gap(xy, b, 0), radius + gap(xy, j, 0))
    else:
        out[16], out[17] = 2 * cos * sin, cos * cos - sin * sin
        out[18] = (dx * (xy[a, 0] - xy[i, 0]) + dy * (xy[a, 1] - xy[i, 1])) / (length * gap(xy, i, a) + _TINY**2)
        out[19] = (dx * (xy[b, 0] - xy[j, 0]) + dy * (xy[b, 1] - xy[j, 1])) / (length * gap(xy, j, b) + _TINY**2)
        out[20], out[21] = _squash(length, unit / 8), _squash(length, scale[j])
        out[22] = out[23] = 0


@kernel
def edge_features(state: Fragments, ends: Ints, slots: Ints, scale: Floats) -> Floats:
    k = slots.shape[1]
    edges = np.empty((slots.size, EDGE_FEATURES), np.float32)
    for a in range(len(ends)):
        for s in range(k):
            describe_edge(state, scale, ends[a], slots[a, s], s, edges[a * k + s])
    return edges


@kernel
def _node_features(state: Fragments, ends: Ints, scale: Floats) -> Floats:
    """The end's own state, and totals over the whole instance."""
    nodes = np.zeros((len(ends), NODE_FEATURES), np.float32)
    vehicles = fragments = typical = 0.0
    for i in ends:
        share = 1.0 if state.partner[i] == i or state.partner[i] == 0 else 0.5
        fragments, typical = fragments + share, typical + scale[i] / len(ends)
        vehicles += share * state.load[i] / max(state.capacity, 1)
    for a, i in enumerate(ends):
        out, unit = nodes[a], scale[i]
        out[0], out[1], out[2] = 1, 2 * state.free[i] - 3, 2 * _squash(unit, typical)
        out[3], out[4] = _squash(min(fragments, 100), 10), _squash(gap(state.xy, i, state.partner[i]), 3 * unit)
        if state.capacity:
            radius = gap(state.xy, i, 0)
            out[5], out[6] = 2 * _squash(radius, 2 * unit), 2 * _squash(radius, 20 * unit)
            out[7], out[8] = 3 * state.load[i] / state.capacity - 1, state.partner[i] == 0
            out[9], out[10] = 2 * _squash(state.mean_demand, 0.1), 2 * _squash(vehicles / fragments, 0.2)
            out[11] = (2 * (math.ceil(vehicles - 1e-9) - vehicles) - 1) * 5 / (5 + vehicles)
    return nodes


@kernel
def observe(state: Fragments, slot_count: int) -> Graph:
    ends = np.flatnonzero(state.free)
    slots, scale = np.empty((len(ends), slot_count), np.int64), np.ones(len(state.free))
    _fill_slots(state, ends, slots, scale)
    position, sources = np.empty(len(state.free), np.int64), np.empty_like(slots)
    for a in range(len(ends)):
        position[ends[a]] = a
    for a in range(len(ends)):
        for s in range(slot_count):
            sources[a, s] = position[slots[a, s]] if slots[a, s] else a
    nodes, edges = _node_features(state, ends, scale), edge_features(state, ends, slots, scale)
    radius = np.array([gap(state.xy, int(i), 0) for i in ends])
    return Graph(ends, slots, sources, scale, (radius - radius.min()) / (np.ptp(radius) + _TINY), nodes, edges)


@kernel
def allowed(state: Fragments, ends: Ints, slots: Ints) -> Floats:
    """1 for each slot whose join may be made, else 0."""
    mask = np.zeros(slots.shape, np.float32)
    for a in range(len(ends)):
        for s in range(1, slots.shape[1]):
            mask[a, s] = can_join(state, ends[a], slots[a, s])
    return mask
