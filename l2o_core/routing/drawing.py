"""Drawing solutions and partial solutions."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from l2o_core.routing.instance import Instance
from l2o_core.routing.solution import Solution
from l2o_core.workbook.plots import PALETTE, Picture, picture


def _plain(text: str) -> str:
    """Matplotlib would read what is between dollar signs as a formula."""
    return " ".join(text.split()).replace("$", r"\$")


def draw_edges(panel: Axes, instance: Instance, edges: np.ndarray, groups: np.ndarray, title: str) -> None:
    """The edges [count, 2] between rows, coloured by group. Those at the depot are faint."""
    xy, width = instance.plane, min(1.2, 25 / instance.size**0.5)
    colours = np.array(PALETTE)[groups % len(PALETTE)]
    inner = edges.all(axis=1) | (instance.kind == "tsp")
    for chosen, alpha in ((~inner, 0.25), (inner, 1.0)):
        panel.add_collection(LineCollection(list(xy[edges[chosen]]), colors=colours[chosen], lw=width, alpha=alpha))
    panel.scatter(xy[:, 0], xy[:, 1], s=3 * width**2, color="0.2", linewidths=0, zorder=3)
    if instance.capacity:
        panel.scatter(xy[0, 0], xy[0, 1], s=35, color="black", marker="s", zorder=4)
    panel.set(title=_plain(title), aspect="equal", xticks=[], yticks=[])


def routes(title: str, solutions: Mapping[str, Solution], inches: float = 3.4) -> Picture:
    """A panel for each solution, under its label, with a colour for each route."""
    with picture(_plain(title), len(solutions), size=(inches, inches)) as drawn:
        for panel, (label, solution) in zip(drawn.panels, solutions.items(), strict=True):
            order = solution.order
            groups = np.cumsum(order == 0) - 1
            draw_edges(panel, solution.instance, np.column_stack([order, np.roll(order, -1)]), groups, label)
    return drawn
