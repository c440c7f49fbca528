"""The seven behaviour algorithms whose runs RIBBO learns from, with the authors' settings. GP-EI is in `gp.py`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from l2o_core.jit import Floats, Ints, kernel
from l2o_core.problems.task import Job
from l2o_core.ribbo.gp import GpEi
from l2o_core.ribbo.lockstep import Optimizer


class RandomSearch:
    def __init__(self, job: Job) -> None:
        self._job = job

    def ask(self) -> Floats:
        return self._job.uniform()

    def tell(self, values: Floats) -> None:
        """It learns nothing."""


class Centre(RandomSearch):
    """A control: the centre of the box, again and again."""

    def ask(self) -> Floats:
        return np.zeros((self._job.runs, self._job.dimension))


class ShuffledGrid:
    """Counts like an odometer through ten levels on each axis, with the axes and their levels shuffled once."""

    def __init__(self, job: Job) -> None:
        runs, d, _, rng = job
        self._levels = rng.permuted(np.tile(np.linspace(-1, 1, 10), (runs, d, 1)), axis=2)
        self._places, self._step = rng.permuted(np.tile(np.arange(d), (runs, 1)), axis=1), 0

    def ask(self) -> Floats:
        digits = self._step // 10 ** np.minimum(self._places, 9) % 10
        return np.take_along_axis(self._levels, digits[..., None], axis=2)[..., 0]

    def tell(self, values: Floats) -> None:
        self._step += 1


def _mutated(points: Floats, rng: np.random.Generator) -> Floats:
    """With one coordinate of each drawn anew."""
    chosen = np.arange(points.shape[1]) == rng.integers(points.shape[1], size=(len(points), 1))
    return np.where(chosen, rng.uniform(-1, 1, chosen.shape), points)


class HillClimbing:
    def __init__(self, job: Job) -> None:
        self._rng, self._least = job.rng, np.full(job.runs, np.inf)
        self._best = self._next = job.uniform()

    def ask(self) -> Floats:
        return self._next

    def tell(self, values: Floats) -> None:
        self._best = np.where((values < self._least)[:, None], self._next, self._best)
        self._least, self._next = np.minimum(self._least, values), _mutated(self._best, self._rng)


class RegularizedEvolution:
    """Mutates the best of 5 drawn from the latest 25."""

    def __init__(self, job: Job) -> None:
        self._rng, self._step = job.rng, 0
        self._points, self._values = np.stack([job.uniform() for _ in range(25)]), np.zeros((25, job.runs))

    def ask(self) -> Floats:
        if self._step >= 25:
            drawn = self._rng.random(self._values.shape).argsort(axis=0) < 5
            winners = np.where(drawn, self._values, np.inf).argmin(axis=0)
            self._points[self._step % 25] = _mutated(self._points[winners, np.arange(len(winners))], self._rng)
        return np.asarray(self._points[self._step % 25])

    def tell(self, values: Floats) -> None:
        self._values[self._step % 25], self._step = values, self._step + 1


@kernel
def pulled(pool: Floats, values: Floats, turn: int, orders: Ints) -> Floats:
    """Member `turn` of each pool [run, member, d] after every member, in order, has drawn it towards itself."""
    points, d = pool[:, turn].copy(), pool.shape[2]
    for run in range(len(pool)):
        for other in orders[run]:
            square = 0.0
            for j in range(d):
                square += (pool[run, other, j] - points[run, j]) ** 2 / 4  # in the unit cube
            pull = (1.0 if values[run, other] < values[run, turn] else 0.02) * np.exp(-30 * square / d)
            for j in range(d):
                points[run, j] += pull * (pool[run, other, j] - points[run, j])
    return points


class Eagle:
    """Vizier's eagle strategy, a kind of firefly algorithm."""

    def __init__(self, job: Job) -> None:
        size = 10 + round((job.dimension**1.2 + job.dimension) / 2)
        self._job, self._step, self._pool = job, 0, np.stack([job.uniform() for _ in range(size)], axis=1)
        self._values, self._strides = np.full((job.runs, size), np.inf), np.full((job.runs, size), 0.1)

    def ask(self) -> Floats:
        rng, (runs, size, d) = self._job.rng, self._pool.shape
        turn, kick = self._step % size, rng.laplace(size=(runs, d))
        known = np.nan_to_num(self._values)
        moved = pulled(self._pool, known, turn, rng.random((runs, size)).argsort(axis=1))
        moved += 2 * self._strides[:, turn, None] * kick / abs(kick).max(axis=1, keepdims=True)
        self._asked = np.where(np.isinf(self._values[:, turn, None]), self._pool[:, turn], moved.clip(-1, 1))
        return self._asked

    def tell(self, values: Floats) -> None:
        turn, self._step = self._step % self._pool.shape[1], self._step + 1
        point, value, stride = self._pool[:, turn], self._values[:, turn], self._strides[:, turn]
        better, still = values < value, (self._asked == point).all(axis=1)
        stride[:] = np.where(better, stride, np.where(still, np.minimum(10 * stride, 0.5), 0.9 * stride))
        point[better], value[better] = self._asked[better], values[better]
        spent = (stride < 0.001) & (value > self._values.min(axis=1))
        point[spent], value[spent], stride[spent] = self._job.uniform()[spent], np.inf, 0.1


class CmaEs:
    """pycma. The authors' starts in the box's lower corner with a tenth of its side, and learns from clipped points.

    `well_started` is a control: from the centre with a quarter of the side, and with pycma's own handling of bounds.
    """

    def __init__(self, job: Job, well_started: bool = False) -> None:
        import cma

        options = {"verbose": -9, "seed": np.nan, "randn": lambda *shape: job.rng.standard_normal(shape)}
        options |= {"bounds": [-1, 1]} if well_started else {}
        mean, spread = (0.0, 0.5) if well_started else (-1.0, 0.2)
        self._runs = [cma.CMAEvolutionStrategy([mean] * job.dimension, spread, options) for _ in range(job.runs)]
        self._values: list[Floats] = []

    def ask(self) -> Floats:
        if not self._values:
            self._generation = np.array([run.ask() for run in self._runs]).clip(-1, 1)
        return np.asarray(self._generation[:, len(self._values)])

    def tell(self, values: Floats) -> None:
        self._values.append(values)
        if len(self._values) == self._generation.shape[1]:
            for run, points, own in zip(self._runs, self._generation, np.transpose(self._values), strict=True):
                run.tell(list(points), own.tolist())
            self._values = []


BEHAVIOURS: dict[str, Callable[[Job], Optimizer]] = {
    "Random": RandomSearch,
    "Shuffled grid": ShuffledGrid,
    "Hill climbing": HillClimbing,
    "Regularized evolution": RegularizedEvolution,
    "Eagle strategy": Eagle,
    "CMA-ES": CmaEs,
    "GP-EI": GpEi,
}
well_started_cma = partial(CmaEs, well_started=True)
