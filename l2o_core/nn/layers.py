"""Small layers that several networks are made of."""

import itertools

import torch
from torch import Tensor, nn

from l2o_core.nn.attention import attend


def mlp(*widths: int, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    layers = [part for pair in itertools.pairwise(widths) for part in (nn.Linear(*pair), activation())]
    return nn.Sequential(*layers[:-1])


class Layer(nn.Module):
    """Self-attention, then a feed-forward net, each added to [batch, item, width].

    Each normalises its input or, with `rezero`, has its output multiplied by a number that is learned from zero.
    """

    def __init__(self, width: int, heads: int, hidden: int, causal: bool = False, rezero: bool = False) -> None:
        super().__init__()
        self.heads, self.causal = heads, causal
        self.qkv, self.out = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width)
        self.feed = mlp(width, hidden, width)
        self.norm = nn.Identity() if rezero else nn.LayerNorm(width, elementwise_affine=False)
        self.gains = nn.Parameter(torch.full((2,), float(not rezero)), requires_grad=rezero)

    def forward(self, h: Tensor, allowed: Tensor | None = None) -> Tensor:
        query, key, value = self.qkv(self.norm(h)).chunk(3, dim=2)
        h = h.addcmul(self.gains[0], self.out(attend(query, key, value, self.heads, allowed, self.causal)))
        return h.addcmul(self.gains[1], self.feed(self.norm(h)))
