from dataclasses import replace

import numpy as np
import pytest
import torch

from l2o_core.madac import models
from l2o_core.madac.advantages import advantages
from l2o_core.madac.episode import REWARDS, Episode
from l2o_core.madac.learner import Learner, Mixer
from l2o_core.madac.policies import QPolicy, Static
from l2o_core.madac.race import Race
from l2o_core.madac.recipes import RaceRecipe, dqn, published_vdn, tuned_vdn
from l2o_core.madac.replay import Replay, transitions
from l2o_core.madac.training import QTrainer
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.workbook.parameters import Parameters


def rows(rewards, discount=0.5, lookahead=1):
    states = [np.full(22, t, np.float32) for t in range(len(rewards))]
    outputs = [np.array([0, 1, 2, 3])] * len(rewards)
    replay = Replay(len(rewards))
    replay.add(transitions(states, [t == 2 for t in range(len(rewards))], outputs, rewards, discount, lookahead))
    return replay.take(torch.arange(len(rewards)))


def test_n_step_returns_by_hand():
    made = rows([1, 2, 4, 8, 16], lookahead=3)
    assert made["reward"].tolist() == [3, 6, 12, 16, 16]
    assert made["discount"].tolist() == [0.125, 0.125, 0, 0, 0]
    assert made["next_state"][:2, 0].tolist() == [3, 4]


def test_the_buffer_forgets_its_oldest():
    replay, rng = Replay(5), np.random.default_rng(0)
    for rewards in ([1, 2], [3, 4], [5, 6]):
        replay.add(rows(rewards))
    assert set(replay.sample(100, False, rng)["reward"].tolist()) == {2, 3, 4, 5, 6}
    assert sorted(replay.sample(9, True, rng)["reward"].tolist()) == [3, 4, 5, 6]
    assert replay.take(torch.tensor([4]))["next_state"][0, 0] == 1  # the last episode wraps around


def test_the_double_q_loss_by_hand():
    learner = Learner(replace(published_vdn(3), standardise_rewards=False))
    with torch.no_grad():  # constant networks: online prefers the last allowed output, the target the first
        for network, values in ((learner.online, [0.0, 1, 2, 3]), (learner.target, [40.0, 30, 20, 10])):
            network.weight[-1].zero_()
            network.bias[-1][:] = torch.tensor(values)
    goals = [1 + 0.5 * (40 + 30), 2 + 0.5 * (30 + 30), 4]  # "adapt" is masked, then allowed; then the end
    loss = sum(learner.losses(rows([1, 2, 4]), np.random.default_rng(0)))
    assert loss.item() == pytest.approx(np.mean([(6 - goal) ** 2 for goal in goals]))


def test_a_large_batch_in_parts_has_the_loss_of_the_whole(monkeypatch):
    rng = np.random.default_rng(0)
    batch = rows(rng.normal(3, 2, 5000))
    parts = list(Learner(published_vdn(3)).losses(batch, rng))
    monkeypatch.setattr("l2o_core.madac.learner._ROWS", 5000)
    (whole,) = Learner(published_vdn(3)).losses(batch, rng)
    assert len(parts) > 1
    assert sum(parts).item() == pytest.approx(whole.item())


@pytest.mark.parametrize("recipe", [tuned_vdn(3), dqn(3, True)])
def test_the_exported_policy_has_the_networks_values(recipe):
    learner, states = Learner(recipe), torch.randn(50, 22, generator=torch.Generator().manual_seed(0)) * 3 + 1
    learner.standardise_inputs(states)
    states[0] = 1000  # clipped on both sides alike
    expected = learner.online(states).detach().numpy().transpose(1, 0, 2)
    values = [QPolicy(learner.checkpoint()).values(state) for state in states.numpy()]
    np.testing.assert_allclose(values, expected - expected.mean(axis=2, keepdims=True), atol=2e-3)


def test_advantages_credit_the_action_and_not_the_luck_before_it():
    rng = np.random.default_rng(0)
    luck, first, second = 100 * rng.normal(size=2000), rng.normal(size=2000), rng.normal(size=2000)
    rewards = np.column_stack([np.zeros(2000), luck + first + second])  # all is paid at the end
    contexts = np.array([[luck], [luck + first]]).transpose(2, 0, 1)
    problems, unknown, known = np.zeros(2000, int), np.zeros((2000, 2)), np.column_stack([first, second])
    np.testing.assert_allclose(advantages(rewards, contexts, unknown, problems, 0, 1), known, atol=0.2)
    whole = advantages(rewards, contexts, unknown, problems, 1, 1)[:, 0]
    np.testing.assert_allclose(whole, (first + second) / 2**0.5, atol=0.2)
    np.testing.assert_allclose(advantages(rewards, contexts, known, problems, 1, 1), known, atol=0.2)


@pytest.mark.parametrize("discount", [0, 0.3, 1])
def test_a_later_reward_counts_by_the_discount(discount):
    rewards = np.random.default_rng(0).normal(size=(500, 2))
    found = advantages(rewards, np.zeros((500, 2, 1)), 0 * rewards, np.zeros(500, int), 1, discount)
    returns = rewards @ (1, discount)
    np.testing.assert_allclose(found[:, 0], (returns - returns.mean()) / returns.std(), atol=1e-6)


def test_a_short_training_beats_random_actions():
    small = replace(tuned_vdn(3), problems=("DTLZ2_3",), horizon=20, steps=12_000, steps_per_update=30)
    trainer = QTrainer(replace(small, warm_up_episodes=48))
    while trainer.progress < 1:
        trainer.advance()
    policies = QPolicy(trainer.export()), lambda episode: episode.rng.integers([2, 4, 4, 4])
    learned, random = (np.mean([Episode("DTLZ2_3", s, 20).play(p).best_igd for s in range(10)]) for p in policies)
    assert learned < 0.85 * random


@pytest.mark.parametrize(
    ("policy", "first"),
    [(Static((1, 1, 0, 0)), 15), (Static((1, 1, 0, 0), late=True), 29), ({}, 15), ({"lead": 1}, 29)],
)
def test_a_lead_moves_all_seventeen_adaptations_as_late_as_they_go(policy, first):
    if isinstance(policy, dict):
        model = Learner(tuned_vdn(3)).checkpoint()
        model.tensors["bias.2"][0, 0, 1] = 100  # always adapt
        policy = QPolicy(replace(model, config=model.config | policy))
    adapted = np.flatnonzero(np.array(Episode("DTLZ2_3", 0).play(policy).actions)[:, 0])
    assert adapted.tolist() == list(range(first, 270, 15))


def test_the_race_finds_the_small_steps_that_a_sphere_needs():
    race = Race(RaceRecipe(("DTLZ2_3",), horizon=10, stages=((1, 8), (4, 1))))
    while race.progress < 1:
        race.advance()
    assert race.export().config["action"][2] in (0, 1)
    assert race.export().origin["steps"] == (128 + 8 * 3) * 30


@pytest.mark.parametrize("name", ["madac-3", "madac-published-3", "dqn-adaptive-3"])
def test_an_interrupted_training_gives_the_same_weights(name, tmp_path):
    whole = models.train(name, Parameters(profile="smoke", out=str(tmp_path / "whole")))
    stops = 0
    while not (pieces := models.train(name, Parameters(profile="smoke", out=str(tmp_path / "pieces")), 1e-9)):
        stops += 1
    assert stops > 1
    assert Checkpoint.load(pieces).origin["updates"] > 0
    assert Checkpoint.load(pieces).digest == Checkpoint.load(whole).digest


@pytest.mark.parametrize("name", [name for name in models.RECIPES if name != "madac-plus"])
def test_shipped_weights_solve_a_problem(name):
    model, recipe = models.shipped(name), models.recipe_for(name, "full")
    assert {problem[:-2] for problem in recipe.problems} == {"DTLZ2", "WFG4", "WFG6"}
    policy = QPolicy(model) if model.tensors else Static(model.config["action"])
    episode = Episode(recipe.problems[0], 0, adaptation=getattr(recipe, "adaptation", True)).play(policy)
    assert episode.best_igd < 0.8 * episode.igds[0]


def test_the_other_rewards_by_hand():
    steps = [(4, 2, 3, 1), (4, 2, 3, 2.5), (4, 2, 3, 3.5)]  # initial, best, last and new IGD
    found = {name: [REWARDS[name](*step) for step in steps] for name in ("R1", "R2", "R3")}
    assert found == {"R1": [2, 0.5, 0], "R2": [10, 1, 0], "R3": pytest.approx([2, 0.2, 0])}


@pytest.mark.parametrize("agent", range(4))
def test_a_frozen_agent_keeps_its_default(agent):
    policy = QPolicy(models.shipped(f"madac-mixed-without-{agent + 1}"))
    assert {action[agent] for action in Episode("WFG4_3", 0, 10).play(policy).actions} == {(0, 1, 1, 1)[agent]}


def test_qmix_rises_with_every_agents_value():
    values = torch.randn(4, 50, requires_grad=True)
    Mixer(4, 22)(values, torch.randn(50, 22)).sum().backward()
    assert (values.grad > 0).all()


@pytest.mark.parametrize("name", ["iql-3", "qmix-3", "dqn-1-3", "madac-r2-3", "madac-mixed-without-2"])
def test_a_variant_trains_to_a_policy_of_its_own(name, tmp_path):
    parameters = Parameters(profile="smoke", out=str(tmp_path))
    variant, plain = (Checkpoint.load(models.train(model, parameters)) for model in (name, "madac-3"))
    assert variant.digest != plain.digest
    episode = Episode("DTLZ2_3", 0, 10).play(QPolicy(variant))
    assert episode.best_igd < episode.igds[0] / 2
    assert name != "dqn-1-3" or {action[1:] for action in episode.actions} == {(1, 1, 1)}
