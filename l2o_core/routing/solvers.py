"""Every solver by name, behind one call. Each is imported only when it is asked for."""

import math
import pkgutil
from dataclasses import replace
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from l2o_core.errors import UserError, require_known
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing.instance import MAX_NODES, Instance
from l2o_core.routing.reader import read
from l2o_core.routing.solution import Solution

QUADRATIC_LIMIT = 10_000  # for whatever takes time or memory with the square of the size


class Solver(NamedTuple):
    """`function(instance, rng, **settings)` returns the visiting order. `model` names its weights, less the kind."""

    function: str
    limit: int
    model: str = ""


SOLVERS = {
    "elg+": Solver("l2o_core.routing.plus.search:search", MAX_NODES, "elg-plus"),
    "elg": Solver("l2o_core.routing.elg.solver:best_rollout", QUADRATIC_LIMIT, "elg"),
    "pomo": Solver("l2o_core.routing.elg.solver:best_rollout", QUADRATIC_LIMIT, "pomo"),
    "savings": Solver("l2o_core.routing.savings:savings", MAX_NODES),
    "two-opt": Solver("l2o_core.routing.two_opt:nearest_with_two_opt", QUADRATIC_LIMIT),
    "pyvrp": Solver("l2o_core.routing.polish:iterated_search", QUADRATIC_LIMIT),
}
AUTO, _CHOOSER = "auto", "l2o_core.selection.auto:from_file"


def _require_fit(what: str, limit: int, instance: Instance) -> None:
    if instance.size > limit:
        raise UserError(f"{what} takes up to {limit:,} nodes, and this has {instance.size:,}. Use elg+ alone.")


def run(solver: str, instance: Instance, seed: int, **settings: Any) -> Solution:
    """One solver with settings of its own, checked."""
    _require_fit(solver, SOLVERS[solver].limit, instance)
    order = pkgutil.resolve_name(SOLVERS[solver].function)(instance, np.random.default_rng(seed), **settings)
    return Solution.from_order(instance, order)


def _model(solver: str, kind: str, weights: str | PathLike[str] | None) -> Checkpoint:
    from l2o_core.routing import models

    if weights is None:
        return models.shipped(f"{SOLVERS[solver].model}-{kind}")
    model = models.from_file(Path(weights))
    if model.config.get("kind") != kind or "solvers" in model.config or ("slots" in model.config) != (solver == "elg+"):
        raise UserError(
            f"{weights} does not hold weights of {solver} for a {kind.upper()}. Name another file or solver."
        )
    return model


def solve(
    instance: Instance | str | PathLike[str],
    solver: str = "elg+",
    *,
    seed: int = 0,
    polish: float = 0,
    weights: str | PathLike[str] | None = None,
) -> Solution:
    """Solve a CVRP or a TSP, given as an `Instance` or as a `.vrp` or `.tsp` file.

    With `polish`, PyVRP goes on from the solution for that many seconds, and the result's `unpolished` is the
    solver's own. `weights` is a file from `l2o train` or, for `elg`, the authors' checkpoint. The solver `auto`
    chooses one of the others for this instance, and its `weights` are a `Selector`'s.

    Raises `UserError` for bad input, before any solving.
    """
    require_known("solver", solver, [*SOLVERS, AUTO])
    if not isinstance(seed, Integral) or seed < 0:
        raise UserError(f"The seed must be a whole number from 0, not {seed!r}.")
    if not isinstance(polish, Real) or not 0 <= polish < math.inf:
        raise UserError(f"polish must be a number of seconds from 0, not {polish!r}.")
    if weights is not None and solver != AUTO and not SOLVERS[solver].model:
        raise UserError(f"The solver {solver} has no weights. Leave them out, or name a learned solver.")
    if not isinstance(instance, Instance | str | PathLike):
        raise UserError(f"Give an Instance or a file's path, not a {type(instance).__name__}.")
    instance = instance if isinstance(instance, Instance) else read(instance)
    if polish:
        _require_fit("Polishing", QUADRATIC_LIMIT, instance)
    if solver == AUTO:
        solver, settings = pkgutil.resolve_name(_CHOOSER)(instance, weights)
    else:
        settings = {"model": _model(solver, instance.kind, weights)} if SOLVERS[solver].model else {}
    built = replace(run(solver, instance, seed, **settings), solver=solver)
    if not polish:
        return built
    polished = run("pyvrp", instance, seed, seconds=polish, initial=built)
    return replace(min(built, polished, key=lambda solution: solution.cost), unpolished=built, solver=solver)
