"""What MA-DAC's tables share: the 24 problems, a method as a column, and the published numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from l2o_core.madac.models import HORIZONS
from l2o_core.madac.recipes import TRAINING_FAMILIES
from l2o_core.madac.runs import moead_trained_run
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.paths import PUBLISHED
from l2o_core.problems.multiobjective import NAMES, Problem
from l2o_core.workbook.cells import Cell, Outcome
from l2o_core.workbook.parameters import GridParameters

TRAINING = [name for name in NAMES if name.startswith(TRAINING_FAMILIES)]
TEST = [name for name in NAMES if name not in TRAINING]
SPLITS = dict.fromkeys(TRAINING, "train") | dict.fromkeys(TEST, "test")
_RUNS = {"smoke": 2, "quick": 4, "full": 30, "paper": 30}


@dataclass(frozen=True)
class Column:
    """A method. `model` names its weights, with `{m}` for the problem's number of objectives."""

    kind: str
    model: str = ""
    function: Callable[..., Outcome] = moead_trained_run
    settings: Mapping[str, Any] = field(default_factory=dict)
    share: float = 1.0  # of the generations

    def model_for(self, problem: str) -> str:
        return self.model.format(m=Problem(problem).n_obj)


class MadacParameters(GridParameters):
    """A subclass names its `table` of columns, and the one that the marks compare with."""

    table: ClassVar[Mapping[str, Column]]
    reference: ClassVar[str]
    everything = tuple(SPLITS)
    fewer: ClassVar = {"smoke": ("DTLZ2_3", "WFG9_5"), "quick": NAMES[::3]}

    def __init_subclass__(cls) -> None:
        cls.columns = tuple(getattr(cls, "table", ()))

    def model_names(self) -> list[str]:
        return [self.table[method].model_for(problem) for problem, method in self.pairs() if self.table[method].model]

    def grid(self, models: Mapping[str, Checkpoint], prefix: str = "") -> list[Cell]:
        cells = []
        for problem, method in self.pairs():
            column = self.table[method]
            settings = {"horizon": round(HORIZONS[self.profile] * column.share), **column.settings}
            if column.model:
                settings["model"] = models[column.model_for(problem)]
            cells += [
                Cell(problem, method, seed, column.function, settings) for seed in self.seeds(_RUNS[self.profile])
            ]
        return cells


@cache
def published(name: str = "main") -> pd.DataFrame:
    """One of the paper's tables, in the columns of `summarise`."""
    table = pd.read_csv(PUBLISHED / f"madac_{name}.csv", keep_default_na=False)
    table = table.assign(problem=table["problem"] + "_" + table["n_obj"].astype(str), kind="published")
    return table[["problem", "kind", "method", "mean", "std", "mark"]]


def published_means(method: str, problems: Sequence[str], name: str = "main") -> np.ndarray:
    """As [problem, 1], like the values of a single run."""
    return (
        published(name).pivot(index="problem", columns="method", values="mean").loc[list(problems), [method]].to_numpy()
    )
