"""A partial solution as a set of paths. A solution is a list of joins: of two open ends, or of one and the depot."""

from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel, kernel
from l2o_core.routing.instance import Instance


class Fragments(NamedTuple):
    """Row 0 is the depot. A TSP has none, and its row 0 is a distant point that only fixes which way is ahead.

    The other rows are sorted by x. `partner` and `load` mean something only where `free` is above 0.
    """

    xy: Floats  # [row, 2]
    free: Ints  # how many more edges the row takes: 2 alone, 1 at an end, else 0
    partner: Ints  # the fragment's other end: the row itself if it is alone, 0 if that end is at the depot
    load: Ints  # the fragment's demand
    capacity: int  # 0 for a TSP
    mean_demand: float  # over the capacity


def start(instance: Instance) -> tuple[Fragments, Ints]:
    """Every node on its own, and for each row the instance's row that it is.

    The plane is turned so that x is nearly its longest direction, but not quite: rows of a lattice would tie.
    """
    points = instance.plane @ (1, 1j)
    points -= points.mean()
    points *= np.exp(-1j * (np.angle((points**2).sum()) / 2 + 0.1))
    depots = int(instance.kind == "cvrp")
    rows = np.r_[0, depots + np.argsort(points[depots:].real, kind="stable")]
    xy = np.column_stack([points.real, points.imag])[rows]
    load = instance.demand[rows] if depots else np.zeros(len(rows), np.int64)
    free = np.r_[0, np.full(instance.size, 2)]
    mean_demand = max(load[1:].mean() / (instance.capacity or 1), 1e-3)
    return Fragments(xy, free, np.arange(len(rows)), load, instance.capacity, mean_demand), rows


@inner_kernel
def gap(xy: Floats, i: int, j: int) -> float:
    return float(np.sqrt((xy[i, 0] - xy[j, 0]) ** 2 + (xy[i, 1] - xy[j, 1]) ** 2))


@inner_kernel
def can_join(state: Fragments, i: int, j: int) -> bool:
    """Whether end `i` may be joined to `j`: both are open, they close no loop, and their loads fit one vehicle."""
    if j == 0:
        return bool((state.free[i] > 0) & (state.capacity > 0))
    open_ends = (state.free[i] > 0) & (state.free[j] > 0)
    return bool(open_ends & (i != j) & (state.partner[i] != j) & (state.load[i] + state.load[j] <= state.capacity))


@inner_kernel
def join(state: Fragments, i: int, j: int) -> None:
    a, b, load = state.partner[i], state.partner[j], state.load[i] + state.load[j]
    state.partner[a], state.partner[b] = b, a
    state.load[a] = state.load[b] = load
    state.free[i] -= 1
    state.free[j] -= 1
    state.free[0] = state.partner[0] = state.load[0] = 0


@kernel
def after(state: Fragments, joins: Ints) -> Fragments:
    """A copy of the state with the joins [count, 2] made."""
    later = Fragments(
        state.xy.copy(), state.free.copy(), state.partner.copy(), state.load.copy(), state.capacity, state.mean_demand
    )
    for k in range(len(joins)):
        join(later, joins[k, 0], joins[k, 1])
    return later


def remainder(state: Fragments) -> Fragments:
    """The same problem without the rows that are done."""
    rows = np.r_[0, np.flatnonzero(state.free)]
    partner = np.searchsorted(rows, state.partner[rows])
    return state._replace(xy=state.xy[rows], free=state.free[rows], partner=partner, load=state.load[rows])


@kernel
def linked(joins: Ints, rows: int) -> Ints:
    """For each row, the two rows that it is joined to, or -1."""
    links = np.full((rows, 2), -1)
    for k in range(len(joins)):
        for side in range(2):
            links[joins[k, side], int(links[joins[k, side], 0] >= 0)] = joins[k, 1 - side]
    return links


@kernel
def walk(joins: Ints, rows: int) -> Ints:
    """The rows in visiting order, with a 0 before each route. A TSP's order has no 0."""
    links, order, count = linked(joins, rows), np.zeros(len(joins), np.int64), 0
    seen = np.zeros(rows, np.bool_)
    seen[0] = True
    for first in range(1, rows):
        if not seen[first] and (links[0, 0] < 0 or links[first, 0] == 0 or links[first, 1] == 0):
            count += links[0, 0] >= 0
            row = first
            while not seen[row]:
                order[count], seen[row] = row, True
                count += 1
                row = links[row, 1] if seen[links[row, 0]] else links[row, 0]
    return order[:count]
