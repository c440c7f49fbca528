"""selector+: kernel ridge regression of each solver's regret on an instance's features."""

from collections.abc import Mapping

import numpy as np

from l2o_core.jit import Floats

LANDMARKS = 1000  # beyond so many instances, the kernel is Nyström's approximation
_REACH, _RIDGE, _REWEIGHTINGS, _WORST = 0.15, 1.0, 2, 100.0


def regrets(costs: Floats) -> Floats:
    """How far each cost [instance, solver] is above its row's least, in percent. A failure counts as 100."""
    return np.asarray(np.minimum(100 * (costs / costs.min(axis=1, keepdims=True) - 1), _WORST))


def _standardised(model: Mapping[str, Floats], features: Floats) -> Floats:
    """Beyond the range that it has seen, a feature changes nothing."""
    return np.asarray(((features.clip(model["low"], model["high"]) - model["mean"]) / model["deviation"]).clip(-3, 3))


def _kernel(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.exp(_REACH / a.shape[1] * (2 * a @ b.T - (a**2).sum(axis=1)[:, None] - (b**2).sum(axis=1))))


def fit(features: Floats, costs: Floats, seed: int = 0) -> dict[str, Floats]:
    """The first feature is the size. After each fit, the features are weighted by how much the fit leans on them."""
    regret, (count, width) = regrets(costs), features.shape
    # The root keeps a solver's rare disasters from hiding the small differences that decide most instances.
    goal = -np.sqrt(regret + np.sort(regret, axis=1)[:, 1].mean() / 2)
    goal -= goal.mean(axis=1, keepdims=True)
    model = {"low": features.min(axis=0), "high": features.max(axis=0), "mean": features.mean(axis=0)}
    model |= {
        "deviation": features.std(axis=0) + 1e-9,
        "level": goal.mean(axis=0),
        "weights": np.r_[2, np.ones(width - 1)],
    }
    chosen, wins = np.random.default_rng(seed).permutation(count)[:LANDMARKS], (regret == 0).mean(axis=0)
    for step in range(_REWEIGHTINGS + 1):
        x = _standardised(model, features) * model["weights"]
        kernel = _kernel(x, x[chosen])
        system = kernel.T @ kernel + _RIDGE * kernel[chosen] + 1e-9 * count * np.eye(len(chosen))
        dual = np.linalg.solve(system, kernel.T @ (goal - model["level"]))
        fitted = kernel @ dual
        if step < _REWEIGHTINGS:
            slopes = [
                ((x[:, [j]] * fitted - kernel @ (x[chosen][:, [j]] * dual)) ** 2 @ wins).mean() for j in range(width)
            ]
            leaning = (slopes * model["weights"] ** 2 + 1e-20) ** 0.25
            model["weights"] = leaning / np.sqrt((leaning**2).mean())
    # Scores are logits: errors of this size, if they were Gumbel's, would give these chances of winning.
    noise = 0.78 * (goal - model["level"] - fitted).std() + 1e-9
    return model | {"landmarks": x[chosen], "dual": dual / noise, "level": model["level"] / noise}


def scores(model: Mapping[str, Floats], features: Floats) -> Floats:
    """[instance, solver]. Higher is better."""
    kernel = _kernel(_standardised(model, features) * model["weights"], model["landmarks"])
    return np.asarray(kernel @ model["dual"] + model["level"])


def held_out_scores(features: Floats, costs: Floats, folds: int = 5) -> Floats:
    """Each instance's, from a fit that has not seen it."""
    fold, held = np.random.default_rng(0).permutation(len(costs)) % folds, np.empty(costs.shape)
    for k in range(folds):
        held[fold == k] = scores(fit(features[fold != k], costs[fold != k]), features[fold == k])
    return held
