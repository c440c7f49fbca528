"""MA-DAC in the speed benchmark: the grid, the tables and our targets."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import pandas as pd

from l2o_core.madac.models import HORIZONS, model_name
from l2o_core.madac.recipes import Recipe
from l2o_core.madac.timing import moead_footprint, moead_timing
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.multiobjective import Problem
from l2o_core.workbook.cells import Cell, Runs
from l2o_core.workbook.claims import Claim, NotTested
from l2o_core.workbook.plots import PALETTE, Picture, picture
from l2o_core.workbook.statistics import Estimate, spread
from l2o_core.workbook.tables import Table

PROBLEMS = ("DTLZ2_3", "WFG9_5", "WFG4_7")
_GENERATIONS = {"smoke": 2, "quick": 30, "full": 300, "paper": 300}
_LABELS = {"ours_sbx_us": "ours, SBX", "ours_de_us": "ours, DE", "pygmo_us": "pygmo", "pymoo_us": "pymoo"}


def model_names(problems: list[str]) -> list[str]:
    return [model_name(name, Problem(p).n_obj) for p in problems for name in ("madac", "madac-published")]


def grid(profile: str, problems: list[str], seeds: range, models: Mapping[str, Checkpoint]) -> list[Cell]:
    """The policy timed is the published recipe's, which is the slower: it runs its networks every generation."""
    cells, horizon = [], {"horizon": HORIZONS[profile]}
    for problem in problems:
        model = models[model_name("madac-published", Problem(problem).n_obj)]
        generations = min(_GENERATIONS[profile], 300 if problem == PROBLEMS[0] else 30)  # pymoo is slow
        settings = {**horizon, "generations": generations, "model": model}
        cells += [Cell(problem, "timing", seed, moead_timing, settings) for seed in seeds]
        cells.append(Cell(problem, "footprint", seeds[0], moead_footprint, horizon))
    return cells


def _speed_ups(runs: Runs) -> dict[str, np.ndarray]:
    """Ratios within each repeat, [problem, repeat]. Ours is the slower of our two operators."""
    timing = partial(runs.values, "timing")
    ours = np.maximum(timing("ours_sbx_us"), timing("ours_de_us"))
    return {
        "pygmo / ours": timing("pygmo_us") / ours,
        "pymoo / ours": timing("pymoo_us") / ours,
        "pymoo run / episode": timing("pymoo_run_s") / timing("episode_s"),
    }


def _medians(runs: Runs, columns: Mapping[str, np.ndarray]) -> Table:
    medians = {name: [np.median(row) for row in values] for name, values in columns.items()}
    return Table.of(pd.DataFrame({"problem": runs.problems, **medians}), ".2f")


def time_table(runs: Runs) -> Table:
    labels = {metric: f"{label} (µs)" for metric, label in _LABELS.items()}
    labels |= {"episode_s": "our episode (s)", "pymoo_run_s": "pymoo run (s)"}
    return _medians(runs, {label: runs.values("timing", metric) for metric, label in labels.items()})


def ratio_table(runs: Runs) -> Table:
    return _medians(runs, _speed_ups(runs))


def footprint_table(runs: Runs) -> Table:
    labels = {"first_s": "first episode (s)", "later_s": "cached (s)", "first_mb": "first episode (MB)"}
    labels |= {"later_mb": "cached (MB)", "training_mb": "training (MB)"}
    return _medians(runs, {label: runs.values("footprint", metric) for metric, label in labels.items()})


def figure(runs: Runs) -> Picture:
    with picture(
        "Plain MOEA/D: microseconds per evaluation, one thread", len(runs.problems) or 1, size=(3.2, 1.6)
    ) as drawn:
        for problem, panel in zip(runs.problems, drawn.panels, strict=False):
            medians = [np.median(runs.values("timing", metric, [problem])) for metric in _LABELS]
            panel.bar_label(
                panel.barh(list(_LABELS.values()), medians, color=[PALETTE[i] for i in (0, 0, 7, 7)]),
                fmt=lambda value: f"{value:.{2 if value < 100 else 0}f}",
                padding=2,
            )
            panel.set(title=problem, xscale="log", xlim=(0.1, 10 * max(medians)))
            panel.invert_yaxis()
    return drawn


def claims(runs: Runs, models: Mapping[str, Checkpoint]) -> list[Claim]:
    """Our own targets. An interval runs from the least value measured to the greatest."""

    def speed_up(name: str) -> Callable[[], Estimate]:
        def measure() -> Estimate:
            if PROBLEMS[0] not in runs.problems:
                raise NotTested(f"needs {PROBLEMS[0]}")
            return spread(_speed_ups(runs)[name][0])

        return measure

    origins = [model.origin for model in models.values()]
    minutes = np.array([origin["cpu_minutes"] * Recipe.steps / origin["steps"] for origin in origins])
    peaks = np.max([runs.values("footprint", f"{use}_mb") for use in ("first", "later", "training")], axis=0)

    def over_problems(values: np.ndarray) -> Estimate:
        if not values.size:
            raise NotTested(f"needs one of {', '.join(PROBLEMS)}")
        return spread(values)

    return [
        Claim("Plain MOEA/D outruns pygmo's", "speed-up on DTLZ2_3", ">=", 2, speed_up("pygmo / ours")),
        Claim("Plain MOEA/D outruns pymoo's", "speed-up on DTLZ2_3", ">=", 300, speed_up("pymoo / ours")),
        Claim(
            "A whole MA-DAC episode outruns pymoo's plain MOEA/D",
            "speed-up on DTLZ2_3",
            ">=",
            50,
            speed_up("pymoo run / episode"),
        ),
        Claim("A policy trains in minutes", "CPU-minutes per 405,000 steps", "<=", 10, partial(over_problems, minutes)),
        Claim("A worker fits a laptop", "peak MB", "<", 1000, partial(over_problems, peaks)),
    ]
