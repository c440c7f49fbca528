"""The decoder, compiled. Each rollout keeps its own table of the unvisited nodes, so a step costs only those."""

from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel, kernel
from l2o_core.routing.elg.recipe import HEAD_WIDTH, LOCAL_HEADS
from l2o_core.routing.elg.view import PLACES, VISITED, View, look_around
from l2o_core.simd import LANES, exp, largest, load, maximum, spread, store, total
from l2o_core.stream import Stream, uniform

POOLED = 12  # numbers that each local head gathers: 3 features, 1, and 8 of the positional encoding
_BARRED = np.float32(-1e30)


class Decoder(NamedTuple):
    """One encoded instance, with every product that no choice affects already taken."""

    table: Floats  # [3 * width + 1, node]: keys, values, and what turns the glimpse into logits, with its bias last
    last: Floats  # [node, width] the query's part from the current node
    other: Floats  # the query's part from the first node [node, width], or per unit of load [1, width]
    local_keys: Floats  # [head, 3 + PLACES]: weights of the features, then a bias for each position
    local_values: Floats  # [head, POOLED, PLACES]; its first three rows are scratch space for the features
    local_out: Floats  # [head * POOLED, PLACES]: a bias for each position, and last the three features' weights
    neighbours: int  # 0 if neither of the next two is on
    local: bool
    penalty: bool
    clip: float


@inner_kernel
def _combine(table: Floats, row: int, weights: Floats, low: int, count: int, n: int, base: Floats, out: Floats) -> None:
    """out[:n] = base[:n] + weights[low : low + count] @ table[row : row + count, :n], for an even count."""
    stride = table.shape[-1]
    for p in range(0, n, 2 * LANES):
        a, b, c, d = load(base, p), load(base, p + LANES), spread(0), spread(0)
        for r in range(0, count, 2):
            at, one, two = (
                (row + r) * stride + p,
                spread(weights[np.uint64(low + r)]),
                spread(weights[np.uint64(low + r + 1)]),
            )
            a, b = a + one * load(table, at), b + one * load(table, at + LANES)
            c, d = c + two * load(table, at + stride), d + two * load(table, at + stride + LANES)
        store(out, p, a + c)
        store(out, p + LANES, b + d)


@inner_kernel
def _project(
    table: Floats, row: int, weights: Floats, n: int, factor: float, out: Floats, low: int, count: int
) -> None:
    """out[low : low + count] = factor * table[row : row + count, :n] @ weights[:n], four rows at a time."""
    stride = table.shape[-1]
    for r in range(0, count, 4):
        a = b = c = d = spread(0)
        for p in range(0, n, LANES):
            at, weight = (row + r) * stride + p, load(weights, p)
            a, b = a + weight * load(table, at), b + weight * load(table, at + stride)
            c, d = c + weight * load(table, at + 2 * stride), d + weight * load(table, at + 3 * stride)
        for offset, value in enumerate((total(a), total(b), total(c), total(d))):
            out[np.uint64(low + r + offset)] = factor * value


@inner_kernel
def _largest(values: Floats, n: int) -> float:
    top = load(values, 0)
    for p in range(LANES, n, LANES):
        top = maximum(top, load(values, p))
    return largest(top)  # type: ignore[no-any-return]


@inner_kernel
def _exponentiate(scores: Floats, n: int) -> float:
    """Turn scores into a softmax's weights, and return one over their sum."""
    top, mass = spread(_largest(scores, n)), spread(0)
    for p in range(0, n, LANES):
        weight = exp(load(scores, p) - top)
        store(scores, p, weight)
        mass = mass + weight
    return np.float32(1) / total(mass)  # type: ignore[no-any-return]


@inner_kernel
def _local_logits(decoder: Decoder, features: Floats, bar: Floats, pooled: Floats, out: Floats) -> None:
    """The folded local policy: one attention with a constant query, then a logit for each position."""
    keys, values = decoder.local_keys, decoder.local_values
    for head in range(LOCAL_HEADS):
        for p in range(0, PLACES, LANES):
            score = load(keys, head * (3 + PLACES) + 3 + p) + load(bar, p)
            for f in range(3):
                feature = load(features, f * PLACES + p)
                store(values, (head * POOLED + f) * PLACES + p, feature)
                score = score + spread(keys[head, f]) * feature
            store(out, p, score)
        _project(values, head * POOLED, out, PLACES, _exponentiate(out, PLACES), pooled, head * POOLED, POOLED)
    for p in range(PLACES):
        out[p] = 0
    _combine(decoder.local_out, 0, pooled, 0, LOCAL_HEADS * POOLED, PLACES, out, out)
    a, b, c = spread(out[PLACES - 3]), spread(out[PLACES - 2]), spread(out[PLACES - 1])
    for p in range(0, PLACES, LANES):
        linear = a * load(features, p) + b * load(features, PLACES + p) + c * load(features, 2 * PLACES + p)
        store(out, p, load(out, p) + linear)


@inner_kernel
def _choose(logits: Floats, bar: Floats, n: int, clip: float, sample: bool, stream: Stream) -> tuple[int, float]:
    """A position drawn from softmax(clip * tanh(logits)), and its probability; or else the likeliest, and 1."""
    if sample:
        for p in range(0, n, LANES):
            falling = exp(spread(-2) * maximum(load(logits, p), spread(-20)))
            store(logits, p, spread(clip) * (spread(1) - falling) / (spread(1) + falling) + load(bar, p))
        factor = _exponentiate(logits, n)
        left, chosen = uniform(stream) / factor, 0
        for p in range(n):
            if logits[p] > 0:
                left, chosen = left - logits[p], p
                if left < 0:
                    break
        return chosen, logits[chosen] * factor
    top, chosen = _largest(logits, n), 0
    while chosen < n - 1 and logits[chosen] < top:
        chosen += 1
    return chosen, 1.0


@kernel
def roll_out(decoder: Decoder, view: View, starts: Ints, sample: bool, stream: Stream) -> tuple[Ints, Floats]:
    """A tour from each start, and each choice's probability, as [start, step]. A CVRP's tours are padded with 0."""
    nodes, width, depots = len(view.xy), decoder.last.shape[1], int(view.capacity > 0)
    stride = (nodes + 15) // 32 * 32 + 16  # an odd number of cache lines
    tours = np.zeros((len(starts), nodes * (1 + depots)), np.int32)
    chances = np.ones(tours.shape, np.float32)
    memory = np.zeros((3 * width + 2) * stride + 16, np.float32)
    table = memory[(-np.int64(memory.ctypes.data) // 4) % 16 :][: (3 * width + 1) * stride].reshape(-1, stride)
    bar, scores = np.zeros(stride, np.float32), np.zeros(stride, np.float32)
    query, glimpse = np.empty(width, np.float32), np.empty(width, np.float32)
    held, where, demand = np.empty(nodes, np.int64), np.empty(nodes, np.int64), np.empty(stride, np.int64)
    listed, features = np.zeros(PLACES, np.int64), np.empty((3, PLACES), np.float32)
    local, local_bar, pooled = np.zeros(PLACES, np.float32), np.empty(PLACES, np.float32), np.empty(PLACES, np.float32)
    for r, first in enumerate(starts):
        for row in range(len(table)):
            for node in range(nodes):
                table[row, node] = decoder.table[row, node]
        demand[:] = VISITED
        for node in range(nodes):
            held[node], where[node], demand[node] = node, node, view.demand[node]
        need, n, at, room = view.demand.copy(), nodes, first, view.capacity
        for t in range(tours.shape[1]):
            tours[r, t] = at
            if at < depots:
                room = view.capacity
            else:  # the last column takes the place of the node just visited
                n, p, room, need[at] = n - 1, where[at], room - view.demand[at], VISITED
                for row in range(len(table)):
                    table[row, np.uint64(p)] = table[row, np.uint64(n)]
                held[p], where[held[n]], demand[p] = held[n], p, demand[n]
                demand[n] = VISITED
            if n == depots:
                break
            for p in range((n + 15) // 16 * 16):
                bar[p] = 0 if demand[p] <= room else _BARRED
            bar[0] = _BARRED if at < depots else bar[0]
            factor, other = (np.float32(room / view.capacity), 0) if depots else (np.float32(1), first)
            for c in range(width):
                query[c] = decoder.last[at, c] + factor * decoder.other[other, c]
            for low in range(0, width, HEAD_WIDTH):
                _combine(table, low, query, low, HEAD_WIDTH, n, bar, scores)
                _project(table, width + low, scores, n, _exponentiate(scores, n), glimpse, low, HEAD_WIDTH)
            for p in range(0, n, LANES):
                store(scores, p, load(table, 3 * width * stride + p) + load(bar, p) - spread(decoder.penalty))
            _combine(table, 2 * width, glimpse, 0, width, n, scores, scores)
            if decoder.neighbours:
                count = look_around(view, decoder.neighbours, at, need, room, listed, features)
                if decoder.local:
                    for p in range(PLACES):
                        local_bar[p] = 0 if p < count else _BARRED
                    local_bar[0] = _BARRED if at < depots else 0
                    _local_logits(decoder, features, local_bar, pooled, local)
                for p in range(count):
                    scores[where[listed[p]]] += local[p] + np.float32(decoder.penalty) * (
                        np.float32(1) - features[0, p]
                    )
            p, chances[r, t + 1] = _choose(scores, bar, n, decoder.clip, sample, stream)
            at = held[p]
    return tours, chances
