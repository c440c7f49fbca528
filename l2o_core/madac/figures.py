"""MA-DAC's pictures."""

from typing import Any

import numpy as np
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from l2o_core.madac.columns import SPLITS
from l2o_core.madac.episode import ACTION_COUNTS, AGENTS, Episode
from l2o_core.madac.policies import Static
from l2o_core.madac.rq1 import COLUMNS
from l2o_core.madac.runs import PERIODS
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import Curves, Runs, significant
from l2o_core.workbook.plots import LINES, PALETTE, Picture, band, picture, some

_INKS = (*PALETTE, "black", "navy", "salmon", "crimson", "darkgreen")
_COLOURS = dict(zip(COLUMNS, (_INKS[i] for i in (0, 1, 8, 4, 10, 2, 14, 7, 9, 11, 3, 5, 12, 13)), strict=True))
_PROGRESS = np.linspace(0, 1, PERIODS + 1)


def _scatter(panel: Any, points: np.ndarray, colour: str) -> None:
    panel.scatter(*points.T, s=5, color=colour, depthshade=False, linewidths=0)
    panel.view_init(25, 45)
    panel.set(xticks=[0, 1], yticks=[0, 1], zticks=[0, 1])
    panel.tick_params(pad=-3)


def _without_and_with(problem: str) -> Curves:
    episodes = [Episode(problem, seed=0).play(Static((adapt, 1, 0, 1))) for adapt in (0, 1)]
    return {
        "weights": significant([run.moead.weights.T for run in episodes], 3),
        "front": significant([run.moead.f.T / run.problem.front_scale for run in episodes], 3),
        "igd": significant([run.igds[-1] for run in episodes], 4),
    }


def adaptation(book: Book, problem: str) -> Picture:
    """One static setting run twice, without and with weight adaptation."""
    runs = book.example("adaptation", _without_and_with, problem=problem)
    with picture(f"What weight adaptation does on {problem}", 4, size=(2.5, 2.4), projection="3d") as drawn:
        for adapt, (weights, population) in enumerate((drawn.panels[:2], drawn.panels[2:])):
            _scatter(weights, np.array(runs["weights"][adapt]), PALETTE[7])
            _scatter(population, np.array(runs["front"][adapt]), PALETTE[2 * adapt])
            weights.set_title(("Fixed weights", "Adapted weights")[adapt])
            population.set_title(f"Their solutions: IGD {runs['igd'][adapt]:.3f}")
    return drawn


def convergence(runs: Runs) -> Picture:
    """Best IGD so far, from the first twentieth of the run on."""
    title = "Best IGD so far against the share of the run: means and 95% bands"
    with picture(title, len(runs.problems), columns=3, size=(3.3, 1.75)) as drawn:
        for problem, panel in zip(runs.problems, drawn.panels, strict=True):
            for method in runs.methods:
                curves = runs.curves(problem, method, "igd")[:, 1:]
                band(panel, _PROGRESS[1:], curves, method, _COLOURS[method], LINES[COLUMNS[method].kind])
            panel.set(title=f"{problem} ({SPLITS[problem]})", yscale="log", xlim=(0, 1))
            low, high = panel.get_ylim()
            panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5) if high > 2.5 * low else range(1, 10)))
            panel.yaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
        drawn.legend(columns=4)
    return drawn


def fronts(runs: Runs) -> Picture:
    """The first run's last population: in space for three objectives, else in parallel coordinates."""
    problems = some(("DTLZ2_3", "WFG9_3", "WFG9_5"), runs.problems)
    methods = some(("MOEA/D", "Best static", "MA-DAC", "MA-DAC+"), runs.methods)
    title = "Last populations of the first run, with each objective divided by its largest value on the front"
    with picture(title, len(problems) * len(methods), len(methods), size=(2.5, 2.2)) as drawn:
        for (problem, method), panel in zip(((p, m) for p in problems for m in methods), drawn.panels, strict=True):
            points = runs.curves(problem, method, "front")[0]
            if points.shape[1] == 3:
                place = panel.get_subplotspec()
                panel.remove()
                panel = drawn.figure.add_subplot(place, projection="3d")
                _scatter(panel, points, _COLOURS[method])
            else:
                objectives = np.arange(1, points.shape[1] + 1)
                panel.plot(objectives, points.T, color=_COLOURS[method], alpha=0.25, linewidth=0.6)
                panel.set(xticks=objectives, xlabel="objective", ylim=(0, 1.2))
            panel.set_title(f"{method}, {problem}")
    return drawn


def choices(runs: Runs, method: str) -> Picture:
    """For each agent, the share of runs that take each action, period by period."""
    if method not in runs.methods:
        with picture(f"{method} was not run", size=(8, 0.1)) as drawn:
            drawn.panels[0].set_axis_off()
        return drawn
    problems = some(("DTLZ2_3", "DTLZ2_5", "WFG4_5", "WFG6_7", "WFG9_7"), runs.problems)
    title = f"What the agents of {method} choose: share of runs against the share of generations used"
    with picture(title, len(problems) * len(AGENTS), size=(2.5, 1.15)) as drawn:
        for row, problem in enumerate(problems):
            actions = np.unravel_index(runs.curves(problem, method, "choices"), ACTION_COUNTS)
            panels = drawn.panels[row * len(AGENTS) :]
            for (agent, labels), taken, panel in zip(AGENTS.items(), actions, panels, strict=False):
                shares = np.array([(taken == action).mean(axis=0) for action in range(len(labels))])
                shares = np.column_stack([shares, shares[:, -1]])
                panel.stackplot(_PROGRESS, shares, labels=labels, colors=PALETTE, step="post", linewidth=0)
                panel.set(xlim=(0, 1), ylim=(0, 1), yticks=[], xticks=[0, 0.5, 1] * (problem == problems[-1]))
                if row == 0:
                    spacing = {"columnspacing": 0.7, "handlelength": 0.9, "handletextpad": 0.3, "frameon": False}
                    panel.legend(title=agent, ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), **spacing)
            panels[0].set_ylabel(problem)
    return drawn
