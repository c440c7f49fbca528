"""Solver selection in the speed benchmark: what choosing costs, beside the chosen solver."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing.generator import varied
from l2o_core.routing.solvers import run
from l2o_core.selection import auto
from l2o_core.selection.models import AUTO, model_name
from l2o_core.selection.selector import Selector
from l2o_core.workbook.cells import Cell, Outcome, Runs
from l2o_core.workbook.claims import Claim, require
from l2o_core.workbook.footprint import cpu_timed
from l2o_core.workbook.statistics import Estimate, spread
from l2o_core.workbook.tables import Table

PROBLEMS = ("choosing-100", "choosing-1000")
MODELS = [AUTO["cvrp"], model_name("ranking", "cvrp", 0)]
_FASTEST_MS = 240  # Omni, the fastest of the authors' pools, as the paper times it on CVRPtest


def choosing_timing(problem: str, seed: int, size: int, selector: Checkpoint, network: Checkpoint) -> Outcome:
    """One CVRP at a time, after a warm-up."""
    from l2o_core.selection.network import Network

    loaded = Network.of(network)
    with threadpool_limits(1):
        for instance in (varied("cvrp", size, np.random.default_rng((seed, i))) for i in range(2)):
            (solver, settings), choosing = cpu_timed(partial(auto.choose, Selector(selector), instance))
            solving = cpu_timed(partial(run, solver, instance, seed, **settings))[1]
            ranking = cpu_timed(partial(loaded.scores, [np.c_[instance.plane, instance.demand / instance.capacity]]))[1]
    return Outcome({"selector_ms": 1000 * choosing, "ranking_ms": 1000 * ranking, "solver_ms": 1000 * solving})


def grid(profile: str, problems: list[str], seeds: range, models: Mapping[str, Checkpoint]) -> list[Cell]:
    cells = []
    for problem in problems:
        size = 10 if profile == "smoke" else int(problem.partition("-")[2])
        settings = {"size": size, "selector": models[MODELS[0]], "network": models[MODELS[1]]}
        cells += [Cell(problem, "timing", seed, choosing_timing, settings) for seed in seeds]
    return cells


def table(runs: Runs) -> Table:
    labels = {"selector_ms": "selector+ (ms)", "ranking_ms": "ranking (ms)", "solver_ms": "auto's solver (ms)"}
    medians = {
        label: runs.frame[runs.frame["metric"] == name].groupby("problem")["value"].median()
        for name, label in labels.items()
    }
    return Table.of(pd.DataFrame(medians).reset_index(), ".4g")


def claims(runs: Runs, models: Mapping[str, Checkpoint]) -> list[Claim]:
    def values(metric: str) -> np.ndarray:
        return require(runs, ["timing"], PROBLEMS, repeats=1).values("timing", metric)

    def minutes() -> Estimate:
        values("solver_ms")
        return spread(np.array([model.origin["cpu_minutes"] for model in models.values()]))

    return [
        Claim(
            "auto's choice is cheap",
            "share of the solver's time",
            "<",
            0.1,
            lambda: spread(values("selector_ms") / values("solver_ms")),
        ),
        Claim(
            "Both selectors are cheap beside the paper's fastest solver",
            "share of its time",
            "<",
            0.1,
            lambda: spread(np.maximum(values("selector_ms"), values("ranking_ms")) / _FASTEST_MS),
        ),
        Claim("A selector trains on a CPU", "CPU-minutes", "<=", 10, minutes),
    ]
