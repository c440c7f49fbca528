import math

import numpy as np
import pytest

from l2o_core.madac import sigmoid
from l2o_core.madac.sigmoid_curves import sigmoid_run


@pytest.mark.parametrize(("agents", "optimal", "random"), [(5, 6.65, 0.54), (10, 4.45, 0.03)])
def test_expected_returns_match_an_independent_measurement(agents, optimal, random):
    found = sigmoid.expected_returns(agents)
    assert (found["optimal"], found["random"]) == (pytest.approx(optimal, abs=0.02), pytest.approx(random, abs=0.005))


def test_rewards_follow_from_the_observation():
    episode, rng = sigmoid.SigmoidEpisode("Sigmoid_5", 0), np.random.default_rng(0)
    budgets, action = [], [-1] * 5
    while not episode.done:
        budget, *rest = episode.state
        assert rest[10:] == list(action)
        budgets.append(budget)
        action, t = rng.integers(3, size=5), episode.t
        curves = [1 / (1 + math.exp(-slope * (t - shift))) for shift, slope in np.reshape(rest[:10], (5, 2))]
        assert episode.step(action) == pytest.approx(np.prod(1 - abs(curves - action / 2)), rel=1e-3, abs=1e-6)
    assert budgets == [10, 10, 9, 8, 7, 6, 5, 4, 3, 2]


def test_a_short_training_is_far_above_random():
    assert 50 < sigmoid_run("Sigmoid_5", 0, "VDN (tuned)", 20_000, 50).metrics["optimal_percent"] < 100
