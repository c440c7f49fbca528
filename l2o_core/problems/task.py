"""A single-objective problem, as every black-box optimizer here sees one."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats


class Task(NamedTuple):
    """`function` takes points [count, dimension] in [-1, 1] and returns their values, which are to be minimised."""

    function: Callable[[Floats], Floats]
    dimension: int


class Spent(Exception):
    """A task's function raises this to stop an optimizer that has a loop of its own."""


class Job(NamedTuple):
    """What an optimizer is made from."""

    runs: int
    dimension: int
    budget: int
    rng: np.random.Generator

    def uniform(self) -> Floats:
        return self.rng.uniform(-1, 1, (self.runs, self.dimension))
