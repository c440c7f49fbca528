"""The share of the unit cube that a set of points [m, n] dominates."""

from functools import cache

import moocore
import numpy as np
from numpy.typing import NDArray

from l2o_core.jit import Floats, Size, kernel

SAMPLES = 8192
_LEVELS = 256
_WORDS = SAMPLES // 64


@cache
def _samples_above(m: int) -> NDArray[np.uint64]:
    """Bit sets [m, levels + 1, words] of the samples whose coordinate is at least level / levels.

    The samples are a Kronecker sequence, which covers the cube more evenly than random points.
    """
    samples = np.outer(np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29][:m]), np.arange(1, SAMPLES + 1)) % 1
    levels = np.arange(_LEVELS + 1) / _LEVELS
    return np.packbits(samples[:, None, :] >= levels[:, None], axis=-1).view(np.uint64)


@kernel
def _cover(points: Floats, above: NDArray[np.uint64], axes: Size) -> tuple[NDArray[np.uint64], float]:
    """The samples that the points dominate, and the volume of the box that the samples are stretched over."""
    m, n = len(axes), points.shape[1]
    inside, corner = np.ones(n, np.bool_), np.ones(m)
    covered, dominated = np.zeros(_WORDS, np.uint64), np.empty(_WORDS, np.uint64)
    count = 0
    for i in range(n):
        for k in range(m):
            inside[i] &= points[k, i] < 1
        if inside[i]:
            count += 1
            for k in range(m):
                corner[k] = min(corner[k], points[k, i])
    for i in range(n):
        if inside[i]:
            dominated[:] = ~np.uint64(0)
            for k in range(m):
                row = above[k, int((points[k, i] - corner[k]) / (1 - corner[k]) * _LEVELS + 0.5)]
                for word in range(_WORDS):
                    dominated[word] &= row[word]
            for word in range(_WORDS):
                covered[word] |= dominated[word]
    box = 1.0 if count > 1 else 0.0
    for k in range(m):
        box *= 1 - corner[k]
    return covered, box


def hypervolume(points: Floats) -> float:
    """Exact for three objectives. Beyond that an estimate, which like the authors' is zero below two points."""
    m = len(points)
    if m <= 3:
        return float(moocore.hypervolume(points.T, ref=np.ones(m)))
    covered, box = _cover(points, _samples_above(m), (0,) * m)
    return box * int(np.bitwise_count(covered).sum()) / SAMPLES
