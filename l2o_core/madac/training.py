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
from l2o_core.nn.adam import Adam
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.rounds import Resumable


class QTrainer(Resumable[Learner]):
    """A `Trainer` for VDN and DQN. Episodes run on the CPU, and updates on `device`."""

    def __init__(self, settings: Recipe, device: str = "cpu") -> None:
        self.settings, self._device = settings, device
        games = [start(settings, problem, 0) for problem in settings.problems]
        learner = Learner(settings, len(games[0].state)).to(device)
        super().__init__(learner, Adam(learner.online.parameters()))
        lengths = [game.length for game in games]
        most = (settings.steps // min(lengths) + 1) * (settings.decisions or max(lengths))
        self._replay = Replay(settings.buffer or most)
        self.record = {"updates": 0, "times": [], "scores": []}  # each validation's step and mean return

    @property
    def progress(self) -> float:
        return self.done / self.settings.steps

    @property
    def _episodes(self) -> int:
        return len(self._replay.starts) - 1

    def advance(self) -> None:
        settings, before = self.settings, self.done
        policy = QPolicy(self.network.checkpoint())
        for _ in range(settings.episodes_per_round):
            if self.progress < 1:
                self._collect(policy)
        if self._episodes >= settings.warm_up_episodes:
            self._learn(self.done // settings.steps_per_update - before // settings.steps_per_update)
        if settings.validation_problems and self.progress * settings.validations >= len(self.record["scores"]) + 1:
            self._validate()

    def _collect(self, policy: QPolicy) -> None:
        settings = self.settings
        cycle, position = divmod(self._episodes, len(settings.problems))
        problem = str(np.random.default_rng((settings.seed, cycle)).permutation(settings.problems)[position])
        seed = (TRAINING_STREAM, settings.seed, self._episodes)
        episode = start(settings, problem, seed)
        epsilon = float(np.interp(self.done, *np.transpose(settings.epsilon)))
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
        self.done += episode.t

    def _learn(self, updates: int) -> None:
        settings, record = self.settings, self.record
        if settings.standardise_inputs and not record["updates"]:
            self.network.standardise_inputs(self._replay.columns["state"][: len(self._replay)])
        if settings.trace is not None:
            self._refresh_advantages(settings.trace)
        rate = settings.learning_rate * max(0, 1 - settings.anneal * self.progress)
        rng = np.random.default_rng((settings.seed, self._episodes, record["updates"]))
        for _ in range(updates):
            batch = self._replay.sample(settings.batch, settings.whole_episodes, rng)
            batch = {name: column.to(self._device) for name, column in batch.items()}
            self.update(self.network.losses(batch, rng), rate, settings.gradient_limit)
            record["updates"] += 1
            if record["updates"] % settings.target_period == 0:
                self.network.update_target()

    @torch.no_grad()
    def _refresh_advantages(self, trace: float) -> None:
        """Needs every episode in the buffer, each with the same number of decisions."""
        held = {name: column[: len(self._replay)] for name, column in self._replay.columns.items()}
        held["known"] = self.network.team_value(held["state"].to(self._device), held["output"].to(self._device)).cpu()
        rewards, contexts, known, problems = (
            torch.unflatten(held[name], 0, (self._episodes, -1)).numpy()
            for name in ("reward", "context", "known", "problem")
        )
        gains = advantages(rewards, contexts, known, problems[:, 0], trace, self.settings.discount)
        held["advantage"][:] = torch.from_numpy(gains).flatten()

    def _validate(self) -> None:
        settings, policy = self.settings, QPolicy(self.network.checkpoint())
        episodes = (
            start(settings, problem, (VALIDATION_STREAM, settings.seed, run))
            for problem in settings.validation_problems
            for run in range(settings.validation_runs)
        )
        score = float(np.mean([played(episode, policy).total_reward for episode in episodes]))
        self.keep_if_best(score, self.network.online)
        self.record["times"].append(self.done)

    def export(self, best: bool = True) -> Checkpoint:
        """The weights that validated `best`, or else the last."""
        if best:
            self.restore_best(self.network.online)
        policy, record = self.network.checkpoint(), self.record
        validations = list(zip(record["times"], record["scores"], strict=True))
        origin = {"steps": self.done, "updates": record["updates"], "validations": validations}
        lead = {"lead": self.settings.lead} if self.settings.lead else {}
        return Checkpoint(policy.tensors, policy.config | lead, origin)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"replay": (self._replay.columns, self._replay.starts)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._replay.columns, self._replay.starts = state["replay"]
