"""Who stays in the population: selection, migration, the tests for a restart, and shrinking.

`marks` holds the archive's count of points ever added, and whether it evicts the oldest.
"""

import math

import numpy as np

from l2o_core.jit import Floats, Ints, called_kernel, inner_kernel, kernel
from l2o_core.qmamba.algorithms import (
    COLLAPSED,
    CROWDING,
    FLAT,
    NARROW,
    NARROW_AND_FLAT,
    NO_WORSE,
    ROULETTE,
    STAGNANT,
    TOURNAMENT,
)
from l2o_core.qmamba.breeding import ranked
from l2o_core.stream import Stream, below, uniform

_TOLERANCE = 1e-8


@inner_kernel
def _copy(source: Floats, i: int, target: Floats, j: int) -> None:
    for k in range(source.shape[1]):
        target[j, k] = source[i, k]


@inner_kernel
def _archive(x: Floats, i: int, archive: Floats, marks: Ints, stream: Stream) -> None:
    in_turn = marks[1] or marks[0] < len(archive)
    _copy(x, i, archive, marks[0] % len(archive) if in_turn else below(stream, len(archive)))
    marks[0] += 1


@inner_kernel
def _nearest(x: Floats, children: Floats, i: int) -> int:
    nearest, least = 0, 1e300
    for j in range(len(x)):
        squared = 0.0
        for k in range(x.shape[1]):
            squared += (x[j, k] - children[i, k]) ** 2
        if squared < least:
            nearest, least = j, squared
    return nearest


@inner_kernel
def extremes(f: Floats) -> tuple[int, int]:
    """The first best and the first worst."""
    best = worst = 0
    for i in range(len(f)):
        best, worst = i if f[i] < f[best] else best, i if f[i] > f[worst] else worst
    return best, worst


@called_kernel
def _select(
    rule: int, x: Floats, f: Floats, children: Floats, costs: Floats, archive: Floats, marks: Ints, s: Stream
) -> None:
    n = len(x)
    if rule < ROULETTE:
        replaced = np.zeros(n, np.bool_)
        for i in range(n):
            j = _nearest(x, children, i) if rule == CROWDING else i
            if costs[i] < f[j] or (rule == NO_WORSE and costs[i] == f[j]):
                if not replaced[j]:
                    _archive(x, j, archive, marks, s)
                _copy(children, i, x, j)
                f[j], replaced[j] = costs[i], True
        return
    pool, values, keys = np.empty((2 * n, x.shape[1])), np.empty(2 * n), np.empty(2 * n * (rule == ROULETTE))
    for i in range(n):
        _copy(x, i, pool, i)
        _copy(children, i, pool, n + i)
        values[i], values[n + i] = f[i], costs[i]
    worst = values[extremes(values)[1]]
    for i in range(len(keys)):  # the order in which exponential clocks ring is a draw without replacement
        keys[i] = -math.log(1 - uniform(s)) / max(worst - values[i] + _TOLERANCE, _TOLERANCE)
    order = ranked(keys)
    for i in range(n):
        if rule == TOURNAMENT:
            winner, lost = below(s, 2 * n), i
            rival = (winner + 1 + below(s, 2 * n - 1)) % (2 * n)
            winner = rival if values[rival] < values[winner] else winner
        else:
            winner, lost = order[i], order[n + i]
        if lost < n:
            _archive(pool, lost, archive, marks, s)
        _copy(pool, winner, x, i)
        f[i] = values[winner]


@called_kernel
def _restarts(rule: int, x: Floats, f: Floats, watch: Floats) -> bool:
    """`watch` is the stagnation rule's count of generations, or -1 before its first check, and its reference."""
    best, worst = extremes(f)
    if rule == STAGNANT:
        watch[0] += watch[0] >= 0 and abs(f[best] - watch[1]) < _TOLERANCE
        due = watch[0] >= 50
        if due or watch[0] < 0:
            watch[0], watch[1] = 0, f[best]
        return bool(due)
    if rule == FLAT:
        close = 0
        for value in f:
            close += value - f[best] < _TOLERANCE
        return close >= len(f) // 4
    if rule == COLLAPSED:
        return bool(f[worst] == f[best])
    if rule == NARROW or (rule == NARROW_AND_FLAT and f[worst] - f[best] < _TOLERANCE):
        diagonal = 0.0
        for k in range(x.shape[1]):
            low = high = x[0, k]
            for i in range(len(x)):
                low, high = min(low, x[i, k]), max(high, x[i, k])
            diagonal += (high - low) ** 2
            if diagonal >= 0.05**2:
                return False
        return True
    return False


@kernel
def survive(
    groups: Ints,
    sizes: Ints,
    sources: Ints,
    x: Floats,
    f: Floats,
    children: Floats,
    costs: Floats,
    archive: Floats,
    marks: Ints,
    watch: Floats,
    stream: Stream,
) -> int:
    """Select in place, take each group's migrant from its source, and return a bit for each group that must restart."""
    starts = np.zeros(len(groups) + 1, np.int64)
    for g in range(len(groups)):
        low, high = starts[g], starts[g] + sizes[g]
        _select(groups[g, 3], x[low:high], f[low:high], children[low:high], costs[low:high], archive, marks, stream)
        starts[g + 1] = high
    for g in range(len(sources)):
        if sources[g] != g:
            migrant = starts[sources[g]] + extremes(f[starts[sources[g]] : starts[sources[g] + 1]])[0]
            worst = starts[g] + extremes(f[starts[g] : starts[g + 1]])[1]
            _copy(x, migrant, x, worst)
            f[worst] = f[migrant]
    due = 0
    for g in range(len(groups)):
        low, high = starts[g], starts[g + 1]
        due |= int(_restarts(groups[g, 4], x[low:high], f[low:high], watch[g])) << g
    return due


@kernel
def shrink(sizes: Ints, targets: Ints, x: Floats, f: Floats, archive: Floats, marks: Ints, stream: Stream) -> int:
    """Archive each group's worst members, close the gaps, and return how many are left."""
    low = kept = 0
    for g in range(len(sizes)):
        dropped = np.zeros(sizes[g], np.bool_)
        for i in ranked(f[low : low + sizes[g] * (targets[g] < sizes[g])])[targets[g] :]:
            dropped[i] = True
        for i in range(sizes[g]):
            if dropped[i]:
                _archive(x, low + i, archive, marks, stream)
            else:
                _copy(x, low + i, x, kept)
                f[kept] = f[low + i]
                kept += 1
        low += sizes[g]
    return kept
