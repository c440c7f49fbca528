"""Double Q-learning on a sum of heads: VDN with a head per agent, DQN with a single one."""

import copy
import itertools

import numpy as np
import torch
from torch import Tensor, nn

from l2o_core.madac.features import FEATURE_NAMES, KNOWN_FEATURES
from l2o_core.madac.policies import INPUT_LIMIT, allowed_outputs
from l2o_core.madac.recipes import Recipe
from l2o_core.madac.replay import Transitions
from l2o_core.nn.checkpoints import Checkpoint


class QNetworks(nn.Module):
    """Independent ReLU networks, one per head, run as one batched product: [batch, 22] to [head, batch, output]."""

    shift: Tensor
    scale: Tensor

    def __init__(self, heads: int, widths: tuple[int, ...], seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        self.weight, self.bias = nn.ParameterList(), nn.ParameterList()
        for fan_in, fan_out in itertools.pairwise(widths):
            for parameters, rows in ((self.weight, fan_in), (self.bias, 1)):  # as `nn.Linear` starts
                parameters.append((2 * torch.rand(heads, rows, fan_out, generator=generator) - 1) / fan_in**0.5)
        self.register_buffer("shift", torch.zeros(widths[0]))
        self.register_buffer("scale", torch.ones(widths[0]))

    def forward(self, state: Tensor) -> Tensor:
        hidden = ((state - self.shift) / self.scale).clamp(-INPUT_LIMIT, INPUT_LIMIT)
        hidden = hidden.expand(len(self.weight[0]), -1, -1)
        for depth, (weight, bias) in enumerate(zip(self.weight, self.bias, strict=True)):
            hidden = torch.baddbmm(bias, hidden.relu_() if depth else hidden, weight)
        return hidden


class Learner(nn.Module):
    """The online and target networks, and the loss that ties them."""

    allowed: Tensor
    reward_sums: Tensor  # count, sum and sum of squares of every reward sampled

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.register_buffer("allowed", torch.from_numpy(allowed_outputs(recipe.joint)))
        self.register_buffer("reward_sums", torch.zeros(3, dtype=torch.float64))
        _, heads, outputs = self.allowed.shape
        self.online = QNetworks(heads, (len(FEATURE_NAMES), *recipe.hidden, outputs), recipe.seed)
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
        """The sum over heads of Q_i(s, a_i): states [batch, 22] and outputs [batch, head] to [batch]."""
        values: Tensor = self.online(state)
        return values.gather(2, output.T[..., None]).sum(dim=(0, 2))

    @torch.no_grad()
    def bootstrapped_goal(self, batch: Transitions) -> Tensor:
        """r + discount * sum_i Q_i^target(s', argmax_a Q_i(s', a)), over the actions allowed in s'."""
        reward = batch["reward"]
        if self.recipe.standardise_rewards:
            self.reward_sums += torch.stack([reward.double().pow(power).sum() for power in range(3)])
            _, mean, square = self.reward_sums / self.reward_sums[0]
            reward = (reward - mean) / (square - mean**2 + 1e-12).sqrt()
        allowed = self.allowed[batch["next_can_adapt"]].transpose(0, 1)
        best = self.online(batch["next_state"]).where(allowed, -torch.inf).argmax(dim=2, keepdim=True)
        later: Tensor = self.target(batch["next_state"]).gather(2, best).sum(dim=(0, 2))
        return reward + batch["discount"] * later

    def loss(self, batch: Transitions, rng: np.random.Generator) -> Tensor:
        """The mean squared error of the team's value."""
        state = batch["state"]
        if self.recipe.input_noise:
            noise = rng.standard_normal(state.shape, np.float32) * (np.arange(len(FEATURE_NAMES)) >= KNOWN_FEATURES)
            state = state + self.recipe.input_noise * self.online.scale.nan_to_num(posinf=0) * state.new_tensor(noise)
        goal = self.bootstrapped_goal(batch) if self.recipe.trace is None else batch["advantage"]
        return nn.functional.mse_loss(self.team_value(state, batch["output"]), goal)

    def checkpoint(self) -> Checkpoint:
        """The greedy policy, in half precision.

        The last layer is centred over its outputs first. That changes no choice, and leaves the bits for the small
        differences between actions.
        """
        tensors = {name: tensor.cpu().numpy().copy() for name, tensor in self.online.state_dict().items()}
        for name, tensor in tensors.items():
            if name.endswith(f".{len(self.recipe.hidden)}"):
                tensor -= tensor.mean(axis=2, keepdims=True)
            if "." in name:
                tensors[name] = tensor.astype(np.float16)
        config = {"features": 1, "joint": self.recipe.joint, "decisions": self.recipe.decisions}
        return Checkpoint(tensors, config, {})
