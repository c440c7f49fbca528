"""A MOEA/D for any scale and shape of front, that asks for a whole generation at once.

Objectives are normalised, and a subproblem is a ray from the ideal point. Solutions are scaled to the unit cube.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel, kernel
from l2o_core.madac.geometry import undominated
from l2o_core.madac.moead import LOCAL, draw_parents, neighbourhoods
from l2o_core.madac.operators import crossover, differential, mutate
from l2o_core.madac.plus.subsets import TRADE_OFF, crowded, farthest
from l2o_core.problems.multiobjective import simplex_lattice
from l2o_core.stream import Stream, below, stream_from, uniform

OPERATORS = ("SBX", "OP1", "OP1 on a few variables", "OP4")
_SBX, _WHOLE, _FEW, _OP4 = range(len(OPERATORS))
FAILED = 1e300  # the violation of a solution whose objectives or constraints are not finite
_PROBES = 0.2  # the share of children made by a random operator, so that the agents see how each would do
_OUTSIDE = 3.0  # the further penalty on a solution outside its ray's cone
_CONTESTS = 5  # rays near a child that it may win
_REPLACEMENTS = 2
_ADAPTATION_PERIOD, _MOVED = 5, 0.05  # every so many generations, at most this share of the rays moves
_WORTH_A_TRADE = 1.2  # a gap is filled if it is this many times the distance within the closest pair


@dataclass(frozen=True)
class Setting:
    """What the agents choose."""

    adapt: bool
    neighbourhood: int  # 0 for the whole population
    operator: int
    scale: float
    mutation: float  # the share of children that are mutated
    penalty: float  # on a solution's distance from its ray


@dataclass(frozen=True)
class Solutions:
    """Rows of `x`, columns of `f`. `serial` counts the evaluations before each."""

    x: Floats
    f: Floats
    violation: Floats
    serial: Ints

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Ints) -> Solutions:
        return Solutions(self.x.take(rows, axis=0), self.f.take(rows, axis=1), self.violation[rows], self.serial[rows])

    def without(self, rows: Ints) -> Solutions:
        return self[np.delete(np.arange(len(self)), rows)]

    def __add__(self, other: Solutions) -> Solutions:
        x, f = np.concatenate((self.x, other.x)), np.concatenate((self.f, other.f), axis=1)
        return Solutions(
            x, f, np.concatenate((self.violation, other.violation)), np.concatenate((self.serial, other.serial))
        )


@kernel
def _breed(
    x: Floats, neighbours: Ints, neighbourhood: int, operator: int, scale: float, mutation: float, stream: Stream
) -> tuple[Floats, Ints]:
    """A child for each subproblem, and the operator that made it."""
    n, n_var = x.shape
    children, used = np.empty((n, n_var)), np.empty(n, np.int64)
    parents, spare = np.empty(6, np.int64), np.empty(n_var)
    for i in range(n):
        child, parents[0] = children[i], i
        used[i] = below(stream, len(OPERATORS)) if uniform(stream) < _PROBES else operator
        size = neighbourhood if neighbourhood and uniform(stream) < LOCAL else n
        draw_parents(parents, 5, neighbours[i], size, n, stream)
        if used[i] == _SBX:
            crossover(x[i], x[parents[1]], child, spare, stream, one_sided=False)
        else:
            differential(x, parents, 3 if used[i] == _OP4 else 0, scale, child)
        if used[i] == _FEW:
            surely = below(stream, n_var)
            for v in range(n_var):
                if v != surely and uniform(stream) * n_var >= 1:
                    child[v] = x[i, v]
        if uniform(stream) < mutation:
            mutate(child, stream)
    return children, used


@inner_kernel
def _score(points: Floats, i: int, rays: Floats, j: int, cone: float, penalty: float) -> float:
    """How far point i lies along ray j, plus a penalty on its distance from the ray that is steep outside its cone."""
    along = squared = 0.0
    for k in range(len(points)):
        along += points[k, i] * rays[k, j]
    for k in range(len(points)):
        squared += (points[k, i] - along * rays[k, j]) ** 2
    off = math.sqrt(squared)
    return along + penalty * off + _OUTSIDE * max(off - cone * along, 0.0)


@kernel
def _select(
    points: Floats, violation: Floats, homes: Ints, rays: Floats, cones: Floats, neighbours: Ints, penalty: float
) -> tuple[Ints, Floats]:
    """Of the population and then its children, who holds each subproblem; and what each child gained at best.

    A child contests the ray nearest to it, that ray's neighbours and its parent's.
    """
    n = rays.shape[1]
    holders, scores, gains = np.arange(n), np.empty(n), np.zeros(len(homes))
    for j in range(n):
        scores[j] = _score(points, j, rays, j, cones[j], penalty)
    for c in range(len(homes)):
        child, wins = n + c, 0
        for contest in range(_CONTESTS + 1):
            j = neighbours[homes[c], contest] if contest < _CONTESTS else c
            score, holder = _score(points, child, rays, j, cones[j], penalty), holders[j]
            better = worse = False
            if contest == 0:
                for k in range(len(points)):
                    better |= points[k, child] < points[k, holder]
                    worse |= points[k, child] > points[k, holder]
            if violation[child] != violation[holder]:
                won = violation[child] < violation[holder]
            else:
                won = better if better != worse else score < scores[j]
            if won and wins < _REPLACEMENTS:
                gains[c] = max(gains[c], 1 - score / (scores[j] + 1e-300), 1e-12)
                holders[j], scores[j], wins = child, score, wins + 1
    return holders, gains


def _unit(points: Floats) -> Floats:
    points = points + 1e-12
    return np.asarray(points / np.linalg.norm(points, axis=0))


@cache
def first_rays(m: int, count: int) -> Floats:
    """The finest simplex lattice that fits, filled up from the next one and from inner layers."""
    divisions = 1
    while math.comb(divisions + m, m - 1) <= count:
        divisions += 1
    lattice, finer = simplex_lattice(m, divisions), simplex_lattice(m, divisions + 1)
    rays = _unit(np.vstack([lattice, finer, lattice / 2 + 1 / (2 * m)]).T)
    added, _ = farthest(rays, count - len(lattice), len(lattice))
    return rays.take(np.concatenate((np.arange(len(lattice)), added)), axis=1)


class Search:
    """`ask` for solutions, then `tell` their objectives and violations. The first generation is uniform."""

    def __init__(self, n_var: int, n_obj: int, size: int, points: int, rng: np.random.Generator) -> None:
        self.size, self._points, self._rng, self._stream = size, points, rng, stream_from(rng)
        self.capacity = 3 * max(size, points)  # of the archive, which is thinned when it holds twice as many
        self.evaluations = self.generations = 0
        self.population = self.archive = Solutions(
            np.empty((0, n_var)), np.empty((n_obj, 0)), np.empty(0), np.empty(0, np.int64)
        )
        self.ideal, self.span = np.zeros((n_obj, 1)), np.ones((n_obj, 1))
        self.used: Ints = np.zeros(size, np.int64)  # each child's operator, in the last generation
        self.gains: Floats = np.zeros(size)
        self._aim(first_rays(n_obj, size))

    def _aim(self, rays: Floats) -> None:
        self.rays, self._neighbours = rays, neighbourhoods(rays)
        self._cones = 1e-9 + np.linalg.norm(rays - rays.take(self._neighbours[:, 1], axis=1), axis=0) / 2

    def normalised(self, solutions: Solutions) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(((solutions.f - self.ideal) / self.span).clip(0, 1e9))

    def ask(self, setting: Setting) -> Floats:
        x = self.population.x
        if not len(x) or self.population.violation.min() == FAILED:
            return self._rng.random((self.size, x.shape[1]))
        neighbourhood = min(setting.neighbourhood, self.size)
        breeding = neighbourhood, setting.operator, setting.scale, setting.mutation
        children, self.used = _breed(x, self._neighbours, *breeding, self._stream)
        return children

    def tell(self, x: Floats, f: Floats, violation: Floats, setting: Setting) -> None:
        """`f` is [n, m], and `violation` is 0 for a feasible solution."""
        sound = np.isfinite(f).all(axis=1) & np.isfinite(violation)
        f, violation = (
            np.where(sound, f.T, 0).clip(-FAILED, FAILED),
            np.where(sound, violation.clip(max=FAILED / 2), FAILED),
        )
        children = Solutions(x, np.ascontiguousarray(f), violation, self.evaluations + np.arange(len(x)))
        self.evaluations, self.generations = self.evaluations + len(x), self.generations + 1
        if not len(self.population):
            self.population = children
        self._remember(children)
        self._rescale()
        everyone = self.population + children
        points = self.normalised(everyone)
        homes = (points[:, self.size :].T @ self.rays).argmax(axis=1)
        holders, self.gains = _select(
            points, everyone.violation, homes, self.rays, self._cones, self._neighbours, setting.penalty
        )
        self.population = everyone[holders]
        if setting.adapt and self.generations % _ADAPTATION_PERIOD == 0:
            self._adapt()

    def _remember(self, children: Solutions) -> None:
        """The archive holds the undominated among the least violating solutions."""
        settled, archive = len(self.archive), self.archive + children
        least = archive.violation.min()
        if archive.violation.max() > least:
            settled *= bool(archive.violation[0] == least)
            archive = archive[np.flatnonzero(archive.violation == least)]
        self.archive = archive = archive[np.flatnonzero(undominated(archive.f, settled))]
        if len(archive) > 2 * self.capacity:
            staying = np.isin(archive.serial, self.population.serial)
            staying[archive.f.argmin(axis=1)] = True
            kept = archive[np.flatnonzero(staying)]
            self.archive = kept + archive[self._lonely(kept, self.capacity - len(kept))[0]]

    def _rescale(self) -> None:
        """The ideal point comes from the archive, and the nadir from the population's best trade-offs."""
        violation = self.population.violation
        f = self.population.f.compress(violation <= (FAILED / 2 if violation.min() else 0), axis=1)
        f = f if f.size else self.archive.f
        self.ideal = np.minimum(f.min(axis=1), self.archive.f.min(axis=1))[:, None]
        offsets = f - self.ideal
        widest = offsets.max(axis=1, keepdims=True)
        self.span = np.where(widest > 1 / FAILED, widest, self.span)
        points = offsets / self.span
        best = offsets.compress(undominated(points + points.sum(axis=0) / TRADE_OFF**2), axis=1).max(axis=1)[:, None]
        self.span = np.where(best > 1e-6 * self.span, best, self.span)

    def _lonely(self, chosen: Solutions, count: int) -> tuple[Ints, Floats]:
        """The archive's members that would add most to `chosen`, and their distances from it."""
        rows, gaps = farthest(self.normalised(chosen + self.archive), count, len(chosen), TRADE_OFF)
        return rows[gaps > 0] - len(chosen), gaps[gaps > 0]

    def useful(self) -> Ints:
        """The subproblems whose solutions are in the archive, each solution once."""
        serials, first = np.unique(self.population.serial, return_index=True)
        return np.sort(first[np.isin(serials, self.archive.serial)])

    def idle(self) -> Ints:
        """The subproblems whose rays miss the front: their solutions are not useful, and nearer to other rays."""
        misses = np.linalg.norm(_unit(self.normalised(self.population)) - self.rays, axis=0) / self._cones
        misses[self.useful()] = 0
        return np.argsort(-misses, kind="stable")[: np.count_nonzero(misses > 2)]

    def _adapt(self) -> None:
        """Aim the most idle subproblems at the archive's loneliest members."""
        idle = self.idle()
        coming, _ = self._lonely(self.population.without(idle), min(len(idle), math.ceil(_MOVED * self.size)))
        if len(coming):
            moved, holders, rays = idle[: len(coming)], np.arange(self.size), self.rays.copy()
            holders[moved], rays[:, moved] = self.size + coming, _unit(self.normalised(self.archive[coming]))
            self.population = (self.population + self.archive)[holders]
            self._aim(rays)

    def answer(self) -> Solutions:
        """Up to `points` of the archive: the population's useful solutions, less crowded ones, plus lonely ones.

        They are distinct, and in the order of the first objective.
        """
        chosen = self.population[self.useful()]
        if len(chosen) > self._points:
            chosen = chosen.without(crowded(self.normalised(chosen), len(chosen) - self._points)[0])
        spare = self._points - len(chosen)
        coming, gaps = self._lonely(chosen, spare + len(chosen) // 2)
        going, near = crowded(self.normalised(chosen), len(coming) - spare)
        trades = np.count_nonzero(gaps[spare : spare + len(going)] > _WORTH_A_TRADE * near)
        chosen = chosen.without(going[:trades]) + self.archive[coming[: spare + trades]]
        return chosen[np.unique(chosen.f, axis=1, return_index=True)[1]]
