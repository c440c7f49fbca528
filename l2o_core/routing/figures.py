"""The routing notebooks' figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing import benchmarks, drawing, solvers
from l2o_core.routing.columns import COLUMNS
from l2o_core.routing.experiments import DRAWN
from l2o_core.routing.generator import VALIDATION_STREAM, classic
from l2o_core.routing.instance import Instance
from l2o_core.routing.plus.construct import ANY, Policy, construct
from l2o_core.routing.plus.fragments import start
from l2o_core.routing.plus.policy import Weights
from l2o_core.routing.solution import Solution
from l2o_core.routing.tables import ALL, within
from l2o_core.stream import stream_from
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import Curves, Runs
from l2o_core.workbook.plots import LINES, PALETTE, Picture, picture

_MARKERS = {"reproduced": "o", "control": "s", "improved": "D"}
_COLOURS = dict(zip(COLUMNS, (PALETTE[i] for i in (3, 1, 4, 5, 9, 6, 8, 7, 5, 4, 2, 9, 6, 0)), strict=True))


def _example(kind: str, size: int) -> Instance:
    return classic(kind, size, np.random.default_rng((VALIDATION_STREAM, 0)))


def _scales(panel: Axes, xlabel: str, gaps: pd.DataFrame) -> None:
    """Logarithmic, but straight within 1% of the reference, which a solver may reach or pass."""
    panel.set(xscale="log", xlabel=xlabel, ylabel="gap (%)")
    panel.set_yscale("symlog", linthresh=1, linscale=0.5)
    ticks = np.array([-10, -5, -2, -1, 0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000])
    low, high = np.nanmin(gaps.to_numpy(), initial=5), np.nanmax(gaps.to_numpy(), initial=0)
    panel.set_yticks(ticks[(ticks >= low - 1) & (ticks <= 1.2 * high)])
    panel.set_ylim(min(0.8 * low - 0.1, low - 0.2), 1.25 * high + 0.1)
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if xlabel == "size" else (1,)))
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def gap_against_size(runs: Runs, methods: list[str], window: int) -> Picture:
    """A dot for each instance, and a line through the means of `window` instances that are next in size."""
    gaps = within(runs.by_problem("gap_percent"), ALL)
    gaps = gaps[[method for method in methods if method in gaps] or runs.methods]
    sizes = gaps.index.map(benchmarks.size).to_numpy()
    with picture("Gap against size", size=(8, 3.8)) as drawn:
        for method in gaps:
            kind, colour = COLUMNS[str(method)].kind, _COLOURS[str(method)]
            points = pd.DataFrame({"size": sizes, "gap": gaps[method]}).dropna().sort_values("size")
            trend = points.rolling(window, min_periods=1, center=True).mean()
            drawn.panels[0].scatter(
                points["size"], points["gap"], s=8, color=colour, marker=_MARKERS[kind], alpha=0.45, lw=0
            )
            drawn.panels[0].plot(trend["size"], trend["gap"], color=colour, linestyle=LINES[kind], label=method, lw=1.6)
        if len(gaps):
            _scales(drawn.panels[0], "size", gaps)
        drawn.legend(4)
    return drawn


def gap_against_time(runs: Runs) -> Picture:
    """Means over the problems that every method solved."""
    gaps, seconds = (runs.by_problem(metric).dropna().mean() for metric in ("gap_percent", "cpu_seconds"))
    with picture("Gap against time", size=(8, 3.8)) as drawn:
        for method in runs.methods:
            marker = _MARKERS[COLUMNS[method].kind]
            drawn.panels[0].scatter(
                seconds[method], gaps[method], s=45, color=_COLOURS[method], marker=marker, label=method
            )
        _scales(drawn.panels[0], "CPU-seconds per instance", gaps.to_frame())
        drawn.legend(3)
    return drawn


def solutions(runs: Runs, kind: str, models: Mapping[str, Checkpoint]) -> Picture:
    """Stored solutions of one instance if its file is here; otherwise new ones of a generated instance."""
    methods = [method for method in runs.methods if method in ("POMO", "ELG-POMO", "ELG+")] or ["Savings"]
    problem = next((problem for problem in runs.problems if benchmarks.original(problem) in DRAWN), "")
    stored = bool(problem) and methods[0] in runs.methods and benchmarks.are_here([problem], download=False)
    instance, panels = benchmarks.instance(problem) if stored else _example(kind, 200), {}
    for method in methods:
        column = COLUMNS[method]
        if stored:
            first = next(cell for cell in runs.cells if (cell.problem, cell.method) == (problem, method))
            solution = Solution.from_order(instance, runs.only([first]).curves(problem, method, "order")[0])
        else:
            model = {"model": models[column.model_for(kind)]} if column.model_for(kind) else {}
            solution = solvers.run(column.solver, instance, 0, **model, **column.settings_for(kind, 200, "quick"))
        panels[f"{method} on {problem if stored else 'a generated instance'}: cost {solution.cost:.7g}"] = solution
    return drawing.routes("Routes", panels)


def _joins(model: Checkpoint, size: int) -> Curves:
    state, rows = start(_example(model.config["kind"], size))
    policy = Policy(Weights.of(model), model.config["slots"], 0.1, 0.0)
    return {"joins": rows[construct(policy, state, 0, ANY, stream_from(np.random.default_rng(0)))].tolist()}


def rounds(book: Book, model: Checkpoint, size: int = 70) -> Picture:
    """One pass of ELG+ over a generated instance, at four moments."""
    instance = _example(model.config["kind"], size)
    joins = np.array(book.example("rounds", _joins, model=model, size=size)["joins"])
    with picture("ELG+ joins fragments", 4, size=(2.5, 2.3)) as drawn:
        for panel, share in zip(drawn.panels, (25, 55, 85, 100), strict=True):
            made = joins[: len(joins) * share // 100]
            drawing.draw_edges(panel, instance, made, np.zeros(len(made), int), f"{share}% of the joins")
    return drawn
