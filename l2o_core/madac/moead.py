"""MOEA/D (Zhang and Li, 2007) with an archive and weight adaptation, one compiled call per generation."""

import numpy as np

from l2o_core.jit import Bools, Floats, Ints, Size, inner_kernel, kernel
from l2o_core.madac.geometry import sparsity, undominated
from l2o_core.madac.operators import EPSILON, crossover, differential, mutate
from l2o_core.problems.multiobjective import Problem, evaluate_unit, simplex_lattice
from l2o_core.stream import Stream, below, stream_from, uniform

POPULATION = 210
ARCHIVE = 315
ADAPTED = 10  # subproblems that one adaptation moves
MAX_NEIGHBOURS = 30
SBX = -1  # in place of a DE operator's index: the baseline's crossover
LOCAL = 0.8  # how often the pool is the neighbourhood
_REPLACEMENTS = 2
_WEIGHT_FLOOR = 1e-4


@inner_kernel
def _tchebycheff(weights: Floats, j: int, offset: Floats, m: int) -> float:
    """g(x | w_j), where `offset` is f(x) - z."""
    value = weights[0, j] * offset[0]
    for k in range(1, m):
        value = max(value, weights[k, j] * offset[k])
    return float(value)


@inner_kernel
def _rescore(f: Floats, weights: Floats, ideal: Floats, scores: Floats, m: int) -> None:
    for j in range(POPULATION):
        value = 0.0
        for k in range(m):
            value = max(value, weights[k, j] * (f[k, j] - ideal[k]))
        scores[j] = value


@inner_kernel
def draw_parents(parents: Ints, count: int, neighbours: Ints, size: int, whole: int, stream: Stream) -> None:
    """Draw `count` members of the pool after `parents[0]`. DE's five differ from it and from each other."""
    drawn = 1
    while drawn <= count:
        pick = below(stream, size)
        parents[drawn] = pick if size == whole else neighbours[pick]
        repeated = False
        for earlier in range(drawn):
            repeated |= parents[earlier] == parents[drawn]
        drawn += count == 1 or not repeated


@inner_kernel
def _improvable(
    offset: Floats, weights: Floats, scores: Floats, neighbours: Ints, size: int, skip: int, found: Ints, m: int
) -> int:
    """List in `found` the pool's members, `skip` aside, that the child beats on their own subproblems."""
    count = 0
    if size == POPULATION:
        for j in range(POPULATION):  # vectorised, and most children beat nobody
            count += _tchebycheff(weights, j, offset, m) < scores[j]
        if count == 0:
            return 0
        count = 0
    for position in range(size):
        j = np.uint64(position if size == POPULATION else neighbours[position])  # type: ignore[assignment]
        found[count] = j
        count += (_tchebycheff(weights, j, offset, m) < scores[j]) & (j != skip)
    return count


@kernel
def _generation(
    family: int,
    x: Floats,
    f: Floats,
    weights: Floats,
    neighbours: Ints,
    ideal: Floats,
    neighbourhood: int,
    operator: int,
    scale: float,
    children: int,
    stream: Stream,
    axes: Size,
) -> tuple[Floats, Floats]:
    """Visit every subproblem once, updating `x`, `f` and `ideal` in place. Returns the children's x and f."""
    m, n_var = len(axes), x.shape[1]
    born_x, born_f = np.empty((children * POPULATION, n_var)), np.empty((m, children * POPULATION))
    pair, scratch, offset, scores = np.empty((2, n_var)), np.empty(n_var), np.empty(m), np.empty(POPULATION)
    order, found, parents = np.empty(POPULATION, np.int64), np.empty(POPULATION, np.int64), np.empty(6, np.int64)
    for i in range(POPULATION):
        j = below(stream, i + 1)
        order[i] = order[j]
        order[j] = i
    _rescore(f, weights, ideal, scores, m)
    for visit in range(POPULATION):
        i = parents[0] = order[visit]
        size = neighbourhood if uniform(stream) < LOCAL else POPULATION
        draw_parents(parents, 1 if operator == SBX else 5, neighbours[i], size, POPULATION, stream)
        if operator == SBX:
            crossover(x[i], x[parents[1]], pair[0], pair[1], stream)
        else:
            differential(x, parents, operator, scale, pair[0])
        for c in range(children):
            child, row = pair[c], visit * children + c
            mutate(child, stream)
            evaluate_unit(family, child, offset, scratch, m)
            for v in range(n_var):
                born_x[row, v] = child[v]
            moved = False
            for k in range(m):
                born_f[k, row] = offset[k]
                moved |= offset[k] < ideal[k]
                ideal[k] = min(ideal[k], offset[k])
                offset[k] -= ideal[k]
            if moved:
                _rescore(f, weights, ideal, scores, m)
            # The first two hits of a scan in random order are two random picks among all hits.
            count = _improvable(offset, weights, scores, neighbours[i], size, -1 if operator == SBX else i, found, m)
            for taken in range(min(count, _REPLACEMENTS)):
                pick = taken + below(stream, count - taken)
                j, found[pick] = found[pick], found[taken]
                scores[j] = _tchebycheff(weights, j, offset, m)
                for v in range(n_var):
                    x[j, v] = child[v]
                for k in range(m):
                    f[k, j] = born_f[k, row]
    return born_x, born_f


@kernel
def neighbourhoods(weights: Floats) -> Ints:
    """Each weight vector's 30 nearest, nearest first, as the first columns of a row."""
    m, n = weights.shape
    nearest, distances = np.zeros((n, MAX_NEIGHBOURS + 1), np.int64), np.empty(MAX_NEIGHBOURS + 1)
    for i in range(n):
        for j in range(n):
            squared = 0.0
            for k in range(m):
                squared += (weights[k, i] - weights[k, j]) ** 2
            slot = min(j, MAX_NEIGHBOURS)
            while slot > 0 and squared < distances[slot - 1]:
                distances[slot], nearest[i, slot] = distances[slot - 1], nearest[i, slot - 1]
                slot -= 1
            distances[slot], nearest[i, slot] = squared, j
    return nearest


def _highest(values: Floats, count: int) -> Bools:
    """Mark the `count` highest values; ties go to the lower index, whichever way NumPy partitions."""
    threshold = np.partition(values, -count)[-count]
    marked: Bools = values > threshold
    marked[np.flatnonzero(values == threshold)[: count - np.count_nonzero(marked)]] = True
    return marked


class Moead:
    """A population of 210 subproblems.

    Solutions `x` are [n, n_var], scaled to the unit cube; objectives `f` and `weights` are [m, n].
    """

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        m = problem.n_obj
        self._family, self._axes = problem.family, (0,) * m
        self._stream = stream_from(rng)
        self.x: Floats = rng.random((POPULATION, problem.n_var))
        self.f: Floats = problem.evaluate_unit(self.x).T.copy()
        self.ideal = self.f.min(axis=1)
        self.evaluations = POPULATION
        self.archive_x: Floats = np.empty((0, problem.n_var))
        self.archive_f: Floats = np.empty((m, 0))
        self._set_weights(simplex_lattice(m, {3: 19, 5: 6, 7: 4}[m]).T.copy())

    def _set_weights(self, weights: Floats) -> None:
        self.weights, self._floored = weights, np.maximum(weights, _WEIGHT_FLOOR)
        self.neighbours = neighbourhoods(weights)

    def evolve(self, neighbourhood: int, operator: int, scale: float, children: int = 1) -> tuple[Floats, Floats]:
        """Run one generation and return its children's x and f. Only `SBX` can make two `children` a visit."""
        valid_children = children == 1 or (children == 2 and operator == SBX)
        if not (6 <= neighbourhood <= MAX_NEIGHBOURS and SBX <= operator < 4 and valid_children):
            raise ValueError(f"MOEA/D cannot run with {neighbourhood=}, {operator=}, {children=}.")
        self.evaluations += children * POPULATION
        state = self._family, self.x, self.f, self._floored, self.neighbours, self.ideal
        return _generation(*state, neighbourhood, operator, scale, children, self._stream, self._axes)

    def archive(self, x: Floats, f: Floats) -> None:
        """Add solutions to the archive, drop the dominated, and keep the 315 sparsest."""
        x, f = np.concatenate((self.archive_x, x)), np.concatenate((self.archive_f, f), axis=1)
        kept = np.flatnonzero(undominated(f, settled=len(self.archive_x)))
        if len(kept) > ARCHIVE:
            kept = kept[_highest(sparsity(f.take(kept, axis=1)), ARCHIVE)]
        self.archive_x, self.archive_f = x.take(kept, axis=0), f.take(kept, axis=1)

    def adapt(self) -> None:
        """Trade the ten most crowded subproblems for ones aimed at the archive's loneliest members."""
        count = min(ADAPTED, len(self.archive_x))
        stay = _highest(sparsity(self.f), POPULATION - count)
        survivors = self.f.compress(stay, axis=1)
        enter = _highest(sparsity(self.archive_f, survivors), count)
        newcomers = self.archive_f.compress(enter, axis=1)
        offset = newcomers - self.ideal[:, None]
        weights = 1 / np.where(offset < EPSILON, 1, offset)
        self.x = np.concatenate((self.x[stay], self.archive_x[enter]))
        self.f = np.concatenate((survivors, newcomers), axis=1)
        self._set_weights(np.concatenate((self.weights.compress(stay, axis=1), weights / weights.sum(0)), axis=1))
