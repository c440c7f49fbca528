"""The size and training of the paper's selectors."""

from dataclasses import dataclass, replace

from l2o_core.selection.splits import Split


@dataclass(frozen=True)
class Shape:
    """The defaults are the paper's."""

    kind: str
    encoder: str = "hierarchical"  # or summed, which adds up its readouts; attention; or manual
    width: int = 128
    heads: int = 8
    hidden: int = 512
    depth: int = 2  # layers in each of two blocks
    nodes: int = 0  # that the encoder sees, drawn at random; 0 for all
    neighbours: tuple[int, ...] = ()  # a node also carries its distance to the k-th nearest of all, for each k here
    standardise: bool = False  # its inputs


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's. A round is an epoch, with each instance in all eight symmetries of the square."""

    shape: Shape
    data: Split
    loss: str = "ranking"  # or classification
    validation: Split | None = None  # on which to choose the round; without it the rate falls, and the last is kept
    rounds: int = 50
    batch: int = 64
    rate: float = 1e-4
    decay: float = 1e-6
    seed: int = 0


def for_cpu(recipe: Recipe) -> Recipe:
    """Fifty nodes hide how close the others lie. Being told helps on held-out TSPs, and not on CVRPs."""
    shape = replace(recipe.shape, width=16, heads=2, hidden=32, depth=1, nodes=50, standardise=True)
    if shape.kind == "tsp" and shape.encoder != "manual":
        shape = replace(shape, neighbours=(1, 5))
    return replace(recipe, shape=shape, rounds=12, rate=5e-3, decay=0.1)
