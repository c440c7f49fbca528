"""MA-DAC+'s training episodes. Only the reward and the baseline know the true front."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from l2o_core.jit import Floats
from l2o_core.madac.episode import HORIZON, Action, Seed
from l2o_core.madac.geometry import igd, undominated
from l2o_core.madac.plus.control import DECISIONS, POINTS, Controlled
from l2o_core.madac.plus.subsets import farthest
from l2o_core.problems.multiobjective import NAMES, Problem, unit_front
from l2o_core.problems.shapes import ShapedProblem

_FAMILIES = {"shaped": 1, "validation": 2}  # the first word of a generated problem's seed


@dataclass(frozen=True)
class Front:
    """IGD's reference points [m, n], after `low` is taken from the objectives and they are divided by `span`."""

    points: Floats
    low: Floats
    span: Floats

    @classmethod
    def of(cls, optimal: Floats) -> Front:
        """A thousand well-spread undominated points out of the objectives [n, m]."""
        f = np.ascontiguousarray(optimal.T)
        f = f.compress(undominated(f), axis=1)
        low, span = f.min(axis=1, keepdims=True), np.ptp(f, axis=1, keepdims=True)
        points = (f - low) / span
        return cls(points.take(farthest(points, 1000)[0], axis=1), low, span)

    def igd(self, f: Floats) -> float:
        """Of the objectives [m, n]."""
        return igd(self.points, np.ascontiguousarray((f - self.low) / self.span))


def positions(count: int, m: int) -> Floats:
    """Values of the m - 1 variables that place a solution along a front, some of them drawn towards the edges."""
    rng = np.random.default_rng(0)
    return np.asarray(rng.random((count, m - 1)) ** np.exp(0.7 * rng.standard_normal((count, m - 1))))


@dataclass(frozen=True)
class Task:
    problem: Problem | ShapedProblem
    front: Front
    size: int
    generations: int


@cache
def task(name: str) -> Task:
    """One of the paper's problems at its budget, or a generated one such as `shaped_7` at a budget of its own."""
    if name in NAMES:
        problem, m = Problem(name), Problem(name).n_obj
        front = Front(unit_front(m).T.copy(), np.zeros((m, 1)), problem.front_scale[:, None])
        return Task(problem, front, POINTS, HORIZON * m)
    family, number = name.split("_")
    rng = np.random.default_rng((_FAMILIES[family], int(number)))
    shaped = ShapedProblem(rng)
    size, generations = rng.choice((60, 100, POINTS, POINTS)), math.exp(rng.uniform(math.log(50), math.log(400)))
    return Task(shaped, Front.of(shaped.optimal(positions(5000, shaped.n_obj))), int(size), round(generations))


class PlusEpisode:
    """A step is a twentieth of the generations, and its reward is the fall in the logarithm of the answer's IGD."""

    length, can_adapt, stagnation = DECISIONS, True, 0

    def __init__(self, problem: str, seed: Seed, horizon: int = HORIZON) -> None:
        self._task = own = task(problem)
        self._generations = own.generations * horizon // HORIZON
        search, self.rng = np.random.default_rng(seed).spawn(2)
        self.run = Controlled(own.problem.n_var, own.problem.n_obj, own.size, own.size, search)
        self.t = 0
        self.actions: list[Action] = []
        self.igds: list[float] = []
        self._advance()

    def _advance(self) -> None:
        while self.run.search.generations <= math.ceil(self.t * self._generations / DECISIONS):
            x = self.run.ask()
            self.run.tell(x, self._task.problem.evaluate_unit(x), np.zeros(len(x)))
        self.answer = self.run.search.answer()
        self.igds.append(self._task.front.igd(self.answer.f))
        self.state = self.run.state(self.t / DECISIONS)

    @property
    def done(self) -> bool:
        return self.t == self.length

    @property
    def total_reward(self) -> float:
        return math.log(self.igds[0] / self.igds[-1])

    def context(self) -> list[float]:
        return [self.total_reward, *self.state[[6, 8]]]

    def step(self, action: Action) -> float:
        self.run.choose(action)
        self.actions.append(action)
        self.t += 1
        self._advance()
        return math.log(self.igds[-2] / self.igds[-1])
