import numpy as np
import pytest
import torch
from botorch.acquisition import LogExpectedImprovement
from gpytorch.mlls import ExactMarginalLogLikelihood
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg as scipy_linalg

from l2o_core import linalg
from l2o_core.problems.task import Job, Task
from l2o_core.ribbo import gp, rivals
from l2o_core.ribbo.behaviours import BEHAVIOURS, pulled, well_started_cma
from l2o_core.ribbo.lockstep import drive

BOWL = Task(lambda x: ((x - 0.3) ** 2).sum(axis=1), 4)


def runs_of(make, budget=120, runs=6, seed=0):
    return drive(make(Job(runs, 4, budget, np.random.default_rng(seed))), [BOWL], budget)


@pytest.mark.parametrize("make", [*BEHAVIOURS.values(), well_started_cma])
def test_runs_stay_in_the_box_differ_and_repeat(make):
    points, values = runs_of(make, 40)
    assert abs(points).max() <= 1
    assert len(np.unique(values.sum(axis=1))) == 6
    assert (runs_of(make, 40)[0] == points).all()


@pytest.mark.parametrize("name", list(BEHAVIOURS)[2:])
def test_each_guided_algorithm_beats_random_search(name):
    ours, random = (np.median(runs_of(BEHAVIOURS[key], runs=12)[1].min(axis=1)) for key in (name, "Random"))
    assert ours < random / 2


def test_the_grid_counts_like_an_odometer():
    for run in runs_of(BEHAVIOURS["Shuffled grid"], 150)[0]:
        assert sorted(len(np.unique(axis)) for axis in run.T) == [1, 2, 10, 10]
        assert len(np.unique(run, axis=0)) == 150


def test_hill_climbing_changes_one_coordinate_of_its_best_point():
    for points, values in zip(*runs_of(BEHAVIOURS["Hill climbing"], 30), strict=True):
        assert all((points[t] != points[values[:t].argmin()]).sum() == 1 for t in range(1, 30))


def test_evolution_mutates_a_recent_point_that_is_not_among_the_worst_four():
    for points, values in zip(*runs_of(BEHAVIOURS["Regularized evolution"], 60), strict=True):
        for t in range(25, 60):
            fit = t - 25 + values[t - 25 : t].argsort()[:21]
            assert 1 in (points[fit] != points[t]).sum(axis=1)


def test_the_eagles_pull_by_hand():
    pool, orders = np.array([[[0.0], [0.4]]]), np.array([[0, 1]])
    pulls = [pulled(pool, np.array([[1.0, other]]), 0, orders).item() for other in (0.5, 2.0)]
    assert pulls == pytest.approx(np.array([1, 0.02]) * np.exp(-30 * 0.2**2) * 0.4)


@given(st.integers(1, 40))
def test_the_factor_solves_as_scipy(n):
    rng = np.random.default_rng(n)
    root, right = rng.normal(size=(n, n + 3)), rng.normal(size=n)
    system = np.column_stack([root @ root.T, right])
    linalg.factor(system, n, n + 1)
    assert np.triu(system[:, :n]) == pytest.approx(scipy_linalg.cholesky(root @ root.T))
    assert linalg.finish(system, n, n) == pytest.approx(np.linalg.solve(root @ root.T, right))


@pytest.fixture(scope="module")
def both_processes():
    """Ours after 38 noisy points, the last added without a refit, and BoTorch's with the same hyper-parameters."""
    rng = np.random.default_rng(0)
    optimizer = gp.GpEi(Job(1, 3, 40, rng))
    task = Task(lambda x: np.sin(3 * x).sum(axis=1) + rng.normal(0, 0.1, len(x)), 3)
    (points,), (values,) = drive(optimizer, [task], 38)
    (ours,), (length, ratio) = optimizer.posteriors(), np.exp(optimizer.logs[0])
    assert optimizer._fitted < 38
    theirs = rivals.botorch_model(points, values)
    theirs.covar_module.base_kernel.lengthscale, theirs.covar_module.outputscale = length / 2, ours.variance
    theirs.likelihood.noise, theirs.mean_module.constant = ratio * ours.variance, -ours.level
    return ours, theirs, 5**0.5 / length


def test_the_acquisition_and_its_gradient_are_botorchs(both_processes):
    ours, theirs, scale = both_processes
    improvement = LogExpectedImprovement(theirs, theirs.train_targets.max())
    for point in np.random.default_rng(1).uniform(-1, 1, (8, 3)):
        x, gradient = torch.tensor(point, requires_grad=True), np.empty(3)
        expected = improvement((x[None] + 1) / 2)
        value = gp.acquisition(ours, scale * point, np.empty((3, 38)), gradient)
        assert value == pytest.approx(expected.item(), rel=1e-3)
        assert scale * gradient == pytest.approx(torch.autograd.grad(expected, x)[0].numpy(), rel=1e-2, abs=1e-3)


def test_the_hyper_parameters_are_nearly_as_likely_as_botorchs_own(both_processes):
    from botorch import fit_gpytorch_mll

    theirs = both_processes[1]
    fitted = rivals.botorch_model(2 * theirs.train_inputs[0].numpy() - 1, -theirs.train_targets.numpy())
    fit_gpytorch_mll(ExactMarginalLogLikelihood(fitted.likelihood, fitted))
    ours, best = (
        38
        * ExactMarginalLogLikelihood(model.likelihood, model)
        .train()(model(*model.train_inputs), model.train_targets)
        .item()
        for model in (theirs, fitted)
    )
    assert ours > best - 1


@pytest.mark.parametrize("rival", [rivals.cobyqa, rivals.tpe])
def test_rivals_spend_exactly_the_budget(rival):
    values = rival(BOWL, 70, np.random.default_rng(0))
    assert len(values) == 70
    assert values.min() < 0.1
