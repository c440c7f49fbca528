"""DTLZ2, DTLZ4 (Deb et al., 2005) and WFG4-9 (Huband et al., 2006), compiled.

Every problem has m objectives, m - 1 position variables and 10 distance variables. Every Pareto front is the
positive part of the unit sphere, stretched by `Problem.front_scale`.
"""

import itertools
import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from l2o_core.errors import UserError, require_known
from l2o_core.jit import Floats, inner_kernel, kernel

FAMILIES = ("DTLZ2", "DTLZ4", "WFG4", "WFG5", "WFG6", "WFG7", "WFG8", "WFG9")
_DTLZ2, _DTLZ4, _WFG4, _WFG5, _WFG6, _WFG7, _WFG8, _WFG9 = range(len(FAMILIES))
OBJECTIVE_COUNTS = (3, 5, 7)
NAMES = tuple(f"{family}_{m}" for family in FAMILIES for m in OBJECTIVE_COUNTS)
_DISTANCE_VARIABLES = 10
_OPTIMUM = 0.35


@inner_kernel
def _linear(y: float) -> float:
    return (_OPTIMUM - y) / _OPTIMUM if y < _OPTIMUM else (y - _OPTIMUM) / (1 - _OPTIMUM)


@inner_kernel
def _multimodal(y: float, hill: float) -> float:
    """s_multi with 30 minima."""
    away = _linear(y) / 2
    return (1 + math.cos(122 * math.pi * (0.5 - away)) + 4 * hill * away * away) / (hill + 2)


@inner_kernel
def _deceptive(y: float) -> float:
    """s_decept: a well of half-width 0.001 at the optimum, and false minima of 0.05 at both bounds."""
    width, false_minimum = 0.001, 0.05
    if y < _OPTIMUM - width:
        return false_minimum + (1 - false_minimum) * y / (_OPTIMUM - width)
    if y > _OPTIMUM + width:
        return false_minimum + (1 - false_minimum) * (1 - y) / (1 - _OPTIMUM - width)
    return abs(y - _OPTIMUM) / width


@inner_kernel
def _biased(y: float, mean: float) -> float:
    """b_param: the exponent runs through 0.02, 1 and 50 as the other variables' mean runs through 0, 1/2, 1."""
    return math.pow(y, 0.02 + 1.96 * mean if mean < 0.5 else 98 * mean - 48)


@inner_kernel
def _nonseparable(y: Floats, start: int) -> float:
    """r_nonsep of full degree over the distance variables."""
    total = 0.0
    for i in range(_DISTANCE_VARIABLES):
        total += y[start + i]
        for j in range(i):
            total += 2 * abs(y[start + i] - y[start + j])
    half = _DISTANCE_VARIABLES // 2
    return total / (half * (1 + _DISTANCE_VARIABLES))


@inner_kernel
def _wfg_transform(family: int, x: Floats, y: Floats, k: int) -> float:
    """Leave the k position parameters in `y` and return the distance from the front."""
    n = k + _DISTANCE_VARIABLES
    if family in (_WFG7, _WFG9):
        later = x[n - 1]
        for i in range(n - 2, -1, -1):
            if family == _WFG9 or i < k:
                y[i] = _biased(x[i], later / (n - 1 - i))
            later += x[i]
    elif family == _WFG8:
        earlier = 0.0
        for i in range(n):
            if i >= k:
                y[i] = _biased(x[i], earlier / i)
            earlier += x[i]
    total = 0.0
    for i in range(n):
        if family == _WFG4:
            y[i] = _multimodal(y[i], 10.0)
        elif family == _WFG5 or (family == _WFG9 and i < k):
            y[i] = _deceptive(y[i])
        elif family == _WFG9:
            y[i] = _multimodal(y[i], 95.0)
        elif i >= k:
            y[i] = _linear(y[i])
        if i >= k:
            total += y[i]
    return _nonseparable(y, k) if family in (_WFG6, _WFG9) else total / _DISTANCE_VARIABLES


@inner_kernel
def evaluate_unit(family: int, x: Floats, f: Floats, y: Floats, m: int) -> None:
    """Write into `f` the m objectives of `x`, a point of the unit cube. `y` is scratch space as long as `x`."""
    k = m - 1
    if family <= _DTLZ4:
        radius = 1.0
        for i in range(_DISTANCE_VARIABLES):
            radius += (x[k + i] - 0.5) ** 2
        for i in range(k):
            angle = (x[i] ** 100 if family == _DTLZ4 else x[i]) * (math.pi / 2)
            f[k - i] = radius * math.sin(angle)
            radius *= math.cos(angle)
        f[0] = radius
    else:
        for i in range(k + _DISTANCE_VARIABLES):
            y[i] = x[i]
        distance = _wfg_transform(family, x, y, k)
        shape = 1.0
        for i in range(k):
            angle = min(max(y[i], 0.0), 1.0) * (math.pi / 2)
            f[k - i] = distance + 2 * (m - i) * shape * math.cos(angle)
            shape *= math.sin(angle)
        f[0] = distance + 2 * shape


@kernel
def _evaluate_rows(family: int, x: Floats, f: Floats, scratch: Floats) -> None:
    for i in range(len(x)):
        evaluate_unit(family, x[i], f[i], scratch, f.shape[1])


def simplex_lattice(m: int, divisions: int) -> Floats:
    """Das and Dennis's points: every m-vector of multiples of 1/divisions that sums to one, as rows."""
    slots = divisions + m - 1
    bars = np.array(list(itertools.combinations(range(slots), m - 1)))
    return np.asarray((np.diff(bars, axis=1, prepend=-1, append=slots) - 1) / divisions)


@cache
def unit_front(m: int) -> Floats:
    """IGD's reference points on the unit sphere: 990, 715 or 952 rows for 3, 5 or 7 objectives."""
    points = simplex_lattice(m, {3: 43, 5: 9, 7: 6}[m])
    if m == 7:
        points = np.vstack([points, simplex_lattice(m, 2) / 2 + 1 / (2 * m)])
    points = np.maximum(points, 1e-6)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    points.flags.writeable = False
    return points


@dataclass(frozen=True)
class Problem:
    """One benchmark, named like `WFG6_3`. Its lower bounds are zero."""

    name: str

    def __post_init__(self) -> None:
        require_known("problem", self.name, NAMES)

    @property
    def family(self) -> int:
        return FAMILIES.index(self.name.partition("_")[0])

    @property
    def n_obj(self) -> int:
        return int(self.name.partition("_")[2])

    @property
    def n_var(self) -> int:
        return self.n_obj - 1 + _DISTANCE_VARIABLES

    @property
    def upper(self) -> Floats:
        return np.ones(self.n_var) if self.family <= _DTLZ4 else 2.0 * np.arange(1, self.n_var + 1)

    @property
    def front_scale(self) -> Floats:
        """The largest value of each objective on the Pareto front."""
        return self.upper[: self.n_obj]

    def evaluate(self, x: Floats) -> Floats:
        """Objectives [n, m] of the solutions [n, n_var]."""
        x = np.atleast_2d(np.asarray(x, dtype=float))
        if x.shape[1:] != (self.n_var,) or not ((x >= 0) & (x <= self.upper)).all():
            raise UserError(f"{self.name} takes rows of {self.n_var} variables between 0 and `upper`.")
        return self.evaluate_unit(x / self.upper)

    def evaluate_unit(self, x: Floats) -> Floats:
        """As `evaluate`, unchecked, for solutions scaled to the unit cube."""
        f = np.empty((len(x), self.n_obj))
        _evaluate_rows(self.family, np.ascontiguousarray(x), f, np.empty(self.n_var))
        return f
