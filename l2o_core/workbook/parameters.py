"""A notebook's parameters: typed, and checked before any work starts."""

from __future__ import annotations  # so that help() need not evaluate the names imported for mypy alone

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from l2o_core.errors import UserError, require_known

if TYPE_CHECKING:  # the command checks parameters without loading pandas
    from l2o_core.workbook.book import Book
    from l2o_core.workbook.cells import Cell, Runs

PROFILES = ("smoke", "quick", "full", "paper")
MAX_RUNS = 1000
MAX_SEED = 10**9
_TYPE_NAMES = {str: "text", int: "a whole number", bool: "True or False"}


@dataclass(frozen=True)
class Parameters:
    """What every notebook takes. A notebook subclasses this to add its own."""

    profile: str = "full"
    seed: int = 0
    retrain: bool = False
    reuse: bool = True  # read cells that are stored in `results/`
    out: str = ""  # empty for runs/<profile>
    runs: int = 0  # per problem and method; 0 for the profile's number
    jobs: int = 0  # 0 for one worker per core
    scheduler: str = ""  # a Dask scheduler's address
    fresh: bool = False  # ignore cells and trainings that are stored in `out`

    def __post_init__(self) -> None:
        for field in fields(self):
            value, expected = getattr(self, field.name), type(field.default)
            if type(value) is not expected:
                raise UserError(f"Parameter {field.name} must be {_TYPE_NAMES[expected]}, not {value!r}.")
        require_known("profile", self.profile, PROFILES)
        for name, limit in (("seed", MAX_SEED), ("runs", MAX_RUNS), ("jobs", 1024)):
            if not 0 <= getattr(self, name) <= limit:
                raise UserError(f"Parameter {name} must be from 0 to {limit}, not {getattr(self, name)}.")

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return {field.name: field.default for field in fields(cls)}

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        """Read a notebook's `globals()`. Papermill only warns about unknown names, so its cell is checked here."""
        injected = [source for source in namespace.get("In", ()) if source.startswith("# Parameters\n")]
        for node in ast.walk(ast.parse(injected[-1] if injected else "")):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                require_known("parameter", node.id, cls.defaults())
        return cls(**{name: namespace[name] for name in cls.defaults()})

    @classmethod
    def parse(cls, name: str, text: str) -> Any:
        """A command line's text as the parameter's type. What does not convert stays text, and is refused later."""
        expected = type(cls.defaults()[name])
        if expected is bool:
            return {"true": True, "false": False}.get(text.lower(), text)
        return int(text) if expected is int and text.removeprefix("-").isdecimal() else text

    @property
    def folder(self) -> Path:
        return Path(self.out or f"runs/{self.profile}")

    def seeds(self, profile_runs: int) -> range:
        """The runs' seeds. Different values of `seed` share none."""
        return range(self.seed * MAX_RUNS, self.seed * MAX_RUNS + (self.runs or profile_runs))


def select(kind: str, names: str, known: Collection[str], default: Collection[str]) -> list[str]:
    """The comma-separated `names`, each once and in the order of `known`, or `default` if there are none."""
    chosen = [name.strip() for name in names.split(",") if name.strip()] or default
    for name in chosen:
        require_known(kind, name, known)
    return [name for name in known if name in chosen]


@dataclass(frozen=True)
class GridParameters(Parameters):
    """For a notebook that runs methods on problems. A subclass names them."""

    columns: ClassVar[Sequence[str]]
    everything: ClassVar[Sequence[str]]  # the problems
    fewer: ClassVar[Mapping[str, Sequence[str]]]  # those of the profiles that do not run them all

    problems: str = ""  # comma-separated; empty for the profile's
    methods: str = ""  # comma-separated; empty for all

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.pairs():
            raise UserError("None of these methods runs on these problems here. Choose others, or leave a list empty.")

    def runs_on(self, method: str, problem: str) -> bool:
        return True

    def model_names(self) -> list[str]:
        """The weights that `grid` needs."""
        return []

    def grid(self, models: Mapping[str, Any], prefix: str = "") -> list[Cell]:
        """`prefix` is `STAND_IN` to replace the benchmark data by generated problems."""
        raise NotImplementedError

    def files(self, cell: Cell) -> Sequence[str]:
        """The benchmark files that a cell reads."""
        return ()

    def run(self, book: Book, models: Mapping[str, Any]) -> Runs:
        return book.run_on_data(partial(self.grid, models), self.files)

    def pairs(self) -> list[tuple[str, str]]:
        """Each chosen problem with each chosen method that runs on it."""
        problems = select("problem", self.problems, self.everything, self.fewer.get(self.profile, self.everything))
        methods = select("method", self.methods, self.columns, self.columns)
        return [(problem, method) for problem in problems for method in methods if self.runs_on(method, problem)]
