"""The Sigmoid benchmark (Biedenkapp et al., 2020): each agent tracks a curve of its own, for one shared reward."""

import numpy as np
from scipy.special import expit

from l2o_core.jit import Floats
from l2o_core.madac.episode import Action, Seed

PROBLEMS = {"Sigmoid_5": 5, "Sigmoid_10": 10}  # and their agents
STEPS, LEVELS = 10, 3


def matches(shifts: Floats, slopes: Floats) -> Floats:
    """How near each level is to each curve at each step: [..., agent] to [..., step, agent, level]."""
    curves = expit(slopes[..., None, :] * (np.arange(STEPS)[:, None] - shifts[..., None, :]))
    return np.asarray(1 - np.abs(curves[..., None] - np.linspace(0, 1, LEVELS)))


def draw(rng: np.random.Generator, *shape: int) -> tuple[Floats, Floats]:
    """The curves' shifts and slopes."""
    return rng.normal(STEPS / 2, STEPS / 4, shape), rng.uniform(-2, 2, shape)


def expected_returns(agents: int) -> dict[str, float]:
    """Of the best and of uniformly random actions. The agents are independent, so one agent's match is raised."""
    match = matches(*draw(np.random.default_rng(0), 100_000, 1))[:, :, 0]
    per_step = {"optimal": match.max(axis=2).mean(axis=0), "random": match.mean(axis=(0, 2))}
    return {name: float((values**agents).sum()) for name, values in per_step.items()}


class SigmoidEpisode:
    """Observation: the steps left, every curve's shift and slope, and the last actions. Action: a level per agent."""

    length, can_adapt, stagnation = STEPS, True, 0

    def __init__(self, problem: str, seed: Seed) -> None:
        self.rng, agents = np.random.default_rng(seed), PROBLEMS[problem]
        shifts, slopes = draw(self.rng, agents)
        self.matches, self._agents = matches(shifts, slopes), np.arange(agents)
        self.state = np.concatenate([[STEPS], np.ravel([shifts, slopes], "F"), [-1] * agents], dtype=np.float32)
        self.t, self.total_reward = 0, 0.0
        self.actions: list[Action] = []

    @property
    def done(self) -> bool:
        return self.t == self.length

    def context(self) -> list[float]:
        """What is left to earn by playing best and at random."""
        left = self.matches[self.t :]
        return [float(each.prod(axis=1).sum()) for each in (left.max(axis=2), left.mean(axis=2))]

    def step(self, action: Action) -> float:
        reward = float(self.matches[self.t, self._agents, action].prod())
        self.state = self.state.copy()
        self.state[0], self.state[-len(action) :] = STEPS - self.t, action  # the count lags, as in the authors' code
        self.actions.append(action)
        self.t, self.total_reward = self.t + 1, self.total_reward + reward
        return reward
