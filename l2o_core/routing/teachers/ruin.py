"""Ruin and recreate under annealing, after Christiaens and Vanden Berghe (2020), on blocks that have two ends.

Block b is entered at end 2b or 2b + 1 and left at the other. Block 0 is the depot. A route is a row of entry ends
with a 0 before and after.
"""

import math

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel, kernel
from l2o_core.stream import Stream, below, uniform

_REMOVED, _LONGEST = 10, 10  # blocks removed on average, and the longest string


@inner_kernel
def _copy_route(source: Ints, target: Ints, route: int) -> None:
    for position in range(source[route, 0] + 4):
        target[route, position] = source[route, position]


@inner_kernel
def _route_cost(distance: Floats, routes: Ints, route: int) -> float:
    total = 0.0
    for position in range(2, routes[route, 0] + 3):
        total += distance[routes[route, position] ^ 1, routes[route, position + 1]]
    return total


@inner_kernel
def _cut_string(routes: Ints, route: int, block: int, longest: int, load: Ints, cut: Ints, stream: Stream) -> int:
    """Remove a string at `block`, half the time sparing a part of it. Returns how many blocks went to `cut`."""
    size, at = routes[route, 0], 0
    while routes[route, 3 + at] >> 1 != block:
        at += 1
    length = 1 + below(stream, min(size, longest))
    spared = 1 + below(stream, size - length) if 1 < length < size and uniform(stream) < 0.5 else 0
    low = max(0, at - length - spared + 1)
    first = low + below(stream, min(at, size - length - spared) - low + 1)
    hole, kept, count = first + 1 + below(stream, length - 1), first, 0
    for position in range(first, size + 1):
        end = routes[route, 3 + position]
        if position < first + length + spared and not hole <= position < hole + spared:
            cut[count] = end >> 1
            routes[route, 1] -= load[end >> 1]
            count += 1
        else:
            routes[route, 3 + kept] = end
            kept += 1
    routes[route, 0] -= count
    return count


@inner_kernel
def _cheapest(distance: Floats, routes: Ints, used: int, block: int, room: int, stream: Stream) -> tuple[int, int, int]:
    """The route, position and entry end at which the block adds least. Now and then a place is overlooked."""
    one, two = distance[2 * block], distance[2 * block + 1]
    best, found, empty = one[0] + two[0], (-1, 3, 2 * block), used
    for route in range(used):
        if routes[route, 0] == 0:
            empty = route
        elif routes[route, 1] <= room:
            for position in range(3, routes[route, 0] + 4):
                a, b = np.uint64(routes[route, position - 1] ^ 1), np.uint64(routes[route, position])
                ahead, back = one[a] + two[b], two[a] + one[b]
                added = min(ahead, back) - distance[a, b]
                if added < best and uniform(stream) > 0.01:
                    best, found = added, (route, position, 2 * block + (back < ahead))
    return (empty if found[0] < 0 else found[0]), found[1], found[2]


@kernel
def anneal(distance: Floats, load: Ints, capacity: int, nearest: Ints, heat: float, steps: int, stream: Stream) -> Ints:
    """The entry ends of the best plan found, with a 0 before each route.

    `nearest` lists for each block all blocks but the depot, nearest first. The temperature falls from `heat` to a
    thirtieth of it.
    """
    n = len(load)
    routes = np.zeros((n, n + 4), np.int32)  # each row: size, load, then the route
    kept, best = routes.copy(), routes.copy()
    home, costs, marks = np.zeros(n, np.int64), np.zeros(n), np.full(n, -1)
    cut, keys, touched = np.arange(1, n + 1), np.empty(n), np.empty(n, np.int64)
    used = best_used = 0
    count, total, least = n - 1, 0.0, 1e30
    for step in range(steps):
        changed = 0
        if step:
            longest = max(1, min(_LONGEST, (n - 1) // used))
            strings, count = 1 + int(uniform(stream) * (4 * _REMOVED / (1 + longest) - 1)), 0
            for block in nearest[1 + below(stream, n - 1)]:
                route = home[block]
                if route >= 0 and (marks[route] != step or routes[route, 0] > 3 * _LONGEST):
                    if marks[route] != step:
                        marks[route], touched[changed] = step, route
                        changed += 1
                    for _ in range(_cut_string(routes, route, block, longest, load, cut[count:], stream)):
                        home[cut[count]] = -1
                        count += 1
                    strings -= 1
                    if not strings:
                        break
        order = below(stream, 11)  # at random, heaviest first, farthest first or nearest first
        for c in range(count):
            block, away = cut[c], distance[0, 2 * cut[c]] + distance[0, 2 * cut[c] + 1]
            key = uniform(stream) if order < 4 else -load[block] if order < 8 else -away if order < 10 else away
            while c > 0 and keys[c - 1] > key:
                keys[c], cut[c] = keys[c - 1], cut[c - 1]
                c -= 1
            keys[c], cut[c] = key, block
        for block in cut[:count]:
            route, position, end = _cheapest(distance, routes, used, block, capacity - load[block], stream)
            for later in range(routes[route, 0] + 3, position - 1, -1):
                routes[route, later + 1] = routes[route, later]
            routes[route, position], home[block], used = end, route, max(used, route + 1)
            routes[route, 0] += 1
            routes[route, 1] += load[block]
            if marks[route] != step:
                marks[route], touched[changed] = step, route
                changed += 1
        change = 0.0
        for c in range(changed):
            keys[c] = _route_cost(distance, routes, touched[c])
            change += keys[c] - costs[touched[c]]
        accepted = step == 0 or change < -heat * 30 ** (-step / steps) * math.log(1 - uniform(stream))
        for c in range(changed):
            route = touched[c]
            if accepted:
                _copy_route(routes, kept, route)
                costs[route] = keys[c]
            else:
                _copy_route(kept, routes, route)
                for position in range(3, routes[route, 0] + 3):
                    home[routes[route, position] >> 1] = route
        total += change * accepted
        if total < least - 1e-9:
            least, best_used = total, used
            for route in range(used):
                _copy_route(routes, best, route)
    plan, count = np.empty(2 * n, np.int64), 0
    for route in range(best_used):
        for position in range(2, best[route, 0] + 3 if best[route, 0] else 0):
            plan[count] = best[route, position]
            count += 1
    return plan[:count]
