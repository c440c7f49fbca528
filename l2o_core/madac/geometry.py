"""Distances and dominance among objective vectors.

A set of n points is an array [m, n], one row per objective, so that loops over points vectorise. Distances are
computed in single precision; dominance is exact.
"""

import math

import numpy as np

from l2o_core.jit import Bools, Floats, Size, inner_kernel, kernel

_BLOCK = 64  # points handled together; a constant lets the compiler prove that rows do not overlap
_FAR = np.float32(1e30)


@inner_kernel
def _single(value: float) -> np.float32:
    """Round, and flush values whose squared differences would be slow subnormal numbers (DTLZ4 has many)."""
    return np.float32(value if abs(value) > 1e-9 else 0.0)


@kernel
def _nearest_product(points: Floats, others: Floats, same: bool, axes: Size, ranks: Size) -> Floats:
    m, depth, n = len(axes), len(ranks), points.shape[1]
    product = np.empty(n)
    # The block's coordinates, its `depth` least squared distances in order, and one row that masks a point's
    # distance from itself.
    work = np.zeros((m + depth + 1) * _BLOCK, np.float32)
    mask = (m + depth) * _BLOCK
    rounded = np.empty((others.shape[1], m), np.float32)
    for j in range(others.shape[1]):
        for k in range(m):
            rounded[j, k] = _single(others[k, j])
    for start in range(0, n, _BLOCK):
        width = min(_BLOCK, n - start)
        for i in range(width):
            for k in range(m):
                work[k * _BLOCK + i] = _single(points[k, start + i])
        for i in range(m * _BLOCK, mask):
            work[i] = _FAR
        for j in range(others.shape[1]):
            inside = same and start <= j < start + width
            if inside:
                work[mask + j - start] = _FAR
            for i in range(_BLOCK):
                squared = work[mask + i]
                for k in range(m):
                    difference = work[k * _BLOCK + i] - rounded[j, k]
                    squared += difference * difference
                # Positive floats order as their bits do, and an integer minimum compiles without masked stores.
                bits = np.float32(squared).view(np.int32)
                for k in range(m, m + depth):
                    kept = np.float32(work[k * _BLOCK + i]).view(np.int32)
                    work[k * _BLOCK + i] = np.int32(min(kept, bits)).view(np.float32)
                    bits = max(kept, bits)
            if inside:
                work[mask + j - start] = 0
        for i in range(width):
            total = 1.0
            for k in range(m, m + depth):
                total *= work[k * _BLOCK + i]
            product[start + i] = math.sqrt(total)
    return product


def sparsity(points: Floats, others: Floats | None = None) -> Floats:
    """For each point, the product of its m least distances to `others`, or to the rest of its own set."""
    axes = (0,) * len(points)
    return _nearest_product(points, points if others is None else others, others is None, axes, axes)


def igd(front: Floats, points: Floats) -> float:
    """Inverted generational distance: how far, on average, a point of `front` is from the nearest of `points`."""
    return float(_nearest_product(front, points, False, (0,) * len(front), (0,)).sum() / front.shape[1])


@kernel
def _undominated(points: Floats, settled: int, axes: Size) -> Bools:
    n = points.shape[1]
    beaten = np.zeros(n, np.int64)
    for i in range(settled, n):
        loses = 0
        for j in range(i):
            low = high = points[0, j] - points[0, i]
            for k in range(1, len(axes)):
                difference = points[k, j] - points[k, i]
                low, high = min(low, difference), max(high, difference)
            beaten[j] |= (low >= 0) & (high > 0)
            loses |= (low < 0) & (high <= 0)
        beaten[i] = loses
    kept = np.empty(n, np.bool_)
    for i in range(n):
        kept[i] = beaten[i] == 0
    return kept


def undominated(points: Floats, settled: int = 0) -> Bools:
    """Which points no other dominates. Duplicates stay. The first `settled` do not dominate each other."""
    return _undominated(points, settled, (0,) * len(points))


@kernel
def _spread(points: Floats, axes: Size) -> float:
    n = points.shape[1]
    rounded = np.empty(points.shape, np.float32)
    for k in range(len(axes)):
        for i in range(n):
            rounded[k, i] = _single(points[k, i])
    total, widest = 0.0, np.int32(0)
    for i in range(n):
        row = np.float32(0)
        for j in range(i):
            squared = np.float32(0)
            for k in range(len(axes)):
                difference = rounded[k, j] - rounded[k, i]
                squared += difference * difference
            row += np.sqrt(squared)
            widest = max(widest, np.float32(squared).view(np.int32))
        total += float(row)
    return 2 * total / (n * n * math.sqrt(np.int32(widest).view(np.float32))) if widest > 0 else 0.0


def relative_spread(points: Floats) -> float:
    """The mean of the distance matrix, diagonal included, over its maximum; zero if all points coincide."""
    return _spread(points, (0,) * len(points))
