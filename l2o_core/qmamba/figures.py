"""Q-Mamba's figures."""

from collections.abc import Mapping, Sequence

import numpy as np

from l2o_core.qmamba.algorithms import ALGORITHMS, BINS, CORRECTED, GENERATIONS, RELEASED
from l2o_core.qmamba.experiments import CONTROLS, PLUS, QMAMBA, kind
from l2o_core.qmamba.runs import POINTS
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.plots import LINES, PALETTE, Picture, band, picture
from l2o_core.workbook.statistics import mean_interval

_SHARES = np.linspace(0, 1, POINTS)
_FIRST = (QMAMBA, *CONTROLS, PLUS)


def _colour(method: str, methods: Sequence[str]) -> str:
    return str(PALETTE[list(dict.fromkeys([*_FIRST, *methods])).index(method) % len(PALETTE)])


def populations() -> Picture:
    runs = {"corrected": (CORRECTED, True), "as released, run 1": (RELEASED, True), "runs 2 to 19": (RELEASED, False)}
    with picture("Members in each generation", len(ALGORITHMS)) as drawn:
        for panel, (name, algorithm) in zip(drawn.panels, ALGORITHMS.items(), strict=True):
            for colour, line, (label, run) in zip(PALETTE, ("-", "-", "--"), runs.items(), strict=False):
                panel.plot(algorithm.sizes(GENERATIONS, *run).sum(axis=1), line, color=colour, label=label)
            panel.set(title=name, xlabel="generation", ylim=(0, None))
        drawn.legend()
    return drawn


def _curves(title: str, parts: Mapping[str, Runs], name: str, columns: int) -> Picture:
    """A panel for each part, of the mean over its problems."""
    with picture(title, max(len(parts), 1), columns) as drawn:
        for panel, (label, part) in zip(drawn.panels, parts.items(), strict=False):
            for method in part.methods:
                curves = np.mean([part.curves(problem, method, name) for problem in part.problems], axis=0)
                band(panel, _SHARES, curves, method, _colour(method, part.methods), LINES[kind(method)])
            panel.set(title=label, xlabel="share of the run")
        drawn.legend(7)
    return drawn


def convergence(runs: Runs) -> Picture:
    shown = runs.only([cell for cell in runs.cells if cell.method in _FIRST])
    parts = {f"{a}, {v}": shown.where(algorithm=a, variant=v) for v in (RELEASED, CORRECTED) for a in ALGORITHMS}
    return _curves("Mean log error", {label: part for label, part in parts.items() if part.cells}, "log_error", 3)


def by_problem(runs: Runs, title: str, name: str) -> Picture:
    parts = {problem: runs.only([cell for cell in runs.cells if cell.problem == problem]) for problem in runs.problems}
    return _curves(title, parts, name, 4)


def actions(runs: Runs) -> Picture:
    """What the learned controllers chose in their first run on Alg0, on the first problem."""
    parts = {f"{method}, {v}": (runs.where(algorithm="Alg0", variant=v), method) for v, method in _ACTORS}
    parts = {label: (part, method) for label, (part, method) in parts.items() if method in part.methods}
    with picture(f"Alg0's settings in the first run on {runs.problems[0]}", max(len(parts), 1)) as drawn:
        for panel, (label, (part, method)) in zip(drawn.panels, parts.items(), strict=False):
            bins = part.curves(runs.problems[0], method, "actions")[0]
            for colour, row, (name, _) in zip(PALETTE, bins, ALGORITHMS["Alg0"].actions, strict=False):
                panel.plot(5 * np.arange(len(row)), row / (BINS - 1), color=colour, label=name, linewidth=1)
            panel.set(title=label, xlabel="generation", ylim=(-0.05, 1.05))
        drawn.legend()
    return drawn


_ACTORS = ((RELEASED, QMAMBA), (CORRECTED, QMAMBA), (CORRECTED, PLUS))


def ablation(runs: Runs) -> Picture:
    with picture(
        "Each variant, with the 95% interval of its runs", 2, size=(4.5, 0.2 * len(runs.methods) + 0.6)
    ) as drawn:
        for panel, (metric, label) in zip(
            drawn.panels, {"perf": "Perf", "log_error": "log error"}.items(), strict=True
        ):
            for row, method in enumerate(runs.methods):
                means = runs.values(method, metric).mean(axis=0)
                mean, low, high = mean_interval(means) if len(means) > 1 else means[[0, 0, 0]]
                colour = PALETTE[0 if method == QMAMBA or "seed" in method else 2 if method in CONTROLS else 1]
                panel.errorbar(mean, -row, xerr=(high - low) / 2, fmt="o", color=colour, markersize=4)
            panel.set_yticks(
                -np.arange(len(runs.methods)), runs.methods if metric == "perf" else [""] * len(runs.methods)
            )
            panel.set_xlabel(label)
    return drawn
