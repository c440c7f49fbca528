"""The trained models by name: shipped, or trained at a profile's budget."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from l2o_core.errors import require_known
from l2o_core.madac import recipes
from l2o_core.madac.episode import HORIZON, describe
from l2o_core.madac.recipes import RaceRecipe, Recipe
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.paths import WEIGHTS
from l2o_core.problems.multiobjective import OBJECTIVE_COUNTS
from l2o_core.workbook.book import Book
from l2o_core.workbook.output import output_folder
from l2o_core.workbook.parameters import Parameters
from l2o_core.workbook.tables import Table

_MAKERS: dict[str, Callable[[int], Recipe | RaceRecipe]] = {
    "madac": recipes.tuned_vdn,
    "madac-published": recipes.published_vdn,
    "dqn": partial(recipes.dqn, adaptation=False),
    "dqn-adaptive": partial(recipes.dqn, adaptation=True),
    "static": lambda m: RaceRecipe(recipes.training_problems(m)),
}


def model_name(kind: str, m: int) -> str:
    """Such as `madac-5`, the tuned policy for five objectives."""
    return f"{kind}-{m}"


RECIPES = {model_name(name, m): make(m) for name, make in _MAKERS.items() for m in OBJECTIVE_COUNTS}
HORIZONS = {"smoke": 10, "quick": HORIZON, "full": HORIZON, "paper": HORIZON}
_MOST_STEPS = {"smoke": 2_000, "quick": 40_000, "full": math.inf, "paper": Recipe.steps}
_SHORT_RACES = {"smoke": ((1, 2), (2, 1)), "quick": ((1, 8), (4, 1))}


def recipe_for(name: str, profile: str, seed: int = 0) -> Recipe | RaceRecipe:
    """The model's recipe, with every schedule shrunk to the profile's budget."""
    require_known("model", name, sorted(RECIPES))
    recipe = replace(RECIPES[name], seed=RECIPES[name].seed + seed, horizon=HORIZONS[profile])
    if isinstance(recipe, RaceRecipe):
        return replace(recipe, stages=_SHORT_RACES.get(profile, recipe.stages))
    share = min(1, _MOST_STEPS[profile] / recipe.steps)
    return replace(
        recipe,
        steps=round(recipe.steps * share),
        steps_per_update=recipe.steps_per_update * recipe.horizon // HORIZON,
        epsilon=tuple((round(step * share), value) for step, value in recipe.epsilon),
        warm_up_episodes=math.ceil(recipe.warm_up_episodes * share),
        target_period=math.ceil(recipe.target_period * share),
        validation_runs=math.ceil(recipe.validation_runs * share),
    )


def train(name: str, parameters: Parameters, minutes: float = math.inf, device: str = "cpu") -> Path | None:
    """Train or resume one model in the output folder. Returns its file, or None if time ran out."""
    recipe = recipe_for(name, parameters.profile, parameters.seed)
    # These import torch, which running a trained policy does not need.
    from l2o_core.madac.race import Race
    from l2o_core.madac.training import QTrainer
    from l2o_core.nn import loop

    loop.require_device(device)
    trainer = Race(recipe) if isinstance(recipe, RaceRecipe) else QTrainer(recipe, device)
    return loop.train(trainer, name, output_folder(parameters) / "training", minutes, parameters.fresh)


def shipped(name: str) -> Checkpoint:
    require_known("model", name, sorted(RECIPES))
    return Checkpoint.load(WEIGHTS / f"{name}.safetensors")


def obtain(book: Book, names: Iterable[str]) -> dict[str, Checkpoint]:
    """The shipped models, or with `retrain` newly trained ones."""
    names = sorted(set(names))
    if book.parameters.retrain:
        files = book.each([partial(train, name, book.parameters) for name in names], "models")
        models = {name: Checkpoint.load(file) for name, file in zip(names, files, strict=True) if file}
    else:
        models = {name: shipped(name) for name in names}
    book.record("weights", {name: model.digest for name, model in models.items()})
    return models


def training_table(models: dict[str, Checkpoint]) -> Table:
    """What each model cost, as recorded in its file, and the setting that each race chose."""
    rows = [
        (
            name,
            *(str(model.origin.get(count, "")) for count in ("steps", "updates")),
            model.origin["cpu_minutes"],
            describe(model.config["action"]) if "action" in model.config else "",
        )
        for name, model in models.items()
    ]
    return Table.of(pd.DataFrame(rows, columns=["model", "steps", "updates", "CPU-minutes", "setting chosen"]))
