"""The causal transformer of RIBBO and its baselines. Matrices are [in, out], stacked by layer."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, layer_norm, linear

from l2o_core.nn.attention import attend
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.ribbo.recipe import Shape

ALGORITHMS = 7
LOG_SPREADS = (-5.0, 2.0)


class Network(nn.Module):
    """A token holds a point, its score and, for RIBBO, the regret still to come. It predicts the next point."""

    def __init__(self, shape: Shape, dimension: int, seed: int = 0) -> None:
        super().__init__()
        self.shape, generator, w, layers = shape, torch.Generator().manual_seed(seed), shape.width, shape.layers
        parts = 2 + (shape.method == "ribbo")

        def matrix(*size: int, gain: float = 0.6) -> nn.Parameter:
            return nn.Parameter(gain * torch.randn(size, generator=generator) / size[-2] ** 0.5)

        def bias(*size: int, spread: float = 0.0) -> nn.Parameter:
            return nn.Parameter(spread * torch.randn(size, generator=generator))

        self.point, self.numbers, self.input_bias = (
            matrix(1, dimension, w, gain=1.5),
            bias(parts - 1, w, spread=0.6),
            bias(parts * w),
        )
        self.numbers.data[1:] /= 10  # regrets to go reach the tens
        self.start = bias(ALGORITHMS if shape.method == "optformer" else 1, 2 * w, spread=0.6)
        self.mix, self.mixed, self.mix_bias = matrix(1, parts * w, w, gain=1.4), matrix(1, w, w, gain=1.4), bias(2, w)
        self.position = bias(shape.budget + 1, w, spread=0.02)
        self.scale, self.shift = nn.Parameter(torch.ones(2 * layers + 2, w)), bias(2 * layers + 2, w)
        self.qkv, self.qkv_bias = matrix(layers, w, 3 * w), bias(layers, 3 * w)
        self.out, self.out_bias = matrix(layers, w, w), bias(layers, w)
        self.up, self.up_bias = matrix(layers, w, shape.hidden), bias(layers, shape.hidden)
        self.down, self.down_bias = matrix(layers, shape.hidden, w), bias(layers, w)
        self.head, self.head_bias = matrix(1, w, w), bias(w)
        self.last, self.last_bias = matrix(1, w, 2 * dimension, gain=0.1), bias(2 * dimension)

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Network:
        network = cls(Shape(**checkpoint.config["shape"]), checkpoint.config["dimension"])
        network.load_state_dict({name: torch.tensor(tensor) for name, tensor in checkpoint.tensors.items()})
        return network.eval()

    def forward(
        self, points: Tensor, scores: Tensor, regrets: Tensor, steps: Tensor, algorithm: Tensor, only_last: bool = False
    ) -> tuple[Tensor, Tensor]:
        """From windows [batch, token, ...], the mean and log deviation of each next point, before its tanh.

        The first token's point and score are replaced by a learned start: OptFormer has one for each `algorithm`.
        """
        shape, norms = self.shape, list(zip(self.scale, self.shift, strict=True))

        def normed(h: Tensor) -> Tensor:
            return layer_norm(h, (shape.width,), *norms.pop(0))

        def dropped(h: Tensor) -> Tensor:
            return dropout(h, shape.dropout, self.training)

        seen = torch.cat([points[:, 1:] @ self.point[0], scores[:, 1:, None] * self.numbers[0]], dim=2)
        h = torch.cat([self.start[algorithm * (shape.method == "optformer"), None], seen], dim=1)
        if shape.method == "ribbo":
            h = torch.cat([h, regrets[..., None] * self.numbers[1]], dim=2)
        h = linear(h + self.input_bias, self.mix[0].T, self.mix_bias[0]).relu()
        h = dropped(normed(linear(h, self.mixed[0].T, self.mix_bias[1]).relu() + self.position[steps]))
        stacks = self.qkv, self.qkv_bias, self.out, self.out_bias, self.up, self.up_bias, self.down, self.down_bias
        for layer, (qkv, qkv_bias, out, out_bias, up, up_bias, down, down_bias) in enumerate(zip(*stacks, strict=True)):
            query, key, value = linear(normed(h), qkv.T, qkv_bias).chunk(3, dim=2)
            if only_last and layer == shape.layers - 1:
                h, query = h[:, -1:], query[:, -1:]
            h = h + dropped(linear(attend(query, key, value, shape.heads, causal=query.shape[1] > 1), out.T, out_bias))
            h = h + dropped(linear(gelu(linear(normed(h), up.T, up_bias)), down.T, down_bias))
        mean, log_spread = linear(
            linear(normed(h), self.head[0].T, self.head_bias).relu(), self.last[0].T, self.last_bias
        ).chunk(2, dim=2)
        return mean, log_spread.clip(*LOG_SPREADS)
