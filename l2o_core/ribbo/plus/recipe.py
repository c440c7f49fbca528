"""How RIBBO+ is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PlusRecipe:
    """A round plays a few batches of new tasks, and then learns from them."""

    rounds: int = 720
    imitating: int = 3  # the first rounds copy the teacher
    real: bool = True  # whether the HPO tasks are the real ones
    seed: int = 2025
    width: int = 128
    layers: int = 2
    batches: int = 3
    work: int = 8000  # evaluations in a batch; fewer in many dimensions
    longest: int = 1000
    group: int = 4  # runs on each task
    discount: float = 0.995
    trace: float = 0.9
    epochs: int = 2
    minibatch: int = 2000
    learning_rate: float = 1.5e-3
    clip: float = 0.2
    entropy: float = 0.01
