"""Double Q-learning on heads: VDN, QMIX and IQL with a head per agent, DQN with a single one."""

import copy
import itertools
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from l2o_core.madac.features import FEATURE_NAMES, KNOWN_FEATURES
from l2o_core.madac.games import action_counts
from l2o_core.madac.policies import INPUT_LIMIT, allowed_outputs
from l2o_core.madac.recipes import Recipe
from l2o_core.madac.replay import Transitions
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.layers import mlp

_ROWS = 2048  # of a batch at a time: the published one has up to 22,400, whose activations would take 200 MB


class Mixer(nn.Module):
    """QMIX (Rashid et al., 2018): a network of the agents' values, whose positive weights depend on the state."""

    def __init__(self, heads: int, inputs: int, width: int = 32, hidden: int = 64) -> None:
        super().__init__()
        self.first, self.second = mlp(inputs, hidden, heads * width), mlp(inputs, hidden, width)
        self.bias, self.level = nn.Linear(inputs, width), mlp(inputs, width, 1)

    def forward(self, values: Tensor, state: Tensor) -> Tensor:
        """[head, batch] and [batch, input] to [batch]."""
        first = self.first(state).abs().unflatten(1, (len(values), -1))
        hidden = nn.functional.elu((values.T[..., None] * first).sum(dim=1) + self.bias(state))
        return torch.add((hidden * self.second(state).abs()).sum(dim=1), self.level(state)[:, 0])


class QNetworks(nn.Module):
    """Independent ReLU networks, one per head, run as one batched product: [batch, input] to [head, batch, output]."""

    shift: Tensor
    scale: Tensor

    def __init__(self, heads: int, widths: tuple[int, ...], seed: int, mixing: str = "VDN") -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        self.weight, self.bias = nn.ParameterList(), nn.ParameterList()
        for fan_in, fan_out in itertools.pairwise(widths):
            for parameters, rows in ((self.weight, fan_in), (self.bias, 1)):  # as `nn.Linear` starts
                parameters.append((2 * torch.rand(heads, rows, fan_out, generator=generator) - 1) / fan_in**0.5)
        self.register_buffer("shift", torch.zeros(widths[0]))
        self.register_buffer("scale", torch.ones(widths[0]))
        self._independent = mixing == "IQL"
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.mixer = Mixer(heads, widths[0]) if mixing == "QMIX" else None

    def _inputs(self, state: Tensor) -> Tensor:
        return ((state - self.shift) / self.scale).clamp(-INPUT_LIMIT, INPUT_LIMIT)

    def fitted(self, state: Tensor, output: Tensor) -> Tensor:
        """What is fitted to the goal, for outputs [head, batch]: the team's value [1, batch], or each agent's own."""
        values: Tensor = self(state).gather(2, output[..., None].long())
        if self.mixer:
            return torch.unsqueeze(self.mixer(values[..., 0], self._inputs(state)), 0)
        return values[..., 0] if self._independent else values.sum(dim=(0, 2))[None]

    def forward(self, state: Tensor) -> Tensor:
        hidden = self._inputs(state).expand(len(self.weight[0]), -1, -1)
        for depth, (weight, bias) in enumerate(zip(self.weight, self.bias, strict=True)):
            hidden = torch.baddbmm(bias, hidden.relu_() if depth else hidden, weight)
        return hidden


class Learner(nn.Module):
    """The online and target networks, and the loss that ties them."""

    allowed: Tensor
    reward_sums: Tensor  # count, sum and sum of squares of every reward sampled

    def __init__(self, recipe: Recipe, inputs: int = len(FEATURE_NAMES)) -> None:
        super().__init__()
        self.recipe, self._counts = recipe, action_counts(recipe)
        self.register_buffer("allowed", torch.from_numpy(allowed_outputs(recipe.joint, recipe.frozen, self._counts)))
        self.register_buffer("reward_sums", torch.zeros(3, dtype=torch.float64))
        _, heads, outputs = self.allowed.shape
        self.online = QNetworks(heads, (inputs, *recipe.hidden, outputs), recipe.seed, recipe.mixing)
        self.target = copy.deepcopy(self.online).requires_grad_(False)

    def standardise_inputs(self, states: Tensor) -> None:
        deviation = states.double().std(dim=0)
        self.online.shift.copy_(states.double().mean(dim=0))
        self.online.scale.copy_(deviation.where(deviation > 1e-6, 1.0))
        self.online.scale[list(self.recipe.withheld)] = torch.inf  # so they always read zero
        self.update_target()

    def update_target(self) -> None:
        self.target.load_state_dict(self.online.state_dict())

    def team_value(self, state: Tensor, output: Tensor) -> Tensor:
        """The sum or mixture of Q_i(s, a_i): states [batch, input] and outputs [batch, head] to [batch]."""
        return self.online.fitted(state, output.T).sum(dim=0)

    def _standardised(self, reward: Tensor) -> Tensor:
        self.reward_sums += torch.stack([reward.double().pow(power).sum() for power in range(3)])
        _, mean, square = self.reward_sums / self.reward_sums[0]
        return torch.div(reward - mean, (square - mean**2 + 1e-12).sqrt())

    @torch.no_grad()
    def bootstrapped_goal(self, batch: Transitions) -> Tensor:
        """r + discount * sum_i Q_i^target(s', argmax_a Q_i(s', a)), over the actions allowed in s'."""
        allowed = self.allowed[batch["next_can_adapt"].long()].transpose(0, 1)
        best = self.online(batch["next_state"]).where(allowed, -torch.inf).argmax(dim=2)
        return batch["reward"] + batch["discount"] * self.target.fitted(batch["next_state"], best).squeeze(0)

    def losses(self, batch: Transitions, rng: np.random.Generator) -> Iterator[Tensor]:
        """Parts that sum to the mean squared error of the team's value. Differentiate each before taking the next."""
        recipe, state = self.recipe, batch["state"]
        if recipe.input_noise:
            noise = rng.standard_normal(state.shape, np.float32) * (np.arange(state.shape[1]) >= KNOWN_FEATURES)
            state = state + recipe.input_noise * self.online.scale.nan_to_num(posinf=0) * state.new_tensor(noise)
        reward = self._standardised(batch["reward"]) if recipe.standardise_rewards else batch["reward"]
        batch = batch | {"state": state, "reward": reward}
        for low in range(0, len(state), _ROWS):
            part = {name: column[low : low + _ROWS] for name, column in batch.items()}
            goal = self.bootstrapped_goal(part) if recipe.trace is None else part["advantage"]
            fitted = self.online.fitted(part["state"], part["output"].T)
            yield nn.functional.mse_loss(fitted, goal.expand_as(fitted)) * (len(part["state"]) / len(state))

    def checkpoint(self) -> Checkpoint:
        """The greedy policy, in half precision.

        The last layer is centred over its outputs first. That changes no choice, and leaves the bits for the small
        differences between actions.
        """
        state = self.online.state_dict()
        tensors = {name: state[name].cpu().numpy().copy() for name in state if not name.startswith("mixer")}
        for name, tensor in tensors.items():
            if name.endswith(f".{len(self.recipe.hidden)}"):
                tensor -= tensor.mean(axis=2, keepdims=True)
            if "." in name:
                tensors[name] = tensor.astype(np.float16)
        config = {"features": 1, "joint": self.recipe.joint, "decisions": self.recipe.decisions}
        extras = {"frozen": self.recipe.frozen, "counts": self._counts}
        return Checkpoint(tensors, config | {name: list(value) for name, value in extras.items() if value}, {})
