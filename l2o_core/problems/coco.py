"""The 24 standard BBOB functions (Hansen et al., 2009), from ioh."""

import ioh
import numpy as np

from l2o_core.jit import Floats
from l2o_core.problems.task import Task

HELD_OUT = (7, 9, 12, 16, 17, 18, 21, 23)  # RIBBO+ is neither trained nor tuned on these
SEEN = tuple(number for number in range(1, 25) if number not in HELD_OUT)


def coco_shape(problem: str) -> tuple[int, int]:
    """`f7_10` is function 7 in 10 dimensions."""
    number, dimension = problem.removeprefix("f").split("_")
    return int(number), int(dimension)


def coco(number: int, instance: int, dimension: int) -> tuple[Task, Floats]:
    """The task, less its least value, and its minimiser."""
    problem = ioh.get_problem(number, instance, dimension, ioh.ProblemClass.BBOB)
    least = problem.optimum.y
    return Task(lambda x: np.array(problem((5 * x).tolist())) - least, dimension), np.array(
        problem.optimum.x, float
    ) / 5
