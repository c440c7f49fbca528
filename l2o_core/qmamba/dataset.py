"""The exploration-and-exploitation data set. It is collected as a training is run, so that it resumes and is shared."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from l2o_core.jit import Ints
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.qmamba.episode import Episode, random_actions
from l2o_core.qmamba.lockstep import Controller, each, play, training_episodes
from l2o_core.qmamba.online import Sampler
from l2o_core.qmamba.recipes import DATA_STREAM, DataRecipe

_COLUMNS = ("states", "bins", "rewards")


def recorded(episodes: Sequence[Episode], controller: Controller) -> list[torch.Tensor]:
    """States [episode, generation, 9], bins [episode, generation, action] and rewards [episode, generation]."""
    states = []

    def watching(episodes: Sequence[Episode]) -> Ints:
        states.append([episode.state for episode in episodes])
        return controller(episodes)

    costs = np.array([episode.costs for episode in play(episodes, watching)])
    bins, rewards = np.array([e.actions for e in episodes], np.uint8), -np.diff(costs) / costs[:, :1]
    return [torch.from_numpy(part) for part in (np.swapaxes(states, 0, 1), bins, rewards.astype(np.float32))]


class Collector:
    """A `Trainer` whose tensors are trajectories [source, trajectory, ...]: the teachers', then random control's."""

    def __init__(self, settings: DataRecipe, teachers: Callable[[], Sequence[Checkpoint]]) -> None:
        self.settings, self._teachers = settings, teachers
        self._rounds: list[list[torch.Tensor]] = []

    @property
    def progress(self) -> float:
        return len(self._rounds) / self.settings.rounds

    def advance(self) -> None:
        settings, controllers = self.settings, list[Controller](map(Sampler.of, self._teachers()))
        seed = (DATA_STREAM, settings.seed, len(self._rounds))
        batches = [
            recorded(training_episodes(settings.setting, 1, *seed, i), controller)
            for i, controller in enumerate(controllers + [each(lambda: random_actions)] * len(controllers))
        ]
        self._rounds.append([torch.cat(column).unflatten(0, (2, -1)) for column in zip(*batches, strict=True)])

    def state_dict(self) -> dict[str, Any]:
        return {"rounds": self._rounds}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._rounds = state["rounds"]

    def export(self) -> Checkpoint:
        columns = [torch.cat(column, dim=1).numpy() for column in zip(*self._rounds, strict=True)]
        return Checkpoint(dict(zip(_COLUMNS, columns, strict=True)), {}, {})


def mixed(data: Checkpoint, count: int, share: float) -> list[torch.Tensor]:
    """`count` trajectories, of which a `share` are the teachers'."""
    taught = round(count * share)
    columns = [data.tensors[name] for name in _COLUMNS]
    return [torch.from_numpy(np.concatenate([both[0, :taught], both[1, : count - taught]])) for both in columns]
