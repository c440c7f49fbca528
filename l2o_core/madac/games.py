"""The three decision processes that the agents are trained on."""

from l2o_core.madac import sigmoid
from l2o_core.madac.episode import Episode, Seed
from l2o_core.madac.plus import control
from l2o_core.madac.plus.episode import PlusEpisode
from l2o_core.madac.policies import Game
from l2o_core.madac.recipes import Recipe


def start(recipe: Recipe, problem: str, seed: Seed) -> Game:
    if recipe.game == "sigmoid":
        return sigmoid.SigmoidEpisode(problem, seed)
    if recipe.game == "plus":
        return PlusEpisode(problem, seed, recipe.horizon)
    return Episode(problem, seed, recipe.horizon, recipe.adaptation, recipe.reward)


def action_counts(recipe: Recipe) -> tuple[int, ...]:
    """Each agent's number of actions; empty for the paper's four agents."""
    if recipe.game == "sigmoid":
        return (sigmoid.LEVELS,) * sigmoid.PROBLEMS[recipe.problems[0]]
    return control.ACTION_COUNTS if recipe.game == "plus" else ()
