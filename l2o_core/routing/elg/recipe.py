"""The shapes of POMO and ELG, and how they are trained."""

from dataclasses import dataclass, replace

HEAD_WIDTH, LOCAL_HEADS, LOCAL_WIDTH = 16, 4, 32


@dataclass(frozen=True)
class Shape:
    """The defaults are the published ELG."""

    kind: str
    width: int = 128
    layers: int = 6
    local: bool = True
    penalty: bool = True
    positions: bool = True  # the local policy's positional encoding
    clip: float = 50.0
    gain: float = 1.0  # on the global logits; it changes how far an update moves them, not what they can be

    @property
    def neighbours(self) -> int:
        return 40 if self.kind == "cvrp" else 30


@dataclass(frozen=True)
class ElgRecipe:
    """The defaults are the authors' for the CVRP. A step is one update."""

    shape: Shape
    stages: tuple[int, int, int] = (0, 200_000, 50_000)  # steps of imitation, without the local policy, and with it
    size: int = 100
    seed: int = 924
    batch: int = 120
    starts: int = 100
    states: int = 1200  # of each instance's rollouts, drawn to estimate the gradient
    learning_rate: float = 1e-4
    muon: bool = False  # Muon with a falling rate, or Adam at a constant one
    imitation_rate: float = 3e-3
    effort: float = 60  # the teacher's steps for each node
    reuse: int = 10  # times that each labelled instance is imitated


def published(shape: Shape) -> ElgRecipe:
    return ElgRecipe(shape) if shape.kind == "cvrp" else ElgRecipe(shape, (0, 300_000, 50_000), effort=0.5)


def for_cpu(shape: Shape) -> ElgRecipe:
    """A smaller network with a warm start. Every variant gets the same instances and updates."""
    small = replace(
        published(shape),
        shape=replace(shape, width=64, layers=3, gain=(10 / shape.clip) ** 1.5),
        stages=(4500, 700, 2000),
    )
    return replace(small, batch=8, starts=16, states=256, learning_rate=4e-4, muon=True)


def shapes(kind: str) -> dict[str, Shape]:
    elg = Shape(kind)
    ablations = {
        "elg-no-local": replace(elg, local=False),
        "elg-no-penalty": replace(elg, penalty=False),
        "elg-no-positions": replace(elg, positions=False),
    }
    return {"pomo": replace(elg, local=False, penalty=False, clip=10.0), "elg": elg} | (
        ablations if kind == "cvrp" else {}
    )
