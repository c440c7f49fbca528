"""The four routing notebooks' parameters and grids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from l2o_core.errors import UserError
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing import benchmarks
from l2o_core.routing.benchmarks import GENERATED, PAPER_XXL, SET_X, TSPLIB, XXL
from l2o_core.routing.columns import AUTHORS, COLUMNS
from l2o_core.routing.models import from_file
from l2o_core.routing.runs import routing_run
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import Cell, Runs
from l2o_core.workbook.parameters import GridParameters

DRAWN = ("X-n200-k36", "Leuven1", "lin318")  # their solutions are stored
_ABLATIONS = [name for name, column in COLUMNS.items() if column.model]
_MAIN = [name for name in COLUMNS if name not in (*_ABLATIONS, "ELG-POMO (axes scaled alike)")]


@dataclass(frozen=True)
class RoutingParameters(GridParameters):
    """A subclass is one experiment."""

    kind: ClassVar[str] = "cvrp"
    columns: ClassVar[Sequence[str]] = _MAIN

    checkpoint: str = ""  # the authors' ELG.pt

    def __post_init__(self) -> None:
        if AUTHORS in self.methods and not self.checkpoint:
            raise UserError(f"{AUTHORS} needs the parameter checkpoint. Name your copy of their ELG.pt in it.")
        super().__post_init__()
        if self.authors and self.authors.config.get("shape", {}).get("kind") != self.kind:
            raise UserError(f"{self.checkpoint} is not ELG for a {self.kind.upper()}. Name the authors' other ELG.pt.")

    @cached_property
    def authors(self) -> Checkpoint | None:
        return from_file(Path(self.checkpoint).expanduser()) if self.checkpoint else None

    def pairs(self) -> list[tuple[str, str]]:
        return [pair for pair in super().pairs() if pair[1] != AUTHORS or self.checkpoint]

    def runs_of(self, method: str) -> int:
        return 1

    def model_names(self) -> list[str]:
        return [
            name for _, method in self.pairs() if method != AUTHORS and (name := COLUMNS[method].model_for(self.kind))
        ]

    def files(self, cell: Cell) -> Sequence[str]:
        return benchmarks.files(cell.problem)

    def grid(self, models: Mapping[str, Checkpoint], prefix: str = "") -> list[Cell]:
        """`prefix` is `STAND_IN` to replace each benchmark instance by a generated one of its size."""
        cells = []
        for name, method in self.pairs():
            column, problem = COLUMNS[method], prefix * (name not in GENERATED) + name
            settings = column.settings_for(self.kind, benchmarks.size(name), self.profile)
            settings |= {"solver": column.solver, "data": benchmarks.data_digest(problem), "keep_order": name in DRAWN}
            if model := column.model_for(self.kind):
                settings["model"] = self.authors if method == AUTHORS else models[model]
            if name in GENERATED and "starts" in settings:
                settings["scaling"] = "none"  # as in training
            cells += [Cell(problem, method, seed, routing_run, settings) for seed in self.seeds(self.runs_of(method))]
        return cells


class SetXParameters(RoutingParameters):
    everything = SET_X
    fewer: ClassVar = {"smoke": (SET_X[0], DRAWN[0]), "quick": SET_X[1::10]}


class XxlParameters(RoutingParameters):
    columns = (*_MAIN, "ELG-POMO (axes scaled alike)")
    everything = tuple(XXL)
    fewer: ClassVar = {"smoke": PAPER_XXL[:1], "quick": PAPER_XXL[:2]}

    def runs_on(self, method: str, problem: str) -> bool:
        return problem in PAPER_XXL or method in ("Savings", "ELG+ (one pass)", "ELG+")

    def runs_of(self, method: str) -> int:
        """So few starts are drawn at `full` that it matters which."""
        return 4 if self.profile == "full" and COLUMNS[method].kind == "reproduced" else 1


class TsplibParameters(RoutingParameters):
    kind = "tsp"
    everything = TSPLIB
    fewer: ClassVar = {"smoke": (TSPLIB[0], DRAWN[2]), "quick": TSPLIB[1::5]}


class AblationParameters(RoutingParameters):
    columns = ("POMO", "ELG-POMO", *_ABLATIONS, AUTHORS, "Savings")
    everything = (*SET_X, *GENERATED)
    fewer: ClassVar = {
        "smoke": (SET_X[0], GENERATED[0], GENERATED[12]),
        "quick": (*SET_X[1::10], *GENERATED[:36:3]),
    }

    def runs_on(self, method: str, problem: str) -> bool:
        return method not in _ABLATIONS if problem in GENERATED else method != "Savings"


def run(book: Book, parameters: RoutingParameters, models: Mapping[str, Checkpoint]) -> Runs:
    if parameters.authors:
        book.record("weights", {"authors": parameters.authors.digest})
    return parameters.run(book, models)
