"""Choosing well-spread points. A set of n points is an array [m, n], scaled so that the front spans about 0 to 1."""

import math

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel, kernel

# A point is at most this many times as far from another as it improves on it. So one that buys a tiny gain in one
# objective with a great loss in another, as many undominated points do, does not pass for a new part of the front.
TRADE_OFF = 50.0
_FAR = np.float32(1e30)


def single(points: Floats) -> Floats:
    """In single precision, with no value whose square would overflow or be a slow subnormal number."""
    return np.ascontiguousarray(np.where(np.abs(points) > 1e-9, points.clip(-1e9, 1e9), 0), np.float32)


@inner_kernel
def _distances(points: Floats, j: int, trade_off: float, squared: Floats, gain: Floats) -> None:
    """Write into `squared` each point's squared distance from point j, capped by `trade_off`."""
    zero, cap = np.float32(0), np.float32(trade_off**2)
    for i in range(len(squared)):
        squared[i] = gain[i] = zero
    for k in range(len(points)):
        row, own = points[k], points[k, j]
        for i in range(len(squared)):
            difference = own - row[i]
            squared[i] += difference * difference
            gain[i] += max(difference, zero) * difference
    if trade_off:
        for i in range(len(squared)):
            squared[i] = min(squared[i], cap * gain[i])


@kernel
def _farthest(points: Floats, given: int, count: int, trade_off: float) -> tuple[Ints, Floats]:
    n = points.shape[1]
    nearest, squared, gain = np.full(n, _FAR), np.empty(n, np.float32), np.empty(n, np.float32)
    chosen, gaps, bits = np.empty(count, np.int64), np.empty(count), nearest.view(np.int32)
    j = 0
    for step in range(given + count):
        if step < given:
            j = step
        else:
            widest = np.int32(-1)
            for i in range(n):  # positive floats order as their bits do, and integers vectorise
                widest = max(widest, bits[i])
            j = 0
            while bits[j] != widest:
                j += 1
            chosen[step - given], gaps[step - given] = j, math.sqrt(nearest[j])
        _distances(points, j, trade_off, squared, gain)
        for i in range(n):
            nearest[i] = min(nearest[i], squared[i])
        nearest[j] = -1
    return chosen, gaps


def farthest(points: Floats, count: int, given: int = 0, trade_off: float = 0.0) -> tuple[Ints, Floats]:
    """After the first `given` points, up to `count` more, each the farthest from those before; and how far that is."""
    return _farthest(single(points), given, max(0, min(count, points.shape[1] - given)), trade_off)


@kernel
def _crowded(points: Floats, count: int) -> tuple[Ints, Floats]:
    n = points.shape[1]
    squared, gain = np.empty((n, n), np.float32), np.empty(n, np.float32)
    for j in range(n):
        _distances(points, j, 0.0, squared[j], gain)
        squared[j, j] = _FAR
    first, second, left = np.zeros(n), np.zeros(n), np.ones(n, np.bool_)
    chosen, gaps, j = np.empty(count, np.int64), np.empty(count), -1
    for step in range(count):
        for i in range(n):
            if left[i] and (j < 0 or squared[j, i] <= second[i]):
                low = high = _FAR
                for other in range(n):
                    if left[other]:
                        low, high = min(low, squared[i, other]), min(high, max(low, squared[i, other]))
                first[i], second[i] = low, high
        j = -1
        for i in range(n):
            if left[i] and (j < 0 or first[i] < first[j] or (first[i] == first[j] and second[i] < second[j])):
                j = i
        chosen[step], gaps[step], left[j] = j, math.sqrt(first[j]), False
    return chosen, gaps


def crowded(points: Floats, count: int) -> tuple[Ints, Floats]:
    """Up to `count` points to drop, each the nearest to another that is left; and how near. One always stays."""
    return _crowded(single(points), max(0, min(count, points.shape[1] - 1)))
