"""PyVRP's iterated local search, from nothing or from a solution of ours."""

import warnings
from typing import Any

import numpy as np
import pyvrp
from pyvrp.exceptions import PenaltyBoundWarning
from pyvrp.stop import MaxIterations, MaxRuntime

from l2o_core.jit import Ints
from l2o_core.routing.instance import Instance
from l2o_core.routing.savings import savings
from l2o_core.routing.solution import Solution


def _problem(instance: Instance) -> pyvrp.ProblemData:
    """A TSP is one vehicle from row 0. PyVRP takes whole distances, so unrounded ones are scaled to five digits."""
    rows = np.arange(len(instance.xy))
    unit = 1e5 / (np.ptp(instance.xy, axis=0).max() or 1) if instance.rule == "EXACT_2D" else 1
    distance: Any = np.empty((len(rows), len(rows)), np.int64)
    for low in range(0, len(rows), 256):
        distance[low : low + 256] = (instance.distance(rows[low : low + 256, None], rows) * unit).round()
    loads = instance.demand[:, None].tolist() if instance.capacity else [[]] * len(rows)
    fleet = pyvrp.VehicleType(instance.size, [instance.capacity]) if instance.capacity else pyvrp.VehicleType(1)
    locations = [pyvrp.Location(x, y) for x, y in instance.plane]
    clients = [pyvrp.Client(row, loads[row]) for row in range(1, len(rows))]
    return pyvrp.ProblemData(locations, clients, [pyvrp.Depot(0)], [fleet], [distance], [np.zeros_like(distance)])


def iterated_search(
    instance: Instance,
    rng: np.random.Generator,
    iterations: int = 10_000,
    seconds: float = 0,
    initial: Solution | None = None,
) -> Ints:
    """The best visiting order after `seconds` if they are given, or else after `iterations`, which repeats.

    A short search from nothing may find no feasible solution. The answer is then that of plain savings.
    """
    problem = _problem(instance)
    begun = (
        pyvrp.Solution(problem, [[row - 1 for row in route if row] for route in initial.routes]) if initial else None
    )
    stop = MaxRuntime(seconds) if seconds else MaxIterations(iterations)
    with warnings.catch_warnings(action="ignore", category=PenaltyBoundWarning):
        best = pyvrp.solve(problem, stop, int(rng.integers(2**31)), collect_stats=False, initial_solution=begun).best
    if not best.is_feasible():
        return savings(instance, rng)
    return np.array([step.idx + 1 if step.is_client() else 0 for route in best.routes() for step in list(route)[:-1]])
