"""The authors' instances: Gaussian mixtures of 50 to 499 nodes. Draws are in their order, to repeat their sets."""

import math

import numpy as np
import torch

from l2o_core.jit import Floats, Ints

TEST_SEED = 1234


def _mixture(n: int, clusters: int, rng: np.random.RandomState) -> Floats:
    weights, parts = rng.uniform(size=clusters), []
    for size in rng.multinomial(n, weights / weights.sum()):
        across, up = rng.uniform(1, 100, 2)
        tilt = rng.uniform(-math.sqrt(across * up), math.sqrt(across * up))
        parts.append(rng.multivariate_normal(rng.uniform(0, 100, 2), [[across, tilt], [tilt, up]], size))
    xy = np.concatenate(parts)
    return np.asarray((xy - xy.min(axis=0)) / np.ptp(xy, axis=0), np.float32)


def generate(kind: str, count: int, seed: int) -> tuple[list[Floats], Ints]:
    """The instances, and their numbers of nodes and of clusters as [2, instance].

    An instance is [node, 2] or, for a CVRP, [node, 3]: the depot first, and demand over capacity last.
    """
    rng, generator, instances, layouts = np.random.RandomState(seed), torch.Generator().manual_seed(seed), [], []
    for index in range(count):
        n, clusters = rng.randint(50, 500), rng.randint(15)
        nodes = _mixture(n, clusters, rng) if clusters else torch.rand(n, 2, generator=generator).numpy()
        if kind == "cvrp":
            depot = torch.rand(1, 2, generator=generator).numpy()
            demand = torch.empty(n).uniform_(0, 9, generator=generator).floor().numpy() + 1
            capacity = 30 + n / 5
            if index >= count // 2:
                high = rng.randint(20, n // 2)
                mode = rng.randint(5, high)
                capacity = rng.triangular(rng.randint(3, mode), mode, high) * float(demand.mean())
            loads = np.r_[0, demand / math.ceil(capacity)].astype(np.float32)
            nodes = np.column_stack([np.vstack([depot, nodes]), loads])
        instances.append(nodes)
        layouts.append((n, clusters))
    return instances, np.transpose(layouts)
