import json
from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

from l2o_core.problems.task import Job
from l2o_core.ribbo import models
from l2o_core.ribbo.context import InContext, relabelled
from l2o_core.ribbo.lockstep import drive
from l2o_core.ribbo.network import Network
from l2o_core.ribbo.offline import Extremes
from l2o_core.ribbo.recipe import Shape
from l2o_core.ribbo.suites import Suite
from l2o_core.ribbo.training import RibboTrainer, regrets_to_go

SMALL = Shape("ribbo", width=16, layers=2, heads=2, hidden=32, dropout=0.0)


def window():
    generator = torch.Generator().manual_seed(0)
    reals = [torch.randn(size, generator=generator) for size in ((2, 9, 3), (2, 9), (2, 9))]
    return [*reals, torch.arange(20, 29), torch.tensor([1, 4])]


def test_the_default_shape_has_the_published_size():
    assert sum(tensor.numel() for tensor in Network(Shape("ribbo"), 10).parameters()) == pytest.approx(9.9e6, rel=0.005)


def test_a_prediction_sees_no_later_token_and_not_the_first_point():
    network, inputs = Network(SMALL, 3), window()
    before = network(*inputs)[0]
    torch.testing.assert_close(network(*inputs, only_last=True)[0], before[:, -1:])
    inputs[0][:, [0, 6]] += 1
    assert ((network(*inputs)[0] - before).abs().amax(dim=(0, 2)) > 1e-6).tolist() == [False] * 6 + [True] * 3


@pytest.mark.parametrize(
    ("method", "heeds"), [("ribbo", [True, False]), ("bc", [False, False]), ("optformer", [False, True])]
)
def test_only_ribbo_reads_the_regret_and_only_optformer_the_algorithm(method, heeds):
    network, inputs = Network(replace(SMALL, method=method), 3), window()
    changed = ([part + (i == which) for i, part in enumerate(inputs)] for which in (2, 4))
    assert [not torch.equal(network(*one)[0], network(*inputs)[0]) for one in changed] == heeds


def test_relabelling_gives_the_history_its_true_regrets_to_go():
    regrets, requests = np.random.default_rng(0).random((3, 8)), np.zeros((3, 1))
    for regret in regrets.T:
        requests = relabelled(requests, regret)
    assert requests == pytest.approx(regrets_to_go(regrets))
    assert regrets_to_go(np.array([[3.0, 2, 1]])).tolist() == [[6, 3, 1, 0]]


def test_a_request_is_spent_first_and_only_the_naive_rule_goes_below_zero():
    requests, regrets = np.array([[5.0], [1.0], [0.0]]), np.array([2.0, 3.0, -1.0])
    assert relabelled(requests, regrets).tolist() == [[5, 3], [3, 0], [0, 1]]
    assert relabelled(requests, regrets, hindsight=False).tolist() == [[5, 3], [1, -2], [0, 1]]


def test_a_training_window_pairs_each_token_with_the_next_point():
    recipe = models.recipe_for("bc-filter-sharpridge", "smoke")
    trainer = RibboTrainer(replace(recipe, shape=replace(recipe.shape, window=5), batch=200))
    points, scores, regrets, steps, algorithm, target = trainer._batch(np.random.default_rng(0))
    assert torch.equal(points[:, 1:], target[:, :-1])
    assert (steps.min(), steps.max(), set(algorithm.tolist())) == (0, 11, {2, 3, 4, 5, 6})
    best = scores[:, 1:] - regrets.diff(dim=1)  # a step's score plus its regret
    torch.testing.assert_close(best, best[:, :1].expand(-1, 4), atol=1e-4, rtol=0)


@pytest.mark.parametrize(("runs", "kept"), [(20, 7), (0, 11)])
def test_the_best_validation_of_any_trainings_last_quarter_is_kept_or_else_the_last(runs, kept, monkeypatch):
    monkeypatch.setattr("l2o_core.ribbo.training._ROUND", 1)
    recipe = replace(models.recipe_for("ribbo-sharpridge", "smoke"), steps=6, restarts=3, validation_runs=runs)
    trainer, scores = RibboTrainer(recipe), {5: 1, 6: 2, 8: 5, 10: 3, 12: 4}  # after trainings of 6, 2, 2 and 2 steps
    monkeypatch.setattr(trainer, "_final_score", lambda: scores[trainer.done])
    digests = []
    while trainer.progress < 1:
        trainer.advance()
        digests.append(trainer._checkpoint().digest)
    assert digests.index(trainer.export().digest) == kept


def test_a_restart_forgets_the_training_before_it():
    recipe, ends = replace(models.recipe_for("ribbo-sharpridge", "smoke"), steps=3, restarts=1, validation_runs=0), []
    for spoil in (False, True):
        trainer = RibboTrainer(recipe)
        trainer.advance()
        trainer.network.last_bias.data += spoil
        trainer.advance()
        ends.append(trainer.export().digest)
    assert (trainer.progress, ends[0]) == (1, ends[1])


@pytest.mark.parametrize("name", [name for name in models.CATALOGUE.names if name != models.PLUS])
def test_each_shipped_model_is_of_todays_recipe_and_runs(name, benchmark_folder):
    model, recipe = models.shipped(name), models.recipe_for(name, "full")
    assert json.dumps(model.origin["recipe"]) == json.dumps(asdict(recipe))
    task = Suite(recipe.suites[0]).tasks("validation")[0]
    optimizer = InContext(
        Job(2, task.dimension, 150, np.random.default_rng(0)), model, Extremes(*np.array(model.config["extremes"]))
    )
    assert abs(drive(optimizer, [task], 3)[0]).max() <= 1
