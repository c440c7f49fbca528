"""Neuroevolution: the weights of a small policy for a MuJoCo task are a point, and minus its return is the cost."""

import math

import gymnasium
import mujoco
import numpy as np

from l2o_core.jit import Floats

TASKS = ("InvertedDoublePendulum", "HalfCheetah", "Pusher", "Ant")
HIDDEN = 64
_WEIGHT = 0.1 / 5  # points are in [-5, 5], and weights in [-0.1, 0.1]


class Control:
    """Every rollout starts from reset seed 1 and lasts `steps`, even if the task would have ended it."""

    def __init__(self, task: str, steps: int) -> None:
        options = {"include_cfrc_ext_in_observation": False} if task == "Ant" else {}
        mujoco.set_mju_user_warning(lambda _: None)  # or loading writes a log file, about a deprecated attribute
        self._env, self._steps = gymnasium.make(f"{task}-v5", **options).unwrapped, steps
        mujoco.set_mju_user_warning(None)
        inputs, outputs = (
            math.prod(space.shape or ()) for space in (self._env.observation_space, self._env.action_space)
        )
        self._reach, self._ends = 2 if task == "Pusher" else 1, np.cumsum([inputs * HIDDEN, HIDDEN, HIDDEN * outputs])
        self.dimension = int(self._ends[-1] + outputs)

    def _cost(self, point: Floats) -> float:
        first, first_bias, second, second_bias = np.split(_WEIGHT * point, self._ends)
        first, second = first.reshape(-1, HIDDEN), second.reshape(HIDDEN, -1)
        (seen, _), cost = self._env.reset(seed=1), 0.0
        for _step in range(self._steps):
            action = self._reach * np.tanh(np.maximum(seen @ first + first_bias, 0) @ second + second_bias)
            seen, reward, *_rest = self._env.step(action)
            cost -= float(reward)
        return cost

    def __call__(self, points: Floats) -> Floats:
        return np.array([self._cost(point) for point in points])
