"""MA-DAC+ as a pymoo algorithm."""

import inspect
import math
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.termination import TerminateIfAll, Termination
from pymoo.termination.max_eval import MaximumFunctionCallTermination
from pymoo.termination.max_gen import MaximumGenerationTermination
from pymoo.termination.max_time import TimeBasedTermination
from pymoo.util.display.multi import MultiObjectiveOutput

from l2o_core.errors import UserError, require_known
from l2o_core.jit import Floats
from l2o_core.madac.episode import Action
from l2o_core.madac.models import shipped
from l2o_core.madac.plus.control import DECISIONS, POINTS, Controlled
from l2o_core.madac.plus.search import Solutions
from l2o_core.madac.policies import QPolicy

MAX_OBJECTIVES, MAX_VARIABLES, MAX_SIZE = 10, 10_000, 2000
_LONGEST_HOLD = 40  # generations
_USUAL_LENGTH = 300  # generations, for a termination that has no budget
_OPTIONS = [name for name in inspect.signature(Algorithm).parameters if name != "kwargs"]


def _spent(termination: Termination) -> float:
    """The share of a budget of generations, evaluations or time that is used; zero if there is no such budget."""
    if isinstance(termination, MaximumGenerationTermination | MaximumFunctionCallTermination | TimeBasedTermination):
        return float(termination.perc)
    parts = map(_spent, getattr(termination, "criteria", None) or getattr(termination, "terminations", ()))
    return (min if isinstance(termination, TerminateIfAll) else max)([share for share in parts if share], default=0.0)


def _box(problem: Problem) -> tuple[Floats, Floats]:
    if getattr(problem, "vars", None) or (problem.vtype and not np.issubdtype(problem.vtype, np.floating)):
        raise UserError("MADAC handles real variables only. For discrete or mixed ones, use pymoo's MixedVariableGA.")
    if not 2 <= problem.n_obj <= MAX_OBJECTIVES:
        raise UserError(f"MADAC takes 2 to {MAX_OBJECTIVES} objectives, and this problem has {problem.n_obj}.")
    if not 1 <= problem.n_var <= MAX_VARIABLES:
        raise UserError(f"MADAC takes 1 to {MAX_VARIABLES} variables, and this problem's n_var is {problem.n_var}.")
    low, high = (np.array(bound, float) for bound in (problem.xl, problem.xu))
    if low.shape != high.shape or low.shape != (problem.n_var,) or not (np.isfinite(high - low) & (low <= high)).all():
        raise UserError(f"MADAC needs finite bounds xl <= xu for each of the problem's {problem.n_var} variables.")
    return low, high


class MADAC(Algorithm):  # type: ignore[misc]
    """MOEA/D, configured as it runs by agents that need no Pareto front.

    It evaluates `pop_size` solutions a generation, and answers with up to `n_points` well-spread undominated ones.
    `policy` maps the features to an action in place of the shipped agents. The other options are pymoo's own.
    """

    def __init__(
        self,
        pop_size: int = POINTS,
        n_points: int = POINTS,
        policy: Callable[[Floats], Action] | None = None,
        **options: Any,
    ) -> None:
        for name, value, least in (("pop_size", pop_size, MAX_OBJECTIVES), ("n_points", n_points, 1)):
            if not isinstance(value, Integral) or not least <= value <= MAX_SIZE:
                raise UserError(f"{name} must be a whole number from {least} to {MAX_SIZE}, not {value!r}.")
        for name in options:
            require_known("option", name, ["pop_size", "n_points", "policy", *_OPTIONS])
        super().__init__(**{"output": MultiObjectiveOutput(), **options})
        self.pop_size, self.n_points = int(pop_size), int(n_points)
        self.policy = policy or QPolicy(shipped("madac-plus")).decide
        self.actions: list[tuple[int, Action]] = []  # each decision, and the generation that it first held for

    def _setup(self, problem: Problem, **options: Any) -> None:
        self._low, self._high = _box(problem)
        self._run = Controlled(problem.n_var, problem.n_obj, self.pop_size, self.n_points, self.random_state)
        self._individuals: dict[int, Any] = {}
        self._period, self.actions = -1, []

    def _decide(self) -> None:
        progress = _spent(self.termination) or 1 - math.exp(-self.n_iter / _USUAL_LENGTH)
        period = int(progress * DECISIONS)
        if period > self._period or self.n_iter >= self.actions[-1][0] + _LONGEST_HOLD:
            action = self.policy(self._run.state(min(progress, 1)))
            self._run.choose(action)
            self._period = period
            self.actions.append((self.n_iter, action))

    def _infill(self) -> Population:
        if self.is_initialized:
            self._decide()
        x = self._low + self._run.ask() * (self._high - self._low)
        return Population.new(X=x.clip(self._low, self._high))

    def _advance(self, infills: Population | None = None, **options: Any) -> None:
        count, search = self.pop_size, self._run.search
        if infills is None or len(infills) != count or infills.get("F").shape != (count, self.problem.n_obj):
            raise UserError(f"Tell MADAC all {count} solutions that it asked for, each with its objectives F.")
        x, f = (values.astype(float) for values in infills.get("X", "F"))
        violation = infills.get("CV")[:, 0].astype(float) if self.problem.has_constraints() else np.zeros(count)
        for individual in infills[~np.isfinite(f).all(axis=1) | np.isnan(violation)]:
            individual.CV = np.array([np.inf])  # so that pymoo, too, takes it for infeasible
        self._individuals |= enumerate(infills, search.evaluations)
        width = self._high - self._low
        self._run.tell(((x - self._low) / np.where(width > 0, width, 1)).clip(0, 1), f, violation)
        alive = np.r_[search.population.serial, search.archive.serial].tolist()
        self._individuals = {serial: self._individuals[serial] for serial in alive}
        self.pop = self._population(search.population)

    _initialize_infill, _initialize_advance = _infill, _advance

    def _population(self, solutions: Solutions) -> Population:
        return Population([self._individuals[serial] for serial in solutions.serial.tolist()])

    def _set_optimum(self) -> None:
        self.opt = self._population(self._run.search.answer())
