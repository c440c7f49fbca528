"""RLPSO, LDE and GLEET: three backbones under one Gaussian head. Their adaptation to these algorithms is ours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from l2o_core.jit import Ints
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.layers import Layer, mlp
from l2o_core.nn.rounds import Rounds, arrays, restored
from l2o_core.qmamba.algorithms import ALGORITHMS
from l2o_core.qmamba.episode import FLOOR, Episode
from l2o_core.qmamba.features import members
from l2o_core.qmamba.gradients import against_twins, clipped_loss, discounted
from l2o_core.qmamba.lockstep import training_episodes
from l2o_core.qmamba.recipes import TRAINING_STREAM, TWINS, OnlineRecipe

SEEN = 10  # GLEET attends over this many members, at evenly spaced ranks


class Actor(nn.Module):
    def __init__(self, backbone: str, actions: int) -> None:
        super().__init__()
        width = {"mlp": 9, "lstm": 50, "attention": 16}[backbone]
        self.lstm = nn.LSTM(9, width, batch_first=True) if backbone == "lstm" else None
        self.encoder = self.critic = None
        if backbone == "attention":
            self.encoder = nn.Sequential(nn.Linear(9, width), Layer(width, 4, width), Layer(width, 4, width))
            self.critic = mlp(width, 32, 16, 1)
        hidden = () if self.lstm else (32, 8)
        self.mean, self.spread = mlp(width, *hidden, actions), mlp(width, *hidden, actions)

    def observe(self, episodes: Sequence[Episode]) -> Tensor:
        """[episode, 1, ...]"""
        if self.encoder:
            seen = [members(e, e.f.argsort()[np.arange(SEEN) * (len(e.f) - 1) // (SEEN - 1)]) for e in episodes]
        else:
            seen = [episode.state for episode in episodes]
        return torch.from_numpy(np.array(seen))[:, None].to(next(self.parameters()).device)

    def forward(self, h: Tensor, memory: Any) -> tuple[Tensor, Tensor, Tensor, Any]:
        """Each action's mean and deviation [episode, step, action], the critic's output, and the LSTM's memory.

        The critic foretells the share of the best cost that is yet to be removed, as rewards soon become tiny.
        """
        if self.lstm:
            h, memory = self.lstm(h, memory)
        if self.encoder:
            h = self.encoder(h.flatten(0, 1)).mean(dim=1).unflatten(0, h.shape[:2])
        value = self.critic(h)[..., 0].sigmoid() if self.critic else h.new_zeros(h.shape[:2])
        return self.mean(h).sigmoid(), 0.01 + 0.69 * self.spread(h).sigmoid(), value, memory


class Sampler:
    """A `Controller` that draws from the actor and snaps to the nearest bin. It keeps what it last saw and drew."""

    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self.memory: Any = None

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Sampler:
        config = checkpoint.config
        return cls(restored(Actor(config["backbone"], len(ALGORITHMS[config["algorithm"]].counts)), checkpoint.tensors))

    @torch.no_grad()
    def __call__(self, episodes: Sequence[Episode]) -> Ints:
        self.seen, top = self._actor.observe(episodes), episodes[0].algorithm.counts - 1
        mean, spread, _, self.memory = self._actor(self.seen, self.memory)
        self.drawn = mean + spread * mean.new_tensor(np.array([[e.rng.standard_normal(len(top))] for e in episodes]))
        return np.asarray(np.rint(self.drawn[:, 0].cpu().numpy().clip(0, 1) * top), np.int64)


class OnlineTrainer(Rounds[OnlineRecipe, Actor]):
    def __init__(self, settings: OnlineRecipe, device: str = "cpu") -> None:
        actions = len(ALGORITHMS[settings.setting.algorithm].counts)
        super().__init__(settings, lambda: Actor(settings.backbone, actions), device)

    def round(self, rng: np.random.Generator) -> None:
        settings, sampler = self.settings, Sampler(self.network)
        episodes = training_episodes(settings.setting, TWINS, TRAINING_STREAM, settings.seed, self.done)
        while not episodes[0].done:
            memory, steps = sampler.memory, list[tuple[Tensor, ...]]()
            while len(steps) < settings.segment and not episodes[0].done:
                left = [[max(episode.best_cost, FLOOR) / episode.first_cost] for episode in episodes]
                rewards = [[episode.step(bins)] for episode, bins in zip(episodes, sampler(episodes), strict=True)]
                steps.append((sampler.seen, sampler.drawn, *map(sampler.drawn.new_tensor, (left, rewards))))
            seen, drawn, scale, earned = (torch.cat(part, dim=1) for part in zip(*steps, strict=True))
            last = earned.new_zeros(len(episodes))
            if self.network.critic and not episodes[0].done:
                last = self.network(self.network.observe(episodes), None)[2].detach()[:, 0]
                last *= last.new_tensor([episode.best_cost / episode.first_cost for episode in episodes])
            self._learn(seen, memory, drawn, discounted(earned, settings.discount, last) / scale)

    def _learn(self, seen: Tensor, memory: Any, drawn: Tensor, returns: Tensor) -> None:
        settings = self.settings
        for epoch in range(settings.epochs):
            mean, spread, value, _ = self.network(seen, memory)
            log_chance = -(((drawn - mean) / spread) ** 2) / 2 - spread.log()
            if not epoch:
                before, advantage = log_chance.detach(), against_twins(returns - value.detach(), standardise=True)
            loss = clipped_loss(log_chance, before, advantage, settings.clip) + (value - returns).square().mean()
            self.update(loss, settings.rate, settings.limit)

    def export(self) -> Checkpoint:
        settings = self.settings
        config = {"family": "online", "algorithm": settings.setting.algorithm, "backbone": settings.backbone}
        return Checkpoint(arrays(self.network, np.float16), config, {"episodes": settings.rounds * 16 * TWINS})
