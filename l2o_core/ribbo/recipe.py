"""The shapes of RIBBO and its baselines, and how they are trained."""

import math
from dataclasses import dataclass, replace

METHODS = ("ribbo", "bc", "bc-filter", "optformer")


@dataclass(frozen=True)
class Shape:
    """The defaults are the published ones."""

    method: str
    budget: int = 150
    window: int = 50
    width: int = 256
    layers: int = 12
    heads: int = 8
    hidden: int = 1024
    dropout: float = 0.1


@dataclass(frozen=True)
class Recipe:
    """The defaults are the authors', but for `runs`, of which they state only the most."""

    shape: Shape
    suites: tuple[str, ...]
    obstacles: tuple[tuple[float, float], ...] = ()  # the rover's; empty for the seeded field
    runs: int = 500  # of each behaviour algorithm on each training task
    seed: int = 0
    steps: int = 500_000
    batch: int = 64
    learning_rate: float = 2e-4
    muon: bool = False  # Muon with clipped gradients, or AdamW on a cosine schedule
    decay: float = 0.01
    edge: float = 1 - 1.2e-7  # targets are clipped here before their atanh, which makes outliers of boundary points
    restarts: int = 0  # further trainings from new weights, each a third as long
    validation_runs: int = 0  # by which the best checkpoint of any training's last quarter is chosen; 0 keeps the last

    @property
    def lengths(self) -> list[int]:
        """Each training's steps."""
        return [self.steps, *[math.ceil(self.steps / 3)] * self.restarts]


def for_cpu(recipe: Recipe) -> Recipe:
    """Every method and problem gets this one size and budget."""
    shape = replace(recipe.shape, width=64, layers=2, heads=4, hidden=128, dropout=0.2)
    recipe = replace(recipe, shape=shape, runs=6, steps=1200, batch=32, restarts=6, validation_runs=40)
    return replace(recipe, learning_rate=1e-2, muon=True, decay=0.5, edge=0.99)
