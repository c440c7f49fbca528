"""RIBBO in the speed benchmark: the cells, the table and our targets."""

from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from l2o_core.optimizer import minimize
from l2o_core.problems.bbob import FUNCTIONS, bbob
from l2o_core.problems.task import Job
from l2o_core.ribbo.gp import GpEi
from l2o_core.ribbo.lockstep import drive
from l2o_core.ribbo.rivals import botorch_ei
from l2o_core.workbook.cells import Cell, Outcome, Runs
from l2o_core.workbook.claims import Claim, timing_ratio
from l2o_core.workbook.footprint import cpu_timed, first_process, fresh_process
from l2o_core.workbook.tables import Table

PROBLEMS = ("black-box",)
_MINIMIZE = "import l2o_core\nl2o_core.minimize(lambda x: abs(x - 1).sum(), [(-5, 5)] * 10, {budget})\n"
_LABELS = {
    "gp_s": "GP-EI, ours (s)",
    "botorch_s": "GP-EI, BoTorch (s)",
    "value_ratio": "final value, ours over BoTorch's",
    "botorch_ms": "BoTorch per evaluation (ms)",
    "plus_ms": "RIBBO+ per evaluation (ms)",
    "plus_long_ms": "the same with the long budget (ms)",
    "plus_wide_ms": "the same in 100 dimensions (ms)",
    "first_s": "minimize in a new process, first (s)",
    "later_s": "minimize in a new process, cached (s)",
}


def _overhead(dimension: int, budget: int, seed: int) -> float:
    """Milliseconds for each evaluation of a function that costs next to nothing."""
    centre = np.random.default_rng(seed).uniform(-4, 4, dimension)
    return (
        1000
        * cpu_timed(partial(minimize, lambda x: abs(x - centre).sum(), [(-5, 5)] * dimension, budget, seed=seed))[1]
        / budget
    )


def black_box_timing(problem: str, seed: int, budget: int, long: int, cold: bool) -> Outcome:
    """One run of each GP-EI on a shifted task of each function, from the same first points; then RIBBO+."""
    tasks, rows = [bbob(name, 60 + seed, True)[0] for name in FUNCTIONS], []
    with threadpool_limits(1):
        for steps, task in [(11, tasks[0]), *((budget, task) for task in tasks)]:  # the first is a warm-up
            ours, gp_s = cpu_timed(partial(drive, GpEi(Job(1, 10, steps, np.random.default_rng(seed))), [task], steps))
            theirs, botorch_s = cpu_timed(partial(botorch_ei, task, steps, np.random.default_rng(seed)))
            rows.append((gp_s, botorch_s, np.log(ours[1].min() / theirs.min())))
        gp_s, botorch_s, log_ratio = np.mean(rows[1:], axis=0)
        metrics = {
            "gp_s": gp_s,
            "botorch_s": botorch_s,
            "value_ratio": np.exp(log_ratio),
            "botorch_ms": 1000 * botorch_s / budget,
        }
        _overhead(10, 5, seed)
        sizes = {"plus_ms": (10, budget), "plus_long_ms": (10, long), "plus_wide_ms": (100, long)}
        metrics |= {name: _overhead(*size, seed) for name, size in sizes.items()}
    if cold:
        metrics["first_s"] = first_process(_MINIMIZE.format(budget=budget))
    return Outcome(metrics | {"later_s": fresh_process(_MINIMIZE.format(budget=budget))[0]})


def grid(profile: str, problems: list[str], seeds: range) -> list[Cell]:
    settings = (
        {"budget": 11, "long": 12, "cold": False} if profile == "smoke" else {"budget": 150, "long": 1000, "cold": True}
    )
    return [Cell(problem, "timing", seed, black_box_timing, settings) for problem in problems for seed in seeds]


def table(runs: Runs) -> Table:
    medians = runs.frame.groupby("metric", sort=False)["value"].median().rename(_LABELS)
    return Table.of(pd.DataFrame({"measure": medians.index, "median": medians.to_numpy()}), ".3g")


def claims(runs: Runs) -> list[Claim]:
    ratio = partial(timing_ratio, runs, PROBLEMS[0])

    return [
        Claim("GP-EI outruns BoTorch's", "speed-up", ">=", 30, partial(ratio, "botorch_s", "gp_s")),
        Claim("Its final values are no worse", "geometric mean ratio", "<=", 1, partial(ratio, "value_ratio")),
        Claim(
            "RIBBO+ has far less overhead than BoTorch", "speed-up", ">=", 20, partial(ratio, "botorch_ms", "plus_ms")
        ),
        Claim(
            "Its overhead is flat in the budget",
            "at 1,000 over at 150",
            "<=",
            1.25,
            partial(ratio, "plus_long_ms", "plus_ms"),
        ),
    ]
