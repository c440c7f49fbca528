"""The paper's selector: an encoder of the instance, and a head that scores each solver."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from l2o_core.jit import Floats, Ints
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.layers import Layer, mlp
from l2o_core.nn.rounds import restored
from l2o_core.selection.features import manual, spaced
from l2o_core.selection.recipe import Shape
from l2o_core.selection.splits import POOLS

SYMMETRIES = 8
_KEPT = 0.8  # of the nodes, by each pooling


def view(nodes: Floats, symmetry: int, most: int, depot: bool, rng: np.random.Generator) -> Floats:
    """The nodes, mirrored by the three bits of `symmetry`. With `most`, only so many, any `depot` first."""
    if 0 < most < len(nodes):
        nodes = nodes[np.concatenate([np.arange(+depot), depot + rng.permutation(len(nodes) - depot)[: most - depot]])]
    seen = nodes.astype(np.float32)
    seen[:, :2] = abs(seen[:, :2] - (symmetry & 1, symmetry >> 1 & 1))[:, :: -1 if symmetry & 4 else 1]
    return seen


def _readout(h: Tensor) -> Tensor:
    return nn.functional.gelu(torch.cat([h.mean(dim=1), h.amax(dim=1)], dim=1))


class Network(nn.Module):
    shift: Tensor
    scale: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, cvrp, pooled = shape, shape.kind == "cvrp", shape.encoder in ("hierarchical", "summed")
        inputs = 9 + 2 * cvrp if shape.encoder == "manual" else 2 + cvrp + len(shape.neighbours)

        def layers(count: int) -> nn.Sequential:
            return nn.Sequential(*(Layer(shape.width, shape.heads, shape.hidden, rezero=True) for _ in range(count)))

        self.register_buffer("shift", torch.zeros(inputs + 1))  # the last is the size's
        self.register_buffer("scale", torch.ones(inputs + 1))
        if shape.encoder != "manual":
            self.embed, self.blocks = (
                nn.Linear(inputs, shape.width),
                nn.ModuleList(layers(shape.depth) for _ in range(2)),
            )
        self.scorers = nn.ModuleList(layers(1).append(nn.Linear(shape.width, 1)) for _ in range(2 * pooled))
        summary = inputs if shape.encoder == "manual" else shape.width * (1 + pooled)
        self.head = mlp(summary + 1, shape.width, len(POOLS[shape.kind]), activation=nn.GELU)

    def _encode(self, nodes: Tensor) -> Tensor:
        h, readouts = self.embed(nodes), []
        if not self.scorers:
            return torch.mean(self.blocks[1](self.blocks[0](h)), dim=1)
        for block, scorer in zip(self.blocks, self.scorers, strict=True):
            h = block(h)
            readouts += [_readout(h)] if self.shape.encoder == "summed" else []
            scores, kept = scorer(h).tanh().topk(max(1, int(_KEPT * h.shape[1])), dim=1)
            h = h.gather(1, kept.expand(-1, -1, h.shape[2])) + scores
        return sum(readouts, _readout(h))

    def inputs(self, instances: Sequence[Floats]) -> list[Floats]:
        shape = self.shape
        return [manual(nodes) if shape.encoder == "manual" else spaced(nodes, shape.neighbours) for nodes in instances]

    def forward(self, inputs: Sequence[Floats], sizes: Ints, symmetries: Ints, rng: np.random.Generator) -> Tensor:
        """Scores [instance, solver]. Instances of one size are encoded together, so nothing is padded."""

        def standardised(rows: Sequence[Floats]) -> Tensor:
            return (self.shift.new_tensor(np.array(rows)) - self.shift[:-1]) / self.scale[:-1]

        if self.shape.encoder == "manual":
            summary = standardised(inputs)
        else:
            most, depot = self.shape.nodes, self.shape.kind == "cvrp"
            views = [view(nodes, turn, most, depot, rng) for nodes, turn in zip(inputs, symmetries, strict=True)]
            lengths = np.array([len(nodes) for nodes in views])
            groups = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
            parts = [self._encode(standardised([views[i] for i in group])) for group in groups]
            summary = torch.cat(parts)[np.concatenate(groups).argsort()]
        size = (self.shift.new_tensor(sizes)[:, None] - self.shift[-1]) / self.scale[-1]
        return torch.as_tensor(self.head(torch.cat([summary, size], dim=1)))

    @torch.no_grad()
    def scores(self, instances: Sequence[Floats], inputs: Sequence[Floats] | None = None) -> Floats:
        """If it sees only some nodes, the mean over eight draws of them, one in each symmetry."""
        views = SYMMETRIES if self.shape.nodes and self.shape.encoder != "manual" else 1
        inputs, sizes, rng = (
            inputs or self.inputs(instances),
            np.array([*map(len, instances)]),
            np.random.default_rng(0),
        )
        parts = []
        for rows in np.array_split(np.arange(len(inputs)), -(-len(inputs) // 16)):
            rows = rows.repeat(views)
            scores = self([inputs[row] for row in rows.tolist()], sizes[rows], np.arange(len(rows)) % views, rng)
            parts.append(scores.view(-1, views, scores.shape[1]).mean(dim=1))
        return torch.cat(parts).cpu().numpy()

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Network:
        return restored(cls(Shape(**checkpoint.config["shape"])), checkpoint.tensors)
