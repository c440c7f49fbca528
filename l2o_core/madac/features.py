"""The 22 numbers that every agent sees."""

from functools import cache

import numpy as np

from l2o_core.jit import Floats, kernel
from l2o_core.madac.geometry import relative_spread, undominated
from l2o_core.madac.hypervolume import hypervolume
from l2o_core.problems.multiobjective import Problem

_MEASURES = ("HV", "ND", "Dist")
_SUMMARIES = ("{}", "change of {}", "mean of last 5 {}", "sd of last 5 {}", "mean {} so far", "variance of {} so far")
FEATURE_NAMES = ("1/m", "1/D", "t/T", "stagnation", *(s.format(m) for s in _SUMMARIES for m in _MEASURES))
KNOWN_FEATURES = 3  # the first ones, which are fixed in advance and not measured
# The levels of HV and Dist, and their variances so far: these mostly say which problem is being solved.
LEVEL_FEATURES = (4, 6, 10, 12, 16, 18, 19, 21)


@cache
def _volume_scale(problem: Problem) -> Floats:
    """What the objectives are divided by before the hypervolume is taken, as a column."""
    if problem.n_obj > 3:
        return 1.1 * problem.front_scale[:, None]
    sample = np.random.default_rng(0).random((100_000, problem.n_var))
    return np.asarray(1.1 * problem.evaluate_unit(sample).max(axis=0)[:, None])


def measure(problem: Problem, f: Floats) -> tuple[float, float, float]:
    """A population's hypervolume, non-dominated share and relative spread."""
    share = np.count_nonzero(undominated(f)) / f.shape[1]
    return hypervolume(f / _volume_scale(problem)), float(share), relative_spread(f)


@kernel
def _moments(values: Floats) -> tuple[float, float]:
    mean = variance = 0.0
    for value in values:
        mean += value / len(values)
    for value in values:
        variance += (value - mean) ** 2 / len(values)
    return mean, variance


@kernel
def summarise(history: Floats, t: int, state: Floats) -> None:
    """Fill features 4 to 21 of `state` from columns 0 to t of `history`, which has one row per measure."""
    for k in range(3):
        recent_mean, recent_variance = _moments(history[k, max(0, t - 4) : t + 1])
        state[4 + k] = history[k, t]
        state[7 + k] = history[k, t] - history[k, t - 1] if t > 1 else 0.0
        state[10 + k], state[13 + k] = recent_mean, np.sqrt(recent_variance)
        state[16 + k], state[19 + k] = _moments(history[k, : t + 1])
