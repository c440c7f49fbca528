"""The function behind the routing tables' cells."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from l2o_core.routing import benchmarks
from l2o_core.routing.generator import classic
from l2o_core.routing.instance import Instance
from l2o_core.routing.solution import Solution
from l2o_core.routing.solvers import run
from l2o_core.workbook.cells import Outcome
from l2o_core.workbook.footprint import cpu_timed

_warm: set[str] = set()


def timed(solver: str, instance: Instance, seed: int, **settings: Any) -> tuple[Solution, float]:
    """The checked solution and its CPU-seconds on one thread. Importing and compiling are not timed."""
    if solver not in _warm:
        run(solver, classic(instance.kind, 8, np.random.default_rng(0)), seed, **settings)
        _warm.add(solver)
    with threadpool_limits(1):
        return cpu_timed(lambda: run(solver, instance, seed, **settings))


def scored(problem: str, solution: Solution, seconds: float, keep_order: bool = False) -> Outcome:
    gap = 100 * (solution.cost / benchmarks.reference(problem) - 1)
    curves = {"order": solution.order.tolist()} if keep_order else {}
    return Outcome({"gap_percent": gap, "cost": solution.cost, "cpu_seconds": seconds}, curves)


def routing_run(problem: str, seed: int, solver: str, data: str, keep_order: bool, **settings: Any) -> Outcome:
    """`data` ties the cell's key to the benchmark's files. `keep_order` stores the solution, to be drawn."""
    return scored(problem, *timed(solver, benchmarks.instance(problem), seed, **settings), keep_order)
