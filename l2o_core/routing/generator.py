"""Generated instances: the only ones that anything is trained or tuned on."""

import numpy as np

from l2o_core.jit import Floats, Ints
from l2o_core.routing.instance import Instance

# The first word of every generator's seed, so that no two uses share an instance.
TRAINING_STREAM, VALIDATION_STREAM, TEST_STREAM = 1, 2, 3


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def classic(kind: str, size: int, rng: np.random.Generator, clustered: bool = False) -> Instance:
    """The paper's instances: uniform, or in three Gaussian clusters, with demands of 1 to 9 and capacity 50."""
    nodes = size + (kind == "cvrp")
    xy = rng.random((nodes, 2))
    if clustered:
        xy = (rng.uniform(0.2, 0.8, (3, 2))[rng.integers(3, size=nodes)] + rng.normal(0, 0.07, (nodes, 2))).clip(0, 1)
    return Instance(xy, np.r_[0, rng.integers(1, 10, size)], 50) if kind == "cvrp" else Instance(xy)


def _clusters(n: int, rng: np.random.Generator) -> Floats:
    """Density falls exponentially around each of 3 to 8 centres, as in Uchoa et al. (2017)."""
    centres = rng.random((rng.integers(3, 9), 2))
    offsets = rng.gamma(2, 0.04, n) * np.exp(2j * np.pi * rng.random(n))
    xy = centres[rng.integers(len(centres), size=n)] + np.column_stack([offsets.real, offsets.imag])
    return np.asarray(1 - np.abs(1 - np.abs(xy)))  # mirrored at the border


def _towns(n: int, rng: np.random.Generator) -> Floats:
    """Gaussian clusters of very different weight, width and elongation."""
    count = round(log_uniform(rng, 2, max(3, n / 8)))
    shapes = rng.normal(size=(count, 2, 2)) * np.exp(rng.uniform(-3, -1, (count, 1, 1))) / count**0.5
    town = rng.choice(count, n, p=rng.dirichlet(np.ones(count)))
    return np.asarray(rng.random((count, 2))[town] + np.einsum("nij,nj->ni", shapes[town], rng.normal(size=(n, 2))))


def _rows(n: int, rng: np.random.Generator) -> Floats:
    """Evenly spaced rows and blocks of points on a lattice, like holes in a circuit board or houses on streets."""
    side = round(n**0.5 * log_uniform(rng, 1.3, 10)) + 2
    longest, points = log_uniform(rng, 3, 40), set[tuple[int, int]]()
    while len(points) < n:
        (x, y), (along, across) = rng.integers(side, size=2), rng.choice([1, 1, 1, 2, 3], 2)
        block = [(along * i, across * j) for i in range(round(log_uniform(rng, 1, longest))) for j in range(along)]
        turned = rng.random() < 0.5
        points |= {((x + (j if turned else i)) % side, (y + (i if turned else j)) % side) for i, j in block}
    return rng.permutation(np.array(sorted(points)) / side)[:n]


def _points(kind: str, n: int, rng: np.random.Generator) -> Floats:
    shares = (0.25, 0.45, 0.25, 0.05) if kind == "cvrp" else (0.25, 0.1, 0.3, 0.35)
    layout = rng.choice(4, p=shares)
    xy = rng.random((n, 2))
    if layout:
        placed = n if rng.random() < 0.5 else round(n * rng.uniform(0.5, 0.9))
        xy[:placed] = (_clusters, _towns, _rows)[layout - 1](placed, rng)
    if kind == "tsp" and rng.random() < 0.4:
        xy[:, 1] *= rng.uniform(0.3, 1)
    return xy


def _demands(xy: Floats, rng: np.random.Generator) -> Ints:
    """Uchoa et al.'s seven kinds of demand, and small parcels."""
    kind, n = rng.integers(8), len(xy)
    if kind < 6:
        low, high = ((1, 1), (1, 10), (5, 10), (1, 100), (50, 100), (1, 3))[kind]
        return rng.integers(low, high + 1, n)
    if kind == 6:
        return rng.integers(1, 51, n) + np.where((xy[:, 0] < 0.5) == (xy[:, 1] < 0.5), 50, 0)
    return np.where(rng.random(n) < rng.uniform(0.7, 0.95), rng.integers(1, 11, n), rng.integers(50, 101, n))


def varied(kind: str, size: int, rng: np.random.Generator) -> Instance:
    """Many layouts; for a CVRP also many kinds of demand, 3 to 200 customers a route, and near or far depots."""
    xy = _points(kind, size, rng)
    if kind == "tsp":
        return Instance(xy)
    far = 0.5 + rng.normal(size=2) * log_uniform(rng, 0.5, 4)  # as one district of a large instance sees it
    depot = np.array([(0.5, 0.5), (0, 0), rng.random(2), far])[rng.choice(4, p=(0.27, 0.27, 0.31, 0.15))]
    demand = _demands(xy, rng)
    per_route = log_uniform(rng, 2.8, 26) if rng.random() < 0.88 else log_uniform(rng, 26, max(26, min(200, size / 3)))
    capacity = max(int(np.ceil(per_route * demand.mean())), int(demand.max()))
    return Instance(np.vstack([depot, xy]), np.r_[0, demand], capacity)
