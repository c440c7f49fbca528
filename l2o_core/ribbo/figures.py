"""The RIBBO notebooks' figures. Bands are 95% intervals of the mean over runs."""

from collections.abc import Sequence

import numpy as np

from l2o_core.problems.bbob import FUNCTIONS, bbob
from l2o_core.ribbo.columns import CENTRE, COLUMNS, CROSS, NAIVE, PYCMA, REQUESTS, TEACHER
from l2o_core.ribbo.runs import kept_steps
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.plots import LINES, PALETTE, Picture, band, picture

_COLOURS = {
    **{
        "Hill climbing": PALETTE[5],
        "Regularized evolution": PALETTE[6],
        "Eagle strategy": PALETTE[8],
        "GP-EI": PALETTE[2],
    },
    **{"CMA-ES": PALETTE[7], "BC": PALETTE[9], "BC Filter": PALETTE[4], "OptFormer": PALETTE[1], "RIBBO": PALETTE[3]},
    **{CENTRE: "black", PYCMA: PALETTE[7], TEACHER: PALETTE[9], "RIBBO+": PALETTE[0], CROSS: PALETTE[0]},
    **{REQUESTS[5]: PALETTE[1], REQUESTS[10]: PALETTE[8], NAIVE[0]: PALETTE[0], NAIVE[5]: PALETTE[9]},
    **{"Random": PALETTE[5], "TPE": PALETTE[4], "COBYQA": PALETTE[3]},
}


def _drawn(runs: Runs, problem: str, methods: Sequence[str]) -> list[str]:
    present = {cell.method for cell in runs.cells if cell.problem == problem}
    return [method for method in methods if method in present and method in _COLOURS]


def slices() -> Picture:
    """Each function along one line through the box, for five tasks."""
    line = np.linspace(-1, 1, 201)
    with picture("Five tasks of each function, along the box's diagonal", 5, 5, (2.1, 1.7)) as drawn:
        for panel, name in zip(drawn.panels, FUNCTIONS, strict=True):
            for number in range(1, 6):
                values = bbob(name, number, False)[0].function(np.repeat(line[:, None], 10, axis=1))
                panel.plot(5 * line, 1 + values, color=PALETTE[number - 1], linewidth=0.8)
            panel.set(title=name, yscale="log", xlabel="every coordinate", ylabel="1 + f" * (name == FUNCTIONS[0]))
    return drawn


def scores(runs: Runs, title: str, problems: Sequence[str], columns: int = 5) -> Picture:
    """The best score so far. Random search and the grid are not drawn, and each panel zooms in on where runs end."""
    chosen = [problem for name in problems for problem in runs.problems if problem.split(" ")[-1] == name]
    with picture(title, len(chosen) or 1, columns, (2.5, 2.7) if columns == 5 else (3.6, 3.1)) as drawn:
        for panel, problem in zip(drawn.panels, chosen, strict=False):
            steps, ends, halfway = kept_steps(runs.cells[0].settings["budget"]), [1.0], []
            for method in _drawn(runs, problem, [method for method in runs.methods if method != "Random"]):
                curves = runs.curves(problem, method, "score")
                band(panel, steps, curves, method, _COLOURS[method], LINES[COLUMNS[method].kind])
                ends.append(curves[:, -1].mean())
                halfway.append(curves[:, len(steps) // 2].mean())
            low = min(min(ends) - 0.5 * (np.ptp(ends) or 0.1), np.median(halfway or ends))
            panel.set(title=problem, xlabel="evaluations", ylim=(low, max(ends) + 0.05 * (max(ends) - low)))
        drawn.panels[0].set_ylabel("best score")
        drawn.legend(5)
    return drawn


def sums(runs: Runs, title: str, curve: str, methods: Sequence[str]) -> Picture:
    """The curve `regret`, which is cumulative, or `request`."""
    with picture(title, len(runs.problems), 5, (2.3, 2.2)) as drawn:
        for panel, problem in zip(drawn.panels, runs.problems, strict=True):
            steps = kept_steps(runs.cells[0].settings["budget"])
            for method in _drawn(runs, problem, methods):
                band(panel, steps, runs.curves(problem, method, curve), method, _COLOURS[method], "-")
            panel.set(title=problem, xlabel="evaluations")
        drawn.panels[0].set_ylabel(curve)
        drawn.legend()
    return drawn


def errors(runs: Runs) -> Picture:
    with picture("Best error so far", len(runs.problems) or 1, 4, (2.7, 2.4)) as drawn:
        for panel, problem in zip(drawn.panels, runs.problems, strict=False):
            for method in _drawn(runs, problem, runs.methods):
                logs = np.log10(runs.curves(problem, method, "error"))
                band(panel, 1 + np.arange(logs.shape[1]), logs, method, _COLOURS[method], LINES[COLUMNS[method].kind])
            panel.set(title=problem, xlabel="evaluations", ylabel="log10 error")
        drawn.legend(4)
    return drawn
