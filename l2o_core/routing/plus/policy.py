"""The two policies, compiled. Their sum is the log-odds that a join belongs to the best completion."""

from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel, kernel
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing.plus.fragments import Fragments, gap
from l2o_core.routing.plus.graph import Graph

EDGE_WIDTH, LOCAL_WIDTH = 32, 16
URGENCY_TERMS = ("far", "load", "closes", "closes load", "lighter load", "length", "tied", "alone", "sparse")
_ZERO = np.float32(0)


class Weights(NamedTuple):
    """Matrices are [in, out], stacked by layer. The edges have one more layer than the nodes, which feeds the score."""

    node_in: Floats
    edge_in: Floats
    edge: Floats
    send: Floats  # what an end adds to its own slots, and to the slots that hold it
    send_bias: Floats
    up: Floats  # from the end's state, its partner's message and the sum of the other messages
    up_bias: Floats
    down: Floats
    score: Floats
    local_in: Floats
    local_bias: Floats
    local_out: Floats
    urgency: Floats  # of `urgency`; tuned on the cost itself, not on labels

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Weights:
        return cls(**{name: tensor.astype(np.float32) for name, tensor in checkpoint.tensors.items()})


@kernel
def pass_messages(messages: Floats, sent: Floats, sources: Ints, edges: Floats, received: Floats) -> None:
    """m_ij = relu(m_ij + a_i + b_j) and e_ij += m_ij in place; `received` gets slot 0's message and the others' sum."""
    n, k = sources.shape
    for i in range(n):
        for c in range(2 * EDGE_WIDTH):
            received[i, c] = 0
        for s in range(k):
            row, j, into = np.uint64(i * k + s), np.uint64(sources[i, s]), np.uint64(EDGE_WIDTH if s else 0)
            for c in range(EDGE_WIDTH):
                message = max(messages[row, c] + sent[i, c] + sent[j, EDGE_WIDTH + c], _ZERO)
                messages[row, c] = message
                edges[row, c] += message
                received[i, into + np.uint64(c)] += message * np.float32(0.25 if s else 1)


@kernel
def _affine(inputs: Floats, weight: Floats, bias: Floats, floor: float) -> Floats:
    outputs = np.dot(inputs, weight)
    for i in range(len(outputs)):
        for c in range(len(bias)):
            outputs[i, c] = max(outputs[i, c] + bias[c], np.float32(floor))
    return np.asarray(outputs)


@kernel
def global_scores(weights: Weights, graph: Graph) -> Floats:
    """Message passing over all open ends and along all fragments: a score for each slot."""
    nodes, edges = np.dot(graph.nodes, weights.node_in), np.dot(graph.edges, weights.edge_in)
    messages, width = np.empty_like(edges), nodes.shape[1]
    received = np.empty((len(nodes), 2 * EDGE_WIDTH + width), np.float32)
    for layer in range(len(weights.edge)):
        np.dot(edges, weights.edge[layer], messages)
        sent = _affine(nodes, weights.send[layer], weights.send_bias[layer], -1e30)
        pass_messages(messages, sent, graph.sources, edges, received)
        if layer < len(weights.up):
            for i in range(len(nodes)):
                for c in range(width):
                    received[i, 2 * EDGE_WIDTH + c] = nodes[i, c]
            change = np.dot(_affine(received, weights.up[layer], weights.up_bias[layer], 0.0), weights.down[layer])
            for i in range(len(nodes)):
                for c in range(width):
                    nodes[i, c] += change[i, c]
    return np.asarray(np.dot(edges, weights.score)).reshape(graph.slots.shape)


@kernel
def local_scores(weights: Weights, edges: Floats) -> Floats:
    """One hidden layer on each edge's own features. It is cheap enough to ask again whenever a fragment changes."""
    return np.asarray(np.dot(_affine(edges, weights.local_in, weights.local_bias, 0.0), weights.local_out))


@inner_kernel
def urgency(weight: Floats, state: Fragments, graph: Graph, a: int, j: int) -> float:
    """How early to make a join, apart from how likely it is. A weighted sum of `URGENCY_TERMS`.

    The surest joins alone leave half-full fragments everywhere, which then fit no vehicle together. It pays to
    fill the far routes first, while there are still small pieces to fill them with.
    """
    i, vehicle = graph.ends[a], max(state.capacity, 1)
    load, lighter = (state.load[i] + state.load[j]) / vehicle, min(state.load[i], state.load[j]) / vehicle
    total = weight[0] * graph.remoteness[a] + weight[1] * load + weight[8] * graph.nodes[a, 2] / 2
    total += weight[6] * (state.partner[i] == 0 or (j > 0 and state.partner[j] == 0))
    if j == 0:
        return float(total + weight[2] + weight[3] * load)
    length = min(2 * gap(state.xy, i, j) / (graph.scale[i] + graph.scale[j]), 3.0)
    return float(total + weight[4] * lighter + weight[5] * length + weight[7] * (state.free[i] + state.free[j] - 2) / 2)
