"""Training a Q-policy: play episodes with exploration, learn from the buffer, and now and then validate."""

from typing import Any

import numpy as np
import torch

from l2o_core.madac.advantages import advantages
from l2o_core.madac.games import start
from l2o_core.madac.learner import Learner
from l2o_core.madac.policies import QPolicy, played
from l2o_core.madac.recipes import TRAINING_STREAM, VALIDATION_STREAM, Recipe
from l2o_core.madac.replay import Replay, transitions
from l2o_core.nn.checkpoints import Checkpoint


class QTrainer:
    """A `Trainer` for VDN and DQN. Episodes run on the CPU, and updates on `device`."""

    def __init__(self, settings: Recipe, device: str = "cpu") -> None:
        self.settings, self._device = settings, device
        games = [start(settings, problem, 0) for problem in settings.problems]
        self._learner = Learner(settings, len(games[0].state)).to(device)
        self._optimizer = torch.optim.Adam(self._learner.online.parameters(), settings.learning_rate, fused=True)
        lengths = [game.length for game in games]
        most = (settings.steps // min(lengths) + 1) * (settings.decisions or max(lengths))
        self._replay = Replay(settings.buffer or most)
        self._steps = self._updates = 0
        self._validations: list[tuple[int, float]] = []  # step and mean return
        self._best: dict[str, torch.Tensor] = {}

    @property
    def progress(self) -> float:
        return self._steps / self.settings.steps

    @property
    def _episodes(self) -> int:
        return len(self._replay.starts) - 1

    def advance(self) -> None:
        settings, before = self.settings, self._steps
        policy = QPolicy(self._learner.checkpoint())
        for _ in range(settings.episodes_per_round):
            if self.progress < 1:
                self._collect(policy)
        if self._episodes >= settings.warm_up_episodes:
            self._learn(self._steps // settings.steps_per_update - before // settings.steps_per_update)
        if settings.validation_problems and self.progress * settings.validations >= len(self._validations) + 1:
            self._validate()

    def _collect(self, policy: QPolicy) -> None:
        settings = self.settings
        cycle, position = divmod(self._episodes, len(settings.problems))
        problem = str(np.random.default_rng((settings.seed, cycle)).permutation(settings.problems)[position])
        seed = (TRAINING_STREAM, settings.seed, self._episodes)
        episode = start(settings, problem, seed)
        epsilon = float(np.interp(self._steps, *np.transpose(settings.epsilon)))
        states, contexts, can_adapt, outputs, rewards = [], [], [], [], []
        while not (episode.done or (settings.stop_on_stagnation and episode.stagnation > episode.length / 10)):
            states.append(episode.state)
            if settings.trace is not None:
                contexts.append([*episode.context(), epsilon])
            can_adapt.append(episode.can_adapt)
            outputs.append(policy.best_outputs(states[-1], can_adapt[-1]))
            for head, allowed in enumerate(policy.allowed[int(can_adapt[-1])]):
                if episode.rng.random() < epsilon:
                    outputs[-1][head] = np.flatnonzero(allowed)[episode.rng.integers(np.count_nonzero(allowed))]
            rewards.append(episode.step(policy.action(outputs[-1])))
            while policy.holds(episode) and not episode.done:
                rewards[-1] += episode.step(episode.actions[-1])
        rows = transitions(states, can_adapt, outputs, rewards, settings.discount, settings.lookahead)
        if contexts:
            rows["context"] = torch.from_numpy(np.array(contexts))
            rows["problem"] = torch.full((len(rewards),), settings.problems.index(problem))
            rows["advantage"] = torch.zeros(len(rewards))
        self._replay.add(rows)
        self._steps += episode.t

    def _learn(self, updates: int) -> None:
        settings = self.settings
        if settings.standardise_inputs and not self._updates:
            self._learner.standardise_inputs(self._replay.columns["state"][: len(self._replay)])
        if settings.trace is not None:
            self._refresh_advantages(settings.trace)
        if settings.anneal:
            self._optimizer.param_groups[0]["lr"] = settings.learning_rate * max(0, 1 - self.progress)
        rng = np.random.default_rng((settings.seed, self._episodes, self._updates))
        for _ in range(updates):
            batch = self._replay.sample(settings.batch, settings.whole_episodes, rng)
            self._optimizer.zero_grad()
            batch = {name: column.to(self._device) for name, column in batch.items()}
            torch.autograd.backward(self._learner.loss(batch, rng))
            if settings.gradient_limit:
                torch.nn.utils.clip_grad_norm_(self._learner.online.parameters(), settings.gradient_limit)
            self._optimizer.step()
            self._updates += 1
            if self._updates % settings.target_period == 0:
                self._learner.update_target()

    @torch.no_grad()
    def _refresh_advantages(self, trace: float) -> None:
        """Needs every episode in the buffer, each with the same number of decisions."""
        held = {name: column[: len(self._replay)] for name, column in self._replay.columns.items()}
        held["known"] = self._learner.team_value(held["state"].to(self._device), held["output"].to(self._device)).cpu()
        rewards, contexts, known, problems = (
            torch.unflatten(held[name], 0, (self._episodes, -1)).numpy()
            for name in ("reward", "context", "known", "problem")
        )
        gains = advantages(rewards, contexts, known, problems[:, 0], trace, self.settings.discount)
        held["advantage"][:] = torch.from_numpy(gains).flatten()

    def _validate(self) -> None:
        settings, checkpoint = self.settings, self._learner.checkpoint()
        policy = QPolicy(checkpoint)
        episodes = (
            start(settings, problem, (VALIDATION_STREAM, settings.seed, run))
            for problem in settings.validation_problems
            for run in range(settings.validation_runs)
        )
        score = float(np.mean([played(episode, policy).total_reward for episode in episodes]))
        if all(score > earlier for _, earlier in self._validations):
            self._best = {name: torch.from_numpy(tensor) for name, tensor in checkpoint.tensors.items()}
        self._validations.append((self._steps, score))

    def export(self, best: bool = True) -> Checkpoint:
        """The weights that validated `best`, or else the last."""
        last = self._learner.checkpoint()
        tensors = {name: tensor.numpy() for name, tensor in self._best.items() if best} or last.tensors
        origin = {"steps": self._steps, "updates": self._updates, "validations": self._validations}
        lead = {"lead": self.settings.lead} if self.settings.lead else {}
        return Checkpoint(tensors, last.config | lead, origin)

    def state_dict(self) -> dict[str, Any]:
        return {
            "learner": self._learner.state_dict(),
            "optimizer": self._optimizer.state_dict(),
            "replay": (self._replay.columns, self._replay.starts),
            "record": (self._steps, self._updates, self._validations, self._best),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._learner.load_state_dict(state["learner"])
        self._optimizer.load_state_dict(state["optimizer"])
        self._replay.columns, self._replay.starts = state["replay"]
        self._steps, self._updates, self._validations, self._best = state["record"]
