"""Other libraries' optimizers, each with its own defaults and its own loop. They return the values in order."""

import warnings
from typing import Any

import numpy as np
from scipy import optimize

from l2o_core.errors import requiring_benchmark
from l2o_core.jit import Floats
from l2o_core.problems.task import Task


def cobyqa(task: Task, budget: int, rng: np.random.Generator) -> Floats:
    """From the centre, with a first radius of a quarter of the side. If it stops early, it starts again at random."""
    values: list[float] = []

    def function(x: Floats) -> float:
        values.append(float(task.function(x[None].clip(-1, 1))[0]))
        return values[-1]

    while len(values) < budget:
        start = rng.uniform(-1, 1, task.dimension) * bool(values)
        options = {"maxfev": budget - len(values), "initial_tr_radius": 0.5}
        optimize.minimize(function, start, method="COBYQA", bounds=[(-1, 1)] * task.dimension, options=options)
    return np.array(values[:budget])


def tpe(task: Task, budget: int, rng: np.random.Generator) -> Floats:
    with requiring_benchmark():
        import optuna

    def function(trial: optuna.Trial) -> float:
        return float(task.function(np.array([[trial.suggest_float(f"x{i}", -1, 1) for i in range(task.dimension)]]))[0])

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=int(rng.integers(2**31))))
    study.optimize(function, budget)
    return np.array([trial.value for trial in study.trials])


def botorch_model(x: Floats, y: Floats) -> Any:
    """The authors' GP on the unit cube, not yet fitted. It maximises, so it holds -y, standardised."""
    with requiring_benchmark():
        import torch
        from botorch.models import SingleTaskGP
        from gpytorch import constraints, kernels, likelihoods, priors

    likelihood = likelihoods.GaussianLikelihood(priors.GammaPrior(1.1, 0.05), constraints.GreaterThan(1e-4))
    inputs, targets = torch.tensor((x + 1) / 2), torch.tensor((y.mean() - y) / (y.std(ddof=1) or 1))[:, None]
    kernel = kernels.ScaleKernel(kernels.MaternKernel(2.5))
    return SingleTaskGP(inputs, targets, likelihood=likelihood, covar_module=kernel, outcome_transform=None)


def botorch_ei(task: Task, budget: int, rng: np.random.Generator) -> Floats:
    """GP-EI as the authors ran it: a new fit at every step, and 3 climbs from 128 samples."""
    with requiring_benchmark():
        import torch
        from botorch import fit_gpytorch_mll
        from botorch.acquisition.analytic import ExpectedImprovement
        from botorch.optim.optimize import optimize_acqf
        from gpytorch.mlls import ExactMarginalLogLikelihood

    x, box = rng.uniform(-1, 1, (10, task.dimension)), torch.tensor([[0.0], [1.0]]).double().expand(2, task.dimension)
    y = task.function(x)
    with warnings.catch_warnings(action="ignore"), torch.random.fork_rng(devices=[]):
        torch.manual_seed(rng.integers(2**31))
        while len(y) < budget:
            model = botorch_model(x, y)
            fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
            improvement = ExpectedImprovement(model, model.train_targets.max())
            point = 2 * optimize_acqf(improvement, box, 1, 3, 128)[0].numpy() - 1
            x, y = np.vstack([x, point]), np.r_[y, task.function(point)]
    return y[:budget]
