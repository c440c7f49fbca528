"""Your own solver in ELG's table for Set X: `solver(instance, rng)` returns routes, as lists of customers' rows."""

import copy

import numpy as np

from l2o_core.errors import UserError
from l2o_core.routing import benchmarks
from l2o_core.routing.columns import COLUMNS
from l2o_core.routing.experiments import SetXParameters
from l2o_core.routing.models import CATALOGUE
from l2o_core.routing.runs import scored
from l2o_core.routing.solution import Solution
from l2o_core.routing.tables import GROUPS, LARGE, SMALL
from l2o_core.workbook.arena import Arena
from l2o_core.workbook.cells import Outcome
from l2o_core.workbook.footprint import cpu_timed
from l2o_core.workbook.own import Own, reported


@reported
def own_solver_run(problem: str, seed: int, method: Own, data: str) -> Outcome:
    instance, solver = benchmarks.instance(problem), method.copy()
    routes, seconds = cpu_timed(lambda: solver(copy.deepcopy(instance), np.random.default_rng(seed)))
    routes = routes.routes if isinstance(routes, Solution) else routes
    if not np.iterable(routes) or not all(map(np.iterable, routes := list(routes))):
        raise UserError("The solver must return a list of routes, each a list of customers' rows.")
    return scored(problem, Solution(instance, [list(route) for route in routes]), seconds)


ARENA = Arena(
    "elg",
    SetXParameters,
    CATALOGUE,
    reference="ELG-POMO",
    rivals=("Savings",),
    kind=lambda method: COLUMNS[method].kind,
    function=own_solver_run,
    shared=("data",),
    metric="gap_percent",
    row=lambda problem: f"{SMALL if GROUPS[SMALL](benchmarks.original(problem)) else LARGE} customers",
)
