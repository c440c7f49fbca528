"""Learning from the data set: Q-Mamba and the five offline baselines, as four rules on two backbones."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.rounds import Rounds, arrays
from l2o_core.qmamba.controllers import controller
from l2o_core.qmamba.dataset import mixed
from l2o_core.qmamba.decomposed import QMamba, conservative_loss, goals, tokens
from l2o_core.qmamba.gradients import discounted
from l2o_core.qmamba.lockstep import play, training_episodes
from l2o_core.qmamba.recipes import VALIDATION_STREAM, OfflineRecipe
from l2o_core.qmamba.windowed import Windowed

_AVERAGING = 0.02  # of the target network, at each update
_CRITIC_CAUTION = 0.01  # the weight of conservative Q-learning's penalty


class OfflineTrainer(Rounds[OfflineRecipe, nn.ModuleList]):
    """`network` is the learner and its target. The best checkpoint on the training functions is kept."""

    def __init__(self, settings: OfflineRecipe, data: Callable[[], Checkpoint], device: str = "cpu") -> None:
        self._shape: dict[str, Any] = {name: getattr(settings, name) for name in ("backbone", "rule", "window")}
        self._shape["algorithm"] = settings.data.setting.algorithm

        def build() -> nn.Module:
            torch.manual_seed(settings.seed)  # so that the target starts as a copy
            return Windowed(**self._shape) if settings.window else QMamba(settings.rescaling)

        super().__init__(settings, lambda: nn.ModuleList([build(), build().requires_grad_(False)]), device, decay=0.01)
        self._source, self._learner, self._target = data, *self.network

    @cached_property
    def _data(self) -> list[Tensor]:
        """States, bins and rewards, each with an empty generation before the first and after the last."""
        columns = mixed(self._source(), self.settings.trajectories, self.settings.share)
        return [pad(column, (0, 0, 1, 1)[2 * (3 - column.ndim) :]).to(self.device) for column in columns]

    @torch.no_grad()
    def _returns(self) -> Tensor:
        """To go. QDT raises them to its critic's value where that is higher."""
        (states, _, rewards), settings, learner = self._data, self.settings, self._learner
        returns = discounted(rewards, settings.discount if settings.rule == "decomposed" else 1, rewards[:, -1])
        if settings.rule == "relabel" and isinstance(learner, Windowed):
            for t in reversed(range(1, rewards.shape[1] - 2)):
                returns[:, t] = rewards[:, t] + returns[:, t + 1].maximum(self._best(learner, states[:, t + 1]))
        return returns

    @staticmethod
    def _best(network: Windowed, states: Tensor) -> Tensor:
        assert network.critic
        return torch.mean(network.critic(states).masked_fill(network.barred, -torch.inf).amax(dim=-1), dim=-1)

    def round(self, rng: np.random.Generator) -> None:
        settings, (states, bins, rewards), returns = self.settings, self._data, self._returns()
        length = rewards.shape[1] - 2
        window = min(settings.window or length, length)
        for _ in range(settings.updates):
            rows = torch.from_numpy(rng.integers(len(states), size=(settings.batch, 1)))
            times = torch.from_numpy(
                rng.integers(length - window + 1, size=(settings.batch, 1)) + np.arange(window + 2)
            )
            batch = states[rows, times], bins[rows, times].long(), rewards[rows, times], returns[rows, times]
            self.update(self._loss(*batch, (times <= length).to(self.device)), settings.rate)
            for slow, fast in zip(self._target.parameters(), self._learner.parameters(), strict=True):
                slow.lerp_(fast.detach(), _AVERAGING)
        episodes = training_episodes(settings.data.setting, settings.validation_runs, VALIDATION_STREAM, settings.seed)
        played = play(episodes, controller(self._checkpoint()))
        self.keep_if_best(
            float(np.mean([-e.log_error if settings.by_log_error else e.perf for e in played])), self._learner
        )

    def _loss(self, states: Tensor, bins: Tensor, rewards: Tensor, returns: Tensor, alive: Tensor) -> Tensor:
        """On windows, with the generation before and the one after."""
        settings, learner, target, now = self.settings, self._learner, self._target, np.s_[:, 1:-1]
        weights, chosen = (settings.reward_weight, settings.caution), bins[now]
        if not (isinstance(learner, Windowed) and isinstance(target, Windowed)):  # Q-Mamba has no target network
            q = learner(tokens(states[now], chosen)).unflatten(1, chosen.shape[1:])
            goal = goals(q.detach().amax(dim=3), rewards[now], settings.discount, rewards[:, -1])
            return conservative_loss(q, chosen, goal, *weights)
        if settings.rule == "decomposed":
            best = target.values(states[:, 1:], bins[:, 1:]).amax(dim=3) * alive[:, 1:, None]
            goal = goals(best[:, :-1], rewards[now], settings.discount, best[:, -1, 0])
            q = learner.values(states[now], chosen)
            return conservative_loss(q, chosen, goal.maximum(returns[now][..., None]), *weights)
        logits = learner.logits(returns[now], states[now], bins[:, :-2])
        loss = cross_entropy(logits.flatten(0, 2), chosen.flatten())
        if learner.critic:
            q = learner.critic(states[now]).masked_fill(learner.barred, -1e4)
            taken = q.gather(3, chosen[..., None]).mean(dim=(2, 3))
            goal = rewards[now] + settings.discount * self._best(target, states[:, 2:]) * alive[:, 2:]
            loss = loss + (taken - goal).square().mean() + _CRITIC_CAUTION * (q.logsumexp(dim=3).mean() - taken.mean())
            if settings.rule == "value":
                loss = loss - (logits.softmax(dim=3) * q.detach()).sum(dim=3).mean() / taken.detach().abs().mean()
        return loss

    def _checkpoint(self) -> Checkpoint:
        if self.settings.window:
            return Checkpoint(arrays(self._learner, np.float16), {"family": "windowed", "network": self._shape}, {})
        return Checkpoint(arrays(self._learner), {"family": "qmamba", "rescale": self.settings.rescaling != "none"}, {})

    def export(self) -> Checkpoint:
        settings = self.settings
        self.restore_best(self._learner)
        origin = {"episodes": settings.trajectories, "updates": settings.rounds * settings.updates}
        return replace(self._checkpoint(), origin=origin | {"validations": self.record["scores"]})
