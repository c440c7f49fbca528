"""Minimising anyone's function with a shipped optimizer, in one call or by ask and tell."""

import math
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import Bounds, OptimizeResult

from l2o_core.errors import UserError, require_known

Point = NDArray[np.float64]


class Method(NamedTuple):
    """`search(job, weights)` asks for points [count, dimension] in [-1, 1], and is told all their values at once."""

    search: str
    weights: str
    budget: int  # by default
    max_budget: int
    max_dimension: int


METHODS = {
    "ribbo": Method("l2o_core.ribbo.plus.policy:ribbo_plus", "ribbo-plus", 150, 100_000, 200),
    "qmamba": Method("l2o_core.qmamba.plus.search:Search", "qmamba-plus-de", 10_000, 10_000_000, 5_000),
}
MAX_HISTORY = 200_000_000  # coordinates of all the points that a result keeps


def checked_bounds(bounds: ArrayLike | Bounds, limit: int) -> tuple[Point, Point]:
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
    if (free := np.count_nonzero(box[:, 0] < box[:, 1])) > limit:
        raise UserError(f"{free:,} free coordinates are too many; the limit is {limit:,}. Fix some of them.")
    return box[:, 0], box[:, 1]


def _number(value: Any) -> float:
    if isinstance(value, float):
        return value
    try:
        number = np.asarray(value).item()
        if not isinstance(number, str | bytes):
            return float(number)
    except TypeError, ValueError, OverflowError:
        pass
    raise UserError(f"The objective's value must be one real number, not {value!r:.80}. Give NaN for a failure.")


def _numbers(values: Any, count: int) -> Point:
    array = np.asarray(values, None if isinstance(values, np.ndarray) else object)
    if array.size != count or max(array.shape, default=1) != count:
        raise UserError(
            f"Give one value for each of the {count} points, not an array of shape {array.shape}. "
            "As in SciPy, a vectorized objective gets the points as columns."
        )
    return array.ravel().astype(float) if array.dtype.kind in "fiub" else np.array([*map(_number, array.ravel())])


class Optimizer:
    """Ask for a point, evaluate it, and tell its value, until `done`. A NaN or infinite value is a failed evaluation.

    A coordinate whose bounds are equal is held there. Raises `UserError` for bad arguments, and changes nothing then.
    """

    def __init__(
        self, bounds: ArrayLike | Bounds, budget: int | None = None, method: str = "ribbo", seed: int = 0
    ) -> None:
        require_known("method", method, METHODS)
        chosen = METHODS[method]
        self._low, self._high = checked_bounds(bounds, chosen.max_dimension)
        budget, most = (
            chosen.budget if budget is None else budget,
            min(chosen.max_budget, MAX_HISTORY // len(self._low)),
        )
        if not isinstance(budget, int | np.integer) or not 1 <= budget <= most:
            raise UserError(f"The budget must be a whole number from 1 to {most:,}, not {budget!r}.")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise UserError(f"The seed must be a whole number from 0, not {seed!r}.")
        from l2o_core.nn.checkpoints import Checkpoint
        from l2o_core.paths import WEIGHTS
        from l2o_core.problems.task import Job

        self._free = self._low < self._high
        self.budget = int(budget) if self._free.any() else 1  # a box that is one point needs one evaluation
        job = Job(1, max(1, int(self._free.sum())), self.budget, np.random.default_rng(seed))
        self._search = pkgutil.resolve_name(chosen.search)(
            job, Checkpoint.load(WEIGHTS / f"{chosen.weights}.safetensors")
        )
        self._points, self._values = np.empty((self.budget, len(self._free))), np.empty(self.budget)
        self._first = self._told = self._asked = 0  # the search's last batch is the rows from first to asked
        self._open = 0  # the rows from told to here have been handed out

    @property
    def done(self) -> bool:
        return self._told >= self.budget

    def _untold(self, most: int | None = None) -> Point:
        if self.done:
            raise UserError(
                f"The budget of {self.budget} evaluations is spent. Read `result`, or start with a larger one."
            )
        if self._told == self._asked:
            if self._told:
                self._search.tell(self._values[self._first : self._told].copy())
            batch = self._search.ask()[: self.budget - self._told]
            unit = np.zeros((len(batch), len(self._free)))
            unit[:, self._free] = batch
            points = ((1 - unit) / 2 * self._low + (1 + unit) / 2 * self._high).clip(self._low, self._high)
            self._points[self._told : self._told + len(points)] = points
            self._first, self._asked = self._told, self._told + len(points)
        rows = self._points[self._told : self._asked][:most]
        self._open = max(self._open, self._told + len(rows))
        return rows.copy()

    def _require_asked(self, points: ArrayLike, rows: Any) -> None:
        if self._open == self._told:
            raise UserError("No point is waiting for its value. Call `ask` before each `tell`.")
        if not np.array_equal(points, self._points[self._told : self._open][rows]):
            raise UserError("`tell` takes the point that `ask` gave, unchanged. Round or convert a copy of it.")

    def _record(self, value: Any) -> None:
        self._values[self._told] = _number(value)
        self._told += 1

    def ask(self) -> Point:
        """The next point. Until its value is told, asking again gives the same one."""
        return np.asarray(self._untold(1)[0])

    def tell(self, x: ArrayLike, value: float) -> None:
        """The value at the point `x` that was last asked for."""
        self._require_asked(x, 0)
        self._record(value)

    def ask_batch(self) -> Point:
        """As rows, all the points that can be evaluated side by side: a generation of `qmamba`, or one of `ribbo`."""
        return self._untold()

    def tell_batch(self, xs: ArrayLike, values: ArrayLike) -> None:
        """The values of the points `xs` that were last asked for, in their order."""
        self._require_asked(xs, slice(None))
        self._values[self._told : self._open] = _numbers(values, self._open - self._told)
        self._told = self._open

    @property
    def result(self) -> OptimizeResult:
        """The best evaluation so far as `x` and `fun`, which are NaN if there is none, and all as `xs` and `funs`."""
        xs, values = self._points[: self._told].copy(), self._values[: self._told].copy()
        finite = np.isfinite(values)
        x, fun, message = np.full(len(self._free), np.nan), math.nan, "No evaluation has given a finite value."
        if finite.any():
            best = np.where(finite, values, np.inf).argmin()
            x, fun, message = xs[best].copy(), float(values[best]), f"Made {len(xs)} of {self.budget} evaluations."
        success = bool(self.done and finite.any())
        return OptimizeResult(x=x, fun=fun, nfev=len(xs), success=success, message=message, xs=xs, funs=values)


def minimize(
    fun: Callable[[Point], Any],
    bounds: ArrayLike | Bounds,
    budget: int | None = None,
    method: str = "ribbo",
    seed: int = 0,
    *,
    vectorized: bool = False,
) -> OptimizeResult:
    """Minimise `fun` within `bounds`, at no more than `budget` points. See `Optimizer` for the result.

    A `vectorized` function takes [coordinate, point], as in SciPy's `differential_evolution`, and returns [point].
    If `fun` raises, or the run is interrupted, that exception goes on with the result so far as its `l2o_result`.
    """
    if not callable(fun):
        raise UserError(f"The objective must be a function, not a {type(fun).__name__}.")
    optimizer = Optimizer(bounds, budget, method, seed)
    try:
        while not optimizer.done:
            xs = optimizer.ask_batch()
            if vectorized:
                optimizer.tell_batch(xs, fun(xs.T.copy()))
            else:
                for x in xs:
                    optimizer._record(fun(x))
    except BaseException as error:
        vars(error)["l2o_result"] = result = optimizer.result
        error.add_note(
            f"The {result.nfev} evaluations so far are in this exception's `l2o_result`: `sys.last_value.l2o_result`."
        )
        raise
    return optimizer.result
