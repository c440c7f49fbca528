"""How ELG+ is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PlusRecipe:
    """A step is one update. A free place is half an edge that is still missing: a fresh customer has two."""

    kind: str
    steps: int
    effort: float  # the teacher's steps for each fragment
    reuse: float  # ends trained on for each end that the teacher labels
    slots: int
    seed: int = 2024
    width: int = 64
    layers: int = 6
    batch: int = 1000  # open ends
    learning_rate: float = 4e-3
    decay: float = 0.03
    lessons: int = 6000  # the latest so many are kept
    places: tuple[int, int] = (24, 400)  # free in a lesson, log-uniform
    done: float = 12  # an instance starts with up to so many times its lesson's free places
    share: float = 0.2  # of the free places that a round fills
    # The weights of `URGENCY_TERMS` are tuned by paired trials on the cost (SPSA).
    urgency: tuple[float, ...] = (0.0,) * 9  # at the start
    trials: int = 2  # pairs for each round of steps
    trial_sizes: tuple[int, int] = (80, 400)
    trial_spread: float = 0.4
    trial_rate: float = 0.02  # change of a weight for each percent of cost


RECIPES = {
    "elg-plus-cvrp": PlusRecipe("cvrp", 28_000, 180, 24, 12, urgency=(2.5, 2.0, -2.5, -1.5, 0.0, 0.0, 1.0, -0.5, -0.5)),
    "elg-plus-tsp": PlusRecipe("tsp", 18_000, 1.5, 10, 10, trial_spread=0.25, trial_rate=0.008),
}
