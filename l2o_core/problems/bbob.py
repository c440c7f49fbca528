"""RIBBO's five BBOB functions on [-5, 5]^10. They are Vizier's, not COCO's: a task only rotates them."""

import math
from functools import cache, partial

import numpy as np
import scipy

from l2o_core.jit import Floats, called_kernel, kernel
from l2o_core.problems.task import Task

FUNCTIONS = ("Rastrigin", "SharpRidge", "RosenbrockRotated", "GriewankRosenbrock", "Lunacek")
D = 10


@called_kernel
def _times(matrix: Floats, x: Floats, conditioning: float) -> Floats:
    """Λ · matrix · x, where the diagonal Λ rises from 1 to the root of `conditioning`."""
    z = np.zeros(D)
    for i in range(D):
        for j in range(D):
            z[i] += matrix[i, j] * x[j]
        z[i] *= conditioning ** (i / (2 * (D - 1)))
    return z


@called_kernel
def _roughened(z: Floats) -> Floats:
    """BBOB's oscillation, then its asymmetry, in place."""
    for i in range(D):
        if z[i] != 0:
            h, (first, second) = math.log(abs(z[i])), (10.0, 7.9) if z[i] > 0 else (5.5, 3.1)
            z[i] *= math.exp(0.049 * (math.sin(first * h) + math.sin(second * h)))
        if z[i] > 0:
            z[i] **= 1 + 0.2 * math.sqrt(z[i]) * i / (D - 1)
    return z


@called_kernel
def value(function: int, r: Floats, q: Floats, x: Floats) -> float:
    """`function` indexes `FUNCTIONS`, and r and q are the task's rotations."""
    if function == 0:
        z = _times(r, _times(q, _roughened(_times(r, x, 1.0)), 10.0), 1.0)
        return float((10 - 10 * np.cos(2 * np.pi * z) + z * z).sum())
    if function == 1:
        z = _times(q, _times(r, x, 10.0), 1.0)
        return float(z[0] ** 2 + 100 * math.sqrt((z[1:] ** 2).sum()))
    if function < 4:
        z = _times(r, x, 1.0) + (0.5 if function == 2 else 1.0)
        terms = 100 * (z[:-1] ** 2 - z[1:]) ** 2 + (z[:-1] - 1) ** 2
        return float(terms.sum() if function == 2 else 10 + 10 * (terms / 4000 - np.cos(terms)).sum() / (D - 1))
    k, u = 1 - 1 / (2 * math.sqrt(D + 20) - 8.2), 2 * x - 2.5
    z = _times(q, _times(r, u, 100.0), 1.0)
    funnels = min((u * u).sum(), D + k * ((u + 2.5 + math.sqrt(5.25 / k)) ** 2).sum())
    return float(funnels + (10 - 10 * np.cos(2 * np.pi * z)).sum())


@kernel
def _values(function: int, r: Floats, q: Floats, shift: Floats, points: Floats) -> Floats:
    values = np.empty(len(points))
    for i in range(len(points)):
        values[i] = value(function, r, q, 5 * points[i] - shift)
    return values


@cache
def bbob(name: str, number: int, shifted: bool) -> tuple[Task, Floats]:
    """The task and its minimiser in [-1, 1]. Task 0 is not rotated. `shifted` draws the minimiser from [-4, 4]^10."""
    rng = np.random.default_rng(number)
    r, q = np.ascontiguousarray(scipy.stats.ortho_group.rvs(D, 2, rng)) if number else np.stack([np.eye(D)] * 2)
    minimiser = {"RosenbrockRotated": 0.5 * r.sum(axis=0), "Lunacek": np.full(D, 1.25)}.get(name, np.zeros(D))
    shift = (rng.uniform(-4, 4, D) - minimiser) * shifted
    return Task(partial(_values, FUNCTIONS.index(name), r, q, shift), D), (minimiser + shift) / 5
