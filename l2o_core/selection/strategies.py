"""From scores [instance, solver] to the solvers that are run, as a mask of the same shape."""

import itertools

import numpy as np
from scipy.special import softmax

from l2o_core.jit import Bools, Floats

STRATEGIES = ("greedy", "top_k", "rejection", "top_p", "top_p_released")
MASSES = {"tsp": 0.5, "cvrp": 0.8}
_REJECTED = 0.2


def selected(scores: Floats, strategy: str, k: int = 2, mass: float = 0.5) -> Bools:
    """Top-p runs the likeliest solvers until they hold `mass`. As released, it leaves out the one that crosses it."""
    order = np.argsort(-scores, axis=1, kind="stable")
    chances = np.take_along_axis(softmax(scores, axis=1), order, axis=1)
    counts = np.full(len(scores), k if strategy == "top_k" else 1)
    if strategy == "rejection":
        counts[np.argsort(-chances[:, 0], kind="stable")[int((1 - _REJECTED) * len(scores)) :]] = k
    elif strategy.startswith("top_p"):
        counts = np.maximum((chances.cumsum(axis=1) < mass).sum(axis=1) + (strategy == "top_p"), 1)
    return np.asarray(order.argsort(axis=1) < counts[:, None])


def best_portfolio(gaps: Floats, k: int) -> Bools:
    """The k solvers whose best has the least mean gap, as one row."""
    subsets = itertools.combinations(range(gaps.shape[1]), k)
    return np.isin(np.arange(gaps.shape[1]), min(subsets, key=lambda subset: gaps[:, subset].min(axis=1).mean()))[None]
