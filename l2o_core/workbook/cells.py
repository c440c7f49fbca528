"""A cell is one run: a pure function of a problem, a seed and settings."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

Curves = dict[str, list[Any]]
FAILED = "failed"  # the one metric of a run in which a user's code failed; the curve `error` says why


def significant(values: Any, digits: int) -> Any:
    """A number, or nested lists of them, rounded to significant digits."""
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"), otypes=[float])(values).tolist()


def key_of(*identity: Any) -> str:
    """From plain JSON, and objects with a `digest`."""
    text = json.dumps(identity, sort_keys=True, default=lambda part: part.digest)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Outcome:
    """What a run measured. `curves` hold what the figures need, thinned, as lists of numbers."""

    metrics: dict[str, float]
    curves: Curves = field(default_factory=dict)
    seconds: float = 0.0

    @property
    def failed(self) -> bool:
        return FAILED in self.metrics


@dataclass(frozen=True)
class Cell:
    """`function(problem, seed, **settings)`, shown in the column `method`.

    A setting is plain JSON, or an object with a `digest`, such as a checkpoint. `labels` are further columns of
    `runs.csv`.
    """

    problem: str
    method: str
    seed: int
    function: Callable[..., Outcome]
    settings: Mapping[str, Any]
    labels: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        """Names the computation. The column's label is no part of it, so tables can share a column."""
        return key_of(self.function.__name__, self.problem, self.seed, self.settings)

    def run(self) -> Outcome:
        start = time.perf_counter()
        outcome = self.function(self.problem, self.seed, **self.settings)
        metrics = {name: significant(value, 7) for name, value in outcome.metrics.items()}
        return Outcome(metrics, outcome.curves, round(time.perf_counter() - start, 3))


@dataclass(frozen=True)
class Runs:
    """Finished cells, in the order of their grid."""

    cells: Sequence[Cell]
    outcomes: Mapping[str, Outcome]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """One row per run and metric, as in `runs.csv`."""
        labels = list(dict.fromkeys(label for cell in self.cells for label in cell.labels))
        rows = [
            (cell.problem, cell.method, cell.seed, metric, value, self.outcomes[cell.key].seconds, cell.key, *own)
            for cell in self.cells
            for own in [[cell.labels.get(label, "") for label in labels]]
            for metric, value in self.outcomes[cell.key].metrics.items()
        ]
        return pd.DataFrame(rows, columns=["problem", "method", "seed", "metric", "value", "seconds", "key", *labels])

    @cached_property
    def problems(self) -> list[str]:
        return list(dict.fromkeys(cell.problem for cell in self.cells))

    @cached_property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(cell.method for cell in self.cells))

    @cached_property
    def _groups(self) -> dict[tuple[str, str], list[Outcome]]:
        groups: dict[tuple[str, str], list[Outcome]] = {}
        for cell in self.cells:
            groups.setdefault((cell.problem, cell.method), []).append(self.outcomes[cell.key])
        return groups

    def only(self, cells: Sequence[Cell]) -> Runs:
        """A part of the grid."""
        return Runs(cells, self.outcomes)

    def where(self, **labels: str) -> Runs:
        """The cells with these labels."""
        return self.only([cell for cell in self.cells if labels.items() <= cell.labels.items()])

    def by_problem(self, metric: str, average: Literal["mean", "median"] = "mean") -> pd.DataFrame:
        """[problem, method], averaged over seeds; missing where a method was not run."""
        table = self.frame[self.frame["metric"] == metric].pivot_table("value", "problem", "method", average)
        return table.reindex(index=self.problems, columns=self.methods)

    def values(self, method: str, metric: str, problems: Sequence[str] | None = None) -> np.ndarray:
        """One method's values as [problem, run]."""
        problems = self.problems if problems is None else problems
        return np.array([[run.metrics[metric] for run in self._groups[problem, method]] for problem in problems])

    def curves(self, problem: str, method: str, name: str) -> np.ndarray:
        """The curves of that name, stacked over the runs that kept one."""
        return np.array([run.curves[name] for run in self._groups[problem, method] if name in run.curves])
