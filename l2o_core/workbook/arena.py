"""A user's methods as new columns of a paper's table."""

from __future__ import annotations  # so that help() need not evaluate the names imported for mypy alone

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from l2o_core.errors import UserError
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import FAILED, Cell, Outcome, Runs
from l2o_core.workbook.own import Own
from l2o_core.workbook.parameters import MAX_RUNS, GridParameters, Parameters
from l2o_core.workbook.statistics import marks, paired_mark
from l2o_core.workbook.tables import Table, comparison

if TYPE_CHECKING:
    from l2o_core.nn.catalogue import Catalogue


def _require_name(name: object, taken: Sequence[str]) -> None:
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or name.lstrip()[0] in "=+-@":
        raise UserError(
            f"A name is one line of text that no spreadsheet takes for a formula (=, +, -, @), not {name!r}."
        )
    if name in taken:
        raise UserError(f"The table already has a method named {name!r}. Give yours another name.")


def failure_table(runs: Runs) -> Table:
    """For each method that failed: how often, and its first error."""
    rows: dict[str, list[Any]] = {}
    for cell in runs.cells:
        if (outcome := runs.outcomes[cell.key]).failed:
            first = f"{cell.problem}, seed {cell.seed}"
            rows.setdefault(cell.method, [cell.method, 0, first, outcome.curves["error"][0]])[1] += 1
    return Table.of(pd.DataFrame(list(rows.values()), columns=["method", "failed runs", "first", "error"]))


@dataclass(frozen=True)
class Arena:
    """One of the papers' experiments, open to other methods.

    A method's cells are those of the `reference` column, with `function` in place of theirs, the settings named in
    `shared`, and the user's code as `method`. So it has the same problems, seeds and budget.
    """

    name: str
    parameters: type[GridParameters]
    models: Catalogue
    reference: str
    rivals: Sequence[str]  # shown by default
    kind: Callable[[str], str]  # of a rival
    function: Callable[..., Outcome]
    shared: Sequence[str]
    metric: str
    highest: bool = False  # whether more is better
    labels: Mapping[str, str] = field(default_factory=dict)  # which of the grid's cells take part
    fewer: Mapping[str, str] = field(default_factory=dict)  # a profile's problems, if not the table's
    most_runs: int = MAX_RUNS
    # Where a problem has no repeated runs to compare: the row of a problem, and the paired values of a run.
    row: Callable[[str], str] | None = None
    values: Callable[[Outcome], Sequence[float]] | None = None

    def _grid(self, own: GridParameters, models: Any, methods: Mapping[str, Own], prefix: str) -> list[Cell]:
        cells = [cell for cell in own.grid(models, prefix) if self.labels.items() <= cell.labels.items()]
        return cells + [
            replace(cell, method=name, function=self.function, settings={"method": method, **shared})
            for name, method in methods.items()
            for cell in cells
            if cell.method == self.reference
            for shared in [{key: cell.settings[key] for key in self.shared}]
        ]

    def compare(self, book: Book, methods: Mapping[str, Any], problems: str = "", rivals: str = "") -> Table:
        """Run `methods`, by name, and keep their table in the book. The lists are comma-separated names.

        Failed runs are printed and kept in a table of their own, and a row with any has no mean.
        """
        if not isinstance(methods, Mapping) or not all(map(callable, methods.values())):
            raise UserError('Give your methods as a dict of names and callables, such as {"mine": my_function}.')
        for name in methods:
            _require_name(name, self.parameters.columns)
        options = {name: getattr(book.parameters, name) for name in Parameters.defaults()}
        options["runs"] = min(options["runs"], self.most_runs)
        shown = ",".join([self.reference, *([rivals] if rivals else self.rivals)])
        own = self.parameters(**options, problems=problems or self.fewer.get(options["profile"], ""), methods=shown)
        models, copies = self.models.obtain(book, own.model_names()), {name: Own(methods[name]) for name in methods}
        runs = book.run_on_data(partial(self._grid, own, models, copies), own.files, part=self.name)
        failures = book.table(f"{self.name}_failures", failure_table(runs))
        for method, count, first, error in failures.data.itertuples(index=False):
            print(f"{method} failed in {count} of its runs, first on {first}. {error}")
        return book.table(self.name, self._table(runs, methods))

    def _samples(self, runs: Runs) -> dict[tuple[str, str], np.ndarray]:
        """By row and method: a value for each run, or the paired values averaged over seeds. NaN is a failure."""
        grouped: dict[tuple[str, str], dict[str, list[Any]]] = {}
        for cell in runs.cells:
            outcome, row = runs.outcomes[cell.key], self.row(cell.problem) if self.row else cell.problem
            values = self.values(outcome) if self.values else [outcome.metrics.get(self.metric, np.nan)]
            grouped.setdefault((row, cell.method), {}).setdefault(cell.problem, []).append(values)
        return {
            key: np.concatenate([np.mean(runs, axis=0) if self.row else np.ravel(runs) for runs in problems.values()])
            for key, problems in grouped.items()
        }

    def _table(self, runs: Runs, yours: Mapping[str, Any]) -> Table:
        samples, rows, sign = self._samples(runs), [], -1 if self.highest else 1
        for (row, method), values in samples.items():
            mark, whole = "", not np.isnan(values).any()
            if whole and method != self.reference:
                mark = str((paired_mark if self.row else marks)(sign * values, sign * samples[row, self.reference]))
            kind = "yours" if method in yours else self.kind(method)
            rows.append((row, kind, method, values.mean(), pd.Series(values).std(skipna=False), mark))
        summary = pd.DataFrame(rows, columns=["problem", "kind", "method", "mean", "std", "mark"])
        return comparison(summary, dict.fromkeys(summary["problem"], "all"), self.highest, FAILED)
