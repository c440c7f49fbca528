"""Who chooses the actions: the hand-written teacher, or the network. Neither needs torch."""

from typing import Any

import numpy as np

from l2o_core.jit import Floats, Ints
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.task import Job
from l2o_core.ribbo.plus.search import MOVES, NOISES, Action, Search

OUTPUTS = 1 + len(NOISES) + 2  # for each move: its logit, the noises' logits, and the means of the two sizes


def teach(search: Search) -> Action:
    """Step towards the least point of a ridge fit, with noise. The radius grows on success and shrinks on failure."""
    runs = search.job.runs
    sizes = np.column_stack([np.where(search.improved > 0, 0.6, -0.35), np.full(runs, -0.4)])
    return Action(np.zeros(runs, np.int64), np.zeros(runs, np.int64), sizes)


def outputs(weights: Any, features: Any) -> Any:
    """A residual ReLU network, on NumPy arrays or on torch tensors."""
    rectify: Any = (lambda x: x.clip(0)) if isinstance(features, np.ndarray) else (lambda x: x.relu())
    hidden = features @ weights["first"][0] + weights["bias"][0]
    for up, bias, down in zip(weights["up"], weights["bias"][1:], weights["down"], strict=True):
        hidden = hidden + rectify(hidden @ up + bias) @ down
    return hidden @ weights["last"] + weights["last_bias"]


def _draw(logits: Floats, rng: np.random.Generator) -> Ints:
    return np.asarray((logits + rng.gumbel(size=logits.shape)).argmax(axis=1))


class Learned:
    """Draws a move, and then a kind of noise and the two sizes for it. `spread` scales the sizes' deviations."""

    def __init__(self, model: Checkpoint, spread: float) -> None:
        self._weights = {name: tensor.astype(np.float32) for name, tensor in model.tensors.items()}
        self._spread = spread * np.exp(self._weights["log_spread"])

    def choose(self, features: Floats, rng: np.random.Generator) -> Action:
        table = outputs(self._weights, features).reshape(-1, len(MOVES), OUTPUTS)
        move = _draw(table[:, :, 0], rng)
        own = table[np.arange(len(move)), move]
        sizes = own[:, -2:] + self._spread[move] * rng.standard_normal((len(move), 2))
        return Action(move, _draw(own[:, 1:-2], rng), sizes)

    def __call__(self, search: Search) -> Action:
        return self.choose(search.features(), search.job.rng)


def teacher(job: Job) -> Search:
    return Search(job, teach)


def ribbo_plus(job: Job, model: Checkpoint) -> Search:
    """The sizes are drawn only in training. Here they are their means."""
    return Search(job, Learned(model, 0.0))
