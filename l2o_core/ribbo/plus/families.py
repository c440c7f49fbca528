"""The functions that RIBBO+ is trained on. Each is zero at its least point, which only the critic is told."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats
from l2o_core.problems import hpo
from l2o_core.problems.coco import SEEN, coco
from l2o_core.problems.task import Task

_Shape = Callable[[Floats], Floats]  # of the offsets [count, dimension] from the least point
_FIRST_INSTANCE = 1000  # of BBOB; those below are left for validation


class Drill(NamedTuple):
    task: Task
    minimiser: Floats
    family: int
    floor: float = 0.0  # below this, a lower value is worth little
    noise: float = 0.0  # the deviation of the logarithm of what the optimizer is told


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _axes(d: int, rng: np.random.Generator, longest: float) -> Floats:
    """A linear map: rotated or not, with axes of lengths up to `longest` apart, and sometimes some that do nothing."""
    lengths = _between(rng, 1, longest) ** -(rng.random(d) ** _between(rng, 0.3, 3))
    if rng.random() < 0.15:
        lengths[rng.permutation(d)[rng.integers(1, d) :]] = 0
    rotation = np.linalg.qr(rng.normal(size=(d, d)))[0] if rng.random() < 0.7 else np.eye(d)
    return np.asarray(rotation * lengths / lengths.max())


def _bowl(d: int, rng: np.random.Generator) -> _Shape:
    """Sums of powers, steeper on one side."""
    axes, power, lean = _axes(d, rng, 1000), rng.choice([1, 1.5, 2, 2, 2, 3]), rng.normal(size=d) * rng.choice([0, 1])
    return lambda z: ((abs(z @ axes) * np.exp(lean * np.tanh(3 * z @ axes))) ** power).sum(axis=1)


def _valley(d: int, rng: np.random.Generator) -> _Shape:
    """A bowl in a space that is smoothly bent."""
    bowl, into, out = _bowl(d, rng), rng.normal(size=(d, d)) * _between(rng, 1, 4) / d**0.5, rng.normal(size=(d, d))
    out *= _between(rng, 0.1, 0.6) / d**0.5
    return lambda z: bowl(z + (1 - np.cos(z @ into)) @ out)


def _waves(d: int, rng: np.random.Generator) -> _Shape:
    """Random plane waves of many lengths, the short ones weaker, over a bowl that may be too shallow to matter."""
    low = _between(rng, 2, 40)
    frequencies = low * _between(rng, 2, 1000) ** rng.random(48)
    waves, heights = rng.normal(size=(d, 48)) * frequencies / d**0.5, frequencies ** -rng.uniform(0.2, 1.2)
    axes, depth = _axes(d, rng, 10), _between(rng, 0.002, 10) / d
    return lambda z: (1 - np.cos(z @ waves)) @ heights / heights.sum() + depth * ((z @ axes) ** 2).sum(axis=1)


def _rough(d: int, rng: np.random.Generator) -> _Shape:
    """A bowl whose height varies by a rugged factor."""
    bowl, waves, strength = _bowl(d, rng), _waves(d, rng), _between(rng, 0.5, 4)
    return lambda z: np.sqrt(bowl(z)) * np.exp(strength * np.tanh(waves(z)))


def _terraces(d: int, rng: np.random.Generator) -> _Shape:
    """A bowl of which some coordinates are whole numbers, as many real settings are."""
    bowl, levels, whole = _bowl(d, rng), np.exp(rng.uniform(1, 3.5, d)), rng.random(d) < rng.uniform(0.3, 1.2)
    return lambda z: bowl(np.where(whole, np.round(z * levels) / levels, z))


def _basins(d: int, rng: np.random.Generator) -> _Shape:
    """The lowest of several bowls, each on a floor of its own."""
    count = round(_between(rng, 2, 30))
    centres, floors = rng.normal(size=(count, d)) * 0.6, rng.uniform(0.02, 0.5, count)
    centres[0], floors[0] = 0, 0
    widths = np.exp(rng.normal(size=(count, d)) * 0.7 + rng.normal(size=(count, 1)) * 0.4) * 2 / d
    return lambda z: np.tanh((floors + ((z[:, None] - centres) ** 2 * widths).sum(axis=2)).min(axis=1) / 2)


_SHAPES = (_bowl, _valley, _waves, _rough, _terraces, _basins)
_SHARES = (0.08, 0.09, 0.17, 0.08, 0.06, 0.05, 0.06, 0.41)  # then HPO and BBOB
FAMILIES = len(_SHAPES) + 1 + len(SEEN)


@cache
def _tuning(space: str, real: bool) -> list[tuple[Task, Floats, float, float]]:
    """Each training task with the best of many random points, a value just below that one's, and their median."""
    points, found = np.random.default_rng(0).uniform(-1, 1, (20_000, hpo.DIMENSIONS[space])), []
    for task in hpo.split(space, "training", real):
        values = task.function(points)
        least, median = float(values.min()), float(np.median(values))
        found.append((task, points[values.argmin()], least - 0.02 * (median - least), median))
    return found


def _hpo(d: int, rng: np.random.Generator, real: bool) -> Drill:
    """With its coordinates shuffled and mirrored. Extra ones do nothing, and missing ones are held at their best."""
    tasks = _tuning(str(rng.choice(list(hpo.DIMENSIONS))), real)
    task, best, least, median = tasks[rng.integers(len(tasks))]
    placing = np.eye(max(d, task.dimension))[rng.permutation(max(d, task.dimension))[:d], : task.dimension]
    placing *= rng.choice([-1, 1], (d, 1))
    held = best * ~placing.any(axis=0)
    own = Task(lambda x: (task.function(x @ placing + held) - least).clip(0), d)
    return Drill(own, placing @ best, len(_SHAPES), 0.01 * (median - least))


def draw(d: int, rng: np.random.Generator, real: bool) -> Drill:
    """`real` is whether the HPO tables are here."""
    family = int(rng.choice(len(_SHARES), p=_SHARES))
    if family == len(_SHAPES):
        return _hpo(d, rng, real)
    if family > len(_SHAPES):
        index = int(rng.integers(len(SEEN)))
        task, minimiser = coco(SEEN[index], int(rng.integers(_FIRST_INSTANCE, 100_000)), d)
        family += index
    else:
        shape, power = _SHAPES[family](d, rng), 1 if rng.random() < 0.5 else _between(rng, 0.4, 3)
        minimiser = (rng.uniform(-1, 1, d) * rng.choice([0.4, 0.8, 0.8, 0.8, 1.2])).clip(-1, 1)
        task = Task(lambda x: shape(x - minimiser) ** power, d)
    return Drill(task, minimiser, family, noise=_between(rng, 0.005, 0.3) * (rng.random() < 0.1))
