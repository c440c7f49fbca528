"""Ways to choose the four agents' actions. A policy is any callable from an `Episode` to an action."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from l2o_core.jit import Bools, Floats, Ints
from l2o_core.madac.episode import ACTION_COUNTS, DEFAULT_ACTION, JOINT_ACTIONS, Action, Episode
from l2o_core.nn.checkpoints import Checkpoint

INPUT_LIMIT = 5.0  # standardised features are clipped to this


class Game(Protocol):
    """What Q-policies and their training need of an episode. `Episode` explains the members."""

    t: int
    length: int
    stagnation: int
    rng: np.random.Generator
    actions: list[Action]

    @property
    def done(self) -> bool: ...

    @property
    def can_adapt(self) -> bool: ...

    @property
    def state(self) -> Floats: ...

    @property
    def total_reward(self) -> float: ...

    def context(self) -> list[float]: ...

    def step(self, action: Action) -> float: ...


def played(game: Game, policy: Callable[[Game], Action]) -> Game:
    while not game.done:
        game.step(policy(game))
    return game


@dataclass(frozen=True)
class Static:
    """One setting for the whole run; "adapt" then means whenever it is allowed.

    If `late`, it first waits so long that the last adaptation comes at the last moment that is allowed.
    """

    action: Action
    late: bool = False

    def __call__(self, episode: Game) -> Action:
        return (0, *self.action[1:]) if self.late and episode.t + 1 < episode.length // 10 else self.action


def random_actions(episode: Episode) -> Action:
    return JOINT_ACTIONS[episode.rng.integers(len(JOINT_ACTIONS))]


class Bandits:
    """MA-UCB: one UCB1 bandit per agent on the shared reward. Make a new one for each run.

    The authors' code has none, so this is inferred. Ties are broken at random, or the agents would try their
    arms in lockstep and never tell their effects apart.
    """

    def __init__(self) -> None:
        self._pulls = [[0] * count for count in ACTION_COUNTS]
        self._rewards = [[0.0] * count for count in ACTION_COUNTS]

    def __call__(self, episode: Episode) -> Action:
        if episode.actions:
            for agent, arm in enumerate(episode.actions[-1]):
                self._pulls[agent][arm] += 1
                self._rewards[agent][arm] += episode.reward
        action = []
        for pulls, rewards, draw in zip(self._pulls, self._rewards, episode.rng.random(4), strict=True):
            bounds = [
                total / n + math.sqrt(2 * math.log(episode.t) / n) if n else math.inf
                for total, n in zip(rewards, pulls, strict=True)
            ]
            best = [arm for arm, bound in enumerate(bounds) if bound == max(bounds)]
            action.append(best[int(draw * len(best))])
        return action


def allowed_outputs(joint: bool, frozen: Sequence[int] = (), counts: Sequence[int] = ()) -> Bools:
    """Which outputs may be chosen, as [can adapt, head, output]. A `frozen` agent has only its default.

    VDN has one head of four outputs per agent; DQN has one head with an output per joint action. Agents other
    than the paper's give their `counts` of actions, which are always allowed.
    """
    if counts:
        return np.tile(np.arange(max(counts)) < np.array(counts)[:, None], (2, 1, 1))
    allowed = np.ones((2, 1, len(JOINT_ACTIONS)) if joint else (2, 4, 4), bool)
    if joint:
        allowed[0, 0] = [action[0] == 0 for action in JOINT_ACTIONS]
    else:
        allowed[0, 0, 1:] = allowed[1, 0, 2:] = False
    for agent in frozen:
        choices = np.array(JOINT_ACTIONS)[:, agent] if joint else np.arange(4)
        allowed[:, 0 if joint else agent] &= choices == DEFAULT_ACTION[agent]
    return allowed


class QPolicy:
    """Acts greedily on Q-networks, in NumPy. Layer i is `weight.i` [head, in, out] and `bias.i` [head, 1, out]."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        tensors = {name: tensor.astype(np.float32) for name, tensor in checkpoint.tensors.items()}
        self._shift, self._scale = tensors.pop("shift"), tensors.pop("scale")
        self._layers = [(tensors[f"weight.{i}"], tensors[f"bias.{i}"]) for i in range(len(tensors) // 2)]
        self._joint, self._decisions = checkpoint.config["joint"], checkpoint.config["decisions"]
        self._lead = checkpoint.config.get("lead", 0)
        self.allowed = allowed_outputs(self._joint, *(checkpoint.config.get(key, ()) for key in ("frozen", "counts")))
        self._penalty = np.where(self.allowed, 0, -np.inf)

    def values(self, state: Floats) -> Floats:
        """Q-values [head, output]."""
        hidden = ((state - self._shift) / self._scale).clip(-INPUT_LIMIT, INPUT_LIMIT)[None]
        for weight, bias in self._layers[:-1]:
            hidden = np.maximum(hidden @ weight + bias, 0)
        weight, bias = self._layers[-1]
        return np.asarray((hidden @ weight + bias)[:, 0])

    def best_outputs(self, state: Floats, can_adapt: bool) -> Ints:
        return np.asarray((self.values(state) + self._penalty[int(can_adapt)]).argmax(axis=1))

    def action(self, outputs: Ints) -> Action:
        return JOINT_ACTIONS[outputs[0]] if self._joint else tuple(outputs.tolist())

    def decide(self, state: Floats, can_adapt: bool = True) -> Action:
        return self.action(self.best_outputs(state, can_adapt))

    def holds(self, episode: Game) -> bool:
        """Whether the last decision still stands."""
        period = math.ceil(episode.length / self._decisions) if self._decisions else 1
        return bool(episode.t and (episode.t + self._lead) % period)

    def __call__(self, episode: Game) -> Action:
        if self.holds(episode):
            return episode.actions[-1]
        return self.decide(episode.state, episode.can_adapt)
