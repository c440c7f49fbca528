import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from l2o_core.selection import features, regression
from l2o_core.selection.network import Network, view
from l2o_core.selection.recipe import Shape
from l2o_core.selection.strategies import best_portfolio, selected
from l2o_core.selection.training import selection_loss

RNG = np.random.default_rng


@given(st.integers(7, 200), st.integers(0, 99))
def test_cheap_features_against_scipy(n, seed):
    xy = RNG(seed).random((n, 2))
    distances = cdist(xy, xy)
    nearest, tree = np.sort(distances, axis=1), minimum_spanning_tree(distances).data
    expected = [n, distances.mean(), distances.std()]
    for values in (nearest[:, 1], nearest[:, 5]):
        expected += [values.mean() * n**0.5, values.std() / values.mean()]
    assert features.cheap(xy)[:10] == pytest.approx(
        [*expected, tree.sum() / n**0.5, tree.std() / tree.mean(), tree.max()], rel=1e-3
    )


@pytest.mark.parametrize("nodes", [np.zeros((2, 2)), np.zeros((30, 3)), np.eye(2, 3), RNG(0).random((50_000, 3))])
def test_features_are_finite_on_odd_instances(nodes):
    assert np.isfinite(features.rich(nodes)).all()


def test_spacings_of_three_points_on_a_line():
    nodes = np.array([[0, 0, 0.5], [0.1, 0, 0.5], [1, 0, 0.5]])
    found = features.spaced(nodes, (1, 5))  # there is no fifth neighbour, so the farthest stands in
    assert found[:, :3] == pytest.approx(nodes)
    assert (np.exp(found[:, 3:]) - 0.05) / 3**0.5 == pytest.approx(np.array([[0.1, 1], [0.1, 0.9], [0.9, 1]]), rel=1e-5)


def test_manual_features_of_a_square():
    found = features.manual(np.array([[0, 0], [0, 0.3], [0.4, 0], [0.4, 0.3], [0.2, 0.15]]))
    assert found[1:6] == pytest.approx([0.2, 0.15, 0.2, 51 - 5, 0])


def test_the_losses_by_hand():
    scores, costs = torch.tensor([[1.0, 2, 4]]).log(), torch.tensor([[5.0, 3, 3]])
    assert float(selection_loss(scores, costs, "classification")) == pytest.approx(-math.log(2 / 7))
    assert float(selection_loss(scores, costs, "ranking")) == pytest.approx(-math.log(2 / 7 * 4 / 5))


def test_the_strategies_by_hand():
    scores = np.log([[0.2, 0.45, 0.3, 0.05], *[[0.9, 0.05, 0.03, 0.02]] * 4])
    expected = {"greedy": "0100", "top_k": "0110", "rejection": "0110", "top_p": "1110", "top_p_released": "0110"}
    for strategy, first in expected.items():
        ran = selected(scores, strategy, mass=0.8).astype(int)
        assert ("".join(map(str, ran[0])), ran[1].tolist()) == (first, [1, strategy == "top_k", 0, 0])
    assert best_portfolio(np.array([[1.0, 6, 3], [6, 1, 3]]), 2).tolist() == [[True, True, False]]


def test_the_papers_network_has_its_size_and_ignores_order_and_company():
    torch.manual_seed(0)
    network = Network(Shape("tsp"))
    assert sum(p.numel() for p in network.parameters()) == pytest.approx(1.22e6, rel=0.005)
    for name, gains in network.named_parameters():
        gains.data += name.endswith("gains")
    instances = [RNG(n).random((n, 2)) for n in (30, 12, 30)]
    alone = np.vstack([network.scores([nodes[::-1]]) for nodes in instances])
    assert network.scores(instances) == pytest.approx(alone, abs=1e-4)


def test_views_are_the_eight_symmetries_and_keep_the_depot():
    nodes = np.array([[0.1, 0.3, 0], *[[0.5, 0.5, 0.2]] * 9])
    depots = {tuple(view(nodes, turn, 4, True, RNG(turn))[0].astype(float).round(3)) for turn in range(8)}
    assert depots == {
        (*pair[::step], 0) for pair in [(0.1, 0.3), (0.9, 0.3), (0.1, 0.7), (0.9, 0.7)] for step in (1, -1)
    }


def test_the_regression_is_kernel_ridge_and_finds_the_feature_that_matters():
    x = RNG(0).uniform(-1, 1, (200, 6))
    costs = 100 + np.c_[1 + x[:, 3], 1 - x[:, 3]] + RNG(1).random((200, 2)) / 5
    model, regret = regression.fit(x, costs), regression.regrets(costs)
    assert model["weights"].argmax() == 3
    goal = -np.diff(np.sqrt(regret + regret.max(axis=1).mean() / 2))[:, 0]
    z = (x - x.mean(axis=0)) / x.std(axis=0) * model["weights"]
    expected = KernelRidge(kernel="rbf", gamma=0.15 / 6).fit(z, goal - goal.mean()).predict(z) + goal.mean()
    found = np.diff(regression.scores(model, x))[:, 0]
    assert found / found.std() == pytest.approx(expected / expected.std(), abs=1e-3)
