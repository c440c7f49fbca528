"""Training POMO and ELG: imitation if the recipe has any, then REINFORCE without the local policy and with it."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from l2o_core.jit import Ints
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.muon import Muon, scheduled
from l2o_core.nn.rounds import Resumable
from l2o_core.routing.elg.network import Network
from l2o_core.routing.elg.recipe import ElgRecipe
from l2o_core.routing.elg.rollout import roll_out
from l2o_core.routing.elg.view import States, View, states_of, view_of
from l2o_core.routing.generator import TRAINING_STREAM, classic
from l2o_core.routing.instance import Instance
from l2o_core.routing.plus.fragments import start, walk
from l2o_core.routing.teachers.labels import completion
from l2o_core.stream import stream_from


def draw_states(
    weights: np.ndarray, doubt: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[Ints, Ints, np.ndarray]:
    """Rollouts, times and weights of `count` choices, whose weighted sum estimates that of all without bias.

    A choice that was nearly certain has nearly no gradient, so choices are drawn in proportion to weight times doubt.
    """
    size = np.abs(weights)[:, None] * doubt
    edges = np.cumsum(size, dtype=float)
    if edges[-1] == 0:
        return np.zeros(count, np.int64), np.ones(count, np.int64), np.zeros(count)
    spacing = edges[-1] / count
    picks = np.searchsorted(edges, (np.arange(count) + rng.uniform(1e-9, 1 - 1e-9)) * spacing)
    rollouts, times = np.divmod(picks, size.shape[1])
    return rollouts, times, weights[rollouts] * spacing / size.flat[picks]


class ElgTrainer(Resumable[Network]):
    """A `Trainer`. Rollouts run on the CPU, and the encoder and the gradient on `device`."""

    def __init__(self, settings: ElgRecipe, device: str = "cpu") -> None:
        self.settings, self._device = settings, device
        network = Network(settings.shape, settings.seed).to(device)
        super().__init__(network, self._new_optimizer(network))
        self.record["labels"] = []  # the teacher's order for each numbered instance

    @property
    def progress(self) -> float:
        return self.done / sum(self.settings.stages)

    def _new_optimizer(self, network: Network) -> Muon:
        return Muon(network.parameters(), 1e-6, only_adam=not self.settings.muon)

    def advance(self) -> None:
        settings, (imitating, alone, together) = self.settings, self.settings.stages
        rng, reinforced = np.random.default_rng((TRAINING_STREAM, settings.seed, 0, self.done)), self.done - imitating
        if reinforced in (0, alone):
            self.optimizer = self._new_optimizer(self.network)
        if reinforced < 0:
            loss, rate = self._imitate(rng), scheduled(settings.imitation_rate, self.done / imitating)
        else:
            loss, rate = self._reinforce(reinforced >= alone, rng), settings.learning_rate
            rate = scheduled(rate, reinforced / (alone + together)) if settings.muon else rate
        self.update(loss, rate)
        self.done += 1

    def _view(self, instance: Instance) -> View:
        return view_of(instance, self.settings.shape.local or self.settings.shape.penalty, "none")

    def _stacked(self, arrays: Any) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(self._device)

    def _log_probabilities(self, encoded: tuple[Tensor, ...], states: list[States], local: bool) -> Tensor:
        return self.network.log_probabilities(
            encoded, [self._stacked(field) for field in zip(*states, strict=True)], local
        )

    def _numbered(self, number: int) -> Instance:
        settings = self.settings
        return classic(
            settings.shape.kind, settings.size, np.random.default_rng((TRAINING_STREAM, settings.seed, 1, number))
        )

    def _imitate(self, rng: np.random.Generator) -> Tensor:
        """Cross-entropy along the teacher's routes, in any order and direction. A route may begin at either end."""
        settings, views, states, targets = self.settings, [], [], []
        labels = self.record["labels"]
        while len(labels) * settings.reuse < (self.done + settings.stages[0] / 20) * settings.batch:
            state, rows = start(self._numbered(len(labels)))
            labels.append(rows[walk(completion(state, settings.effort, rng), len(rows))].tolist())
        for number in rng.integers(len(labels), size=settings.batch):
            view, order = self._view(self._numbered(number)).turned(int(rng.integers(8))), np.array(labels[number])
            pieces = (
                np.split(order, np.flatnonzero(order == 0)[1:])
                if view.capacity
                else [np.roll(order, rng.integers(len(order)))]
            )
            tour = np.concatenate(
                [np.r_[pieces[i][0], pieces[i][1:][:: rng.choice([-1, 1])]] for i in rng.permutation(len(pieces))]
            )
            times = 1 + np.resize(rng.permutation(len(tour) - 1), settings.size * 5 // 4)
            target = np.eye(len(view.xy), dtype=bool)[tour[times]]
            if view.capacity:
                beside_depot = tour[(np.roll(tour, 1) == 0) | (np.roll(tour, -1) == 0)]
                target[np.ix_(tour[times - 1] == 0, beside_depot)] = True
            views.append(view)
            states.append(states_of(view, settings.shape.neighbours, tour[None].astype(np.int32), 0 * times, times))
            targets.append(target)
        encoded = self.network.encode(self._stacked([view.inputs() for view in views]))
        return (
            -self._log_probabilities(encoded, states, False)
            .where(self._stacked(targets), -1e30)
            .logsumexp(dim=2)
            .mean()
        )

    def _reinforce(self, local: bool, rng: np.random.Generator) -> Tensor:
        """The mean of -(A_j / max A) log pi(rollout j), where A is the instance's mean length less the rollout's."""
        settings, shape = self.settings, self.settings.shape
        instances = [classic(shape.kind, settings.size, rng) for _ in range(settings.batch)]
        views, stream = [self._view(instance) for instance in instances], stream_from(rng)
        encoded = self.network.encode(self._stacked([view.inputs() for view in views]))
        states, choices, weights = [], [], []
        for view, decoder in zip(views, self.network.decoders(encoded, local), strict=True):
            starts = (view.capacity > 0) + rng.permutation(settings.size)[: settings.starts]
            tours, chances = roll_out(decoder, view, starts, True, stream)
            points = (view.xy @ np.array([1, 1j], np.complex64))[tours]
            lengths = np.abs(points - np.roll(points, 1, axis=1)).sum(axis=1, dtype=float)
            advantage = (lengths.mean() - lengths) / max(lengths.mean() - lengths.min(), 1e-4) / len(starts)
            rollouts, times, weight = draw_states(advantage, (1 - chances).clip(0), settings.states, rng)
            states.append(states_of(view, shape.neighbours, tours, rollouts, times))
            choices.append(tours[rollouts, times, None].astype(np.int64))
            weights.append(weight.astype(np.float32))
        chosen = self._log_probabilities(encoded, states, local).gather(2, self._stacked(choices))[..., 0]
        return -(chosen * self._stacked(weights)).sum() / settings.batch

    def export(self) -> Checkpoint:
        settings = self.settings
        instances = len(self.record["labels"]) + max(0, self.done - settings.stages[0]) * settings.batch
        return replace(self.network.checkpoint(), origin={"updates": self.done, "instances": instances})
