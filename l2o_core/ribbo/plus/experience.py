"""Playing the training tasks, and scoring each action by the fall in log regret that followed it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats, Ints
from l2o_core.problems.task import Job
from l2o_core.ribbo.lockstep import evaluate
from l2o_core.ribbo.plus.families import FAMILIES, draw
from l2o_core.ribbo.plus.recipe import PlusRecipe
from l2o_core.ribbo.plus.search import FEATURES, Action, Search

CRITIC_FEATURES = FEATURES + FAMILIES + 7


class Experience(NamedTuple):
    """Fields are [step, run, ...], or flat over both."""

    seen: Floats  # the policy's features, then what only the critic is told
    move: Ints
    noise: Ints
    sizes: Floats
    reward: Floats


def _shape(recipe: PlusRecipe, rng: np.random.Generator) -> tuple[int, int, int]:
    """A dimension, a budget, and how many tasks make about the recipe's work."""
    low, high = ((2, 5), (5, 16), (16, 40), (40, 100))[rng.choice(4, p=(0.12, 0.72, 0.13, 0.03))]
    d = round(low * (high / low) ** rng.random())
    budget = round(
        np.clip(6 * d * 7 ** rng.random() if rng.random() < 0.93 else 1000 * rng.random(), 20, recipe.longest)
    )
    return d, budget, int(np.clip(recipe.work / (budget * recipe.group * max(1, d / 14)), 1, 32))


def play(recipe: PlusRecipe, choose: Callable[[Search, Floats], Action], rng: np.random.Generator) -> Experience:
    """Runs on new tasks of one dimension and budget, `group` in a row on each.

    Regret is that of the point which looks best, without the noise. Rewards are divided by their task's mean total.
    """
    d, budget, count = _shape(recipe, rng)
    drills = [draw(d, rng, recipe.real) for _ in range(count)]
    tasks, *columns = zip(*drills, strict=True)
    minimiser, family, floor, noise = (np.repeat(column, recipe.group, axis=0) for column in columns)
    records, secrets, regrets = [], [], []

    def recorded(search: Search) -> Action:
        features = search.features()
        records.append((features, *(action := choose(search, features))))
        away = np.log(np.linalg.norm(search.best - minimiser, axis=1) + 1e-9)
        secrets.append(np.column_stack([away / 2, (away - np.log(search.scale)) / 2, search.least > told]))
        return action

    search = Search(Job(len(family), d, budget, rng), recorded)
    told, regret = np.full((2, len(family)), np.inf)
    for _ in range(budget):
        true = evaluate(tasks, search.ask()).clip(0)
        values = true * np.exp(noise * rng.standard_normal(len(true)))
        search.tell(values)
        told, regret = np.minimum(told, values), np.where(values < told, true, regret)
        regrets.append(regret)
    logs = np.log(regrets + floor + 1e-9 * regrets[0] + 1e-30)
    mean = logs.reshape(budget, count, -1).mean(axis=2).repeat(recipe.group, axis=1)
    total = mean[0] - mean[-1] + 0.3
    known = [(logs[0] - logs) / total, (logs[0] - logs) / 8, np.log(total) + 0 * logs, 5 * noise + 0 * logs]
    features, move, kind, sizes = (np.stack(column) for column in zip(*records, strict=True))
    families = np.broadcast_to(np.eye(FAMILIES)[family], (budget - 1, len(family), FAMILIES))
    seen = np.concatenate([features, families, np.stack(secrets), np.stack(known, axis=2)[:-1]], axis=2)
    return Experience(
        seen.clip(-4, 4).astype(np.float32), move, kind, sizes.astype(np.float32), -np.diff(logs, axis=0) / total
    )


def advantages(recipe: PlusRecipe, reward: Floats, value: Floats) -> tuple[Floats, Floats]:
    """Generalised advantages (Schulman et al., 2016), of deviation 1 on each task, and the critic's targets."""
    advantage = reward - value
    advantage[:-1] += recipe.discount * value[1:]
    for step in range(len(reward) - 2, -1, -1):
        advantage[step] += recipe.discount * recipe.trace * advantage[step + 1]
    grouped = advantage.reshape(len(reward), -1, recipe.group)
    centred = grouped - grouped.mean(axis=2, keepdims=True)
    return (centred / (centred.std(axis=(0, 2), keepdims=True) + 0.01)).reshape(reward.shape), advantage + value
