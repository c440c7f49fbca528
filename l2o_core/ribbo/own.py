"""Your own optimizer in RIBBO's comparison: `optimizer(f, dimension, budget, rng)` minimises `f` over [-1, 1]."""

import math

import numpy as np
from numpy.typing import ArrayLike

from l2o_core.errors import UserError
from l2o_core.problems.task import Task
from l2o_core.ribbo import runs
from l2o_core.ribbo.columns import COLUMNS
from l2o_core.ribbo.experiments import CurvesParameters
from l2o_core.ribbo.models import CATALOGUE
from l2o_core.ribbo.offline import offline
from l2o_core.ribbo.suites import PUBLISHED, Suite
from l2o_core.workbook.arena import Arena
from l2o_core.workbook.cells import Outcome
from l2o_core.workbook.own import Own, reported


def _best_value(method: Own, task: Task, budget: int, rng: np.random.Generator) -> float:
    values: list[float] = []

    def f(x: ArrayLike) -> float:
        point = np.array(x, float)
        if point.shape != (task.dimension,) or not (np.abs(point) <= 1).all():
            raise UserError(f"The optimizer asked for an infeasible point. Give {task.dimension} numbers from -1 to 1.")
        if len(values) == budget:
            raise UserError(f"The optimizer overspent its budget of {budget} evaluations.")
        values.append(float(task.function(point[None])[0]))
        return values[-1]

    method.copy()(f, task.dimension, budget, rng)
    if not math.isfinite(best := min(values, default=math.inf)):
        raise UserError("The optimizer never called f.")
    return best


@reported
def own_optimizer_run(problem: str, seed: int, method: Own, suite: Suite, budget: int, survey: int) -> Outcome:
    rng = runs.generator(problem, seed)
    best = np.array([_best_value(method, task, budget, rng) for task in suite.tasks("test")])
    return Outcome({"score": float(offline(suite, "test", survey, budget).extremes.scores(best).mean())})


ARENA = Arena(
    "ribbo",
    CurvesParameters,
    CATALOGUE,
    reference="RIBBO",
    rivals=("Random",),
    kind=lambda method: COLUMNS[method].kind,
    function=own_optimizer_run,
    shared=("suite", "budget", "survey"),
    metric="score",
    highest=True,
    fewer={"smoke": "SharpRidge", "quick": "SharpRidge", **dict.fromkeys(("full", "paper"), ",".join(PUBLISHED))},
)
