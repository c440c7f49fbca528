"""The functions behind Q-Mamba's cells."""

import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np

from l2o_core.jit import Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.coco import coco, coco_shape
from l2o_core.problems.noiseless import published
from l2o_core.problems.task import Job, Spent, Task
from l2o_core.qmamba.algorithms import ALGORITHMS
from l2o_core.qmamba.controllers import policy
from l2o_core.qmamba.episode import FLOOR, Episode, random_actions
from l2o_core.qmamba.plus.search import Search
from l2o_core.qmamba.recipes import TEST_STREAM
from l2o_core.workbook.cells import Outcome, significant
from l2o_core.workbook.parameters import MAX_RUNS

POINTS = 11  # of a stored curve


def _thinned(curve: Floats | list[float]) -> Floats:
    return np.asarray(curve)[np.arange(POINTS) * (len(curve) - 1) // (POINTS - 1)]


def _seed(problem: str, seed: int) -> tuple[int, ...]:
    """Every method meets the same first population for a problem and seed."""
    return TEST_STREAM, zlib.crc32(problem.encode()), seed


def start(problem: str, seed: int, algorithm: str, variant: str, generations: int) -> Episode:
    """On the authors' instance."""
    function, first = published()[coco_shape(problem)[0]], seed % MAX_RUNS == 0
    return Episode(algorithm, function, function.dimension, _seed(problem, seed), variant, generations, first)


def configured_run(
    problem: str, seed: int, algorithm: str, variant: str, generations: int, model: Checkpoint | None
) -> Outcome:
    """Without a model, control is random. The first run keeps its actions."""
    episode = start(problem, seed, algorithm, variant, generations)
    episode.play(policy(model) if model else random_actions)
    curves = {"log_error": np.log10(_thinned(episode.costs).clip(FLOOR)).round(2).tolist()}
    if seed % MAX_RUNS == 0 and algorithm == "Alg0":
        curves["actions"] = np.array(episode.actions)[::5].T.tolist()
    return Outcome({"perf": episode.perf, "log_error": episode.log_error}, curves)


def neuroevolution_run(problem: str, seed: int, generations: int, steps: int, model: Checkpoint | None) -> Outcome:
    """Alg0 with ten members throughout, so that the two variants are one."""
    from l2o_core.problems.control import Control

    task, (group,) = Control(problem, steps), ALGORITHMS["Alg0"].groups
    algorithm = replace(ALGORITHMS["Alg0"], groups=(group._replace(largest=10),))
    episode = Episode(algorithm, task, task.dimension, _seed(problem, seed), generations=generations)
    episode.play(policy(model) if model else random_actions)
    return Outcome({"return": -episode.best_cost}, {"return": significant(-_thinned(episode.costs), 5)})


def optimize(optimizer: str, task: Task, job: Job, model: Checkpoint | None) -> None:
    """Go on until the task raises. SciPy stops early only if all its costs are equal, and pycma restarts."""
    if model:
        search = Search(job, model)
        while True:
            search.tell(task.function(search.ask()))

    def single(x: Floats) -> float:
        return float(task.function(np.asarray(x)[None])[0])

    if optimizer == "pycma":
        import cma

        options = {"bounds": [-1, 1], "seed": int(job.rng.integers(1, 2**31)), "verbose": -9, "verb_log": 0}
        cma.fmin2(single, lambda: 0.8 * job.uniform()[0], 0.4, options, restarts=9)
    else:
        from scipy.optimize import differential_evolution

        size = 15 if optimizer == "scipy" else max(1, round(30 / job.dimension))
        box = [(-1, 1)] * job.dimension
        differential_evolution(single, box, popsize=size, maxiter=job.budget, tol=0, polish=False, rng=job.rng)


def budget_run(problem: str, seed: int, budget: int, optimizer: str = "", model: Checkpoint | None = None) -> Outcome:
    """On COCO's instance after the seed's number, until the budget is spent or the error is down to the floor."""
    (number, dimension), errors = coco_shape(problem), list[float]()
    function = coco(number, 1 + seed % 10**5, dimension)[0].function

    def counted(points: Floats) -> Floats:
        values = function(points)
        errors.extend(values.tolist())
        if len(errors) >= budget or values.min() <= FLOOR:
            raise Spent
        return values

    with suppress(Spent):
        job = Job(1, dimension, budget, np.random.default_rng(_seed(problem, seed)))
        optimize(optimizer, Task(counted, dimension), job, model)
    logs = np.log10(np.minimum.accumulate(np.pad(errors, (0, budget), "edge")[:budget]).clip(FLOOR))
    used = min(int((logs > np.log10(FLOOR)).sum()) + 1, budget)
    return Outcome({"log_error": logs[-1], "evaluations": used}, {"log_error": _thinned(logs).round(2).tolist()})
