"""An instance as POMO and ELG see it, and the neighbourhood of one step."""

import math
from typing import Literal, NamedTuple

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel, kernel
from l2o_core.routing.instance import Instance

PLACES = 48  # the local policy's positions, padded: the depot and up to 40 neighbours, then 3 for `fold`
VISITED = 2**62  # in place of a node's demand, so that it never fits
Scaling = Literal["authors", "alike", "none"]
_F = np.float32


class View(NamedTuple):
    xy: Floats  # [node, 2] in the unit square
    demand: Ints  # zeros for a TSP
    capacity: int  # 0 for a TSP
    nearest: Ints  # [node, rank] the customers by distance; no columns if no policy needs them

    def turned(self, symmetry: int) -> View:
        """One of the square's 8 symmetries."""
        xy = np.where([symmetry & 1, symmetry & 2], 1 - self.xy, self.xy)
        return self._replace(xy=np.ascontiguousarray(xy[:, ::-1] if symmetry & 4 else xy))

    def inputs(self) -> Floats:
        """The encoder's: x, y and for a CVRP the demand over the capacity."""
        return np.column_stack([self.xy, self.demand / self.capacity]).astype(_F) if self.capacity else self.xy


def view_of(instance: Instance, neighbours: bool, scaling: Scaling) -> View:
    """The `authors` stretch each axis of a CVRP to fill the square; `alike` keeps its shape, as they do a TSP's."""
    xy, first = instance.xy if scaling == "none" else instance.plane, int(instance.kind == "cvrp")
    if scaling == "authors" and first:
        xy = xy / np.where(xy.max(axis=0) > 0, xy.max(axis=0), 1)
    xy = xy.astype(_F)
    nearest = np.empty((len(xy), instance.size * neighbours), np.uint16)
    for row in range(0, len(xy) * neighbours, 256):
        dx, dy = (axis[row : row + 256, None] - axis[first:] for axis in xy.T)
        keys = (dx * dx + dy * dy).view(np.int32).astype(np.int64) << 16 | np.arange(first, len(xy))  # ties by row
        nearest[row : row + 256] = np.sort(keys, axis=1) & 0xFFFF
    return View(xy, instance.demand if first else np.zeros(len(xy), np.int64), instance.capacity, nearest)


@inner_kernel
def _angle(y: float, x: float) -> float:
    """atan2 to 1e-6, without branches (Abramowitz and Stegun, 4.4.49)."""
    t = min(abs(x), abs(y)) / max(abs(x), abs(y), _F(1e-30))  # type: ignore[operator]
    s = t * t
    tail = _F(-0.0752896400) + s * (_F(0.0429096138) + s * (_F(-0.0161657367) + s * _F(0.0028662257)))
    a = t + t * s * (
        _F(-0.3333314528) + s * (_F(0.1999355085) + s * (_F(-0.1420889944) + s * (_F(0.1065626393) + s * tail)))
    )
    a = _F(math.pi / 2) - a if abs(y) > abs(x) else a
    a = _F(math.pi) - a if x < 0 else a
    return -a if y < 0 else a  # type: ignore[return-value]


@inner_kernel
def look_around(view: View, k: int, at: int, need: Ints, room: int, listed: Ints, features: Floats) -> int:
    """List the depot, if any, and the k nearest valid customers, with the rows distance, angle and demand over load.

    `need` is each node's demand, or `VISITED`. Returns how many are listed.
    """
    first = int(view.capacity > 0)
    count = first
    for rank in range(view.nearest.shape[1]):
        listed[count] = view.nearest[at, rank]
        count += need[view.nearest[at, rank]] <= room
        if count == first + k:
            break
    for place in range(PLACES):
        features[0, place] = features[1, place] = features[2, place] = 0
    for place in range(first, count):
        node = np.uint64(listed[place])
        features[0, place], features[1, place] = view.xy[node, 0] - view.xy[at, 0], view.xy[node, 1] - view.xy[at, 1]
        features[2, place] = need[node]
    last = max(count - 1, 0)
    per_length = _F(1) / (np.sqrt(features[0, last] ** 2 + features[1, last] ** 2) + _F(1e-6))
    per_load = _F(1 / max(room, 1))
    for place in range(PLACES):
        dx, dy = features[0, place], features[1, place]
        features[0, place], features[1, place] = np.sqrt(dx * dx + dy * dy) * per_length, _angle(dy, dx)
        features[2, place] *= per_load
    return count


class States(NamedTuple):
    """Moments of tours, each just before a choice."""

    first: Ints
    at: Ints
    load: Floats  # what is left of the capacity, as a share
    valid: Ints  # [state, node] flags
    listed: Ints  # [state, place]; past the list's end, one more than the last node
    features: Floats  # [state, 3, place]


@kernel
def states_of(view: View, k: int, tours: Ints, rollouts: Ints, times: Ints) -> States:
    """The state of each of `rollouts` before it chooses `tours[rollout, time]`."""
    count, n = len(times), len(view.xy)
    first, at, load = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, _F)
    valid, listed = np.empty((count, n), np.bool_), np.zeros((count, PLACES), np.int64)
    features, need = np.empty((count, 3, PLACES), _F), np.empty(n, np.int64)
    for s in range(count):
        room = view.capacity
        for node in range(n):
            need[node] = view.demand[node]
        for t in range(times[s]):
            node = tours[rollouts[s], t]
            room, need[node] = (room - view.demand[node] if node else view.capacity), VISITED
        first[s], at[s] = tours[rollouts[s], 0], tours[rollouts[s], times[s] - 1]
        load[s] = room / max(view.capacity, 1)
        for node in range(n):
            valid[s, node] = need[node] <= room
        if view.capacity:
            valid[s, 0] = at[s] != 0
        for place in range(look_around(view, k, at[s], need, room, listed[s], features[s]), PLACES):
            listed[s, place] = n
    return States(first, at, load, valid, listed, features)  # type: ignore[arg-type]
