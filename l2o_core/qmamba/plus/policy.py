"""Q-Mamba+ at work, without torch. It sees costs only through comparisons, so it needs no optimum and no scale."""

import math

import numpy as np

from l2o_core.jit import Floats, Ints, kernel
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.scan import Recurrence, layer
from l2o_core.qmamba.algorithms import BINS, Algorithm
from l2o_core.qmamba.breeding import ranked
from l2o_core.qmamba.population import Population

DECISIONS = 20  # at least, in a run that is long enough
_OF_RUN, _OF_GROUP = 7, 9  # features


def feature_count(algorithm: Algorithm) -> int:
    return _OF_RUN + _OF_GROUP * len(algorithm.groups) + len(algorithm.counts)


@kernel
def _describe(x: Floats, f: Floats, best_cost: float, memory: Floats, features: Floats) -> None:
    """One group's shape, and its change since `memory`, which holds its centre, its log radius and its best cost."""
    (n, d), order = x.shape, ranked(f)
    centred, variances, moved = np.empty((n, d)), np.zeros(d), 0.0
    for k in range(d):
        centre = 0.0
        for i in range(n):
            centre += x[i, k] / n
        for i in range(n):
            centred[i, k] = x[i, k] - centre
            variances[k] += centred[i, k] ** 2 / n
        moved += (centre - memory[k]) ** 2 / d
        memory[k] = centre
    radius = math.sqrt(variances.sum() / d) + 1e-12
    slope = ahead = linked = 0.0
    for rank, i in enumerate(order):
        away = 0.0
        for k in range(d):
            away += centred[i, k] ** 2 / d
        slope += (2 * rank / (n - 1) - 1) * math.sqrt(away) / (radius * n)
        ahead += (f[i] < memory[d + 1]) / n
    for k in range(d):  # the squared correlations of each coordinate with the next four
        for other in range(k + 1, k + 5):
            product = 0.0
            for i in range(n):
                product += centred[i, k] * centred[i, other % d] / n
            linked += product**2 / (variances[k] * variances[other % d] + 1e-100) / (4 * d)
    features[0], features[1] = math.log10(radius) / 3, math.tanh(math.log(radius) - memory[d])
    features[2], features[3] = math.tanh(math.sqrt(moved) / radius), 2 * math.sqrt(ahead)
    features[4], features[5], features[6] = 10 * slope, 3 * (math.sqrt(linked) - n**-0.5), f[order[0]] <= best_cost
    memory[d], memory[d + 1] = math.log(radius), f[order[0]]


def decision_period(hold: int, length: int) -> int:
    return min(hold, math.ceil(length / DECISIONS))


class PlusPolicy:
    """A token is one decision, which then stands for a few generations. It draws bins if it has a generator."""

    def __init__(self, checkpoint: Checkpoint, rng: np.random.Generator | None = None) -> None:
        tensors, self._hold, self._rng = checkpoint.tensors, checkpoint.config["hold"], rng
        self._block = Recurrence(tensors, "mamba.")
        self._layers = [layer(tensors, name) for name in ("embed", "hidden", "head")]
        self.tokens: list[Floats] = []
        self.choices: list[Ints] = []

    def _start(self, p: Population) -> None:
        self._memory = np.zeros((len(p.algorithm.groups), p.dimension + 2))
        self._memory[:, -1] = p.best_cost
        self._tally, self._leans, self._gains = np.zeros(len(p.f)), np.zeros(2), 0
        self._bins, self._period = p.algorithm.counts // 2, decision_period(self._hold, p.length)

    def _token(self, p: Population) -> Floats:
        sizes, low = p.sizes_at(min(p.t, p.length)), 0
        groups, wins = np.empty((len(sizes), _OF_GROUP)), self._tally.sum()
        for g, high in enumerate(sizes.cumsum().tolist()):
            _describe(p.x[low:high], p.f[low:high], p.best_cost, self._memory[g], groups[g])
            groups[g, 7:] = (
                3 * math.sqrt(self._tally[low:high].sum() / (sizes[g] * self._period)),
                math.log(sizes[g] / 30),
            )
            low = high
        clock = [2 * p.t / p.length - 1, math.log(min(p.stagnation, 500) + 1) / 3, 2 * self._gains / self._period]
        sizing = [math.log(min(p.dimension, 100) / 12), math.log(min(max(p.length, 100), 1000) / 400)]
        leans = self._leans / math.sqrt(wins + 1)  # whether larger F and Cr did better, in about standard errors
        token = np.concatenate([clock, sizing, leans, groups.ravel(), 2 * self._bins / (p.algorithm.counts - 1) - 1])
        self._tally[:], self._leans[:], self._gains = 0, 0, 0
        return token.clip(-4, 4).astype(np.float32)

    def __call__(self, p: Population) -> Ints:
        if p.t:
            self._tally[: len(p.successes)] += p.successes
            self._leans += p.successes @ p.jitter[: len(p.successes)]
            self._gains += not p.stagnation
        else:
            self._start(p)
        if p.t % self._period == 0:
            (embed, hidden, head), token = self._layers, self._token(p)
            h = np.tanh(token @ embed[:-1] + embed[-1])
            h = np.tanh((h + self._block(h)) @ hidden[:-1] + hidden[-1])
            logits = (h @ head[:-1] + head[-1]).reshape(-1, BINS)
            noise = self._rng.gumbel(size=logits.shape) if self._rng else 0
            self._bins = np.where(p.algorithm.valid, logits + noise, -np.inf).argmax(axis=1)
            if self._rng:
                self.tokens.append(token)
                self.choices.append(self._bins)
        return self._bins
