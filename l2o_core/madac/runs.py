"""The functions behind MA-DAC's cells: one test episode each."""

import numpy as np

from l2o_core.jit import Floats
from l2o_core.madac.episode import ACTION_COUNTS, Episode, Policy
from l2o_core.madac.plus.control import FIXED_ACTION
from l2o_core.madac.plus.episode import PlusEpisode
from l2o_core.madac.policies import Bandits, QPolicy, Static, played, random_actions
from l2o_core.madac.recipes import TEST_STREAM
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.multiobjective import NAMES, Problem
from l2o_core.workbook.cells import Curves, Outcome, significant
from l2o_core.workbook.parameters import MAX_RUNS

PERIODS = 20  # curves keep one value for each twentieth of a run


def _seed(problem: str, seed: int) -> tuple[int, ...]:
    """Every method meets the same initial population for a problem and seed."""
    return TEST_STREAM, NAMES.index(problem), seed


def start(problem: str, seed: int, horizon: int, adaptation: bool) -> Episode:
    return Episode(problem, _seed(problem, seed), horizon, adaptation)


def _front(problem: str, seed: int, f: Floats) -> Curves:
    """Only the first run keeps its solutions."""
    return {} if seed % MAX_RUNS else {"front": (f.T / Problem(problem).front_scale).round(2).tolist()}


def _outcome(episode: Episode, seed: int, keep_choices: bool = False) -> Outcome:
    times = np.arange(PERIODS + 1) * episode.length // PERIODS
    curves: Curves = {"igd": significant(np.minimum.accumulate(episode.igds)[times], 3)}
    curves |= _front(episode.problem.name, seed, episode.moead.f)
    if keep_choices:  # each period's first action, and whether the weights moved during it
        actions = np.array(episode.actions)
        choices = actions[times[:-1]]
        choices[:, 0] = np.maximum.reduceat(actions[:, 0], times[:-1])
        curves["choices"] = np.ravel_multi_index(tuple(choices.T), ACTION_COUNTS).tolist()
    return Outcome({"igd": episode.best_igd, "igd_last": episode.igds[-1]}, curves)


def moead_baseline_run(problem: str, seed: int, horizon: int, children: int) -> Outcome:
    return _outcome(start(problem, seed, horizon, adaptation=False).play_baseline(children), seed)


def moead_bandit_run(problem: str, seed: int, horizon: int, adaptation: bool) -> Outcome:
    return _outcome(start(problem, seed, horizon, adaptation).play(Bandits()), seed)


def moead_random_run(problem: str, seed: int, horizon: int) -> Outcome:
    return _outcome(start(problem, seed, horizon, adaptation=True).play(random_actions), seed)


def moead_trained_run(
    problem: str, seed: int, horizon: int, model: Checkpoint, adaptation: bool = True, late: bool = False
) -> Outcome:
    policy: Policy = QPolicy(model) if model.tensors else Static(model.config["action"], late)
    return _outcome(start(problem, seed, horizon, adaptation).play(policy), seed, keep_choices=bool(model.tensors))


def moead_plus_run(problem: str, seed: int, horizon: int, model: Checkpoint | None = None) -> Outcome:
    """MA-DAC+ is scored on its final answer, not on its best generation."""
    episode = PlusEpisode(problem, _seed(problem, seed), horizon)
    played(episode, QPolicy(model) if model else Static(FIXED_ACTION))
    curves = {"igd": significant(episode.igds, 3), **_front(problem, seed, episode.answer.f)}
    return Outcome({"igd": episode.igds[-1], "igd_last": episode.igds[-1]}, curves)
