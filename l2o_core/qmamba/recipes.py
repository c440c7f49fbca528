"""How each controller is trained. A round of playing is one batch of episodes."""

from dataclasses import dataclass

from l2o_core.qmamba.algorithms import CORRECTED, GENERATIONS

# The first word of every episode's seed, so that no two uses share a run.
TRAINING_STREAM, DATA_STREAM, VALIDATION_STREAM, TEST_STREAM = 1, 2, 3, 4
TWINS = 4  # training episodes that share a function, and are each other's baseline


@dataclass(frozen=True)
class Setting:
    algorithm: str
    variant: str = CORRECTED
    generations: int = GENERATIONS


@dataclass(frozen=True)
class OnlineRecipe:
    """Policy gradients on segments of 64 episodes, four on each training function."""

    setting: Setting
    backbone: str  # mlp, lstm or attention; the last has a critic
    segment: int
    discount: float
    rate: float
    epochs: int = 1
    clip: float = 0.1
    limit: float = 0.0  # of the gradient's norm
    rounds: int = 10
    seed: int = 0


@dataclass(frozen=True)
class DataRecipe:
    """A round adds 48 trajectories of the teachers, one of each on each training function, and 48 of random control."""

    setting: Setting
    teachers: tuple[OnlineRecipe, ...]
    rounds: int
    seed: int = 0


@dataclass(frozen=True)
class OfflineRecipe:
    """The defaults are Q-Mamba's."""

    data: DataRecipe
    trajectories: int
    batch: int  # trajectories, or windows of them
    backbone: str = "mamba"  # or attention
    rule: str = "decomposed"  # or imitate, relabel, or value
    window: int = 0  # generations; 0 for whole trajectories
    share: float = 0.5  # μ, of the trajectories that are the teachers'
    reward_weight: float = 10.0  # β
    caution: float = 1.0  # λ
    rescaling: str = "released"  # or causal, or none
    discount: float = 0.99
    rate: float = 5e-3
    rounds: int = 15  # each ends with a validation
    updates: int = 100  # in a round
    by_log_error: bool = False  # whether that picks the checkpoint, or Perf
    validation_runs: int = 2  # on each training function
    seed: int = 0


@dataclass(frozen=True)
class PlusRecipe:
    """PPO on fresh instances of the training functions. A `blind` policy makes one choice for the whole run."""

    setting: Setting
    rounds: int
    blind: bool = False
    hold: int = 25  # generations for which a decision stands
    tasks: int = 8  # in a round
    width: int = 32
    rate: float = 1e-3
    epochs: int = 4
    clip: float = 0.2
    trace: float = 0.9
    entropy: float = 0.01
    trust: float = 0.7  # what the logits of the fixed setting, from which it starts, are multiplied by
    emphasis: int = 1  # how often each of the five functions with one basin comes up, for one turn of the others
    floor: float = 1e-8  # of the error; a lower one also rewards solving easy problems early
    budgets: tuple[int, int] = (3_000, 30_000)  # for our own algorithm
    seed: int = 0
