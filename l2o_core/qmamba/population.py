"""One run of a configurable algorithm. Its methods yield points and are sent their costs, so anyone can evaluate."""

from collections.abc import Generator
from functools import lru_cache

import numpy as np

from l2o_core.jit import Floats, Ints
from l2o_core.qmamba.algorithms import CORRECTED, Algorithm
from l2o_core.qmamba.breeding import EDGE, breed
from l2o_core.qmamba.survival import shrink, survive
from l2o_core.stream import stream_from

Asking = Generator[Floats, Floats]
_schedule = lru_cache(32)(Algorithm.sizes)


class Population:
    """`x` [member, coordinate] in [-5, 5] and costs `f`, group after group. Costs must be finite."""

    def __init__(
        self,
        algorithm: Algorithm,
        dimension: int,
        generations: int,
        rng: np.random.Generator,
        variant: str = CORRECTED,
        first_run: bool = True,
    ) -> None:
        self.algorithm, self.dimension, self.length, self._rng = algorithm, dimension, generations, rng
        self._schedule = _schedule(algorithm, generations, variant, first_run)
        self._totals = self._schedule.sum(axis=1).tolist()
        self._groups, self._stream = np.array(algorithm.groups, np.int64), stream_from(rng)
        self._migrants = len(self._groups) if variant == CORRECTED and len(self._groups) > 1 else 0
        self._archive = np.empty((algorithm.archive * self._totals[0], dimension))
        self._marks = np.array([0, algorithm.evicts_oldest], np.int64)
        self._watch = np.full((len(self._groups), 2), -1.0)
        self._halton = np.empty((0, dimension))
        if algorithm.start != "uniform":
            from scipy.stats.qmc import Halton

            self._halton = EDGE * (2 * Halton(dimension, rng=rng).random(self.sizes_at(0).max()) - 1)
        self.t = self.stagnation = self.evaluations = 0
        self.best_cost = self.first_cost = self.worst_first_cost = np.inf
        self.best = np.zeros(dimension)
        self.x: Floats = np.empty((0, dimension))
        self.f: Floats = np.empty(0)
        # Of the last generation: whether each child beat its parent, and how its F and Cr were varied.
        self.successes, self.jitter = np.zeros(0, bool), np.zeros((self._totals[0], 2))

    def sizes_at(self, t: int) -> Ints:
        return np.asarray(self._schedule[t])

    @property
    def done(self) -> bool:
        return self.t >= self.length

    def _fresh(self, count: int) -> Floats:
        """As in the authors' code, every group and restart takes the same Halton points."""
        return self._halton[:count] if len(self._halton) else self._rng.uniform(-EDGE, EDGE, (count, self.dimension))

    def _note_best(self) -> None:
        best = self.f.argmin()
        if self.f[best] < self.best_cost:
            self.best_cost, self.best, self.stagnation = float(self.f[best]), self.x[best].copy(), 0

    def start(self) -> Asking:
        x = np.concatenate([self._fresh(size) for size in self._schedule[0]])
        if self.algorithm.start == "random":
            x = self._rng.permutation(x)
        elif self.algorithm.start == "nearest":
            ranks = np.linalg.norm(x - x[0], axis=1).argsort(kind="stable").argsort()
            x = x[np.argsort(ranks >= self._schedule[0, 0], kind="stable")]
        self.x, self.f = x, np.array((yield x))
        self._note_best()
        self.first_cost, self.worst_first_cost, self.evaluations = self.best_cost, float(self.f.max()), len(x)

    def generation(self, bins: Ints) -> Asking:
        """Breed, select, migrate, restart and shrink. Past the last generation, the sizes stay as they are."""
        now, following = min(self.t, self.length), min(self.t + 1, self.length)
        sizes, x, f, stream = self._schedule[now], self.x, self.f, self._stream
        archived = self._archive[: self._marks[0]]
        children = breed(self._groups, sizes, bins, x, f, archived, self.best, self.jitter, stream)
        costs = yield children
        self.successes, sources = costs < f, bins[len(bins) - self._migrants :]
        due = survive(
            self._groups, sizes, sources, x, f, children, costs, self._archive, self._marks, self._watch, stream
        )
        self.t, self.stagnation, self.evaluations = self.t + 1, self.stagnation + 1, self.evaluations + len(x)
        self._note_best()
        for g in range(due.bit_length()):
            if due >> g & 1:
                rows = slice(sizes[:g].sum(), sizes[: g + 1].sum())
                x[rows] = self._fresh(sizes[g])
                f[rows] = yield x[rows]
                self.evaluations += int(sizes[g])
                self._note_best()
                self._marks[0] *= len(sizes) > 1  # a lone group starts wholly afresh
        if self._totals[following] < len(x):
            kept = shrink(sizes, self._schedule[following], x, f, self._archive, self._marks, stream)
            self.x, self.f = x[:kept], f[:kept]
