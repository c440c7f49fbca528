"""Seven quadratic models of the objective around the best point. None changes if the values are shifted or scaled.

The round ones have one curvature for all directions: the local fits near values, and the global all ranks. The
nimble and the sharp start from their last curvature, so they learn more than their points tell; the nimble has
2d + 2 points. The plain fits values loosely, the warped their logarithms, and the smooth their ranks.
"""

from typing import NamedTuple

import numpy as np

from l2o_core.jit import Bools, Floats, Ints, called_kernel, kernel
from l2o_core.linalg import factor, finish

MODELS = ("round local", "round global", "nimble", "sharp", "plain", "warped", "smooth")
FAILED = 1e300  # in place of a failed evaluation's value
SUMMARY = 10


class Fits(NamedTuple):
    """Each run's models: level + slope·s + s·curvature·s / 2 at the step s from its best point."""

    level: Floats  # [run, model]
    slope: Floats  # [run, model, dimension]
    curvature: Floats  # [run, model, dimension, dimension]
    misfit: Floats  # [run, model] how badly it explains its own data
    unit: Floats  # [run] a typical rise in value among the nearest points; the models of values count in it
    summary: Floats  # [run, SUMMARY] three distances, then the shape of the values


@called_kernel
def _round_bowl(steps: Floats, targets: Floats, weights: Floats, fits: Fits, run: int, model: int) -> None:
    """Weighted ridge regression on 1, s and |s|²."""
    n, d = steps.shape
    reach, design = 1e-30, np.empty((n, d + 3))
    for i in range(n):
        design[i, d + 1] = 0
        for j in range(d):
            design[i, d + 1] += steps[i, j] ** 2
        reach += weights[i] * design[i, d + 1]
    reach = np.sqrt(reach / weights.sum())
    for i in range(n):
        root = np.sqrt(weights[i])
        for j in range(d):
            design[i, j] = root * steps[i, j] / reach
        design[i, d], design[i, d + 1], design[i, d + 2] = root, root * design[i, d + 1] / reach**2, root * targets[i]
    normal = np.dot(design.T, design)
    for j in range(d + 2):
        normal[j, j] += 0.05 / d
    factor(normal, d + 2, d + 3)
    fitted, left = finish(normal, d + 2, d + 2), normal[d + 2, d + 2]
    for j in range(d + 2):
        left -= normal[j, d + 2] ** 2
    fits.level[run, model], fits.misfit[run, model] = fitted[d], left / (normal[d + 2, d + 2] + 1e-30)
    for j in range(d):
        fits.slope[run, model, j], fits.curvature[run, model, j, j] = fitted[j] / reach, 2 * fitted[d + 1] / reach**2


@called_kernel
def _full_bowls(
    steps: Floats,
    dots: Floats,
    targets: Floats,
    reach: float,
    cubic: float,
    noise: float,
    fits: Fits,
    run: int,
    first: int,
) -> None:
    """Bayesian quadratics, one for each row of `targets`, whose curvature is added to the one in `fits`.

    The prior covariance of two values is 3 + a·b + (a·b)² + |a|²|b|², in units of `reach`. A value's error has the
    variance `noise`, plus `cubic` |a|⁶ for what a quadratic leaves out.
    """
    (n, d), count, per = steps.shape, len(targets), 1 / reach**2
    system, squares = np.empty((n, n + count)), np.empty(n)
    for i in range(n):
        squares[i] = dots[i, i] * per
    for i in range(n):
        for j in range(np.uint64(i), np.uint64(n)):
            system[i, j] = 3 + dots[i, j] * per * (1 + dots[i, j] * per) + squares[i] * squares[j]
        system[i, i] += noise + cubic * squares[i] ** 3
        for k in range(count):
            system[i, n + k] = targets[k, i]
    factor(system, n, n + count)
    weighted = np.empty((n, d))
    for k in range(count):
        model, alpha, level, roundness, misfit = first + k, finish(system, n, n + k), 0.0, 0.0, 0.0
        slope, curvature = fits.slope[run, model], fits.curvature[run, model]
        slope[:] = 0
        for i in range(n):
            level, roundness = level + 3 * alpha[i], roundness + alpha[i] * squares[i]
            misfit += system[i, n + k] ** 2 / n
            for j in range(d):
                weighted[i, j] = alpha[i] * per * steps[i, j]
                slope[j] += weighted[i, j]
        outer = np.dot(weighted.T, steps)
        for i in range(d):
            for j in range(d):
                curvature[i, j] += 2 * per * (outer[i, j] + roundness * (i == j))
        fits.level[run, model], fits.misfit[run, model] = level, misfit


@called_kernel
def _describe(squares: Floats, rises: Floats, ranks: Floats, near: int, summary: Floats) -> None:
    """How the rise in value goes with the distance, on logarithmic scales, and how far its tail reaches."""
    n, sx, sy, sxx, sxy, syy = len(rises) - 1, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(1, n + 1):
        x, y = 0.5 * np.log(squares[i] / squares[1]), np.log(rises[i] + 1e-3)
        sx, sy, sxx, sxy, syy = sx + x, sy + y, sxx + x * x, sxy + x * y, syy + y * y
    xx, xy, yy = sxx - sx * sx / n + 0.1, sxy - sx * sy / n, syy - sy * sy / n + 0.1
    summary[3], summary[4], summary[5] = xy / xx, xy / np.sqrt(xx * yy), np.sqrt(yy / n)
    summary[6], summary[7] = np.log(rises[: near + 1].max() + 1e-3) / 3, np.log(rises[1 : near + 1].min() + 1e-3) / 3
    summary[8], summary[9] = np.log(rises.mean() + 1e-3) / 3, 2 * ranks[1 : near + 1].mean()


@called_kernel
def _recall(steps: Floats, raw: Floats, curvature: Floats, carried: float) -> Floats:
    """Rescale a bowl's last curvature, or drop it if it is far worse than none. Returns what it leaves of `raw`."""
    (n, d), worst, greatest = steps.shape, 0.0, 1.0
    for i in range(d):
        for j in range(d):
            curvature[i, j] *= carried
    bent, left = np.dot(steps, curvature), np.empty((1, n))
    for i in range(n):
        left[0, i] = raw[i]
        for j in range(d):
            left[0, i] -= bent[i, j] * steps[i, j] / 2
        worst, greatest = max(worst, abs(left[0, i])), max(greatest, raw[i])
    if worst > 100 * greatest:
        curvature[:] = 0
        for i in range(n):
            left[0, i] = raw[i]
    return left


@called_kernel
def _ranked(values: Floats) -> Floats:
    """The share of the values that are below each."""
    ranks = np.empty(len(values))
    for i in range(len(values)):
        below = 0
        for j in range(len(values)):
            below += values[j] < values[i]
        ranks[i] = below / len(values)
    return ranks


@called_kernel
def _fit(steps: Floats, squares: Floats, rises: Floats, most: int, fits: Fits, run: int) -> None:
    """One run's models, from its steps and rises in value. They come by distance, with the best point itself first."""
    (m, d), unit = steps.shape, 0.0
    near, n, ranks, raw, targets = min(m - 1, 2 * d), min(m, most), _ranked(rises), np.empty(m), np.empty((3, m))
    for i, rank in enumerate(_ranked(rises[1 : near + 1])):
        unit = max(unit, rises[i + 1] * (rank < 0.5))  # the median
    unit = unit if unit > 1e-290 else float(rises.max()) if rises.max() > 1e-290 else 1.0
    reach, far, local, few, weights = (
        np.sqrt(squares[near]),
        np.sqrt(squares[n - 1]),
        min(m, 4 * d + 1),
        min(n, 2 * d + 2),
        np.empty(m),
    )
    for i in range(m):
        raw[i], weights[i] = min(rises[i], unit * 1e6) / unit, 1 / (1 + squares[i] / reach**2) ** 3
        targets[0, i], targets[1, i], targets[2, i] = raw[i], np.log1p(raw[i]), ranks[i]
    carried, dots = 0.98 * min(fits.unit[run], unit * 1e3) / unit, np.dot(steps[:n], steps[:n].T)
    fits.curvature[run, 4:] = 0
    _round_bowl(steps[:local], raw[:local], weights[:local], fits, run, 0)
    _round_bowl(steps, ranks, np.ones(m), fits, run, 1)
    _full_bowls(
        steps[:few], dots, _recall(steps[:few], raw, fits.curvature[run, 2], carried), reach, 2e-4, 1e-8, fits, run, 2
    )
    _full_bowls(
        steps[:n], dots, _recall(steps[:n], raw, fits.curvature[run, 3], carried), reach, 1e-3, 1e-7, fits, run, 3
    )
    _full_bowls(steps[:n], dots, targets[:2], reach, 1e-2, 1e-3, fits, run, 4)
    _full_bowls(steps[:n], dots, targets[2:], far, 0.02, 0.01, fits, run, 6)
    summary, fits.unit[run] = fits.summary[run], unit
    summary[0], summary[1], summary[2] = np.sqrt(squares[1]), reach, far
    _describe(squares[:n], raw[:n], ranks, min(near, n - 1), summary)


@kernel
def refit(
    points: Floats, values: Floats, order: Ints, known: Bools, best: Floats, least: Floats, most: int, fits: Fits
) -> None:
    """Fit each run's `known` points, which `order` lists from the best point outwards. Failures count as the worst."""
    runs, capacity, d = points.shape
    steps, squares, rises = np.zeros((capacity + 1, d)), np.zeros(capacity + 1), np.zeros(capacity + 1)
    for run in range(runs):
        m, worst = 1, 0.0
        for i in order[run]:
            squares[m] = 0
            for j in range(d):
                steps[m, j] = points[run, i, j] - best[run, j]
                squares[m] += steps[m, j] ** 2
            if known[run, i] and squares[m] > 1e-26:
                rises[m] = values[run, i] - least[run]
                worst = max(worst, rises[m] * (values[run, i] < FAILED))
                m += 1
        for i in range(m):
            rises[i] = min(rises[i], worst if worst else 1.0)
        if m > 1:
            _fit(steps[:m], squares[:m], rises[:m], most, fits, run)


@kernel
def trusted_steps(slopes: Floats, curvatures: Floats, radii: Floats) -> Floats:
    """The least point of each quadratic within its radius, in the axes [run, dimension] of its curvature."""
    steps = np.zeros(slopes.shape)
    for run in range(len(slopes)):
        slope, curvature = slopes[run], curvatures[run]
        floor, size = max(0.0, -curvature.min()), 0.0
        for j in range(len(slope)):
            size += slope[j] ** 2
        if size < 1e-200:
            continue
        high = np.sqrt(size) / radii[run]
        low = 1e-9 * high
        for _ in range(12):  # bisection on the logarithm of the multiplier
            middle, square = np.sqrt(low * high), 0.0
            for j in range(len(slope)):
                square += (slope[j] / (max(curvature[j] + floor, 0.0) + middle)) ** 2
            low, high = (middle, high) if square > radii[run] ** 2 else (low, middle)
        for j in range(len(slope)):
            steps[run, j] = -slope[j] / (max(curvature[j] + floor, 0.0) + high)
    return steps
