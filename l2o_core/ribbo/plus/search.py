"""The state of many searches, what a policy sees of it, and what its actions do."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats, Ints
from l2o_core.problems.task import Job
from l2o_core.ribbo.plus.surrogates import FAILED, MODELS, SUMMARY, Fits, refit, trusted_steps

MOVES = (*MODELS, "stay", "turn back", "press on", "elite mean", "anywhere")
NOISES = ("fresh direction", "shaped", "like the elite", "one coordinate")
STAY, ANYWHERE = MOVES.index("stay"), MOVES.index("anywhere")
FEATURES = 30 + 6 * len(MODELS) + 2 * len(MOVES)
_FIRST_SCALE, _LEAST_SCALE = 0.3, 1e-10  # for each coordinate
_BY_RANK = np.isin(MODELS, ("round global", "smooth"))


class Action(NamedTuple):
    """For each run. The step is the move, cut to a radius, plus noise."""

    move: Ints
    noise: Ints
    sizes: Floats  # [run, 2] logarithms: of the radius over the current scale, and of the noise over the radius


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...j,...j->...", vectors, vectors)))


def _units(vectors: Floats) -> Floats:
    return np.asarray(vectors / (_lengths(vectors)[..., None] + 1e-150))


class Search:
    """An `Optimizer`, given a policy. It keeps a bounded number of points, so a step's cost does not grow.

    It starts at the centre. A run that has converged or stalled forgets everything, and starts again at random.
    """

    def __init__(self, job: Job, policy: Callable[[Search], Action]) -> None:
        runs, d, k = job.runs, job.dimension, len(MODELS)
        self.job, self._policy, self.step, self._rows = job, policy, 0, np.arange(runs)
        self._most = min(8 * d + 8, 68 + 3 * d // 2)
        capacity = min(job.budget, 2 * self._most)
        self._points, self._values = np.zeros((runs, capacity, d)), np.zeros((runs, capacity))
        self._known = np.zeros((runs, capacity), bool)
        self.best, self.least, self.scale = np.zeros((runs, d)), np.zeros(runs), np.zeros(runs)
        shapes = (k,), (k, d), (k, d, d), (k,), (), (SUMMARY,)
        self.fits = Fits(*(np.zeros((runs, *shape)) for shape in shapes))
        self._age, self._stalled, self._gain_length = np.zeros((3, runs))
        self._last, self._path = np.zeros((2, runs, d))
        self._outcomes = np.zeros((runs, 3, 5))  # at three paces: improved, rank, rise, gain and tie
        self._errors, self._moves = np.zeros((runs, 2, k)), np.zeros((runs, 2, len(MOVES)))
        self._forget(np.ones(runs, bool))

    def _forget(self, runs: np.ndarray) -> None:
        memories = self._known, self._age, self._stalled, self._path, self._outcomes, self._errors, self._moves
        for memory in (*memories, *self.fits):
            memory[runs] = 0
        self.least[runs], self.fits.unit[runs] = FAILED, 1
        self.scale[runs] = self._gain_length[runs] = _FIRST_SCALE * self.job.dimension**0.5

    @property
    def improved(self) -> Floats:
        """1 for each run whose last step found a better point."""
        return self._outcomes[:, 0, 0]

    def features(self) -> Floats:
        """[run, FEATURES]. Each has the same meaning in any dimension."""
        (runs, d, budget, _), fits, scale = self.job, self.fits, self.scale[:, None]
        clock = [self.step / budget, np.log((budget - self.step) / d) / 2, np.log(d / 10)]
        steepness, downhill = _lengths(fits.slope), _units(fits.slope)
        bend = np.einsum("rki,rki->rk", (fits.curvature @ downhill[..., None])[..., 0], downhill)
        parts = [
            np.broadcast_to(clock, (runs, 3)),
            np.log(np.column_stack([1 + self._age, 1 + self._stalled]) / d) / 2,
            np.log(scale / d**0.5) / 2 + 1,
            np.log(np.column_stack([fits.summary[:, :3], self._gain_length]) / scale + 1e-3),
            fits.summary[:, 3:],
            2 * self._outcomes[:, :2].reshape(runs, -1),
            4 * self._outcomes[:, 2, :1],
            np.column_stack([(abs(self.best) == 1).mean(axis=1), _lengths(self.best) / d**0.5]) * 2,
            3 * self._errors.reshape(runs, -1) - 1,
            np.log(fits.misfit.clip(0) + 1e-5) / 4,
            np.log(steepness * scale + 1e-3) / 2,
            np.arcsinh(bend * scale / (steepness + 1e-30)) / 2,
            np.einsum("rki,rki->rk", downhill, np.roll(downhill, 2, axis=1)),
            2 * self._moves.reshape(runs, -1),
        ]
        return np.concatenate(parts, axis=1).clip(-4, 4).astype(np.float32)

    def _model_steps(self, move: Ints, radius: Floats) -> tuple[Floats, Floats]:
        """The chosen model's best step, and noise that is longer where that model is flatter."""
        model = np.where(move < len(MODELS), move, MODELS.index("sharp"))
        slope, curvature = self.fits.slope[self._rows, model], self.fits.curvature[self._rows, model]
        free = (abs(self.best) < 1) | (self.best * slope > 0)
        curvature = curvature * (free[:, :, None] == free[:, None])
        bends, axes = np.linalg.eigh(curvature)
        along = trusted_steps(((slope * free)[:, None] @ axes)[:, 0], bends, radius)
        draws = (self.job.rng.standard_normal(slope.shape)[:, None] @ axes)[:, 0]
        shaped = draws / np.sqrt(abs(bends) + 0.02 * abs(bends).mean(axis=1, keepdims=True) + 1e-30)
        return (axes @ along[..., None])[..., 0], (axes @ shaped[..., None])[..., 0]

    def _fresh_directions(self) -> Floats:
        """Random, less their parts along the latest steps."""
        draws, capacity = self.job.rng.standard_normal(self.best.shape), self._known.shape[1]
        slots = (self.step - 1 - np.arange(min(self.job.dimension - 1, 12, self.step))) % capacity
        recent = _units(self._points[:, slots] - self.best[:, None]) * self._known[:, slots, None]
        overlaps = np.linalg.solve(recent @ recent.mT + 0.02 * np.eye(len(slots)), recent @ draws[..., None])
        return np.asarray(draws - (recent.mT @ overlaps)[..., 0])

    def _act(self, action: Action) -> Floats:
        (runs, d, _, rng), rows, move = self.job, self._rows, action.move
        radius = np.minimum(self.scale * np.exp(action.sizes[:, 0].clip(-4, 4)), 1.5 * d**0.5)
        modelled, shaped = self._model_steps(move, radius)
        top = rows[:, None], np.where(self._known, self._values, np.inf).argsort(axis=1, kind="stable")[:, : d + 3]
        elite = (self._points[top] - self.best[:, None]) * self._known[top][..., None]
        headings = np.stack([0 * shaped, -self._last, self._path, elite.sum(axis=1), 0 * shaped], axis=1)
        heading = _units(headings[rows, np.maximum(move - STAY, 0)]) * radius[:, None]
        blend = (rng.standard_normal((runs, 1, elite.shape[1])) @ _units(elite))[:, 0]
        single = (np.arange(d) == rng.integers(d, size=(runs, 1))) * rng.choice([-1.0, 1.0], (runs, 1))
        fresh = _units(self._fresh_directions())
        noise = _units(np.stack([fresh, shaped, blend + 0.1 * fresh, single], axis=1)[rows, action.noise])
        noise *= (radius * np.where(move == STAY, 1, np.exp(action.sizes[:, 1].clip(-8, 2))))[:, None]
        step = np.where((move < STAY)[:, None], modelled, heading)
        noise = np.where(abs(self.best + step + noise) > 1, -noise, noise)  # the noise turns back at a wall
        wanted = np.clip(_lengths(step + noise), radius / 3, None)
        self.scale = np.where(move == ANYWHERE, self.scale, self.scale**0.6 * np.minimum(wanted, 2 * d**0.5) ** 0.4)
        self._moves[:, 0] = move[:, None] == np.arange(len(MOVES))
        return np.where((move == ANYWHERE)[:, None], 0.9 * self.job.uniform(), self.best + step + noise).clip(-1, 1)

    def ask(self) -> Floats:
        """A random point takes the place of one that is already known, or of any step while no value is."""
        self._asked = np.zeros_like(self.best)
        if self.step:
            points = self._act(self._policy(self))
            useless = (self.least == FAILED) | ((self._points == points[:, None]).all(axis=2) & self._known).any(axis=1)
            self._asked = np.where(useless[:, None], self.job.uniform(), points)
        return self._asked

    def _remember(self, values: Floats, improved: np.ndarray) -> None:
        """Update the running means with how the step went, and how well each model foresaw it."""
        fits, step, begun = self.fits, self._last, self.least < FAILED
        flat = ~(self._known & (self._values > self.least[:, None]) & (self._values < FAILED)).any(axis=1)
        first = flat & begun & (values != self.least) & (values < FAILED)
        fits.unit[first] = abs(values - self.least)[first]  # the first difference seen is the only scale there is
        rise = begun * (values - self.least).clip(-1e6 * fits.unit, 1e6 * fits.unit) / fits.unit
        rank = ((self._values < values[:, None]) & self._known).sum(axis=1) / (1 + self._known.sum(axis=1))
        warped = np.sign(rise) * np.log1p(abs(rise))
        outcome = [begun & improved, rank, np.tanh(warped / 2), np.tanh(-3 * rise.clip(None, 0)), begun & (rise == 0)]
        self._outcomes += np.array([[1], [0.2], [0.05]]) * (np.column_stack(outcome)[:, None] - self._outcomes)
        slopes = fits.slope + (fits.curvature @ step[:, None, :, None])[..., 0] / 2
        foreseen, seen = (
            fits.level + (slopes @ step[..., None])[..., 0],
            np.where(_BY_RANK, rank[:, None], rise[:, None]),
        )
        seen[:, MODELS.index("warped")] = warped
        error = abs(foreseen - seen) / (abs(foreseen) + abs(seen) + 0.05)
        self._errors += np.array([[0.4], [0.08]]) * (error[:, None] - self._errors)
        self._moves[:, 1] += 0.25 * self._moves[:, 0] * (2.0 * improved[:, None] - 0.5 - self._moves[:, 1])
        moved = begun & improved
        self._path[moved] = 0.7 * self._path[moved] + step[moved]
        self._gain_length[moved] = _lengths(step[moved])

    def tell(self, values: Floats) -> None:
        """A value that is not finite is a failed evaluation."""
        values = np.where(np.isfinite(values), values.clip(-FAILED / 10, FAILED / 10), FAILED)
        improved, slot, d = values < self.least, self.step % self._known.shape[1], self.job.dimension
        self._last = self._asked - self.best
        self._remember(values, improved)
        self._points[:, slot], self._values[:, slot], self._known[:, slot] = self._asked, values, True
        self.best[improved], self.least[improved] = self._asked[improved], values[improved]
        self._age, self._stalled, self.step = self._age + 1, (self._stalled + 1) * ~improved, self.step + 1
        if (spent := (self.scale < _LEAST_SCALE) | (self._stalled > 40 + 10 * d)).any():
            self._forget(spent)
        order = _lengths(self._points - self.best[:, None]).argsort(axis=1, kind="stable")
        refit(self._points, self._values, order, self._known, self.best, self.least, self._most, self.fits)
