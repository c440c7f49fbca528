"""Which learner suits Sigmoid? A cell trains one team and tests it. The grid, its exhibits and its claims."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from l2o_core.madac import recipes
from l2o_core.madac.policies import QPolicy, played
from l2o_core.madac.sigmoid import PROBLEMS, SigmoidEpisode, expected_returns
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.workbook.cells import Cell, Outcome, Runs, significant
from l2o_core.workbook.claims import Claim, require
from l2o_core.workbook.parameters import GridParameters
from l2o_core.workbook.plots import PALETTE, Picture, band, picture
from l2o_core.workbook.statistics import Estimate, mean_interval, unpaired_interval
from l2o_core.workbook.tables import Table

LEARNERS = ("VDN", "IQL", "QMIX")
_TUNED = " (tuned)"
_STEPS = {"smoke": 400, "quick": 40_000, "full": math.inf, "paper": math.inf}
_TESTS = {"smoke": 10, "quick": 200, "full": 1000, "paper": 1000}
# Trainings under the published recipe, and under the tuned one, which is seven times shorter.
_RUNS = {"smoke": (1, 1), "quick": (1, 1), "full": (1, 4), "paper": (5, 5)}


def _recipe(problem: str, method: str) -> recipes.Recipe:
    make = recipes.tuned_sigmoid if method.endswith(_TUNED) else recipes.published_sigmoid
    return make(problem, method.removesuffix(_TUNED))


def sigmoid_run(problem: str, seed: int, learner: str, steps: int, tests: int) -> Outcome:
    """The last weights play fresh episodes. The curve is from other episodes, played while training."""
    from threadpoolctl import threadpool_limits

    from l2o_core.madac.training import QTrainer

    recipe = recipes.shortened(_recipe(problem, learner), steps)
    trainer = QTrainer(replace(recipe, seed=recipe.seed + seed))
    with threadpool_limits(1):
        while trainer.progress < 1:
            trainer.advance()
    model = trainer.export(best=False)
    episodes, policy = [SigmoidEpisode(problem, (recipes.TEST_STREAM, test)) for test in range(tests)], QPolicy(model)
    optimal = sum(episode.context()[0] for episode in episodes)
    earned = sum(played(episode, policy).total_reward for episode in episodes)
    times, returns = zip(*model.origin["validations"], strict=True)
    metrics = {"return": earned / tests, "optimal_percent": 100 * earned / optimal}
    return Outcome(metrics, {"steps": list(times), "return": significant(returns, 3)})


class SigmoidParameters(GridParameters):
    columns = (*LEARNERS, *(name + _TUNED for name in LEARNERS))
    everything = tuple(PROBLEMS)
    fewer: ClassVar = {"quick": ("Sigmoid_5",)}

    def grid(self, models: Mapping[str, Checkpoint] | None = None, prefix: str = "") -> list[Cell]:
        cells = []
        for problem, method in self.pairs():
            steps = min(_STEPS[self.profile], _recipe(problem, method).steps)
            settings = {"learner": method, "steps": steps, "tests": _TESTS[self.profile]}
            seeds = self.seeds(_RUNS[self.profile][method.endswith(_TUNED)])
            cells += [Cell(problem, method, seed, sigmoid_run, settings) for seed in seeds]
        return cells


def table(runs: Runs) -> Table:
    rows = []
    for problem in runs.problems:
        for method in runs.methods:
            returns, shares = (runs.values(method, metric, [problem])[0] for metric in ("return", "optimal_percent"))
            rows.append((problem, method, len(shares), returns.mean(), shares.mean(), shares.min(), shares.max()))
    columns = ["problem", "learner", "trainings", "return", "% of optimal", "worst training", "best training"]
    return Table.of(pd.DataFrame(rows, columns=columns), ".2f")


def figure(runs: Runs) -> Picture:
    """A row for each problem; the published recipe on the left and the tuned one on the right."""
    panels = [(problem, suffix) for problem in runs.problems for suffix in ("", _TUNED)]
    with picture("Return of the greedy team while it trains", len(panels), 2, size=(4, 2.3)) as drawn:
        for (problem, suffix), panel in zip(panels, drawn.panels, strict=True):
            for learner, colour in zip(LEARNERS, PALETTE, strict=False):
                if (method := learner + suffix) in runs.methods:
                    thousands = runs.curves(problem, method, "steps")[0] / 1000
                    band(panel, thousands, runs.curves(problem, method, "return"), learner, colour, "-")
            for (name, value), line in zip(expected_returns(PROBLEMS[problem]).items(), (":", "--"), strict=True):
                panel.axhline(value, color="0.3", linestyle=line, linewidth=1, label=name)
            recipe = "tuned" if suffix else "published"
            panel.set(title=f"{problem}, {recipe} recipe", xlabel="thousands of steps", ylabel="return", xlim=(0, None))
        drawn.legend()
    return drawn


def claims(runs: Runs) -> list[Claim]:
    def shares(problem: str, method: str) -> np.ndarray:
        own = runs.only([cell for cell in runs.cells if cell.method == method])
        return np.asarray(require(own, [method], [problem]).values(method, "optimal_percent", [problem])[0])

    def lead(problem: str, method: str, rival: str) -> Estimate:
        return unpaired_interval(shares(problem, rival + _TUNED), shares(problem, method + _TUNED))

    def solves() -> Estimate:
        return max(mean_interval(shares("Sigmoid_5", learner + _TUNED)) for learner in LEARNERS)

    return [
        Claim("The best learner, tuned, solves 5-D Sigmoid", "% of the optimal return", ">=", 90, solves),
        *(
            Claim(
                f"On {problem}, tuned, {method} beats {rival}",
                f"{rival}'s lead in % of the optimal return",
                "<",
                0,
                partial(lead, problem, method, rival),
            )
            for problem in PROBLEMS
            for method, rival in (("VDN", "IQL"), ("QMIX", "IQL"), ("VDN", "QMIX"))
        ),
    ]
