"""The paper's nine features. Each is a mean over the population, so GLEET can take them member by member."""

import math

import numpy as np

from l2o_core.jit import Floats, Ints, kernel
from l2o_core.qmamba.population import Population
from l2o_core.qmamba.survival import extremes

FEATURE_NAMES = (
    "cost above the best so far",
    "distance between members",
    "spread of costs",
    "time left",
    "stagnation",
    "distance to the best member",
    "cost above the best member",
    "distance to the best so far",
    "improved",
)


@kernel
def _members(
    x: Floats, f: Floats, rows: Ints, best: Floats, cost: float, worst: float, left: float, idle: float, fell: float
) -> Floats:
    n, d = x.shape
    leader, diagonal, span = extremes(f)[0], 10 * math.sqrt(d), worst - cost
    # Distances come from one product in single precision, about the best member so that small ones survive.
    centred, norms, mean, variance = np.empty((n, d), np.float32), np.zeros(n, np.float32), 0.0, 0.0
    for i in range(n):
        mean += f[i] / n
        for k in range(d):
            offset = x[i, k] - x[leader, k]
            centred[i, k] = offset if abs(offset) > 1e-12 else 0.0
            norms[i] += centred[i, k] * centred[i, k]
    for i in range(n):
        variance += (f[i] - mean) ** 2 / n
    spread = math.sqrt(variance) / (span * math.sqrt(n // 2 * (n - n // 2)) / n + 1e-8)
    products, features = np.dot(centred, centred.T), np.empty((len(rows), 9), np.float32)
    for row, i in enumerate(rows):
        apart, away = np.float32(0), 0.0
        for j in range(n):
            apart += np.sqrt(max(norms[i] + norms[j] - np.float32(2) * products[i, j], np.float32(0)))
        for k in range(d):
            away += (x[i, k] - best[k]) ** 2
        own = features[row]
        own[0], own[1], own[2] = (f[i] - cost) / (span + 1e-8), apart / (n * diagonal), spread
        own[3], own[4], own[5] = left, idle, math.sqrt(norms[i]) / diagonal
        own[6], own[7], own[8] = (f[i] - f[leader]) / (span + 1e-8), math.sqrt(away) / diagonal, fell
    return features


@kernel
def _mean(features: Floats) -> Floats:
    mean = np.zeros(9, np.float32)
    for own in features:
        for k in range(9):
            mean[k] += own[k] / len(features)
    return mean


def members(p: Population, rows: Ints) -> Floats:
    """[row, feature]"""
    clock = 1 - p.t / p.length, p.stagnation / p.length, float(p.t > 0 and not p.stagnation)
    return _members(p.x, p.f, rows, p.best, p.best_cost, p.worst_first_cost, *clock)


def state(population: Population) -> Floats:
    return _mean(members(population, np.arange(len(population.f))))
