"""The four RIBBO notebooks' parameters and grids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems import coco
from l2o_core.problems.bbob import FUNCTIONS
from l2o_core.problems.rover import Obstacles, read_obstacles
from l2o_core.ribbo.behaviours import BEHAVIOURS
from l2o_core.ribbo.columns import BASELINES, CENTRE, COLUMNS, CROSS, NAIVE, PYCMA, REQUESTS, TEACHER
from l2o_core.ribbo.models import BUDGETS, HELD_OUT
from l2o_core.ribbo.runs import coco_run, suite_run
from l2o_core.ribbo.suites import HPO, PUBLISHED, SHIFTED, Suite
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import Cell, Runs
from l2o_core.workbook.parameters import GridParameters

DIMENSIONS = (10, 2, 5, 20, 100)
COCO = [f"f{number}_{dimension}" for dimension in DIMENSIONS for number in coco.HELD_OUT]
MAIN_COCO = COCO[: len(coco.HELD_OUT)]
_RUNS = {"smoke": 2, "quick": 4, "full": 10, "paper": 25}
_SURVEYS = {"smoke": 1, "quick": 2, "full": 10, "paper": 25}
_INSTANCES = {"smoke": 1, "quick": 4, "full": 20, "paper": 20}


class RibboParameters(GridParameters):
    """A subclass is one experiment."""

    def runs_on(self, method: str, problem: str) -> bool:
        return COLUMNS[method].runs_on(problem)

    def model_names(self) -> list[str]:
        return [name for problem, method in self.pairs() if (name := COLUMNS[method].model_for(problem))]

    def _settings(self, problem: str, method: str, models: Mapping[str, Checkpoint]) -> dict[str, Any]:
        column = COLUMNS[method]
        model = {"model": models[column.model_for(problem)]} if column.model else {}
        return {"optimizer": column.optimizer, **column.settings, **model}

    def grid(self, models: Mapping[str, Checkpoint], prefix: str = "") -> list[Cell]:
        """`prefix` is `STAND_IN` to replace the HPO tables by made-up ones."""
        cells, sizes = [], {"budget": BUDGETS[self.profile], "survey": _SURVEYS[self.profile]}
        for name, method in self.pairs():
            suite = Suite(prefix * (name in HPO) + name, getattr(self, "centres", ()) if name == "Rover" else ())
            settings = {**self._settings(name, method, models), **sizes, "suite": suite}
            cells += [Cell(suite.name, method, seed, suite_run, settings) for seed in self.seeds(_RUNS[self.profile])]
        return cells

    def files(self, cell: Cell) -> Sequence[str]:
        return list(cell.settings["suite"].files)


@dataclass(frozen=True)
class CurvesParameters(RibboParameters):
    columns = (
        *BEHAVIOURS,
        *BASELINES,
        "RIBBO",
        "RIBBO (no falling cap)",
        "RIBBO (optimum not told)",
        CENTRE,
        PYCMA,
        TEACHER,
        "RIBBO+",
    )
    everything = (*PUBLISHED, *SHIFTED)
    fewer: ClassVar[Mapping[str, Sequence[str]]] = {
        "smoke": ("SharpRidge-shifted", HPO[1], "Rover"),
        "quick": ("SharpRidge", "SharpRidge-shifted", HPO[0]),
    }

    obstacles: str = ""  # a CSV file of the rover's; empty for the seeded field

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.centres

    @cached_property
    def centres(self) -> Obstacles:
        return read_obstacles(Path(self.obstacles).expanduser()) if self.obstacles else ()


class CrossParameters(RibboParameters):
    columns = (*BEHAVIOURS, "RIBBO", CROSS, CENTRE, PYCMA)
    everything = HELD_OUT
    fewer: ClassVar = {"smoke": HELD_OUT[:1], "quick": HELD_OUT[:1]}


class RegretParameters(RibboParameters):
    columns = (*REQUESTS.values(), *NAIVE.values())
    everything = FUNCTIONS
    fewer: ClassVar = {"smoke": ("SharpRidge",), "quick": ("SharpRidge",)}


class PlusParameters(RibboParameters):
    columns = ("Random", "GP-EI", PYCMA, "TPE", "COBYQA", TEACHER, "RIBBO+")
    everything = COCO
    fewer: ClassVar = {"smoke": ("f7_10", "f7_2"), "quick": MAIN_COCO}

    def runs_on(self, method: str, problem: str) -> bool:
        return problem in MAIN_COCO or method in (PYCMA, "RIBBO+")

    def grid(self, models: Mapping[str, Checkpoint], prefix: str = "") -> list[Cell]:
        """Fifteen evaluations for each dimension, up to 1,000. Outside ten dimensions, a quarter of the instances."""
        cells, seeds = [], self.seeds(_INSTANCES[self.profile])
        for problem, method in self.pairs():
            budget = min(max(BUDGETS[self.profile] * coco.coco_shape(problem)[1] // 10, 12), 1000)
            settings = {**self._settings(problem, method, models), "budget": budget}
            cells += [
                Cell(problem, method, seed, coco_run, settings) for seed in seeds[:: 1 if problem in MAIN_COCO else 4]
            ]
        return cells

    def run(self, book: Book, models: Mapping[str, Checkpoint]) -> Runs:
        """TPE is left out if it was not named, is not stored, and Optuna is not installed."""
        cells = self.grid(models)
        if not (self.methods or find_spec("optuna") or book.has([cell for cell in cells if cell.method == "TPE"])):
            print('TPE is left out. It needs Optuna: pip install ".[benchmark]".')
            cells = [cell for cell in cells if cell.method != "TPE"]
        return book.run(cells)
