"""Nearest neighbour, then 2-opt within each route. Nothing here is learned."""

import numpy as np

from l2o_core.jit import Floats, Ints, kernel
from l2o_core.routing.instance import Instance
from l2o_core.routing.plus.fragments import gap


@kernel
def _nearest_neighbour(xy: Floats, demand: Ints, capacity: int) -> Ints:
    """From row 0, always to the nearest node that fits, and back when none does. Ends with a 0."""
    order, count, room = np.zeros(2 * len(xy), np.int64), 1, capacity
    waiting = list(range(1, len(xy)))
    while waiting:
        best, least = -1, 1e30
        for place, node in enumerate(waiting):
            if demand[node] <= room and gap(xy, order[count - 1], node) < least:
                best, least = place, gap(xy, order[count - 1], node)
        order[count] = waiting.pop(best) if best >= 0 else 0
        room = room - demand[order[count]] if best >= 0 else capacity
        count += 1
    return order[: count + 1]


@kernel
def _two_opt(xy: Floats, order: Ints) -> None:
    """Reverse stretches without a 0 in them, for as long as that shortens the walk."""
    improved = True
    while improved:
        improved = False
        for low in range(1, len(order) - 1):
            high = low + 1
            while order[low] and order[high]:
                a, b, c, d = order[low - 1], order[low], order[high], order[high + 1]
                if gap(xy, a, c) + gap(xy, b, d) < gap(xy, a, b) + gap(xy, c, d) - 1e-12:
                    for k in range((high - low + 1) // 2):
                        order[low + k], order[high - k] = order[high - k], order[low + k]
                    improved = True
                high += 1


def nearest_with_two_opt(instance: Instance, rng: np.random.Generator) -> Ints:
    demand = instance.demand if instance.capacity else np.zeros(instance.size, np.int64)
    order = _nearest_neighbour(instance.plane, demand, instance.capacity)
    _two_opt(instance.plane, order)
    return order[:-1]
