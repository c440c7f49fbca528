"""Solver selection's figures."""

import numpy as np

from l2o_core.selection import tables
from l2o_core.selection.experiments import BEST, ORACLE, SOLVERS, kind
from l2o_core.selection.strategies import STRATEGIES
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.plots import LINES, PALETTE, Picture, picture

_MARKERS = dict(zip(STRATEGIES, "osD^v", strict=True))


def instances() -> Picture:
    from l2o_core.selection.generator import generate

    with picture("Instances from the authors' generator", 4, size=(2.1, 1.9)) as drawn:
        for panel, nodes in zip(drawn.panels, generate("tsp", 4, seed=5)[0], strict=True):
            panel.scatter(nodes[:, 0], nodes[:, 1], s=3, color=PALETTE[0])
            panel.set(xticks=[], yticks=[], aspect="equal", title=f"{len(nodes)} nodes")
    return drawn


def wins(runs: Runs) -> Picture:
    shares = runs.by_problem("win_percent")
    with picture("Percent of instances on which each solver is the best", len(shares)) as drawn:
        for panel, (problem, row) in zip(drawn.panels, shares.iterrows(), strict=True):
            row = row.dropna()
            panel.barh(row.index, row, color=[PALETTE[SOLVERS.index(solver)] for solver in row.index])
            panel.set(title=problem, ylim=(len(row) - 0.5, -0.6))
    return drawn


def reversal(runs: Runs) -> Picture:
    parts = {problem: gaps for problem in runs.problems if (gaps := tables.groups(runs, problem)).size}
    with picture("Mean gap in percent, by the instances' layout", max(len(parts), 1), size=(4, 2.8)) as drawn:
        for panel, (problem, gaps) in zip(drawn.panels, parts.items(), strict=False):
            for solver in map(str, gaps):
                panel.plot(gaps[solver].iloc[[0, 2, 1]], "o-", color=PALETTE[SOLVERS.index(solver)], label=solver)
            panel.set(title=problem)
        drawn.legend()
    return drawn


def gap_against_time(runs: Runs) -> Picture:
    data = tables.summary(runs)
    selectors = [method for method in runs.methods if method not in (*SOLVERS, BEST, ORACLE) and "(" not in method]
    with picture("Mean gap against the solvers' mean time", len(runs.problems), size=(4.6, 3.4)) as drawn:
        for panel, (problem, part) in zip(drawn.panels, data.groupby("problem", sort=False), strict=True):
            for method, strategy, gap, seconds in part[["method", "strategy", "gap_percent", "seconds"]].to_numpy():
                if method in selectors:
                    panel.plot(seconds, gap, _MARKERS[strategy], color=PALETTE[selectors.index(method)], markersize=4.5)
                elif method in (*SOLVERS, ORACLE) and gap < 2.1 * part["gap_percent"].median():
                    panel.plot(seconds, gap, "x", color="0.3")
                    panel.annotate(method, (seconds, gap), (4, -2), textcoords="offset points", fontsize=7)
            panel.set(title=problem, xlabel="seconds", ylabel="gap, %", xlim=(0, 1.15 * part["seconds"].max()))
        for colour, method in zip(PALETTE, selectors, strict=False):
            drawn.panels[0].plot([], [], color=colour, linewidth=5, label=method)
        for strategy, marker in _MARKERS.items():
            drawn.panels[0].plot([], [], marker, color="0.5", label=strategy)
        drawn.legend()
    return drawn


def portfolios(runs: Runs) -> Picture:
    data = tables.summary(runs)
    with picture("Mean gap in percent when k solvers are run", len(runs.problems), size=(2.7, 2.6)) as drawn:
        for panel, (problem, part) in zip(drawn.panels, data.groupby("problem", sort=False), strict=True):
            for colour, method in zip(PALETTE, runs.methods, strict=False):
                gaps = np.resize(part[part["method"] == method]["gap_percent"], 4)
                panel.plot(range(1, 5), gaps, color=colour, linestyle=LINES[kind(method)], label=method)
            panel.set(title=problem, xlabel="k", xticks=range(1, 5))
        drawn.legend(4)
    return drawn
