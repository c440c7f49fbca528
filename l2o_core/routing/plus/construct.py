"""Building a solution in rounds: score every candidate join, make the surest, and look again."""

import math
from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats, Ints, kernel
from l2o_core.routing.plus.fragments import Fragments, after, can_join, join
from l2o_core.routing.plus.graph import EDGE_FEATURES, Graph, describe_edge, observe
from l2o_core.routing.plus.policy import Weights, global_scores, local_scores, urgency
from l2o_core.stream import Stream, uniform

ANY = np.empty((0, 2), np.int64)


class Policy(NamedTuple):
    weights: Weights
    slots: int
    share: float  # a round tries as many joins as would fill this share of the free places
    noise: float  # the scale of logistic noise on the scores


@kernel
def face(state: Fragments, stream: Stream) -> None:
    """Show the policies the same problem another way: mirrored half the time and, for a TSP, from any side."""
    if uniform(stream) < 0.5:
        state.xy[:, 1] *= -1
    if not state.capacity:
        angle = 2 * math.pi * uniform(stream)
        state.xy[0, 0], state.xy[0, 1] = 1e3 * math.cos(angle), 1e3 * math.sin(angle)


@kernel
def _candidates(
    policy: Policy, state: Fragments, graph: Graph, scores: Floats, only: Ints, stream: Stream
) -> tuple[Ints, Floats]:
    """Each allowed join once, as a flat slot, with the mean of its two ends' scores plus urgency and noise."""
    n, k = graph.slots.shape
    found, values, count = np.empty(n * k, np.int64), np.empty(n * k), 0
    for a in range(n):
        for s in range(1, k):
            i, j = graph.ends[a], graph.slots[a, s]
            if can_join(state, i, j) and (len(only) == 0 or only[i, 0] == j or only[i, 1] == j):
                b, value, back = graph.sources[a, s], scores[a * k + s], 0
                for t in range(1, k if b != a else 0):
                    back = t if graph.sources[b, t] == a else back
                if not back or a < b:
                    value = (value + scores[b * k + back]) / 2 if back else value
                    if policy.noise and value > -5:
                        draw = min(max(uniform(stream), 1e-9), 1 - 1e-9)
                        value += policy.noise * math.log(draw / (1 - draw))
                    found[count], values[count] = a * k + s, value + urgency(policy.weights.urgency, state, graph, a, j)
                    count += 1
    return found[:count], values[:count]


@kernel
def construct(policy: Policy, start: Fragments, stop: int, only: Ints, stream: Stream) -> Ints:
    """The joins [count, 2], in the order made, that finish `start` or leave it with at most `stop` free places.

    If a join's fragments have changed since the round began, the local policy is asked again, and the join waits
    if its score has dropped out of the round. Unless `only` is `ANY`, it is a completion as `linked` gives it, and
    just its joins are made, and struck off, for as long as the slots hold one.
    """
    weights, slot_count = policy.weights, policy.slots
    state = after(start, np.empty((0, 2), np.int64))
    face(state, stream)
    free = state.free.sum()
    joins, made = np.empty((free, 2), np.int64), 0
    features, changed = np.empty((1, EDGE_FEATURES), np.float32), np.zeros(len(state.free), np.bool_)
    while free > max(stop, 0 if state.capacity else 2):
        graph = observe(state, slot_count)
        local = local_scores(weights, graph.edges)
        found, values = _candidates(policy, state, graph, global_scores(weights, graph).ravel() + local, only, stream)
        if len(found) == 0:
            break
        quota = min(max(1, int(policy.share * free / 2)), len(found))
        lowest = np.partition(values, len(found) - quota)[len(found) - quota]
        best = np.flatnonzero(values >= lowest)
        changed[:] = False
        for c in best[np.argsort(-values[best], kind="mergesort")[:quota]]:
            a, s = divmod(found[c], slot_count)
            i, j = graph.ends[a], graph.slots[a, s]
            if not can_join(state, i, j):
                continue
            if changed[i] or (j > 0 and changed[j]):
                describe_edge(state, graph.scale, i, j, s, features[0])
                if values[c] + local_scores(weights, features)[0] - local[found[c]] < lowest:
                    continue
            changed[state.partner[i]] = changed[state.partner[j]] = True
            join(state, i, j)
            if len(only):
                only[i, int(only[i, 1] == j)] = -1
            joins[made, 0], joins[made, 1] = i, j
            made, free = made + 1, free - 1 - (j > 0)
    if free == 2 and not state.capacity and not stop:  # the tour's last edge
        last = np.flatnonzero(state.free)
        joins[made, 0], joins[made, 1] = last[0], last[-1]
        made += 1
    return joins[:made]
