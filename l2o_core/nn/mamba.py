"""The Mamba block (Gu and Dao, 2023), with the state dict of `mamba_ssm.Mamba`."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad, silu, softplus

from l2o_core.errors import UserError
from l2o_core.nn import scan
from l2o_core.simd import WIDE


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        inputs = tuple(tensor.detach().contiguous() for tensor in inputs)
        y, kept = map(torch.from_numpy, scan.forward(*(tensor.numpy() for tensor in inputs)))
        ctx.save_for_backward(*inputs, kept)
        return y

    @staticmethod
    def backward(ctx: Any, *dy: Tensor) -> tuple[Tensor, ...]:
        arrays = (tensor.numpy() for tensor in (*ctx.saved_tensors, dy[0].contiguous()))
        du, ddelta, da, dbc = map(torch.from_numpy, scan.backward(*arrays))
        return du, ddelta, da.sum(dim=0), dbc


def _library_scan(u: Tensor, delta: Tensor, a: Tensor, bc: Tensor) -> Tensor:
    try:
        from mamba_ssm.ops.selective_scan_interface import selective_scan_fn
    except ImportError as error:
        raise UserError(f'On a GPU, Mamba needs mamba-ssm ({error}): pip install ".[cuda]". Or use the CPU.') from error
    u, delta, b, c = (tensor.mT.contiguous() for tensor in (u, delta, *bc.chunk(2, dim=2)))
    return torch.transpose(selective_scan_fn(u, delta, a, b, c), 1, 2)


class Mamba(nn.Module):
    """[batch, token, width] to the same, in single precision. Its scan is ours on a CPU and mamba-ssm's elsewhere."""

    def __init__(self, width: int, states: int = 16, window: int = 4, expand: int = 2) -> None:
        super().__init__()
        if states % WIDE:
            raise UserError(f"Mamba's number of states must be a multiple of {WIDE}, not {states}.")
        inner, rank = expand * width, math.ceil(width / 16)
        self.in_proj = nn.Linear(width, 2 * inner, bias=False)
        self.conv1d = nn.Conv1d(inner, inner, window, groups=inner)
        self.x_proj = nn.Linear(inner, rank + 2 * states, bias=False)
        self.dt_proj = nn.Linear(rank, inner)  # torch starts its weights as the paper does
        self.dt_proj.bias.data = torch.logspace(-3, -1, 1000)[torch.randint(1000, (inner,))].expm1().log()
        self.A_log = nn.Parameter(torch.arange(1.0, states + 1).log().repeat(inner, 1))
        self.D = nn.Parameter(torch.ones(inner))
        self.out_proj = nn.Linear(inner, width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        # Projections are split by their weights, so that every activation is contiguous.
        inward, gate = self.in_proj.weight.chunk(2)
        window, rank = self.conv1d.kernel_size[0], self.dt_proj.in_features
        # The causal depthwise convolution of a projection is one product with each token's recent past.
        recent = pad(tokens, (0, 0, window - 1, 0)).unfold(1, window, 1).mT.flatten(2)
        u = silu(linear(recent, (self.conv1d.weight.mT * inward[:, None]).flatten(1), self.conv1d.bias))
        delta = softplus(linear(u, self.dt_proj.weight @ self.x_proj.weight[:rank], self.dt_proj.bias))
        inputs = u, delta, -self.A_log.exp(), linear(u, self.x_proj.weight[rank:])
        y = _Scan.apply(*inputs) if tokens.is_cpu else _library_scan(*inputs)
        return linear(y.addcmul(u, self.D) * silu(linear(tokens, gate)), self.out_proj.weight)
