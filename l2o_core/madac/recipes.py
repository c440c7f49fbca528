"""How each policy is trained."""

import math
from dataclasses import dataclass, replace

from l2o_core.madac.episode import HORIZON
from l2o_core.madac.features import LEVEL_FEATURES
from l2o_core.problems.multiobjective import OBJECTIVE_COUNTS

TRAINING_FAMILIES = ("DTLZ2", "WFG4", "WFG6")
# The first word of every episode's seed, so that no two uses share a run.
TRAINING_STREAM, VALIDATION_STREAM, TEST_STREAM = 1, 2, 3


@dataclass(frozen=True)
class Recipe:
    """Settings of Q-learning. The defaults are the authors' for VDN. A step is one generation."""

    problems: tuple[str, ...]
    steps_per_update: int
    game: str = "moead"  # or "sigmoid" or "plus"; see `games.py`
    seed: int = 2022
    horizon: int = HORIZON
    adaptation: bool = True
    reward: str = "triangle"
    frozen: tuple[int, ...] = ()  # agents, counted from 0, that always take their default action
    steps: int = 405_000
    # The networks
    joint: bool = False  # one network over joint actions (DQN), or one per agent
    mixing: str = "VDN"  # the agents' values are summed (VDN), mixed (QMIX), or each fits the goal alone (IQL)
    hidden: tuple[int, ...] = (64, 64)
    standardise_inputs: bool = False
    withheld: tuple[int, ...] = ()  # features that the networks do not see; needs `standardise_inputs`
    input_noise: float = 0.0  # in training, on the measured features, in standard deviations
    # Collecting
    decisions: int | None = None  # per episode, evenly spaced; None for one every generation
    epsilon: tuple[tuple[int, float], ...] = ((0, 1.0), (50_000, 0.05))  # (step, value), linear between them
    stop_on_stagnation: bool = False
    episodes_per_round: int = 12
    warm_up_episodes: int = 32
    buffer: int | None = None  # decisions; None keeps all
    # Targets: those of `advantages.py` with this lambda, or else n-step double Q-learning as set below
    trace: float | None = None
    discount: float = 0.99  # for each decision
    lookahead: int = 1
    target_period: int = 200  # updates
    standardise_rewards: bool = True
    # Updating
    batch: int = 32
    whole_episodes: bool = True  # whether `batch` counts episodes or decisions
    learning_rate: float = 1e-4
    anneal: bool = False  # whether the learning rate falls linearly to zero
    gradient_limit: float | None = 10.0
    # Choosing the checkpoint: the best mean return on these problems, or the last one if there are none
    validation_problems: tuple[str, ...] = ()
    validation_runs: int = 15
    validations: int = 20
    # In use: the generations by which each decision comes sooner than in training. With 20 decisions, one generation
    # puts the last weight adaptation at the last moment that is allowed, when the archive is at its best.
    lead: int = 0


@dataclass(frozen=True)
class RaceRecipe:
    """Settings of the search for the best static setting."""

    problems: tuple[str, ...]
    seed: int = 2022
    horizon: int = HORIZON
    stages: tuple[tuple[int, int], ...] = ((1, 24), (4, 8), (12, 3), (30, 1))  # (runs per problem, survivors)


def training_problems(m: int) -> tuple[str, ...]:
    return tuple(f"{family}_{m}" for family in TRAINING_FAMILIES)


def shortened(recipe: Recipe, steps: float) -> Recipe:
    """The recipe cut to at most so many steps, with every schedule shrunk to match."""
    share = min(1, steps / recipe.steps)
    return replace(
        recipe,
        steps=round(recipe.steps * share),
        epsilon=tuple((round(step * share), value) for step, value in recipe.epsilon),
        warm_up_episodes=math.ceil(recipe.warm_up_episodes * share),
        target_period=math.ceil(recipe.target_period * share),
        validation_runs=math.ceil(recipe.validation_runs * share),
    )


def published_vdn(m: int) -> Recipe:
    return Recipe(training_problems(m), steps_per_update=HORIZON * m)


def tuned_vdn(m: int) -> Recipe:
    """The same networks, actions and reward, with less noise to learn through and less to tell problems apart by."""
    return replace(
        published_vdn(m),
        steps=810_000,
        steps_per_update=300,
        standardise_inputs=True,
        withheld=LEVEL_FEATURES,
        input_noise=0.5,
        decisions=20,
        epsilon=((100_000, 1.0), (400_000, 0.35)),
        warm_up_episodes=120,
        trace=0.8,
        discount=1.0,
        batch=512,
        whole_episodes=False,
        learning_rate=2e-3,
        anneal=True,
        lead=1,
    )


def other_reward(m: int, reward: str) -> Recipe:
    """These pay for winning back a loss, so agents that look far ahead learn to keep the IGD swinging."""
    return replace(tuned_vdn(m), reward=reward, discount=0.3)


def mixed_vdn() -> Recipe:
    """MA-DAC (M): the same budget, spread over all nine training problems."""
    return replace(tuned_vdn(3), problems=tuple(p for m in OBJECTIVE_COUNTS for p in training_problems(m)))


def plus() -> Recipe:
    """MA-DAC+. A step is a decision, of which an episode has twenty."""
    return replace(
        tuned_vdn(3),
        game="plus",
        problems=(*mixed_vdn().problems, *(f"shaped_{number}" for number in range(191))),
        steps=240_000,
        steps_per_update=40,
        withheld=(),
        input_noise=0.3,
        decisions=None,
        epsilon=((60_000, 1.0), (140_000, 0.35)),
        episodes_per_round=200,
        warm_up_episodes=3000,
        trace=0.9,
        lead=0,
    )


def published_sigmoid(problem: str, mixing: str) -> Recipe:
    return Recipe(
        (problem,),
        steps_per_update=10,
        game="sigmoid",
        steps=1_050_000,
        mixing=mixing,
        hidden=(32, 32),
        epsilon=((0, 1.0), (5_000, 0.05)),
        episodes_per_round=1,
        buffer=50_000,
        validation_problems=(problem,),
        validation_runs=200,
    )


def tuned_sigmoid(problem: str, mixing: str) -> Recipe:
    """No action changes a later reward, so nothing is lost by fitting each step's own."""
    return replace(
        published_sigmoid(problem, mixing),
        steps=150_000,
        steps_per_update=20,
        standardise_inputs=True,
        epsilon=((0, 1.0), (20_000, 0.1)),
        episodes_per_round=10,
        warm_up_episodes=100,
        discount=0.0,
        batch=256,
        whole_episodes=False,
        learning_rate=3e-3,
        anneal=True,
    )


def dqn(m: int, adaptation: bool) -> Recipe:
    return replace(
        published_vdn(m),
        adaptation=adaptation,
        steps=400_000,
        steps_per_update=20,
        joint=True,
        hidden=(128, 128, 128),
        epsilon=((100_000, 0.1), (500_000, 0.01)),
        stop_on_stagnation=True,
        episodes_per_round=1,
        warm_up_episodes=1,
        buffer=50_000,
        lookahead=3,
        target_period=160,
        standardise_rewards=False,
        whole_episodes=False,
        learning_rate=3e-4,
        gradient_limit=None,
        validation_problems=(f"WFG6_{m}",),
    )
