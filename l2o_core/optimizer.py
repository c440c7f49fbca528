"""Minimising anyone's function with a shipped optimizer, in one call or by ask and tell."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import Bounds, OptimizeResult

from l2o_core.errors import UserError, require_known

METHODS = ("ribbo",)
MAX_DIMENSION, MAX_BUDGET = 200, 100_000
Point = NDArray[np.float64]


def _box(bounds: ArrayLike | Bounds) -> tuple[Point, Point]:
    try:
        box = np.array(np.column_stack([bounds.lb, bounds.ub]) if isinstance(bounds, Bounds) else bounds, dtype=float)
    except (TypeError, ValueError) as error:
        raise UserError(f"Give bounds as one (low, high) pair of numbers for each coordinate ({error}).") from error
    if box.ndim != 2 or box.shape[1] != 2 or not len(box):
        raise UserError(f"Give bounds as one (low, high) pair for each coordinate, not an array of shape {box.shape}.")
    for i, (low, high) in enumerate(box):
        if not (math.isfinite(low) and math.isfinite(high)):
            raise UserError(
                f"Coordinate {i} has the bounds ({low}, {high}). Give finite ones: the search spans the box."
            )
        if low > high:
            raise UserError(
                f"Coordinate {i} has the bounds ({low}, {high}), which are reversed. Give the low one first."
            )
    if (free := np.count_nonzero(box[:, 0] < box[:, 1])) > MAX_DIMENSION:
        raise UserError(f"{free:,} free coordinates are too many; the limit is {MAX_DIMENSION}. Fix some of them.")
    return box[:, 0], box[:, 1]


def _number(value: Any) -> float:
    try:
        number = np.asarray(value).item()
        if not isinstance(number, str | bytes):
            return float(number)
    except (TypeError, ValueError, OverflowError):
        pass
    raise UserError(f"The objective's value must be one real number, not {value!r:.80}. Give NaN for a failure.")


class Optimizer:
    """Ask for a point, evaluate it, and tell its value, until `done`. A NaN or infinite value is a failed evaluation.

    A coordinate whose bounds are equal is held there. Raises `UserError` for bad arguments, and changes nothing then.
    """

    def __init__(self, bounds: ArrayLike | Bounds, budget: int = 150, method: str = "ribbo", seed: int = 0) -> None:
        require_known("method", method, METHODS)
        self._low, self._high = _box(bounds)
        if not isinstance(budget, int | np.integer) or not 1 <= budget <= MAX_BUDGET:
            raise UserError(f"The budget must be a whole number from 1 to {MAX_BUDGET:,}, not {budget!r}.")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise UserError(f"The seed must be a whole number from 0, not {seed!r}.")
        from l2o_core.nn.checkpoints import Checkpoint
        from l2o_core.paths import WEIGHTS
        from l2o_core.ribbo.lockstep import Job
        from l2o_core.ribbo.plus.policy import ribbo_plus

        self._free = self._low < self._high
        self.budget = int(budget) if self._free.any() else 1  # a box that is one point needs one evaluation
        job = Job(1, max(1, int(self._free.sum())), self.budget, np.random.default_rng(seed))
        self._search = ribbo_plus(job, Checkpoint.load(WEIGHTS / "ribbo-plus.safetensors"))
        self._pending: Point | None = None
        self._points: list[Point] = []
        self._values: list[float] = []

    @property
    def done(self) -> bool:
        return len(self._values) >= self.budget

    def ask(self) -> Point:
        """The next point. Until its value is told, asking again gives the same one."""
        if self.done:
            raise UserError(
                f"The budget of {self.budget} evaluations is spent. Read `result`, or start with a larger one."
            )
        if self._pending is None:
            unit = np.zeros(len(self._free))
            unit[self._free] = self._search.ask()[0]
            self._pending = ((1 - unit) / 2 * self._low + (1 + unit) / 2 * self._high).clip(self._low, self._high)
        return self._pending.copy()

    def tell(self, x: ArrayLike, value: float) -> None:
        """The value at the point `x` that was last asked for."""
        if self._pending is None:
            raise UserError("No point is waiting for its value. Call `ask` before each `tell`.")
        if not np.array_equal(x, self._pending):
            raise UserError("`tell` takes the point that `ask` gave, unchanged. Round or convert a copy of it.")
        number = _number(value)
        self._values.append(number)
        self._points.append(self._pending)
        self._pending = None
        self._search.tell(np.array([number]))

    @property
    def result(self) -> OptimizeResult:
        """The best evaluation so far as `x` and `fun`, which are NaN if there is none, and all as `xs` and `funs`."""
        xs, values = np.reshape(self._points, (-1, len(self._free))), np.array(self._values[: len(self._points)])
        finite = np.isfinite(values)
        x, fun, message = np.full(len(self._free), np.nan), math.nan, "No evaluation has given a finite value."
        if finite.any():
            best = np.where(finite, values, np.inf).argmin()
            x, fun, message = xs[best].copy(), float(values[best]), f"Made {len(xs)} of {self.budget} evaluations."
        success = bool(self.done and finite.any())
        return OptimizeResult(x=x, fun=fun, nfev=len(xs), success=success, message=message, xs=xs, funs=values)


def minimize(
    fun: Callable[[Point], float], bounds: ArrayLike | Bounds, budget: int = 150, method: str = "ribbo", seed: int = 0
) -> OptimizeResult:
    """Minimise `fun` within `bounds`, calling it at most `budget` times. See `Optimizer` for the result.

    If `fun` raises, or the run is interrupted, that exception goes on with the result so far as its `l2o_result`.
    """
    if not callable(fun):
        raise UserError(f"The objective must be a function, not a {type(fun).__name__}.")
    optimizer = Optimizer(bounds, budget, method, seed)
    try:
        while not optimizer.done:
            x = optimizer.ask()
            optimizer.tell(x, fun(x.copy()))
    except BaseException as error:
        vars(error)["l2o_result"] = result = optimizer.result
        error.add_note(
            f"The {result.nfev} evaluations so far are in this exception's `l2o_result`: `sys.last_value.l2o_result`."
        )
        raise
    return optimizer.result
