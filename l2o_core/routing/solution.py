"""A solution that has been checked, its cost, and its files. The check shares no code with any solver."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from l2o_core.errors import UserError
from l2o_core.files import replacing, write_text
from l2o_core.routing.instance import Instance

if TYPE_CHECKING:
    from l2o_core.jit import Ints


@dataclass(frozen=True, eq=False)
class Solution:
    """`routes` hold rows of the instance. A CVRP's leave out the depot; a TSP has one, of all its nodes.

    Raises `UserError` unless every node is visited exactly once and every route fits the vehicle.
    """

    instance: Instance = field(repr=False)
    routes: list[list[int]]
    unpolished: Solution | None = field(default=None, repr=False)  # what the solver built, if PyVRP went on from it
    solver: str = ""  # the one that `solve` ran

    def __post_init__(self) -> None:
        instance, nodes = self.instance, range(int(self.instance.kind == "cvrp"), len(self.instance.xy))
        visits = Counter(row for route in self.routes for row in route)
        for row in (row for row in visits if row not in nodes):
            raise UserError(f"A route holds row {row}; those to visit are {nodes[0]} to {nodes[-1]}.")
        for row in (row for row in nodes if visits[row] != 1):
            raise UserError(f"Node {instance.ids[row]} is visited {visits[row]} times, not once.")
        if instance.kind == "tsp" and len(self.routes) != 1:
            raise UserError(f"A tour is one route, not {len(self.routes)}.")
        demand = instance.demand.tolist()
        for number, route in enumerate(self.routes if instance.capacity else (), 1):
            if (load := sum(demand[row] for row in route)) > instance.capacity:
                raise UserError(f"Route {number} carries {load}, above the capacity {instance.capacity}.")

    @classmethod
    def from_order(cls, instance: Instance, order: Ints) -> Solution:
        """From the rows in visiting order, with a CVRP's depot before each route."""
        if instance.kind == "tsp":
            return cls(instance, [np.roll(order, -int(order.argmin())).tolist()])
        return cls(
            instance, [piece[1:].tolist() for piece in np.split(order, np.flatnonzero(order == 0)) if len(piece) > 1]
        )

    @property
    def order(self) -> Ints:
        depot = [0] if self.instance.capacity else []
        return np.array([row for route in self.routes for row in depot + route])

    @cached_property
    def cost(self) -> float:
        """By the instance's distance rule."""
        order = self.order
        return float(self.instance.distance(order, np.roll(order, 1)).sum())

    @property
    def cost_line(self) -> str:
        return f"Cost {self.cost:.16g}"

    def text(self) -> str:
        """A CVRPLIB `.sol`, which counts the customers from 1 in the order of their ids, or a TSPLIB `.tour` of ids."""
        if self.instance.capacity:
            lines = [f"Route #{number}: {' '.join(map(str, route))}" for number, route in enumerate(self.routes, 1)]
            return "\n".join([*lines, self.cost_line, ""])
        name = " ".join(self.instance.name.split())
        header = [
            f"NAME : {name}.tour",
            f"COMMENT : {self.cost_line}",
            "TYPE : TOUR",
            f"DIMENSION : {self.instance.size}",
        ]
        return "\n".join([*header, "TOUR_SECTION", *map(str, self.instance.ids[self.order]), "-1", "EOF", ""])

    def write(self, path: str | PathLike[str]) -> None:
        write_text(Path(path), self.text())

    def plot(self, path: str | PathLike[str]) -> None:
        """Draw the routes in a PNG file."""
        from l2o_core.routing.drawing import routes

        drawn = routes(f"{self.instance.name}: {self.cost_line}", {"": self}, inches=8)
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(drawn.png)
