"""The learning rule of every online method here."""

import torch
from torch import Tensor

from l2o_core.qmamba.recipes import TWINS


def discounted(rewards: Tensor, discount: float, last: Tensor) -> Tensor:
    """The returns [episode, step], with `last` earned after the end."""
    returns = torch.empty_like(rewards)
    for t in reversed(range(rewards.shape[1])):
        returns[:, t] = last = rewards[:, t] + discount * last
    return returns


def against_twins(gains: Tensor, standardise: bool = False) -> Tensor:
    """[episode, step], less the mean over the episodes that share a function, and perhaps over their deviation."""
    twins = gains.unflatten(0, (-1, TWINS))
    scale = twins.std(dim=1, keepdim=True) + 1e-12 if standardise else 1
    return torch.flatten((twins - twins.mean(dim=1, keepdim=True)) / scale, 0, 1)


def clipped_loss(log_chance: Tensor, before: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """PPO's, for each action [episode, step, action]. Where the chances are still `before`, it is REINFORCE's."""
    ratio, advantage = (log_chance - before).exp(), advantage[..., None]
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).sum(dim=2).mean()
