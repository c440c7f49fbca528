"""A routing problem, and what its edges cost."""

from __future__ import annotations  # so that help() need not evaluate the names imported for mypy alone

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from l2o_core.errors import UserError, require_known

if TYPE_CHECKING:  # reading and refusing a file does not wait for numba
    from l2o_core.jit import Floats, Ints

MAX_NODES = 100_001
MAX_COORDINATE = 1e10  # so that a total of whole-numbered edges is exact in float64
MAX_CAPACITY = 10**15
RULES = ("EXACT_2D", "EUC_2D", "CEIL_2D", "ATT", "GEO")
_EARTH_KM = 6378.388  # TSPLIB's radius


def require_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise UserError(f"{nodes:,} nodes are too many; the limit is {MAX_NODES:,}. Split the instance into regions.")


def _numbers(name: str, values: Any) -> Floats:
    try:
        return np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise UserError(f"{name} must hold numbers only ({error}).") from error


@dataclass(frozen=True, eq=False)
class Instance:
    """A CVRP, whose depot is row 0, or without `demand` a TSP.

    `rule` is a TSPLIB edge-weight type, or `EXACT_2D` for unrounded Euclidean distances. Demands and a capacity
    with decimals are scaled to whole numbers, so that loads add exactly. `ids` are the nodes'
    numbers in their file, by default 1, 2, ...
    """

    xy: Floats
    demand: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    capacity: int = 0
    rule: str = "EXACT_2D"
    name: str = "instance"
    ids: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    def __post_init__(self) -> None:
        require_known("distance rule", self.rule, RULES)
        xy = _numbers("xy", self.xy)
        if xy.ndim != 2 or xy.shape[1] != 2 or len(xy) < 2:
            raise UserError(f"An instance needs x and y for two nodes or more, not an array of shape {xy.shape}.")
        require_size(len(xy))
        vars(self).update(xy=xy, ids=np.array(self.ids) if len(self.ids) else np.arange(1, len(xy) + 1))
        if self.ids.shape != (len(xy),):
            raise UserError(f"There are {len(xy)} nodes but {self.ids.size} ids.")
        for row in np.flatnonzero(~(np.abs(xy) <= MAX_COORDINATE).all(axis=1)):
            raise UserError(f"Node {self.ids[row]} is at {xy[row].tolist()}. Give numbers within ±{MAX_COORDINATE:g}.")
        if np.size(self.demand) or self.capacity:
            self._check_loads()
        else:
            vars(self).update(demand=np.zeros(0, np.int64), capacity=0)

    def _check_loads(self) -> None:
        demand, capacity = _numbers("demand", self.demand), _numbers("capacity", self.capacity)
        if demand.shape != (len(self.xy),):
            raise UserError(f"Give one demand for each of the {len(self.xy)} nodes, the depot's 0 first.")
        if capacity.ndim or not 0 < capacity <= MAX_CAPACITY:
            raise UserError(f"The capacity is {self.capacity}. Give a number above 0 and up to {MAX_CAPACITY:g}.")
        for row in np.flatnonzero(~(demand >= 0)):
            raise UserError(f"Node {self.ids[row]} has demand {demand[row]:.15g}. Give a number from 0.")
        if demand[0]:
            raise UserError(f"The depot, node {self.ids[0]}, has demand {demand[0]:.15g}. Set it to 0.")
        for row in np.flatnonzero(demand > capacity):
            raise UserError(
                f"Node {self.ids[row]} has demand {demand[row]:.15g}, above the capacity {capacity:.15g}. "
                "Split that customer, or raise the capacity."
            )
        for unit in (10**decimals for decimals in range(16) if capacity * 10**decimals <= MAX_CAPACITY):
            loads = np.r_[capacity, demand] * unit
            if np.allclose(loads, loads.round(), rtol=4e-16, atol=0):
                vars(self).update(demand=loads[1:].round().astype(np.int64), capacity=round(loads[0]))
                return
        raise UserError(
            "The demands have too many decimals to be added exactly. Round them to 15 digits of the capacity."
        )

    @property
    def kind(self) -> str:
        return "cvrp" if self.capacity else "tsp"

    @property
    def size(self) -> int:
        """The customers of a CVRP, or the nodes of a TSP."""
        return len(self.xy) - bool(self.capacity)

    @cached_property
    def _radians(self) -> Floats:
        """Latitude and longitude from degrees.minutes, with TSPLIB's value of pi."""
        return np.asarray(3.141592 * (np.trunc(self.xy) + 5 * (self.xy - np.trunc(self.xy)) / 3) / 180)

    @cached_property
    def plane(self) -> Floats:
        """The nodes as solvers see them: moved and scaled, alike on both axes, into the unit square.

        `GEO` nodes are projected from the point opposite their mean, which keeps angles and so local shapes.
        """
        xy = self.xy
        if self.rule == "GEO":
            north, east = self._radians.T
            points = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
            east = np.arctan2(points[:, 1].sum(), points[:, 0].sum())
            north = np.arctan2(points[:, 2].sum(), np.hypot(*points[:, :2].sum(axis=0)))
            middle = np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
            right = np.array([-np.sin(east), np.cos(east), 0])
            xy = points @ np.column_stack([right, np.cross(middle, right)]) / (1.001 + points @ middle)[:, None]
        xy = xy - xy.min(axis=0)
        return np.asarray(xy / (xy.max() or 1))

    def distance(self, a: Ints, b: Ints) -> Floats:
        """The cost of the edges between rows `a` and `b`, by TSPLIB 95's definition of the rule, in float64."""
        if self.rule == "GEO":
            (north_a, north_b), (east_a, east_b) = ((angle[a], angle[b]) for angle in self._radians.T)
            q1, q2, q3 = np.cos(east_a - east_b), np.cos(north_a - north_b), np.cos(north_a + north_b)
            arc = np.arccos((((1 + q1) * q2 - (1 - q1) * q3) / 2).clip(-1, 1))
            return np.asarray(np.floor(_EARTH_KM * arc + 1) * (a != b))
        x, y = self.xy.T
        square = (x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2
        length = np.sqrt(square / 10 if self.rule == "ATT" else square)
        if self.rule == "EXACT_2D":
            return np.asarray(length)
        return np.asarray(np.floor(length + 0.5) if self.rule == "EUC_2D" else np.ceil(length))

    def score(self, a: Ints, b: Ints) -> Floats:
        """What solvers compare: the summed cost along the last axis, with the unrounded length breaking ties."""
        x, y = self.plane.T
        length = np.hypot(x[a] - x[b], y[a] - y[b]).mean(axis=-1)
        return np.asarray(self.distance(a, b).sum(axis=-1) + (self.rule != "EXACT_2D") * length / 2)
