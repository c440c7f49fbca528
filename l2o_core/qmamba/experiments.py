"""The four Q-Mamba notebooks' parameters and grids."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.control import TASKS
from l2o_core.problems.noiseless import TEST, published
from l2o_core.qmamba.algorithms import ALGORITHMS, CORRECTED, OWN, RELEASED
from l2o_core.qmamba.models import ABLATIONS, LENGTHS, OFFLINE, ONLINE, model_name
from l2o_core.qmamba.runs import budget_run, configured_run, neuroevolution_run
from l2o_core.workbook.cells import Cell
from l2o_core.workbook.parameters import GridParameters, select

PROBLEMS = [f"f{number}_{published()[number].dimension}" for number in TEST]
QMAMBA, PLUS, RANDOM, FIXED = "Q-Mamba", "Q-Mamba+", "Random", "Best fixed"
EQUAL = "Q-Mamba (equal budget)"
BASELINES, CONTROLS = (*ONLINE, *OFFLINE), (RANDOM, FIXED)
RIVALS = {"SciPy DE": "scipy", "SciPy DE (30)": "scipy-30", "pycma": "pycma"}
Models = Mapping[str, Checkpoint]
_RUNS = {"smoke": 2, "quick": 4, "full": 19, "paper": 19}


def kind(method: str) -> str:
    return "improved" if method == PLUS else "control" if method in (*CONTROLS, *RIVALS) else "reproduced"


def model_of(method: str, algorithm: str, variant: str) -> str:
    """Empty for a method that has none."""
    if method in (RANDOM, *RIVALS):
        return ""
    return model_name({FIXED: "fixed"}.get(method, method).replace("(", "").replace(")", ""), algorithm, variant)


class QMambaParameters(GridParameters):
    """A subclass is one experiment."""

    def entries(self) -> Iterator[tuple[str, str, str, str]]:
        """Problem, method, algorithm and variant."""
        return ((problem, method, "Alg0", CORRECTED) for problem, method in self.pairs())

    def model_names(self) -> list[str]:
        return [name for _, *entry in self.entries() if (name := model_of(*entry))]

    def cells(self, problem: str, method: str, labels: dict[str, str], model: Checkpoint | None) -> list[Cell]:
        settings = {**labels, "generations": LENGTHS[self.profile], "model": model}
        return [
            Cell(problem, method, seed, configured_run, settings, labels) for seed in self.seeds(_RUNS[self.profile])
        ]

    def grid(self, models: Models, prefix: str = "") -> list[Cell]:
        cells = []
        for problem, method, algorithm, variant in self.entries():
            model = models.get(model_of(method, algorithm, variant))
            cells += self.cells(problem, method, {"algorithm": algorithm, "variant": variant}, model)
        return cells


@dataclass(frozen=True)
class TableParameters(QMambaParameters):
    columns = (*BASELINES, EQUAL, QMAMBA, *CONTROLS, PLUS)
    everything = PROBLEMS
    fewer: ClassVar = {"smoke": PROBLEMS[1:3]}

    algorithms: str = ""  # comma-separated; empty for the profile's

    def __post_init__(self) -> None:
        super().__post_init__()
        self.model_names()

    def entries(self) -> Iterator[tuple[str, str, str, str]]:
        default = {"smoke": ["Alg1"], "quick": ["Alg0"]}.get(self.profile, list(ALGORITHMS))
        for algorithm in select("algorithm", self.algorithms, ALGORITHMS, default):
            for variant, absent in ((RELEASED, (PLUS,)), (CORRECTED, (*BASELINES, EQUAL))):
                yield from ((*pair, algorithm, variant) for pair in self.pairs() if pair[1] not in absent)


class AblationParameters(QMambaParameters):
    columns = (QMAMBA, *(f"{QMAMBA} ({change.replace(', ', ' ')})" for change in ABLATIONS), *CONTROLS)
    everything = PROBLEMS
    fewer: ClassVar = {"smoke": PROBLEMS[1:2]}


class NeuroevolutionParameters(QMambaParameters):
    columns = (*ONLINE, QMAMBA, *CONTROLS, PLUS)
    everything = TASKS
    fewer: ClassVar = {"quick": TASKS[:2]}
    # Generations, simulator steps of a rollout, and runs.
    sizes: ClassVar = {"smoke": (2, 3, 2), "quick": (20, 25, 4), "full": (50, 100, 5), "paper": (50, 1000, 10)}

    def entries(self) -> Iterator[tuple[str, str, str, str]]:
        """Ten members is the size that Alg0 has as released, so those weights are used where there are any."""
        return ((*pair, "Alg0", CORRECTED if pair[1] == PLUS else RELEASED) for pair in self.pairs())

    def cells(self, problem: str, method: str, labels: dict[str, str], model: Checkpoint | None) -> list[Cell]:
        generations, steps, runs = self.sizes[self.profile]
        settings = {"generations": generations, "steps": steps, "model": model}
        return [Cell(problem, method, seed, neuroevolution_run, settings) for seed in self.seeds(runs)]


class MinimizeParameters(QMambaParameters):
    columns = (*RIVALS, FIXED, PLUS)
    everything = tuple(f"f{number}_{dimension}" for dimension in (5, 10, 20) for number in TEST)
    fewer: ClassVar = {"smoke": everything[:1], "quick": everything[8:16:2]}
    sizes: ClassVar = {"smoke": (100, 2), "quick": (10_000, 4), "full": (10_000, 10), "paper": (10_000, 15)}

    def entries(self) -> Iterator[tuple[str, str, str, str]]:
        return ((*pair, OWN, CORRECTED) for pair in self.pairs())

    def cells(self, problem: str, method: str, labels: dict[str, str], model: Checkpoint | None) -> list[Cell]:
        budget, instances = self.sizes[self.profile]
        settings = {"budget": budget, "optimizer": RIVALS.get(method, ""), "model": model}
        return [Cell(problem, method, seed, budget_run, settings) for seed in self.seeds(instances)]
