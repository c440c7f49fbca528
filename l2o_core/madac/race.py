"""Choosing the best static setting: a race among all 128 on the training problems."""

from typing import Any

import numpy as np

from l2o_core.madac.episode import JOINT_ACTIONS, Episode
from l2o_core.madac.policies import Static
from l2o_core.madac.recipes import VALIDATION_STREAM, RaceRecipe
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.multiobjective import Problem


class Race:
    """A `Trainer`. Each stage brings the leaders up to a number of runs; the lowest geometric-mean IGD leads."""

    def __init__(self, settings: RaceRecipe) -> None:
        self.settings = settings
        self._igds: list[list[list[float]]] = [[] for _ in JOINT_ACTIONS]  # [setting][run][problem]
        self._alive, self._stage = list(range(len(JOINT_ACTIONS))), 0

    @property
    def progress(self) -> float:
        return self._stage / len(self.settings.stages)

    def _score(self, setting: int) -> float:
        return float(np.exp(np.log(np.mean(self._igds[setting], axis=0)).mean()))

    def advance(self) -> None:
        settings = self.settings
        runs, survivors = settings.stages[self._stage]
        behind = min(self._alive, key=lambda setting: len(self._igds[setting]))
        action, run = JOINT_ACTIONS[behind], len(self._igds[behind])
        if run < runs:
            seed = (VALIDATION_STREAM, settings.seed, run)
            episodes = (Episode(name, seed, settings.horizon, bool(action[0])) for name in settings.problems)
            self._igds[behind].append([episode.play(Static(action)).best_igd for episode in episodes])
        else:
            self._alive = sorted(self._alive, key=self._score)[:survivors]
            self._stage += 1

    def export(self) -> Checkpoint:
        length = self.settings.horizon * sum(Problem(name).n_obj for name in self.settings.problems)
        return Checkpoint({}, {"action": JOINT_ACTIONS[self._alive[0]]}, {"steps": sum(map(len, self._igds)) * length})

    def state_dict(self) -> dict[str, Any]:
        return {"record": (self._igds, self._alive, self._stage)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._igds, self._alive, self._stage = state["record"]
