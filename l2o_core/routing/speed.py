"""Routing in the speed benchmark: the grid, the tables and our targets."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from l2o_core.data import STAND_IN
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing import benchmarks
from l2o_core.routing.timing import elg_protocol, plus_footprint, pomo_inference, pomo_training
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import Cell, Outcome, Runs
from l2o_core.workbook.claims import Claim, NotTested
from l2o_core.workbook.statistics import Estimate, spread
from l2o_core.workbook.tables import Table

_X = "X-n502-k39"
MODELS = ("pomo-cvrp", "elg-cvrp")
# Each job's function, its settings, and what takes their place at the smoke profile.
_JOBS: dict[str, tuple[Callable[..., Outcome], dict[str, Any], dict[str, Any]]] = {
    "inference-100": (
        pomo_inference,
        {"size": 100, "starts": 100, "warm_ups": 1, "model": "pomo-cvrp"},
        {"size": 10, "starts": 10},
    ),
    "inference-500": (
        pomo_inference,
        {"size": 500, "starts": 100, "warm_ups": 1, "model": "pomo-cvrp"},
        {"size": 20, "starts": 10},
    ),
    "inference-100-large": (
        pomo_inference,
        {"size": 100, "starts": 100, "warm_ups": 1, "model": ""},
        {"size": 10, "starts": 10},
    ),
    "training-100-large": (pomo_training, {"size": 100, "batch": 16, "steps": 2}, {"size": 10, "batch": 2}),
    _X: (elg_protocol, {"starts": 501, "model": "elg-cvrp"}, {"starts": 2}),
    "solve-1000": (plus_footprint, {"size": 1000, "cold": True}, {"size": 20, "cold": False}),
    "solve-30000": (plus_footprint, {"size": 30_000, "cold": False}, {"size": 30}),
}
PROBLEMS = tuple(_JOBS)
_AGAINST_RL4CO = PROBLEMS[:4]


def grid(book: Book, problems: list[str], seeds: range, models: Mapping[str, Checkpoint]) -> list[Cell]:
    smoke = book.parameters.profile == "smoke"

    def cells(job: str, problem: str) -> list[Cell]:
        function, usual, tiny = _JOBS[job]
        settings = usual | (tiny if smoke else {}) | ({"data": benchmarks.data_digest(problem)} if job == _X else {})
        settings |= {"model": models.get(settings["model"])} if "model" in settings else {}
        return [Cell(problem, "timing", seed, function, settings) for seed in seeds]

    stand_in = _X in problems and not book.has(cells(_X, _X)) and not benchmarks.are_here([_X], not smoke)
    return [cell for job in problems for cell in cells(job, STAND_IN * (stand_in and job == _X) + job)]


def _values(runs: Runs, problem: str, metric: str) -> np.ndarray:
    if problem not in runs.problems:
        raise NotTested(f"needs {problem}")
    return np.asarray(runs.values("timing", metric, [problem])[0])


def _speed_up(runs: Runs, problem: str) -> np.ndarray:
    return np.asarray(_values(runs, problem, "rl4co_s") / _values(runs, problem, "ours_s"))


def rl4co_table(runs: Runs) -> Table:
    rows = [
        (
            problem,
            *(np.median(_values(runs, problem, name)) for name in ("ours_s", "rl4co_s")),
            np.median(_speed_up(runs, problem)),
        )
        for problem in runs.problems
        if problem in _AGAINST_RL4CO
    ]
    return Table.of(pd.DataFrame(rows, columns=["job", "ours (s)", "rl4co (s)", "rl4co / ours"]), ".3g")


def solver_table(runs: Runs) -> Table:
    labels = {"shipped_s": "ELG, shipped (s)", "published_size_s": "ELG, published size (s)"}
    labels |= {"first_s": "ELG+, first (s)", "later_s": "ELG+, cached (s)", "later_mb": "ELG+ (MB)"}
    medians = runs.frame.pivot_table("value", "problem", "metric", "median", sort=False).reindex(columns=list(labels))
    return Table.of(medians.dropna(how="all").rename(columns=labels).rename_axis(columns=None).reset_index(), ".1f")


def claims(runs: Runs) -> list[Claim]:
    def faster(problem: str) -> Callable[[], Estimate]:
        return lambda: spread(_speed_up(runs, problem))

    def measured(problem: str, metric: str) -> Callable[[], Estimate]:
        return lambda: spread(_values(runs, problem, metric))

    works = ("inference, 100 customers", "inference, 500 customers", "inference, published size", "training")
    return [
        *(
            Claim(f"POMO outruns rl4co's: {work}", "speed-up", ">=", 3, faster(job))
            for work, job in zip(works, _AGAINST_RL4CO, strict=True)
        ),
        Claim(f"ELG's full protocol on {_X}, shipped size", "CPU-seconds", "<=", 10, measured(_X, "shipped_s")),
        Claim(
            f"ELG's full protocol on {_X}, published size", "CPU-seconds", "<=", 10, measured(_X, "published_size_s")
        ),
        Claim("ELG+ solves 1,000 customers in a new process", "seconds", "<=", 3, measured("solve-1000", "later_s")),
        Claim(
            "ELG+ solves 30,000 customers in a new process", "seconds", "<=", 120, measured("solve-30000", "later_s")
        ),
        Claim("ELG+ fits 30,000 customers in a laptop", "peak MB", "<=", 2000, measured("solve-30000", "later_mb")),
    ]
