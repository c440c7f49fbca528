"""The functions behind the speed benchmark's cells. Rivals are timed one after another in one process."""

import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from l2o_core.errors import requiring_benchmark
from l2o_core.madac.episode import Episode
from l2o_core.madac.moead import POPULATION, SBX, Moead
from l2o_core.madac.policies import QPolicy
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.multiobjective import Problem
from l2o_core.workbook.cells import Outcome
from l2o_core.workbook.footprint import fresh_process

# Each optimiser runs MOEA/D for a number of generations and returns its evaluations.
_Optimiser = Callable[[Problem, int, int], int]
_EPISODE = """
from l2o_core.madac.episode import Episode
from l2o_core.madac.models import shipped
from l2o_core.madac.policies import QPolicy
Episode({problem!r}, {seed}, {horizon}).play(QPolicy(shipped("madac-{m}")))
"""
# Three rounds: the buffer is allocated whole at the start, and updates begin in the third.
_TRAINING = """
from dataclasses import replace
from l2o_core.madac.models import RECIPES
from l2o_core.madac.training import QTrainer
trainer = QTrainer(replace(RECIPES["madac-published-{m}"], horizon={horizon}))
for _ in range(3):
    trainer.advance()
"""


def _ours(operator: int, children: int) -> _Optimiser:
    def run(problem: Problem, seed: int, generations: int) -> int:
        moead = Moead(problem, np.random.default_rng(seed))
        for _ in range(generations):
            moead.evolve(20, operator, 0.5, children)
        return moead.evaluations

    return run


def _pygmo(problem: Problem, seed: int, generations: int) -> int:
    import pygmo

    number, m = int(problem.name[-3]), problem.n_obj
    is_wfg = problem.name.startswith("WFG")
    theirs = pygmo.wfg(number, problem.n_var, m, m - 1) if is_wfg else pygmo.dtlz(number, problem.n_var, m)
    algorithm = pygmo.algorithm(pygmo.moead(gen=generations, neighbours=20, realb=0.8, seed=seed))
    return int(algorithm.evolve(pygmo.population(theirs, POPULATION, seed=seed)).problem.get_fevals())


def _pymoo(problem: Problem, seed: int, generations: int) -> int:
    from pymoo.algorithms.moo.moead import MOEAD
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    options: dict[str, Any] = {"k": problem.n_obj - 1} if problem.name.startswith("WFG") else {}
    theirs = get_problem(problem.name[:-2].lower(), n_var=problem.n_var, n_obj=problem.n_obj, **options)
    weights = Moead(problem, np.random.default_rng(seed)).weights.T
    algorithm = MOEAD(weights, n_neighbors=20, prob_neighbor_mating=0.8)
    return int(minimize(theirs, algorithm, ("n_gen", generations + 1), seed=seed).algorithm.evaluator.n_eval)


def moead_timing(problem: str, seed: int, generations: int, horizon: int, model: Checkpoint) -> Outcome:
    """Microseconds per evaluation of plain MOEA/D, and the seconds of one whole episode under `model`."""
    metrics = {}
    optimisers = {"ours_sbx": _ours(SBX, 2), "ours_de": _ours(0, 1), "pygmo": _pygmo, "pymoo": _pymoo}
    for name, optimiser in optimisers.items():
        with requiring_benchmark():
            optimiser(Problem(problem), seed, 1)  # imports and compiles
        start = time.perf_counter()
        evaluations = optimiser(Problem(problem), seed, generations)
        metrics[f"{name}_us"] = 1e6 * (time.perf_counter() - start) / evaluations
    Episode(problem, seed, horizon=10).play(QPolicy(model))
    start = time.perf_counter()
    episode = Episode(problem, seed, horizon).play(QPolicy(model))
    metrics["episode_s"] = time.perf_counter() - start
    metrics["pymoo_run_s"] = metrics["pymoo_us"] * episode.moead.evaluations / 1e6
    return Outcome(metrics)


def moead_footprint(problem: str, seed: int, horizon: int) -> Outcome:
    """What a new process pays: for one episode, compiling and then from the cache, and for training."""
    fields = {"problem": problem, "seed": seed, "horizon": horizon, "m": Problem(problem).n_obj}
    with tempfile.TemporaryDirectory() as cache:
        first_s, first_mb = fresh_process(_EPISODE.format(**fields), NUMBA_CACHE_DIR=cache)
        later_s, later_mb = fresh_process(_EPISODE.format(**fields), NUMBA_CACHE_DIR=cache)
        _, training_mb = fresh_process(_TRAINING.format(**fields), NUMBA_CACHE_DIR=f"{cache}/empty")
    memory = {"first_mb": first_mb, "later_mb": later_mb, "training_mb": training_mb}
    return Outcome({"first_s": first_s, "later_s": later_s, **memory})
