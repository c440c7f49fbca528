"""The replay buffer."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from l2o_core.jit import Floats, Ints

Transitions = dict[str, Tensor]


def transitions(
    states: Sequence[Floats],
    can_adapt: Sequence[bool],
    outputs: Sequence[Ints],
    rewards: Sequence[float],
    discount: float,
    lookahead: int,
) -> Transitions:
    """One episode's n-step transitions, a row per decision. Nothing is earned after the last one."""
    n = len(rewards)
    later = np.arange(n) + lookahead
    columns = {
        "state": np.array(states),
        "output": np.array(outputs, np.uint8),
        "reward": np.convolve(rewards, discount ** np.arange(lookahead)[::-1])[lookahead - 1 :].astype(np.float32),
        "can_adapt": np.array(can_adapt),
        "ahead": (later.clip(max=n - 1) - np.arange(n)).astype(np.int32),  # rows to the next state
        "discount": np.where(later < n, discount**lookahead, 0).astype(np.float32),
    }
    return {name: torch.from_numpy(column) for name, column in columns.items()}


class Replay:
    """The latest `capacity` transitions, and where each episode among them starts."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self.columns: Transitions = {}
        self.starts = [0]  # and, last, the number of transitions ever added

    def add(self, episode: Transitions) -> None:
        rows = torch.arange(self.starts[-1], self.starts[-1] + len(episode["reward"]))
        for name, column in episode.items():
            if name not in self.columns:
                self.columns[name] = column.new_zeros(self._capacity, *column.shape[1:])
            self.columns[name][rows % self._capacity] = column
        self.starts.append(self.starts[-1] + len(rows))

    def __len__(self) -> int:
        return min(self.starts[-1], self._capacity)

    def sample(self, size: int, whole_episodes: bool, rng: np.random.Generator) -> Transitions:
        if whole_episodes:
            oldest = np.searchsorted(self.starts, self.starts[-1] - self._capacity)
            chosen = rng.permutation(np.arange(oldest, len(self.starts) - 1))[:size]
            rows = np.concatenate([np.arange(self.starts[i], self.starts[i + 1]) for i in chosen]) % self._capacity
        else:
            rows = rng.integers(len(self), size=size)
        return self.take(torch.from_numpy(rows))

    def take(self, rows: Tensor) -> Transitions:
        """These rows, with their `next_state` and `next_can_adapt`."""
        batch = {name: column.index_select(0, rows) for name, column in self.columns.items()}
        later = (rows + batch["ahead"]) % self._capacity
        return batch | {f"next_{name}": self.columns[name].index_select(0, later) for name in ("state", "can_adapt")}
