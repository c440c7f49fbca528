"""A user's own function, pymoo problem or routing file, solved by our methods and by the classical ones."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import moocore
import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2

from l2o_core import optimizer
from l2o_core.errors import UserError
from l2o_core.jit import Floats
from l2o_core.madac import models as madac_models
from l2o_core.madac.plus import rivals
from l2o_core.madac.plus.algorithm import MADAC
from l2o_core.madac.plus.control import POINTS
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.paths import NOTEBOOKS, WEIGHTS
from l2o_core.problems.task import Job, Spent, Task
from l2o_core.qmamba.runs import optimize
from l2o_core.ribbo.rivals import cobyqa
from l2o_core.routing import Instance, Solution, drawing, read
from l2o_core.routing import models as routing_models
from l2o_core.routing.columns import COLUMNS
from l2o_core.routing.runs import timed
from l2o_core.routing.solvers import QUADRATIC_LIMIT
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import Cell, Outcome, Runs, significant
from l2o_core.workbook.footprint import cpu_timed
from l2o_core.workbook.own import Own
from l2o_core.workbook.parameters import Parameters
from l2o_core.workbook.plots import PALETTE, Picture, picture
from l2o_core.workbook.tables import Table

_RUNS = {"smoke": 1, "quick": 2, "full": 9, "paper": 25}
_EFFORTS = {"smoke": 0.02, "quick": 1, "full": 1, "paper": 1}
_OURS = {"RIBBO+": "ribbo", "Q-Mamba+": "qmamba"}
_CLASSICAL = {"SciPy COBYQA": "cobyqa", "pycma": "pycma", "SciPy DE": "scipy"}
_SMALL_BUDGET = 1000  # up to which the methods that build a model are run


@dataclass(frozen=True)
class PracticeParameters(Parameters):
    file: str = ""  # a .vrp or .tsp file; empty for the example

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.instance

    @cached_property
    def instance(self) -> Instance:
        return read(Path(self.file).expanduser() if self.file else NOTEBOOKS / "examples" / "bakery.vrp")


def _run(book: Book, part: str, function: Callable[..., Outcome], methods: Mapping[str, Mapping[str, Any]]) -> Runs:
    seeds = book.parameters.seeds(_RUNS[book.parameters.profile])
    return book.run([Cell(part, name, seed, function, methods[name]) for name in methods for seed in seeds], part=part)


def _effort(book: Book, amount: int) -> int:
    if not isinstance(amount, int) or amount < 1:
        raise UserError(f"A budget is a whole number from 1, not {amount!r}.")
    return max(1, round(amount * _EFFORTS[book.parameters.profile]))


def _summary(values: Mapping[str, Sequence[float]], name: str, runs: Runs, style: str) -> Table:
    seconds = runs.by_problem("cpu_seconds", "median").iloc[0]
    rows = [(method, np.median(own), min(own), max(own), seconds[method]) for method, own in values.items()]
    table = Table.of(
        pd.DataFrame(rows, columns=["method", f"median {name}", "least", "greatest", "CPU-seconds"]), style
    )
    table.shown["CPU-seconds"] = [f"{row[-1]:.2f}" for row in rows]
    return table


def function_run(
    problem: str, seed: int, function: Own, bounds: list[list[float]], budget: int, solver: str, weights: list[str]
) -> Outcome:
    """Every solver is stopped at the budget. The classical ones get a huge value in place of one that is not finite.

    `weights` are the digests of those that `minimize` loads, for the cell's key.
    """
    fun, (low, high), values = function.copy(), np.transpose(bounds), list[float]()

    def counted(x: Floats) -> float:
        if len(values) == budget:
            raise Spent
        values.append(value if np.isfinite(value := float(fun(x))) else 1e100)
        return value

    def on_unit_box(points: Floats) -> Floats:
        for point in points:
            counted((low + (point + 1) / 2 * (high - low)).clip(low, high))
        return np.array(values[-len(points) :])

    def solve() -> None:
        task, rng = Task(on_unit_box, len(low)), np.random.default_rng(seed)
        with suppress(Spent):
            if solver in _OURS.values():
                optimizer.minimize(counted, bounds, budget, solver, seed)
            elif solver == "cobyqa":
                cobyqa(task, budget, rng)
            else:
                optimize(solver, task, Job(1, len(low), budget, rng), None)

    if solver in _OURS.values():  # so that loading and compiling are not timed
        optimizer.minimize(np.sum, bounds, 70, solver)
    seconds = cpu_timed(solve)[1]
    return Outcome({"value": min(values), "evaluations": len(values), "cpu_seconds": seconds})


def compare_function(book: Book, fun: Callable[[Floats], float], bounds: Any, budget: int) -> Table:
    """The least value that each method finds in `budget` evaluations."""
    effort, solvers = _effort(book, budget), _OURS | _CLASSICAL
    if budget > _SMALL_BUDGET:
        del solvers["RIBBO+"], solvers["SciPy COBYQA"]
    ours = [optimizer.METHODS[solver] for solver in solvers.values() if solver in _OURS.values()]
    box = np.transpose(optimizer.checked_bounds(bounds, min(method.max_dimension for method in ours))).tolist()
    weights = [Checkpoint.load(WEIGHTS / f"{method.weights}.safetensors").digest for method in ours]
    shared = {"function": Own(fun), "bounds": box, "budget": effort, "weights": weights}
    runs = _run(
        book, f"function_{budget}", function_run, {name: shared | {"solver": solvers[name]} for name in solvers}
    )
    values = {name: runs.values(name, "value")[0] for name in solvers}
    return book.table(f"function_{budget}", _summary(values, "value", runs, ".4g"))


def front_run(problem: str, seed: int, definition: Own, generations: int, solver: str, model: Any = None) -> Outcome:
    """The feasible solutions of the answer, or of a classical method's whole last population."""

    def build() -> tuple[Any, Any]:
        own = definition.copy()
        return own, NSGA2(POINTS) if solver == "pymoo NSGA-II" else rivals.algorithm_for(solver, own.n_obj, model=model)

    result, seconds = rivals.timed_minimize(build, generations, seed)
    f, feasible = (result.algorithm.opt if model else result.pop).get("F", "feas")
    f = f[feasible & np.isfinite(f).all(axis=1)]
    return Outcome({"solutions": len(f), "cpu_seconds": seconds}, {"f": significant(f, 6) if len(f) else []})


def compare_problem(book: Book, problem: Any, generations: int) -> tuple[Table, Picture]:
    """Hypervolume, with all the runs' undominated solutions scaled to 0 to 1 and the reference point at 1.1."""
    MADAC().setup(problem)  # refuses what it cannot solve, before any work
    shared = {"definition": Own(problem), "generations": _effort(book, generations)}
    methods = {name: {**shared, "solver": name} for name in (rivals.OURS, "pymoo NSGA-II", "pymoo NSGA-III")}
    methods[rivals.OURS]["model"] = madac_models.obtain(book, ["madac-plus"])["madac-plus"]
    runs, m = _run(book, "problem", front_run, methods), problem.n_obj
    fronts: dict[str, list[Floats]] = {name: [] for name in methods}
    for cell in runs.cells:
        fronts[cell.method].append(np.reshape(runs.outcomes[cell.key].curves["f"], (-1, m)))
    everything = np.concatenate([f for own in fronts.values() for f in own])
    if not len(everything):
        raise UserError("No method found a feasible solution. Check the constraints, or allow more generations.")
    best = moocore.filter_dominated(everything)
    low, span = best.min(axis=0), np.where(np.ptp(best, axis=0) > 0, np.ptp(best, axis=0), 1)
    volume = moocore.hypervolume if m <= 5 else moocore.hv_approx
    volumes = {
        name: [volume((f - low) / span, ref=[1.1] * m) if len(f) else 0.0 for f in fronts[name]] for name in fronts
    }
    with picture("The first run's solutions", len(fronts), size=(2.9, 2.2)) as drawn:
        for (name, (first, *_)), panel, colour in zip(fronts.items(), drawn.panels, PALETTE, strict=False):
            panel.scatter(first[:, 0], first[:, 1], s=6, color=colour, linewidths=0)
            (left, bottom), (right, top) = (low - span / 20)[:2], (low + 1.05 * span)[:2]
            panel.set(title=name, xlabel="objective 1", ylabel="objective 2", xlim=(left, right), ylim=(bottom, top))
    return book.table("problem", _summary(volumes, "hypervolume", runs, ".4f")), book.figure("problem", drawn)


def route_run(problem: str, seed: int, instance: Own, solver: str, **settings: Any) -> Outcome:
    solution, seconds = timed(solver, instance.copy(), seed, **settings)
    return Outcome({"cost": solution.cost, "cpu_seconds": seconds}, {"order": solution.order.tolist()})


def compare_routes(book: Book, instance: Instance) -> tuple[Table, Picture]:
    """The cost of each method's routes. PyVRP is left out past its size limit."""
    methods: dict[str, dict[str, Any]] = {}
    own = Own(instance)
    for name in ("ELG+", "Savings", "PyVRP (equal time)")[: 2 + (instance.size <= QUADRATIC_LIMIT)]:
        settings = COLUMNS[name].settings_for(instance.kind, instance.size, book.parameters.profile)
        methods[name] = {**settings, "instance": own, "solver": COLUMNS[name].solver}
    if short := methods.get("PyVRP (equal time)"):
        methods["PyVRP (ten times as long)"] = short | {"iterations": 10 * short["iterations"]}
    (methods["ELG+"]["model"],) = routing_models.obtain(book, [COLUMNS["ELG+"].model_for(instance.kind)]).values()
    runs = _run(book, "routes", route_run, methods)
    drawn = {name: Solution.from_order(instance, runs.curves("routes", name, "order")[0]) for name in methods}
    table = _summary({name: runs.values(name, "cost")[0] for name in methods}, "cost", runs, ".7g")
    return book.table("routes", table), book.figure("routes", drawing.routes("The first run's routes", drawn, 2.6))
