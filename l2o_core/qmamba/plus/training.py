"""Training Q-Mamba+, and finding the best fixed setting, by PPO on fresh instances of the training functions."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from l2o_core.jit import Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.layers import mlp
from l2o_core.nn.mamba import Mamba
from l2o_core.nn.rounds import Rounds, arrays
from l2o_core.problems.noiseless import TRAINING, draw
from l2o_core.qmamba.algorithms import ALGORITHMS, BINS, OWN, RELEASED, Algorithm, own_algorithm
from l2o_core.qmamba.episode import Episode
from l2o_core.qmamba.gradients import against_twins, clipped_loss, discounted
from l2o_core.qmamba.plus.policy import PlusPolicy, decision_period, feature_count
from l2o_core.qmamba.recipes import TRAINING_STREAM, TWINS, PlusRecipe

_DIMENSIONS = (5, 5, 5, 10, 10, 10, 20, 20, 50)
_UNIMODAL = (1, 11, 12, 13, 14)
_BUMPS = 6


def _basis(algorithm: Algorithm) -> Tensor:
    """[action, term, bin]. A continuous action's logits are a smooth curve, so that nearby bins learn together."""
    place = torch.linspace(0, 1, BINS)
    bumps = torch.exp(-(((place - torch.linspace(0, 1, _BUMPS)[:, None]) * (_BUMPS - 1)) ** 2))
    smooth = torch.cat([bumps, torch.stack([3 * (place - 0.5), 8 * (place - 0.5) ** 2])])
    return torch.stack([smooth if count == BINS else torch.eye(len(smooth), BINS) for count in algorithm.counts])


class Network(nn.Module):
    """The policy, and a critic that is also told the true error and the function. `blind` leaves the head's bias."""

    basis: Tensor
    barred: Tensor

    def __init__(self, algorithm: Algorithm, width: int, blind: bool) -> None:
        super().__init__()
        self.register_buffer("basis", _basis(algorithm), persistent=False)
        self.register_buffer("barred", torch.from_numpy(~algorithm.valid), persistent=False)
        self.embed, self.mamba = nn.Linear(feature_count(algorithm), width), Mamba(width, expand=1)
        self.hidden, self.head = nn.Linear(width, 2 * width), nn.Linear(2 * width, self.basis.shape[:2].numel())
        self.head.weight.requires_grad_(not blind).data.zero_()
        self.head.bias.data.zero_()
        self.critic = mlp(feature_count(algorithm) + 3 + len(TRAINING), 128, 64, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        """Log chances [episode, decision, action, bin]."""
        h = self.embed(tokens).tanh()
        terms = self.head(self.hidden(h + self.mamba(h)).tanh()).unflatten(2, self.basis.shape[:2])
        return torch.einsum("btak,akj->btaj", terms, self.basis).masked_fill(self.barred, -1e4).log_softmax(dim=3)

    @torch.no_grad()
    def tensors(self) -> dict[str, Floats]:
        """The policy's, with the basis folded into the head."""
        fold, tensors = torch.block_diag(*self.basis).T.cpu().numpy(), arrays(self)
        tensors |= {name: fold @ tensors[name] for name in ("head.weight", "head.bias")}
        return {name: tensor for name, tensor in tensors.items() if not name.startswith("critic")}


class PlusTrainer(Rounds[PlusRecipe, Network]):
    """The reward is the fall of the log error. For the fixed setting of the paper's table, it is the paper's."""

    def __init__(self, settings: PlusRecipe, start: Checkpoint | None = None, device: str = "cpu") -> None:
        self._own = settings.setting.algorithm == OWN
        shape = own_algorithm(1)[0] if self._own else ALGORITHMS[settings.setting.algorithm]
        super().__init__(settings, lambda: Network(shape, settings.width, settings.blind), device)
        if start:
            self.network.head.bias.data.copy_(settings.trust * torch.tensor(start.tensors["terms"]))

    def _levels(self, episode: Episode) -> list[float]:
        """How far a run has come: by its best cost, which alone counts in the end, and by two steadier measures."""
        if self.settings.setting.variant == RELEASED:
            return [1 - episode.perf] * 3
        logs = np.log10(np.sort(episode.f).clip(self.settings.floor))
        best = math.log10(max(episode.best_cost, self.settings.floor))
        elite = min(logs[: len(logs) // 4].mean(), best + 1)
        return [best / 4, elite / 4, logs.mean() / 4]

    def _play(self, rng: np.random.Generator) -> list[Tensor]:
        """Tokens, choices, the levels before each decision and at the end, and the functions."""
        settings, setting, rows = self.settings, self.settings.setting, []
        algorithm, length = ALGORITHMS.get(setting.algorithm), setting.generations
        if algorithm is None:
            algorithm, length = own_algorithm(round(math.exp(rng.uniform(*np.log(settings.budgets)))))
        checkpoint, period = self._checkpoint(), length if settings.blind else decision_period(settings.hold, length)
        turns = [*range(len(TRAINING)), *map(TRAINING.index, _UNIMODAL * (settings.emphasis - 1))]
        turns = turns[::2] + turns[1::2] if settings.emphasis > 1 else turns
        for task in range(settings.tasks):
            index = turns[(self.done * settings.tasks + task) % len(turns)]
            function = draw(TRAINING[index], int(rng.choice(_DIMENSIONS)), np.random.RandomState(rng.integers(2**32)))
            function = function.unrotated() if self._own and rng.random() < 0.3 else function
            for _ in range(TWINS):
                seed, policy = (TRAINING_STREAM, settings.seed, self.done, task), PlusPolicy(checkpoint, rng)
                episode = Episode(algorithm, function, function.dimension, seed, setting.variant, length)
                levels = []
                while not episode.done:
                    levels.append(self._levels(episode))
                    for _ in range(min(period, length - episode.t)):
                        episode.step(episode.actions[0] if settings.blind and episode.t else policy(episode))
                levels.append(self._levels(episode)[:1] * 3)
                rows.append((policy.tokens, policy.choices, np.array(levels, np.float32), index))
        return [torch.from_numpy(np.array(column)).to(self.device) for column in zip(*rows, strict=True)]

    def round(self, rng: np.random.Generator) -> None:
        settings, network, (tokens, choices, levels, functions) = self.settings, self.network, self._play(rng)
        named = nn.functional.one_hot(functions, len(TRAINING))[:, None].expand(-1, tokens.shape[1], -1)
        known = torch.cat([tokens, levels[:, :-1, :1], 4 * levels[:, :-1].diff(dim=2), 3 * named], dim=2)
        levels = levels[..., 1]
        with torch.no_grad():
            before = network(tokens).gather(3, choices[..., None])[..., 0]
            values = nn.functional.pad(network.critic(known)[..., 0], (0, 1))
            surprises = values.diff(dim=1) - levels.diff(dim=1)
            gains = discounted(surprises, settings.trace, values[:, -1])
            returns, advantage = values[:, :-1] + gains, against_twins(gains)
            # A task whose runs differ by luck, as among Gallagher's peaks, must not drown the others.
            spread = advantage.unflatten(0, (-1, TWINS)).std(dim=(1, 2)).repeat_interleave(TWINS)[:, None]
            advantage /= spread + spread.mean() / 2 + 1e-9
            advantage /= advantage.std() + 1e-9
        left = 1 - self.progress
        for _ in range(settings.epochs):
            for rows in torch.from_numpy(rng.permutation(len(tokens))).chunk(2):
                chances = network(tokens[rows])
                taken = chances.gather(3, choices[rows, ..., None])[..., 0]
                loss = clipped_loss(taken, before[rows], advantage[rows], settings.clip)
                loss = loss + settings.entropy * left * (chances.exp() * chances).sum(dim=(2, 3)).mean()
                loss = loss + (network.critic(known[rows])[..., 0] - returns[rows]).square().mean()
                self.update(loss, settings.rate * min(1, 2 * left))

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self.network.tensors(), {"family": "plus", "hold": self.settings.hold}, {})

    def export(self) -> Checkpoint:
        settings, last = self.settings, self._checkpoint()
        origin = {
            "episodes": settings.rounds * settings.tasks * TWINS,
            "updates": settings.rounds * settings.epochs * 2,
        }
        if settings.blind:
            bins = np.where(self.network.barred.cpu(), -np.inf, last.tensors["head.bias"].reshape(-1, BINS)).argmax(
                axis=1
            )
            return Checkpoint(
                {"terms": arrays(self.network)["head.bias"]}, {"family": "fixed", "bins": bins.tolist()}, origin
            )
        return Checkpoint(
            {name: tensor.astype(np.float16) for name, tensor in last.tensors.items()}, last.config, origin
        )
