"""The functions behind RIBBO's cells."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from l2o_core.problems.coco import coco, coco_shape
from l2o_core.problems.task import Job
from l2o_core.ribbo import rivals
from l2o_core.ribbo.behaviours import BEHAVIOURS, Centre, well_started_cma
from l2o_core.ribbo.context import InContext
from l2o_core.ribbo.lockstep import Optimizer, drive
from l2o_core.ribbo.offline import Extremes, offline
from l2o_core.ribbo.plus.policy import ribbo_plus, teacher
from l2o_core.ribbo.suites import Suite
from l2o_core.workbook.cells import Outcome, significant

OPTIMIZERS: dict[str, Callable[..., Optimizer]] = {
    **BEHAVIOURS,
    "centre": Centre,
    "pycma": well_started_cma,
    "teacher": teacher,
    "plus": ribbo_plus,
    "transformer": InContext,
}
_RIVALS = {"cobyqa": rivals.cobyqa, "tpe": rivals.tpe}
_KEPT = 30  # points of a curve, after the first


def kept_steps(budget: int) -> np.ndarray:
    """The numbers of evaluations at which curves are stored."""
    return np.unique(np.linspace(0, budget, _KEPT + 1).round().clip(1).astype(int))


def generator(problem: str, seed: int) -> np.random.Generator:
    return np.random.default_rng((zlib.crc32(problem.encode()), seed))


def suite_run(
    problem: str, seed: int, optimizer: str, suite: Suite, budget: int, survey: int, told: bool = True, **settings: Any
) -> Outcome:
    """One run on each test task, scored against the extremes of `survey` runs of each behaviour algorithm on it.

    A transformer is `told` those extremes too, as in the paper, or else has only the means of its training tasks'.
    """
    tasks, extremes = suite.tasks("test"), offline(suite, "test", survey, budget).extremes
    if optimizer == "transformer":
        settings["extremes"] = extremes if told else Extremes(*np.array(settings["model"].config["extremes"]))
    made = OPTIMIZERS[optimizer](Job(len(tasks), tasks[0].dimension, budget, generator(problem, seed)), **settings)
    scores, kept = extremes.scores(drive(made, tasks, budget)[1].T), kept_steps(budget) - 1
    curves = {"score": np.maximum.accumulate(scores).mean(axis=1)}
    if isinstance(made, InContext):
        curves |= {"regret": (1 - scores).mean(axis=1).cumsum(), "request": np.mean(made.requests, axis=1)}
    metrics = {"score": curves["score"][-1], "regret": (1 - scores).mean(axis=1).sum()}
    return Outcome(metrics, {name: significant(curve[kept], 5) for name, curve in curves.items()})


def coco_run(problem: str, seed: int, optimizer: str, budget: int, **settings: Any) -> Outcome:
    """One run on the instance after the seed's number. `error` is the best value less the optimum, down to 1e-8."""
    (number, dimension), rng = coco_shape(problem), generator(problem, seed)
    task = coco(number, 1 + seed % 10**5, dimension)[0]
    if optimizer in _RIVALS:
        values = _RIVALS[optimizer](task, budget, rng)
    else:
        values = drive(OPTIMIZERS[optimizer](Job(1, dimension, budget, rng), **settings), [task], budget)[1][0]
    errors = np.minimum.accumulate(values).clip(1e-8)
    return Outcome({"error": errors[-1]}, {"error": significant(errors, 5)})
