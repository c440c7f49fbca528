"""Real hyper-parameter tuning, as forests fitted to the tables of Salinas et al. (2020). These are not HPO-B."""

from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from l2o_core.data import fetch
from l2o_core.jit import Floats, Ints, kernel
from l2o_core.problems.task import Task

DIMENSIONS = {"XGBoost": 8, "DeepAR": 6}
_TREES = 16


def file_of(space: str) -> str:
    return f"hpo/{space}.csv.zip"


@cache
def tables(space: str, real: bool) -> list[tuple[Floats, Floats]]:
    """Each data set's settings, scaled to [-1, 1], and losses, by name. Unless `real`, they are made up."""
    if not real:
        x = np.random.default_rng(0).uniform(-1, 1, (10, 400, DIMENSIONS[space]))
        return [(own, np.tanh(own - own[0] / 2) ** 2 @ 0.6 ** np.arange(own.shape[1])) for own in x]
    table = pd.read_csv(fetch(file_of(space)))
    x = table.filter(like="hp_").to_numpy()
    x = 2 * (x - x.min(axis=0)) / np.ptp(x, axis=0) - 1
    y = table["metric_error"].to_numpy() if space == "XGBoost" else np.log(table["metric_CRPS"].to_numpy())
    return [(x[table["task"] == name], y[table["task"] == name]) for name in sorted(set(table["task"]))]


def forest(x: Floats, y: Floats) -> ExtraTreesRegressor:
    return ExtraTreesRegressor(_TREES, min_samples_leaf=3, random_state=0).fit(x, y)


@kernel
def _predict(roots: Ints, nodes: Ints, numbers: Floats, x: Floats) -> Floats:
    """scikit-learn's `predict` spends a millisecond on a call. A node is its feature and two children."""
    y = np.zeros(len(x))
    for i in range(len(x)):
        for root in roots:
            at = root
            while nodes[at, 0] >= 0:
                at = root + nodes[at, 1 + (np.float32(x[i, nodes[at, 0]]) > numbers[at])]
            y[i] += numbers[at] / len(roots)
    return y


@cache
def surrogate(space: str, number: int, real: bool) -> Task:
    trees = [estimator.tree_ for estimator in forest(*tables(space, real)[number]).estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    nodes = np.vstack([np.column_stack([tree.feature, tree.children_left, tree.children_right]) for tree in trees])
    numbers = np.concatenate([np.where(tree.feature < 0, tree.value.ravel(), tree.threshold) for tree in trees])
    return Task(partial(_predict, roots, nodes, numbers), DIMENSIONS[space])


def split(space: str, part: str, real: bool) -> list[Task]:
    """By name, the 2nd, 5th and 8th data sets are for testing, the 10th for validation, and the rest for training."""
    parts = {1: "test", 4: "test", 7: "test", 9: "validation"}
    return [surrogate(space, n, real) for n in range(len(tables(space, real))) if parts.get(n, "training") == part]
