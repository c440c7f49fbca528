"""The functions behind MA-DAC's cells: one test episode each."""

import numpy as np

from l2o_core.madac.episode import ACTION_COUNTS, Episode, Policy
from l2o_core.madac.policies import Bandits, QPolicy, Static, random_actions
from l2o_core.madac.recipes import TEST_STREAM
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.multiobjective import NAMES
from l2o_core.workbook.cells import Curves, Outcome, significant
from l2o_core.workbook.parameters import MAX_RUNS

PERIODS = 20  # curves keep one value for each twentieth of a run


def _start(problem: str, seed: int, horizon: int, adaptation: bool) -> Episode:
    """Every method meets the same initial population for a problem and seed."""
    return Episode(problem, (TEST_STREAM, NAMES.index(problem), seed), horizon, adaptation)


def _outcome(episode: Episode, seed: int, keep_choices: bool = False) -> Outcome:
    times = np.arange(PERIODS + 1) * episode.length // PERIODS
    curves: Curves = {"igd": significant(np.minimum.accumulate(episode.igds)[times], 3)}
    if seed % MAX_RUNS == 0:
        curves["front"] = (episode.moead.f.T / episode.problem.front_scale).round(2).tolist()
    if keep_choices:  # each period's first action, and whether the weights moved during it
        actions = np.array(episode.actions)
        choices = actions[times[:-1]]
        choices[:, 0] = np.maximum.reduceat(actions[:, 0], times[:-1])
        curves["choices"] = np.ravel_multi_index(tuple(choices.T), ACTION_COUNTS).tolist()
    return Outcome({"igd": episode.best_igd, "igd_last": episode.igds[-1]}, curves)


def moead_baseline_run(problem: str, seed: int, horizon: int, children: int) -> Outcome:
    return _outcome(_start(problem, seed, horizon, adaptation=False).play_baseline(children), seed)


def moead_bandit_run(problem: str, seed: int, horizon: int, adaptation: bool) -> Outcome:
    return _outcome(_start(problem, seed, horizon, adaptation).play(Bandits()), seed)


def moead_random_run(problem: str, seed: int, horizon: int) -> Outcome:
    return _outcome(_start(problem, seed, horizon, adaptation=True).play(random_actions), seed)


def moead_trained_run(problem: str, seed: int, horizon: int, model: Checkpoint, adaptation: bool = True) -> Outcome:
    policy: Policy = QPolicy(model) if model.tensors else Static(model.config["action"])
    return _outcome(_start(problem, seed, horizon, adaptation).play(policy), seed, keep_choices=bool(model.tensors))
