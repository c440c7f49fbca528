"""Chained Lin-Kernighan for small tours in which some edges are fixed."""

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel, kernel
from l2o_core.stream import Stream, below

_DEPTH = 12


@inner_kernel
def _beside(tour: Ints, place: Ints, city: int, step: int) -> int:
    at = place[city] + step
    return int(tour[0 if at == len(tour) else at])


@inner_kernel
def exchange(tour: Ints, place: Ints, a: int, b: int, c: int, d: int) -> None:
    """Replace the edges a-b and c-d, met in this order around the tour, by a-c and b-d. `place` inverts `tour`."""
    n = len(tour)
    low, high = (place[b], place[c]) if _beside(tour, place, a, 1) == b else (place[c], place[b])
    length = high - low + 1 + (n if high < low else 0)
    if 2 * length > n:
        low, high, length = high + 1, low - 1, n - length
    for _ in range(length // 2):
        low, high = (0 if low == n else low), (n - 1 if high < 0 else high)
        tour[low], tour[high] = tour[high], tour[low]
        place[tour[low]], place[tour[high]] = low, high
        low, high = low + 1, high - 1


@inner_kernel
def _chain(
    distance: Floats, nearest: Ints, fixed: Ints, tour: Ints, place: Ints, a: int, b: int, d: int, moves: Ints
) -> tuple[float, int]:
    """Open the edge a-b, link b to d, and go on greedily. Keeps the best prefix: returns its gain and length."""
    gain, best, kept, depth = distance[a, b], 1e-7, 0, 0
    while depth < _DEPTH:
        back = -1 if _beside(tour, place, a, 1) == b else 1
        promise, c = -1e30, -1
        for rank in range(nearest.shape[1] if depth else 1):
            option = nearest[b, rank] if depth else d
            if distance[b, option] >= gain:
                break
            before = _beside(tour, place, option, back)
            barred = option == a or before == b or fixed[option] == before
            for m in range(depth):  # an edge that this chain added stays
                barred |= (moves[m, 0] == option and moves[m, 2] == before) or (
                    moves[m, 0] == before and moves[m, 2] == option
                )
            if not barred and distance[before, option] - distance[b, option] > promise:
                promise, c, d = distance[before, option] - distance[b, option], before, option
        if c < 0:
            break
        exchange(tour, place, a, b, c, d)
        moves[depth, 0], moves[depth, 1], moves[depth, 2] = b, c, d
        gain, b, depth = gain + promise, c, depth + 1
        if gain - distance[a, b] > best and fixed[a] != b:
            best, kept = gain - distance[a, b], depth
    for m in range(depth - 1, kept - 1, -1):
        exchange(tour, place, a, moves[m, 1], moves[m, 0], moves[m, 2])
    return (best if kept else 0.0), kept


@kernel
def improve(distance: Floats, nearest: Ints, fixed: Ints, tour: Ints, kicks: int, stream: Stream) -> Ints:
    """The best tour after `kicks` double bridges. City i stays beside `fixed[i]`, as it is in `tour`."""
    n = len(tour)
    best, place, cuts = tour.copy(), np.argsort(tour), np.empty(3, np.int64)
    stack, waiting, moves = np.arange(n), np.ones(n, np.bool_), np.empty((_DEPTH, 3), np.int64)
    top, excess = n, -1e9
    for _ in range(kicks + 1):
        while top:
            top -= 1
            a = stack[top]
            waiting[a] = False
            for option in range(2 * nearest.shape[1]):
                b = _beside(tour, place, a, 2 * (option % 2) - 1)
                if fixed[a] != b:
                    gain, kept = _chain(distance, nearest, fixed, tour, place, a, b, nearest[b, option // 2], moves)
                    if kept:
                        excess -= gain
                        for m in range(3 * kept + 1):
                            city = moves[m // 3, m % 3] if m < 3 * kept else a
                            if not waiting[city]:
                                stack[top], waiting[city] = city, True
                                top += 1
                        break
        if excess <= 0:
            best = tour.copy()
        shift, reach = below(stream, n), max(2, min(n // 3, 8 + below(stream, 60)))
        for k in range(n):
            tour[k] = best[k + shift - (n if k + shift >= n else 0)]
        for k in range(3):
            cuts[k] = (cuts[k - 1] if k else 0) + 1 + below(stream, reach)
            cuts[k] += cuts[k] < n and fixed[tour[cuts[k] - 1]] == tour[cuts[k]]
        excess = 0.0
        if cuts[2] < n:
            for k in range(3):
                left, right = tour[cuts[k] - 1], tour[cuts[k]]
                excess += distance[left, tour[cuts[(k + 1) % 3]]] - distance[left, right]
                for city in (left, right):
                    if not waiting[city]:
                        stack[top], waiting[city] = city, True
                        top += 1
            swapped = np.concatenate((tour[cuts[1] : cuts[2]], tour[cuts[0] : cuts[1]]))
            for k in range(len(swapped)):
                tour[cuts[0] + k] = swapped[k]
        for k in range(n):
            place[tour[k]] = k
    return best
