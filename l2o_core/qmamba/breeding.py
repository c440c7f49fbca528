"""How a generation's children are made, in the box [-5, 5]. Points are rows."""

import math

import numpy as np

from l2o_core.jit import Floats, Ints, called_kernel, inner_kernel, kernel
from l2o_core.qmamba.algorithms import (
    BEST_2,
    BINOMIAL,
    CLIP,
    CONTROLLED,
    GAUSSIAN,
    MPX,
    RANDOM_2,
    REFLECT,
    RESAMPLE,
    SBX,
    TO_BEST,
    TO_ELITE,
    WRAP,
)
from l2o_core.stream import Stream, below, uniform

EDGE = 5.0
_TOP = 15.0  # the last bin


@called_kernel
def ranked(values: Floats) -> Ints:
    """The indices from the least value to the greatest, by Shell's sort, which compiles far faster than NumPy's."""
    order, gap = np.arange(len(values)), len(values)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for i in range(gap, len(values)):
            moved, j = order[i], i
            while j >= gap and values[order[j - gap]] > values[moved]:
                order[j] = order[j - gap]
                j -= gap
            order[j] = moved
    return order


@inner_kernel
def _other(stream: Stream, n: int, a: int, b: int, c: int) -> int:
    while True:
        pick = below(stream, n)
        if pick != a and pick != b and pick != c:
            return pick


@called_kernel
def _differential(
    group: Ints,
    bins: Ints,
    x: Floats,
    f: Floats,
    archive: Floats,
    best: Floats,
    child: Floats,
    jitter: Floats,
    s: Stream,
) -> None:
    """Mutation, as v = base + F1 (p - q) + F2 (r - t), then crossover. Only `TO_ELITE` varies F and Cr by child."""
    n, d, kind = len(x), x.shape[1], group[0]
    order = ranked(f[: n * (kind == TO_ELITE)])
    for i in range(n):
        f1, f2, rate = bins[0] / _TOP, bins[1] / _TOP, bins[2] / _TOP
        r1 = _other(s, n, i, i, i)
        r2 = _other(s, n, i, r1, r1)
        a = archive[below(s, len(archive))] if len(archive) else x[below(s, n)]
        pick = _other(s, n + len(archive), i, r1, r1) if kind == TO_ELITE else below(s, n + len(archive))
        u = x[pick] if pick < n else archive[pick - n]
        if kind == BEST_2:
            base, p, q, r, t = best, u, x[r1], a, x[r2]
        elif kind == RANDOM_2:
            base, p, q, r, t = u, a, x[r1], x[r2], x[_other(s, n, i, r1, r2)]
        elif kind == TO_ELITE:
            base, p, q, r, t = x[i], x[order[below(s, 2 + int(n * bins[3] / _TOP / 2))]], x[i], x[r1], u
            jitter[i, 0], jitter[i, 1] = 2 * uniform(s) - 1, 2 * uniform(s) - 1
            stretch = 1 + jitter[i, 0] / 2
            f1, f2, rate = f1 * stretch, (0.1 + f2) * stretch, 1.1 * rate + jitter[i, 1] / 5
        else:
            base, p, q, r, t = x[i], best if kind == TO_BEST else x[r1], x[i], a, u
        for j in range(d):
            child[i, j] = base[j] + f1 * (p[j] - q[j]) + f2 * (r[j] - t[j])
        if group[1] == BINOMIAL:
            forced = below(s, d)
            for j in range(d):
                child[i, j] = child[i, j] if (uniform(s) < rate) | (j == forced) else x[i, j]
        else:
            start = end = below(s, d - 1)
            while end < d and uniform(s) <= rate:
                end += 1
            for j in range(d):
                child[i, j] = child[i, j] if start <= j < end else x[i, j]


@called_kernel
def _genetic(group: Ints, bins: Ints, x: Floats, f: Floats, child: Floats, s: Stream) -> None:
    """Crossover of pairs, then mutation of every coordinate."""
    n, d, pairing = len(x), x.shape[1], bins[1]
    keys = np.empty(n)
    for i in range(n):
        keys[i] = uniform(s) if pairing == 0 else f[i] if pairing > 2 else i
        for j in range(d):
            child[i, j] = x[i, j]
    order = ranked(keys)
    for pair in range(n // 2):
        a, b = (order[pair], order[pair + n // 2]) if 2 <= pairing <= 3 else (order[2 * pair], order[2 * pair + 1])
        for j in range(d):
            u = uniform(s)
            if group[0] == MPX:
                child[a, j], child[b, j] = (x[b, j], x[a, j]) if u < bins[0] / _TOP else (x[a, j], x[b, j])
            else:
                middle, half = (x[a, j] + x[b, j]) / 2, (x[b, j] - x[a, j]) / 2
                spread = math.pow(2 * u if u <= 0.5 else 1 / (2 - 2 * u), 1 / (bins[0] + 2))
                child[a, j], child[b, j] = middle - spread * half, middle + spread * half
    flat = child.reshape(n * d)
    if group[1] == GAUSSIAN:
        for j in range(0, n * d, 2):  # Marsaglia's polar method
            u = v = radius = 0.0
            while not 0 < radius < 1:
                u, v = 2 * uniform(s) - 1, 2 * uniform(s) - 1
                radius = u * u + v * v
            scale = bins[2] / _TOP * math.sqrt(-2 * math.log(radius) / radius)
            flat[j] += scale * u
            if j + 1 < n * d:
                flat[j + 1] += scale * v
    else:
        for j in range(n * d):
            u = 2 * uniform(s)
            flat[j] += (1 - math.pow(min(u, 2 - u), 1 / (bins[2] + 2))) * ((-EDGE if u <= 1 else EDGE) - flat[j])


@inner_kernel
def repaired(rule: int, value: float, parent: float, stream: Stream) -> float:
    """A coordinate that has left the box, brought back."""
    edge = math.copysign(EDGE, value)
    if rule == CLIP:
        return edge
    if rule == RESAMPLE:
        return EDGE * (2 * uniform(stream) - 1)
    if rule == WRAP:
        return (value + EDGE) % (2 * EDGE) - EDGE
    if rule == REFLECT:
        return min(max(2 * edge - value, -EDGE), EDGE)
    return (parent + edge) / 2


@kernel
def breed(
    groups: Ints,
    sizes: Ints,
    bins: Ints,
    x: Floats,
    f: Floats,
    archive: Floats,
    best: Floats,
    jitter: Floats,
    s: Stream,
) -> Floats:
    """One child for each member. The groups lie one after another in `x`, and so do their actions in `bins`."""
    children = np.empty(x.shape)
    low = cursor = 0
    for g in range(len(groups)):
        high, group, own = low + sizes[g], groups[g], bins[cursor:]
        if group[0] <= SBX:
            _genetic(group, own, x[low:high], f[low:high], children[low:high], s)
        else:
            _differential(group, own, x[low:high], f[low:high], archive, best, children[low:high], jitter, s)
        rule = own[3] if group[2] == CONTROLLED else group[2]
        for i in range(low, high):
            for j in range(x.shape[1]):
                if abs(children[i, j]) > EDGE:
                    children[i, j] = repaired(rule, children[i, j], x[i, j], s)
        low, cursor = high, cursor + 3 + (group[2] == CONTROLLED)
    return children
