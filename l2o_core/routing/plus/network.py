"""The two policies in torch, for training. `policy.py` runs the same weights without it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from l2o_core.jit import Floats, Ints, kernel
from l2o_core.routing.plus.graph import EDGE_FEATURES, NODE_FEATURES
from l2o_core.routing.plus.policy import EDGE_WIDTH, LOCAL_WIDTH, pass_messages


@kernel
def _pass_back(messages: Floats, sources: Ints, d_edges: Floats, d_received: Floats, d_sent: Floats) -> None:
    """Turn `messages` into the gradient before their ReLU, and add up the gradient of what was sent."""
    n, k = sources.shape
    for i in range(n):
        for s in range(k):
            row, j, into = np.uint64(i * k + s), np.uint64(sources[i, s]), np.uint64(EDGE_WIDTH if s else 0)
            for c in range(EDGE_WIDTH):
                gradient = d_edges[row, c] + d_received[i, into + np.uint64(c)] * np.float32(0.25 if s else 1)
                messages[row, c] = gradient * np.float32(messages[row, c] > 0)
            for c in range(EDGE_WIDTH):
                d_sent[i, c] += messages[row, c]
            for c in range(EDGE_WIDTH):
                d_sent[j, EDGE_WIDTH + c] += messages[row, c]


class _FusedEdgeLayer(torch.autograd.Function):
    """`edge_layer` on the CPU, in one sweep of memory each way. It can be differentiated only once."""

    @staticmethod
    def forward(ctx: Any, edges: Tensor, weight: Tensor, sent: Tensor, sources: Tensor) -> tuple[Tensor, Tensor]:
        messages, later, received = edges @ weight, edges.clone(), torch.empty_like(sent)
        pass_messages(*(tensor.detach().numpy() for tensor in (messages, sent, sources, later, received)))
        ctx.save_for_backward(edges, weight, messages, sources)
        return later, received

    @staticmethod
    def backward(ctx: Any, d_edges: Tensor, d_received: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        edges, weight, messages, sources = ctx.saved_tensors
        d_sent = torch.zeros(d_received.shape)
        _pass_back(*(tensor.contiguous().numpy() for tensor in (messages, sources, d_edges, d_received, d_sent)))
        return torch.addmm(d_edges, messages, weight.T), edges.T @ messages, d_sent, None


def edge_layer(edges: Tensor, weight: Tensor, sent: Tensor, sources: Tensor) -> tuple[Tensor, Tensor]:
    """The edges' next states [end * slot, width], and what each end receives [end, 2 * width]."""
    own, theirs = sent.chunk(2, dim=1)
    messages = ((edges @ weight).view(*sources.shape, -1) + own[:, None] + theirs[sources]).relu()
    return edges + messages.flatten(0, 1), torch.cat([messages[:, 0], messages[:, 1:].sum(dim=1) / 4], dim=1)


class Network(nn.Module):
    """Its parameters are the fields of `Weights`, but for `urgency`."""

    def __init__(self, width: int, layers: int, seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)

        def matrix(*shape: int, gain: float = 1.0) -> nn.Parameter:
            return nn.Parameter(torch.randn(*shape, generator=generator) * gain / shape[-2] ** 0.5)

        self.node_in, self.edge_in = matrix(NODE_FEATURES, width), matrix(EDGE_FEATURES, EDGE_WIDTH)
        self.edge = matrix(layers + 1, EDGE_WIDTH, EDGE_WIDTH, gain=0.5)
        self.send = matrix(layers + 1, width, 2 * EDGE_WIDTH, gain=0.4)
        self.send_bias = nn.Parameter(torch.zeros(layers + 1, 2 * EDGE_WIDTH))
        self.up, self.down = matrix(layers, 2 * EDGE_WIDTH + width, width), matrix(layers, width, width, gain=0.3)
        self.up_bias = nn.Parameter(torch.zeros(layers, width))
        self.score = nn.Parameter(torch.zeros(EDGE_WIDTH))
        self.local_in = matrix(EDGE_FEATURES, LOCAL_WIDTH)
        self.local_bias, self.local_out = (nn.Parameter(torch.zeros(LOCAL_WIDTH)) for _ in range(2))

    def forward(self, nodes: Tensor, edges: Tensor, sources: Tensor, edges_now: Tensor) -> Tensor:
        """The global score of the graph as a round began, plus the local score of `edges_now`: [end * slot]."""
        step: Any = _FusedEdgeLayer.apply if nodes.is_cpu else edge_layer
        nodes, edges = nodes @ self.node_in, edges @ self.edge_in
        updates = list(zip(self.up, self.up_bias, self.down, strict=True))
        for edge, send, send_bias in zip(self.edge, self.send, self.send_bias, strict=True):
            edges, received = step(edges, edge, torch.addmm(send_bias, nodes, send), sources)
            if updates:
                up, up_bias, down = updates.pop(0)
                nodes = torch.addmm(nodes, torch.addmm(up_bias, torch.cat([received, nodes], 1), up).relu_(), down)
        return edges @ self.score + torch.addmm(self.local_bias, edges_now, self.local_in).relu_() @ self.local_out
