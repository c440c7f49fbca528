"""The 60-D rover of Wang et al. (2018): a path through 30 waypoints, past square obstacles."""

import math
from functools import cache, partial
from pathlib import Path

import numpy as np
import scipy

from l2o_core.errors import UserError
from l2o_core.jit import Floats, Ints, called_kernel, kernel
from l2o_core.linalg import factor, finish
from l2o_core.problems.task import Task

Obstacles = tuple[tuple[float, float], ...]  # their centres
MAX_OBSTACLES = 10_000
_HALF_SIDE, _CELLS, _SAMPLES = 0.025, 40, 1000


def seeded_obstacles() -> Obstacles:
    """113, as many as the original field has, and clear of the start and the goal."""
    centres = np.random.default_rng(0).random((200, 2))
    clear = (abs(centres - 0.05).max(axis=1) > 0.1) & (abs(centres - 0.95).max(axis=1) > 0.1)
    return tuple(map(tuple, centres[clear][:113].tolist()))


def read_obstacles(path: Path) -> Obstacles:
    """From a CSV file with the header `x,y`."""
    import pandas as pd

    remedy = f"Give a CSV file with the header x,y and 1 to {MAX_OBSTACLES:,} centres from 0 to 1."
    try:
        rows = pd.read_csv(path, header=None, dtype=str, nrows=MAX_OBSTACLES + 2).dropna(how="all")
        centres = rows[1:].set_axis(rows.iloc[0].str.strip().str.lower(), axis=1)[["x", "y"]].to_numpy(float)
    except (OSError, ValueError, LookupError) as error:
        raise UserError(f"Cannot read obstacles from {path} ({str(error).strip()}). {remedy}") from error
    if not 0 < len(centres) <= MAX_OBSTACLES or centres.shape[1] != 2 or not (abs(centres - 0.5) <= 0.6).all():
        raise UserError(f"{path} does not hold usable obstacles. {remedy}")
    return tuple(map(tuple, centres.tolist()))


@cache
def field(obstacles: Obstacles) -> tuple[Floats, Ints]:
    """For each cell of a grid, the centres [cell, place, 2] of the obstacles that reach into it, and their number."""
    middles, centres = (np.indices((_CELLS, _CELLS)).reshape(2, -1).T + 0.5) / _CELLS, np.array(obstacles)
    near = [centres[abs(centres - middle).max(axis=1) <= _HALF_SIDE + 0.51 / _CELLS] for middle in middles]
    counts = np.array([len(own) for own in near])
    return np.stack([np.pad(own, ((0, counts.max() - len(own)), (0, 0))) for own in near]), counts


@called_kernel
def reward(centres: Floats, counts: Ints, v: Floats) -> float:
    """5, less the path's cost and how far its ends miss the start and the goal.

    The original fits a smoothing spline to the waypoints, which for these inputs is one least-squares cubic.
    """
    waypoints, along = 1.2 * v.reshape(30, 2) - 0.1, np.zeros(30)
    for i in range(1, 30):
        along[i] = (
            along[i - 1]
            + 1e-12
            + math.hypot(waypoints[i, 0] - waypoints[i - 1, 0], waypoints[i, 1] - waypoints[i - 1, 1])
        )
    normal = np.zeros((4, 6))
    for i in range(30):
        t = 2 * along[i] / along[-1] - 1
        row = (1.0, t, t * t, t * t * t, waypoints[i, 0], waypoints[i, 1])
        for a in range(4):
            for b in range(6):
                normal[a, b] += row[a] * row[b]
    factor(normal, 4, 6)
    p, q = finish(normal, 4, 4), finish(normal, 4, 5)
    total = x = y = rate = 0.0
    for i in range(_SAMPLES):
        t, last_x, last_y, last_rate = 2 * i / (_SAMPLES - 1) - 1, x, y, rate
        x, y = p[0] + t * (p[1] + t * (p[2] + t * p[3])), q[0] + t * (q[1] + t * (q[2] + t * q[3]))
        blocked = not (0 <= x < 1 and 0 <= y < 1)
        cell = 0 if blocked else int(x * _CELLS) * _CELLS + int(y * _CELLS)
        for place in range(counts[cell]):
            blocked |= max(abs(x - centres[cell, place, 0]), abs(y - centres[cell, place, 1])) < _HALF_SIDE
        rate = 0.05 + 20 * blocked
        total += (
            math.sqrt((x - last_x) ** 2 + (y - last_y) ** 2) * (rate + last_rate) / 2
            if i
            else 10 * (abs(x - 0.05) + abs(y - 0.05))
        )
    return 5 - total - 10 * (abs(x - 0.95) + abs(y - 0.95))


@kernel
def _values(centres: Floats, counts: Ints, shift: Floats, scale: float, points: Floats) -> Floats:
    values = np.empty(len(points))
    for i in range(len(points)):
        values[i] = -scale * reward(centres, counts, (points[i] + 1) / 2 - shift)
    return values


@cache
def rover(number: int, obstacles: Obstacles) -> Task:
    """A task shifts each input by up to 0.1 and scales the reward by up to a tenth. Numbers go up to 127."""
    row = scipy.stats.qmc.Sobol(61, rng=0).random(128)[number]
    return Task(partial(_values, *field(obstacles), 0.2 * row[:60] - 0.1, 0.9 + 0.2 * row[60]), 60)
