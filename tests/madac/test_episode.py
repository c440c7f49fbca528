import subprocess
import sys

import moocore
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test
from scipy.spatial.distance import cdist

from l2o_core.errors import UserError
from l2o_core.madac.episode import Episode, triangle_reward
from l2o_core.madac.parallel_env import MoeadEnv
from l2o_core.madac.policies import Bandits, Static, random_actions
from l2o_core.problems.multiobjective import unit_front


@pytest.mark.parametrize(("best", "new", "reward"), [(0.5, 0.25, 25), (0.25, 0.1, 39), (0.25, 0.3, 0)])
def test_triangle_reward_by_hand(best, new, reward):
    assert triangle_reward(0.5, best, new) == pytest.approx(reward)


def test_rewards_add_up_to_the_squared_progress():
    episode = Episode("WFG4_3", 0, horizon=20)
    total = sum(episode.step(random_actions(episode)) for _ in range(60))
    assert episode.done
    assert total == pytest.approx(100 * (1 - min(episode.igds) / episode.igds[0]) ** 2)
    assert total == pytest.approx(episode.total_reward)


@pytest.mark.parametrize(("adaptation", "expected"), [(True, list(range(15, 270, 15))), (False, [])])
def test_adaptations_come_when_the_paper_allows(adaptation, expected):
    episode = Episode("DTLZ2_3", 0, adaptation=adaptation).play(Static((1, 1, 0, 0)))
    assert [t for t, action in enumerate(episode.actions) if action[0]] == expected


def test_features_follow_their_definitions():
    episode, measures, igds = Episode("WFG6_5", 1, horizon=8), [], []
    scale = np.array([2, 4, 6, 8, 10])
    for t in range(40):
        f, state = episode.moead.f.T, episode.state
        distances = cdist(f, f)
        assert state[4] == pytest.approx(moocore.hypervolume(f / scale / 1.1, ref=np.ones(5)), abs=0.006)
        measures.append(
            [state[4], moocore.is_nondominated(f, keep_weakly=True).mean(), distances.mean() / distances.max()]
        )
        igds.append(moocore.igd(f / scale, unit_front(5)))
        past = np.array(measures)
        change = past[-1] - past[-2] if t > 1 else np.zeros(3)
        summaries = past[-1], change, past[-5:].mean(0), past[-5:].std(0), past.mean(0), past.var(0)
        expected = np.concatenate([[1 / 5, 1 / 14, t / 40, (t - np.argmin(igds)) / 4], *summaries])
        np.testing.assert_allclose(state, expected, atol=1e-6)
        episode.step(random_actions(episode))
    np.testing.assert_allclose(episode.igds[:-1], igds, rtol=1e-5)
    assert (np.diff(igds) > 0).any()  # so stagnation was seen


def test_looking_at_the_state_changes_nothing():
    blind = Episode("DTLZ2_3", 0, horizon=10).play(random_actions)
    watched = Episode("DTLZ2_3", 0, horizon=10).play(lambda episode: (episode.state, random_actions(episode))[1])
    np.testing.assert_array_equal(blind.state, watched.state)


def test_a_new_process_repeats_a_run():
    code = (
        "from l2o_core.madac.episode import Episode; from l2o_core.madac.policies import Bandits;"
        "print(Episode('WFG8_3', 5, 30).play(Bandits()).igds[-1])"
    )
    last = Episode("WFG8_3", 5, 30).play(Bandits()).igds[-1]
    assert float(subprocess.check_output([sys.executable, "-c", code])) == last
    assert Episode("WFG8_3", 6, 30).play(Bandits()).igds[-1] != last


def test_bandits_settle_on_the_arms_that_pay():
    episode, bandits = Episode("DTLZ2_3", 0), Bandits()
    for episode.t in range(400):
        action = bandits(episode)
        episode.actions.append(action)
        episode.reward = float(action[2] == 3) + float(action[3] == 1)
    _, _, operators, scales = np.array(episode.actions[200:]).T
    assert ((operators == 3) & (scales == 1)).mean() > 0.8


@pytest.mark.parametrize("action", [(2, 0, 0, 0), (0, 0, 0), (0, 0, -1, 0), (0, 0, 0, 0.5), 3, None])
def test_bad_actions_are_refused(action):
    with pytest.raises(UserError, match="four indices"):
        Episode("DTLZ2_3", 0).step(action)


def test_a_finished_episode_takes_no_step():
    with pytest.raises(UserError, match="over"):
        Episode("DTLZ2_3", 0, horizon=1).play(random_actions).step((0, 0, 0, 0))


@pytest.mark.filterwarnings("error")
def test_pettingzoo_accepts_the_environment():
    parallel_api_test(MoeadEnv("WFG4_5", horizon=10), num_cycles=100)
    parallel_seed_test(lambda: MoeadEnv(horizon=10))


def test_pettingzoo_agents_share_the_reward_and_see_the_mask():
    env = MoeadEnv(horizon=20)
    observations, infos = env.reset(seed=0)
    initial, total, masks = infos["scale"]["igd"], 0, []
    while env.agents:
        assert all(observations[agent] in env.observation_space(agent) for agent in env.agents)
        masks.append(observations["weights"]["action_mask"][1])
        observations, rewards, ended, _, infos = env.step({"scale": 0, "operator": 2, "neighbourhood": 3, "weights": 0})
        (reward,) = set(rewards.values())
        total += reward
    assert masks == [0] * 3 + [1] * 51 + [0] * 6
    assert all(ended.values())
    assert set(env.episode.actions) == {(0, 3, 2, 0)}
    assert total == pytest.approx(100 * (1 - infos["scale"]["best_igd"] / initial) ** 2)
