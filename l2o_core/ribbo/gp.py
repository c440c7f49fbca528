"""Bayesian optimisation: a Gaussian process with one Matérn-5/2 length scale, and expected improvement."""

import math
from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats, called_kernel, inner_kernel, kernel
from l2o_core.linalg import factor
from l2o_core.problems.task import Job

_FIRST, _SAMPLES, _RESTARTS = 10, 128, 3
_LEAST_NOISE = 1e-4  # of the values' variance
_REFIT_GROWTH = 1.1  # the length scale and the noise are fitted again when the data have grown by this factor
_MEMORY, _ITERATIONS = 6, 40  # of L-BFGS
_U = np.uint64


class Posterior(NamedTuple):
    """The covariance is `variance` × (correlation + the noise's ratio × I), and that bracket's inverse is VᵀV."""

    points: Floats  # [dimension, point], over the length scale and times √5
    whiten: Floats  # V, lower triangular, transposed
    weights: Floats
    level: float
    variance: float
    least: float


@inner_kernel
def _correlation(r: float) -> float:
    return (1 + r + r * r / 3) * math.exp(-r)


@called_kernel
def _system(
    distances: Floats, y: Floats, length: float, ratio: float, extra: int
) -> tuple[Floats, float, float, float]:
    """The factored bracket beside y and ones, the best level and variance, and the negative log-likelihood with them.

    `extra` more columns start as those of the identity.
    """
    n = len(y)
    system = np.zeros((n, n + 2 + extra))
    for i in range(n):
        for j in range(i, n):
            system[i, j] = _correlation(distances[i, j] * (5**0.5 / length))
        system[i, i], system[i, n], system[i, n + 1] = 1 + ratio, y[i], 1
    for i in range(extra):
        system[i, n + 2 + i] = 1
    factor(system, n, n + 2 + extra)
    yy = y1 = ones = logs = 0.0
    for i in range(n):
        yy, y1, ones = yy + system[i, n] ** 2, y1 + system[i, n] * system[i, n + 1], ones + system[i, n + 1] ** 2
        logs += math.log(system[i, i])
    misfit = max(yy - y1 * y1 / ones, 1e-12)
    variance = max(misfit / n, _LEAST_NOISE / ratio)
    prior = 0.05 * variance * ratio - 0.1 * math.log(variance * ratio)  # the noise is Gamma(1.1, 0.05)
    return system, y1 / ones, variance, logs + n / 2 * math.log(variance) + misfit / variance / 2 + prior


@kernel
def tune(distances: Floats, y: Floats, logs: Floats, stride: float) -> None:
    """Pattern search on the likelihood, over the logarithms of the length scale and the noise's ratio, in place."""
    least = _system(distances, y, math.exp(logs[0]), math.exp(logs[1]), 0)[3]
    moves, failures, k = ((1.0, 0.0), (-1.0, 0.0), (0.0, 3.0), (0.0, -3.0), (1.0, -3.0), (-1.0, 3.0)), 0, 0
    while stride > 0.1:
        length, ratio = logs[0] + stride * moves[k][0], logs[1] + stride * moves[k][1]
        inside = -4 < length < 6 and -20 < ratio < 3
        loss = _system(distances, y, math.exp(length), math.exp(ratio), 0)[3] if inside else least
        if loss < least - 0.01:
            logs[0], logs[1], least, failures = length, ratio, loss, 0
        else:
            k, failures = (k + 1) % 6, failures + 1
            stride, failures = (stride / 2, 0) if failures == 6 else (stride, failures)


@inner_kernel
def _log_improvement(z: float) -> tuple[float, float]:
    """log(φ(z) + zΦ(z)) and its derivative. The logarithm keeps a gradient where the improvement underflows."""
    if z < -20:
        return -z * z / 2 - 0.9189385332 - 2 * math.log(-z), -z - 2 / z
    below = math.erfc(-z / 2**0.5) / 2
    improvement = math.exp(-z * z / 2) * 0.3989422804014327 + z * below
    return math.log(improvement), below / improvement


@inner_kernel
def acquisition(gp: Posterior, x: Floats, work: Floats, gradient: Floats) -> float:
    """The log of the expected improvement at the scaled point x, and its gradient unless that array is empty."""
    (d, n), mean, explained = gp.points.shape, gp.level, 0.0
    near, slope, white = work[0], work[1], work[2]
    for i in range(n):
        near[i] = white[i] = 0
    for j in range(d):
        for i in range(n):
            near[i] += (x[j] - gp.points[j, i]) ** 2
    for i in range(n):
        r = math.sqrt(near[i])
        decay = math.exp(-r)
        near[i], slope[i] = (1 + r + r * r / 3) * decay, -(1 + r) / 3 * decay
        mean += near[i] * gp.weights[i]
    for k in range(0, n, 4):
        rows = min(k + 1, n - 1), min(k + 2, n - 1), min(k + 3, n - 1)
        a, b, c, e = near[k], near[rows[0]] * (k + 1 < n), near[rows[1]] * (k + 2 < n), near[rows[2]] * (k + 3 < n)
        for i in range(_U(k), _U(n)):
            white[i] += (
                a * gp.whiten[k, i] + b * gp.whiten[rows[0], i] + c * gp.whiten[rows[1], i] + e * gp.whiten[rows[2], i]
            )
    for i in range(n):
        explained += white[i] ** 2
    left = max(1 - explained, 1e-12)
    deviation = math.sqrt(gp.variance * left)
    z = (gp.least - mean) / deviation
    value, rate = _log_improvement(z)
    for k in range(n if len(gradient) else 0):
        solved = 0.0
        for i in range(_U(k), _U(n)):
            solved += gp.whiten[k, i] * white[i]
        slope[k] *= -rate / deviation * gp.weights[k] - (1 - rate * z) / left * solved
    for j in range(len(gradient)):
        total = 0.0
        for i in range(n):
            total += slope[i] * (x[j] - gp.points[j, i])
        gradient[j] = total
    return value + math.log(deviation)


@inner_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@inner_kernel
def _add(out: Floats, factor: float, other: Floats) -> None:
    for j in range(len(out)):
        out[j] += factor * other[j]


@called_kernel
def _climb(gp: Posterior, x: Floats, wall: float, work: Floats) -> float:
    """Projected L-BFGS ascent within ±`wall`, in place. Returns the value reached."""
    d, (steps, changes) = len(x), np.zeros((2, _MEMORY, len(x)))
    gradient, trial, later, heading, free = np.empty((5, d))
    shares, inverses, value = np.zeros(_MEMORY), np.zeros(_MEMORY), acquisition(gp, x, work, gradient)
    gain = 0.3 * min(wall, 1.0) / (math.sqrt(_dot(gradient, gradient)) + 1e-12)
    for iteration in range(_ITERATIONS):
        for j in range(d):
            free[j] = abs(x[j]) < wall or x[j] * gradient[j] < 0
            heading[j] = gradient[j] * free[j]
        for back in range(1, _MEMORY + 1):
            k = (iteration - back) % _MEMORY
            shares[k] = inverses[k] * _dot(steps[k], heading)
            _add(heading, -shares[k], changes[k])
        for j in range(d):
            heading[j] *= gain * free[j]
        for back in range(_MEMORY, 0, -1):
            k = (iteration - back) % _MEMORY
            _add(heading, shares[k] - inverses[k] * _dot(changes[k], heading), steps[k])
        reach, reached = 1.0, value
        while reach > 1e-3 and reached <= value:
            for j in range(d):
                trial[j] = min(max(x[j] + reach * heading[j] * free[j], -wall), wall)
            reached, reach = acquisition(gp, trial, work, later), reach / 4
        if reached <= value:
            break
        k, rise, value = iteration % _MEMORY, reached - value, reached
        for j in range(d):
            steps[k, j], changes[k, j] = trial[j] - x[j], (gradient[j] - later[j]) * free[j]
            x[j], gradient[j] = trial[j], later[j]
        bend = _dot(steps[k], changes[k])
        inverses[k], gain = (1 / bend, bend / _dot(changes[k], changes[k])) if bend > 1e-12 else (0.0, 3 * gain)
        if rise < 1e-3:
            break
    return value


@kernel
def _extend(whiten: Floats, distances: Floats, n: int, length: float, ratio: float) -> None:
    """Add point n - 1 to Vᵀ, at a cost of n²."""
    last, white = n - 1, np.zeros(n)
    for k in range(last):
        near = _correlation(distances[k, last] * (5**0.5 / length))
        for i in range(_U(k), _U(last)):
            white[i] += near * whiten[k, i]
    whiten[last, last] = 1 / math.sqrt(max(1 + ratio - _dot(white, white), ratio))
    for k in range(last):
        whiten[k, last] = -_dot(whiten[k, k:last], white[k:last]) * whiten[last, last]


@kernel
def posterior(points: Floats, y: Floats, whiten: Floats, length: float, ratio: float) -> Posterior:
    """With the level and variance of greatest likelihood."""
    n = len(y)
    white, ones, weights = np.zeros((3, n))
    for k in range(n):
        _add(white[k:], y[k], whiten[k, k:n])
        _add(ones[k:], 1.0, whiten[k, k:n])
    level = _dot(white, ones) / _dot(ones, ones)
    _add(white, -level, ones)
    for k in range(n):
        weights[k] = _dot(whiten[k, k:n], white[k:])
    variance = max(_dot(white, white) / n, _LEAST_NOISE / ratio)
    return Posterior(points.T.copy() * (5**0.5 / length), whiten, weights, level, variance, float(y.min()))


@kernel
def _propose(gp: Posterior, samples: Floats, length: float) -> Floats:
    """Climb from the best few of the samples."""
    wall, work, values = 5**0.5 / length, np.empty((3, len(gp.weights))), np.empty(len(samples))
    samples = samples * wall
    for i in range(len(samples)):
        values[i] = acquisition(gp, samples[i], work, work[0, :0])
    best, greatest = 0, -1e300
    for _ in range(_RESTARTS):
        i = int(values.argmax())
        values[i], reached = -1e300, _climb(gp, samples[i], wall, work)
        best, greatest = (i, reached) if reached > greatest else (best, greatest)
    return np.asarray(samples[best] / wall)


class GpEi:
    """Ten random points, then the point of greatest expected improvement each time."""

    def __init__(self, job: Job) -> None:
        runs, d, budget, _ = self._job = job
        self._points, self._values = np.zeros((runs, budget, d)), np.zeros((runs, budget))
        self._distances, self._whiten = np.zeros((2, runs, budget, budget))
        self.logs, self._step, self._fitted = np.tile([math.log(d) / 2, -6.0], (runs, 1)), 0, 0

    def posteriors(self) -> list[Posterior]:
        """Once for each step. The values are standardised."""
        n, found = self._step, []
        y = self._values[:, :n] - self._values[:, :n].mean(axis=1, keepdims=True)
        y /= y.std(axis=1, ddof=1, keepdims=True) + 1e-300
        refit = n >= _REFIT_GROWTH * self._fitted
        for run, (logs, distances, whiten) in enumerate(zip(self.logs, self._distances, self._whiten, strict=True)):
            if refit:
                tune(distances, y[run], logs, 1.0 if n < 30 else 0.3)
            length, ratio = math.exp(logs[0]), math.exp(logs[1])
            if refit:
                whiten[:n, :n] = _system(distances, y[run], length, ratio, n)[0][:, n + 2 :].T
            else:
                _extend(whiten, distances, n, length, ratio)
            found.append(posterior(self._points[run, :n], y[run], whiten, length, ratio))
        self._fitted = n if refit else self._fitted
        return found

    def ask(self) -> Floats:
        (_, d, _, rng), n = self._job, self._step
        if n < _FIRST:
            self._points[:, n] = self._job.uniform()
        else:
            for run, gp in enumerate(self.posteriors()):
                self._points[run, n] = _propose(gp, rng.uniform(-1, 1, (_SAMPLES, d)), math.exp(self.logs[run, 0]))
        return self._points[:, n].clip(-1, 1)

    def tell(self, values: Floats) -> None:
        n, self._step = self._step, self._step + 1
        self._values[:, n] = values
        self._distances[:, :n, n] = np.linalg.norm(self._points[:, :n] - self._points[:, n, None], axis=2)
