"""One run of MOEA/D as a decision process: a step is a generation."""

from collections.abc import Callable, Sequence

import numpy as np

from l2o_core.errors import UserError, require_known
from l2o_core.jit import Floats
from l2o_core.madac.features import FEATURE_NAMES, measure, summarise
from l2o_core.madac.geometry import igd
from l2o_core.madac.moead import SBX, Moead
from l2o_core.problems.multiobjective import Problem, unit_front

NEIGHBOURHOODS = (15, 20, 25, 30)
SCALES = (0.4, 0.5, 0.6, 0.7)
# Each agent's name and what its actions mean. An action is one index per agent, in this order.
AGENTS = {
    "weights": ("keep", "adapt"),
    "neighbourhood": tuple(map(str, NEIGHBOURHOODS)),
    "operator": ("OP1", "OP2", "OP3", "OP4"),
    "scale": tuple(map(str, SCALES)),
}
ACTION_COUNTS = tuple(len(choices) for choices in AGENTS.values())
JOINT_ACTIONS = tuple(np.ndindex(ACTION_COUNTS))
DEFAULT_ACTION = (0, 1, 1, 1)  # what a frozen agent does: keep, K = 20, OP2, F = 0.5
HORIZON = 100  # the paper's generations per objective
MAX_HORIZON = 10_000
_LEGAL = frozenset(JOINT_ACTIONS)

Action = Sequence[int]
Policy = Callable[["Episode"], Action]
Seed = int | Sequence[int]


class Episode:
    """MOEA/D on one problem for `horizon` generations per objective.

    Observation: `state`, 22 numbers. Action: one index for each of `AGENTS`; "adapt" has no effect unless
    `can_adapt`. Reward: one of `REWARDS`. End: after `length` steps. With `adaptation` off no archive is kept
    and the weights never move.
    """

    def __init__(
        self, problem: str, seed: Seed, horizon: int = HORIZON, adaptation: bool = True, reward: str = "triangle"
    ) -> None:
        require_known("reward", reward, REWARDS)
        if not 1 <= horizon <= MAX_HORIZON:
            raise UserError(f"horizon is {horizon}; give 1 to {MAX_HORIZON} generations per objective.")
        self.problem = Problem(problem)
        self.length = horizon * self.problem.n_obj
        search, self.rng = np.random.default_rng(seed).spawn(2)  # a policy's draws leave the search's alone
        self.moead = Moead(self.problem, search)
        self.t = self.stagnation = self._adapted_at = 0
        self.reward, self._reward = 0.0, REWARDS[reward]
        self.actions: list[Action] = []  # as carried out: a masked "adapt" is stored as "keep"
        self._adaptation_ends = self.length * 9 // 10 if adaptation else 0
        self._front, self._scale = unit_front(self.problem.n_obj).T.copy(), self.problem.front_scale[:, None]
        self.best_igd = igd(self._front, self.moead.f / self._scale)
        self.igds = [self.best_igd]
        self._history = np.empty((3, self.length + 1))
        self._unmeasured = {0: self.moead.f.copy()}  # a policy that never reads `state` does not pay for it

    @property
    def done(self) -> bool:
        return self.t == self.length

    @property
    def total_reward(self) -> float:
        """The sum of the triangle rewards."""
        return triangle_reward(self.igds[0], self.igds[0], self.best_igd)

    @property
    def can_adapt(self) -> bool:
        """True from 5% of the run after the last adaptation, or the start, until 90% of the run."""
        return self.t - self._adapted_at >= self.length / 20 and self.t < self._adaptation_ends

    @property
    def state(self) -> Floats:
        """The features named in `FEATURE_NAMES`."""
        while self._unmeasured:
            t, f = self._unmeasured.popitem()
            self._history[:, t] = measure(self.problem, f)
        state = np.empty(len(FEATURE_NAMES), np.float32)
        state[:4] = 1 / self.problem.n_obj, 1 / self.problem.n_var, self.t, 10 * self.stagnation
        state[2:4] /= self.length
        summarise(self._history, self.t, state)
        return state

    def context(self) -> list[float]:
        """What the baseline of `advantages.py` is told before a decision."""
        igds = np.array([1, self.igds[-1], self.best_igd]) / self.igds[0]
        return [self.total_reward, *igds, *self.state[4:7], sum(action[0] for action in self.actions)]

    def step(self, action: Action) -> float:
        """Run one generation of differential evolution as the agents chose, and return their reward."""
        if not np.iterable(action) or tuple(action) not in _LEGAL:
            raise UserError(f"An action is four indices below {ACTION_COUNTS}, not {action!r}.")
        adapt, neighbourhood, operator, scale = map(int, action)
        adapt &= self.can_adapt
        children = self._evolve(NEIGHBOURHOODS[neighbourhood], operator, SCALES[scale], 1)
        if self.t < self._adaptation_ends:
            self.moead.archive(*children)
        if adapt:
            self.moead.adapt()
            self._adapted_at = self.t
        self.actions.append((adapt, neighbourhood, operator, scale))
        return self._score()

    def play(self, policy: Policy) -> Episode:
        """Follow `policy` to the end."""
        while not self.done:
            self.step(policy(self))
        return self

    def play_baseline(self, children: int = 2) -> Episode:
        """Run plain MOEA/D with SBX to the end. The paper's evaluates both children of each crossover."""
        while not self.done:
            self._evolve(20, SBX, 0.0, children)
            self._score()
        return self

    def _evolve(self, neighbourhood: int, operator: int, scale: float, children: int) -> tuple[Floats, Floats]:
        if self.done:
            raise UserError("The episode is over. Start a new one.")
        return self.moead.evolve(neighbourhood, operator, scale, children)

    def _score(self) -> float:
        self.t += 1
        self._unmeasured[self.t] = self.moead.f.copy()
        value = igd(self._front, self.moead.f / self._scale)
        self.reward = self._reward(self.igds[0], self.best_igd, self.igds[-1], value)
        self.igds.append(value)
        self.stagnation = 0 if value < self.best_igd else self.stagnation + 1
        self.best_igd = min(self.best_igd, value)
        return self.reward


def describe(action: Action) -> str:
    """Such as `adapt, K=20, OP1, F=0.5`."""
    return "{}, K={}, {}, F={}".format(*(labels[index] for labels, index in zip(AGENTS.values(), action, strict=True)))


def triangle_reward(initial: float, best: float, new: float) -> float:
    """100 times the gain in squared progress, where progress is the share of the initial IGD removed so far."""
    return 100 * ((1 - min(best, new) / initial) ** 2 - (1 - best / initial) ** 2)


# Each takes the initial IGD, the best so far, the last and the new one.
REWARDS: dict[str, Callable[[float, float, float, float], float]] = {
    "triangle": lambda initial, best, last, new: triangle_reward(initial, best, new),
    "R1": lambda initial, best, last, new: max(last - new, 0),
    "R2": lambda initial, best, last, new: 10 if new < best else float(new < last),
    "R3": lambda initial, best, last, new: max(last / new - 1, 0),
}
