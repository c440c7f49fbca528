"""Where finished cells are kept: a database to resume from, and a notebook's own files to reuse."""

import csv
import json
import lzma
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

from l2o_core.errors import UserError
from l2o_core.sources import source_digest
from l2o_core.workbook.cells import FAILED, Cell, Outcome, Runs
from l2o_core.workbook.manifest import FORMAT, cell_cpus, read_manifest


class Store:
    """The cells finished in one output folder, keyed on the cell and on its function's source."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, cell: Cell) -> Outcome | None:
        query = "SELECT outcome FROM cells WHERE key = ? AND source = ?"
        row = self._connection.execute(query, (cell.key, source_digest(cell.function))).fetchone()
        return Outcome(**json.loads(row[0])) if row else None

    def put(self, cell: Cell, outcome: Outcome) -> None:
        """One transaction, so a killed run leaves the cell whole or absent."""
        row = cell.key, source_digest(cell.function), json.dumps(asdict(outcome))
        self._connection.execute("INSERT OR REPLACE INTO cells VALUES (?, ?, ?)", row)


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    path = folder / "cells.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise UserError(f"{path} was written by a later L2O Workbook. Upgrade, or name another folder.")
            connection.execute(f"PRAGMA user_version = {FORMAT}")
            connection.execute("CREATE TABLE IF NOT EXISTS cells (key, source, outcome, PRIMARY KEY (key, source))")
            yield Store(connection)
    except sqlite3.Error as error:
        remedy = "Mend that and run again" if isinstance(error, sqlite3.OperationalError) else "Delete it to recompute"
        raise UserError(f"Cannot use the run store {path}: {error}. {remedy}.") from error


def encode_runs(runs: Runs) -> dict[str, bytes]:
    """The files from which `StoredRuns` restores every cell."""
    curves = {cell.key: runs.outcomes[cell.key].curves for cell in runs.cells}
    return {
        "runs.csv": runs.frame.to_csv(index=False, lineterminator="\n").encode(),
        "curves.json.xz": lzma.compress(json.dumps(curves, separators=(",", ":")).encode(), preset=4),
    }


class StoredRuns(Mapping[str, Outcome]):
    """Every sound cell of every finished notebook under `results`, by key. Curves are parsed when first needed."""

    def __init__(self, results: Path | None) -> None:
        self._folders: dict[str, Path] = {}
        self._outcomes: dict[str, Outcome] = {}
        for folder in (
            sorted((path.parent for path in results.glob("*/manifest.json")), reverse=True) if results else ()
        ):
            read_manifest(folder, verify=("runs.csv", "curves.json.xz"))
            self._folders |= {row["key"]: folder for row in self._rows(folder)}

    @staticmethod
    def _rows(folder: Path) -> Iterator[dict[str, str]]:
        with (folder / "runs.csv").open(encoding="utf-8", newline="") as file:
            yield from (row for row in csv.DictReader(file) if row["metric"] != FAILED)

    def __getitem__(self, key: str) -> Outcome:
        if key not in self._outcomes:
            folder, outcomes = self._folders[key], dict[str, Outcome]()
            curves = json.loads(lzma.decompress((folder / "curves.json.xz").read_bytes()))
            for row in self._rows(folder):
                outcome = outcomes.setdefault(row["key"], Outcome({}, curves[row["key"]], float(row["seconds"])))
                outcome.metrics[row["metric"]] = float(row["value"])
            self._outcomes |= {key: outcome for key, outcome in outcomes.items() if self._folders[key] == folder}
        return self._outcomes[key]

    def cpus(self, keys: Iterable[str]) -> set[str]:
        return {cpu for folder in {self._folders[key] for key in keys} for cpu in cell_cpus(read_manifest(folder))}

    def __contains__(self, key: object) -> bool:
        return key in self._folders

    def __iter__(self) -> Iterator[str]:
        return iter(self._folders)

    def __len__(self) -> int:
        return len(self._folders)
