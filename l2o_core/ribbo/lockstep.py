"""The one ask/tell interface. An optimizer holds many independent runs, which take each step together."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from l2o_core.jit import Floats
from l2o_core.problems.task import Task


class Optimizer(Protocol):
    def ask(self) -> Floats:
        """Each run's next point [run, dimension], in [-1, 1]."""

    def tell(self, values: Floats) -> None:
        """The values [run] of the points last asked for. Lower is better."""


def evaluate(tasks: Sequence[Task], points: Floats) -> Floats:
    """The runs are shared evenly among the tasks, in order."""
    shares = np.ascontiguousarray(points).reshape(len(tasks), -1, points.shape[1])
    return np.concatenate([task.function(share) for task, share in zip(tasks, shares, strict=True)])


def drive(optimizer: Optimizer, tasks: Sequence[Task], budget: int) -> tuple[Floats, Floats]:
    """The points [run, step, dimension] and values [run, step]."""
    points, values = [], []
    for _ in range(budget):
        points.append(optimizer.ask().copy())
        values.append(evaluate(tasks, points[-1]))
        optimizer.tell(values[-1].copy())
    return np.stack(points, axis=1), np.stack(values, axis=1)
