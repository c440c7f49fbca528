"""The Q-function decomposed by action, and its conservative loss: Q-Mamba's and Q-Transformer's."""

import torch
from torch import Tensor, nn

from l2o_core.nn.mamba import Mamba
from l2o_core.qmamba.algorithms import BINS


def tokens(states: Tensor, bins: Tensor) -> Tensor:
    """[batch, generation · action, 14]: the state, and the bin of the action before in five bits, or 11111."""
    earlier = nn.functional.pad(bins[..., :-1], (1, 0), value=31)
    bits = earlier[..., None] >> torch.arange(4, -1, -1, device=bins.device) & 1
    return torch.cat([states[:, :, None].expand(*bins.shape, -1), bits], dim=3).flatten(1, 2)


def rescaled(q: Tensor, form: str) -> Tensor:
    """Each bin's values stretched over [0, 1] across the tokens: all of them as released, or those so far."""
    if form == "none":
        return q
    if form == "causal":
        low, high = (extreme(q.mT, dim=2).values.mT for extreme in (torch.cummin, torch.cummax))
    else:
        low, high = (q.gather(1, extreme(q.detach(), dim=1, keepdim=True)) for extreme in (torch.argmin, torch.argmax))
    return (q - low) / (high - low).clamp(min=1e-4)


class QMamba(nn.Module):
    """One bare Mamba block and a two-layer head, with the names of the authors' checkpoint."""

    def __init__(self, rescaling: str = "released") -> None:
        super().__init__()
        self.rescaling, self.mamba_blocks = rescaling, nn.ModuleList([Mamba(14, states=32)])
        self.ff1, self.ff2 = nn.Linear(14, 32), nn.Linear(32, BINS)

    def forward(self, tokens: Tensor) -> Tensor:
        return rescaled(self.ff2(nn.functional.leaky_relu(self.ff1(self.mamba_blocks[0](tokens)))), self.rescaling)


def goals(best: Tensor, rewards: Tensor, discount: float, after: Tensor) -> Tensor:
    """From each token's greatest Q [batch, generation, action], the next one's. `after` follows the last generation."""
    following = torch.cat([best[:, 1:, 0], after[:, None]], dim=1)
    return torch.cat([best[..., 1:], (rewards + discount * following)[..., None]], dim=2)


def conservative_loss(q: Tensor, bins: Tensor, goal: Tensor, reward_weight: float, caution: float) -> Tensor:
    """q is [batch, generation, action, bin]. Each of the three terms is a mean, as in the authors' code."""
    chosen = q.gather(3, bins[..., None])[..., 0]
    errors, unchosen = (chosen - goal).square(), (q.square().sum() - chosen.square().sum()) / (q.numel() - bins.numel())
    return (errors[..., :-1].mean() + reward_weight * errors[..., -1].mean() + caution * unchosen) / 2
