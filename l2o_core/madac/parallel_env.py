"""The MA-DAC environment behind PettingZoo's parallel API."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from l2o_core.errors import UserError
from l2o_core.madac.episode import AGENTS, HORIZON, Episode
from l2o_core.madac.features import FEATURE_NAMES
from l2o_core.problems.multiobjective import Problem

_PerAgent = dict[str, Any]


class MoeadEnv(ParallelEnv):  # type: ignore[misc]  # PettingZoo ships no types
    """The agents `weights`, `neighbourhood`, `operator` and `scale` configure MOEA/D, one generation a step.

    Each sees `{"observation": the 22 features, "action_mask": ...}` and gets the same triangle reward. A masked
    "adapt" counts as "keep". The episode terminates after `horizon` generations per objective. Infos hold `igd`
    and `best_igd`.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "madac_moead_v0", "render_modes": []}
    render_mode = None

    def __init__(self, problem: str = "DTLZ2_3", horizon: int = HORIZON) -> None:
        self._problem, self._horizon = Problem(problem).name, horizon
        self._rng = np.random.default_rng()
        self.possible_agents = list(AGENTS)
        self.agents: list[str] = []
        self.state_space = spaces.Box(-np.inf, np.inf, (len(FEATURE_NAMES),), np.float32)
        self.action_spaces = {agent: spaces.Discrete(len(choices)) for agent, choices in AGENTS.items()}
        self.observation_spaces = {
            agent: spaces.Dict(observation=self.state_space, action_mask=spaces.MultiBinary(len(choices)))
            for agent, choices in AGENTS.items()
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> np.ndarray:
        return self.episode.state

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[_PerAgent, _PerAgent]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.episode = Episode(self._problem, int(self._rng.integers(2**63)), self._horizon)
        self.agents = list(AGENTS)
        return self._observe()

    def step(self, actions: _PerAgent) -> tuple[_PerAgent, _PerAgent, _PerAgent, _PerAgent, _PerAgent]:
        if not self.agents:
            raise UserError("No episode is running. Call reset() first.")
        if actions.keys() != AGENTS.keys():
            raise UserError(f"Give one action for each of {list(AGENTS)}, not for {list(actions)}.")
        reward = self.episode.step([np.asarray(actions[agent]).item() for agent in AGENTS])
        if self.episode.done:
            self.agents = []
        observations, infos = self._observe()
        rewards, terminations, truncations = (dict.fromkeys(AGENTS, v) for v in (reward, self.episode.done, False))
        return observations, rewards, terminations, truncations, infos

    def _observe(self) -> tuple[_PerAgent, _PerAgent]:
        state = self.state()
        masks = {agent: np.ones(len(choices), np.int8) for agent, choices in AGENTS.items()}
        masks["weights"][1] = self.episode.can_adapt
        observations = {agent: {"observation": state.copy(), "action_mask": masks[agent]} for agent in AGENTS}
        return observations, {a: {"igd": self.episode.igds[-1], "best_igd": self.episode.best_igd} for a in AGENTS}
