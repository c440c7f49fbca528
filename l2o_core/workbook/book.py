"""One execution of one notebook: it runs the grid, gathers the exhibits and leaves them in the output folder."""

import json
import time
from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from l2o_core.data import STAND_IN, checksums, is_available
from l2o_core.files import exclusive, replacing, sha256, write_text
from l2o_core.machine import cpu_name
from l2o_core.paths import RESULTS
from l2o_core.workbook.cells import Cell, Curves, Runs, key_of
from l2o_core.workbook.claims import Claim
from l2o_core.workbook.manifest import FORMAT, environment, read_manifest
from l2o_core.workbook.output import output_folder
from l2o_core.workbook.parameters import Parameters
from l2o_core.workbook.plots import Picture
from l2o_core.workbook.runner import run_tasks
from l2o_core.workbook.scorecard import write_scorecard
from l2o_core.workbook.store import StoredRuns, encode_runs, open_store
from l2o_core.workbook.tables import Table

_PATIENCE = 30  # seconds to wait while another run writes its files


class Book:
    """Nothing but finished cells is written until `finish`, so a broken-off run leaves the earlier files whole."""

    def __init__(self, name: str, parameters: Parameters, results: Path = RESULTS) -> None:
        self.name, self.parameters, self._results = name, parameters, results
        self.out = output_folder(parameters)
        self._started = time.monotonic()
        self._files = {"claims.csv": b"claim,published,ours,low,high,verdict,rule,why\n"}
        self._parts: dict[str, tuple[Runs, dict[str, int]]] = {}
        self._record: dict[str, Any] = {"weights": {}, "data": {}}
        self._cpus: set[str] = set()

    def each[Result](self, tasks: Sequence[Callable[[], Result]], label: str) -> list[Result]:
        """Run tasks that store their own work, such as trainings, on this machine's workers."""
        finished = dict(run_tasks(tasks, label, self.parameters.jobs))
        return [finished[index] for index in range(len(tasks))]

    def record(self, section: str, digests: Mapping[str, str]) -> None:
        """Name the `weights` or `data` that the runs rest on, for the manifest."""
        self._record[section] |= digests

    @cached_property
    def _stored(self) -> StoredRuns:
        return StoredRuns(self._results if self.parameters.reuse else None)

    def has(self, cells: Sequence[Cell]) -> bool:
        """Whether `run` would read every one of the cells from `results/`."""
        return all(cell.key in self._stored for cell in cells)

    def run(self, cells: Sequence[Cell], serial: bool = False, part: str = "", files: Collection[str] = ()) -> Runs:
        """Read what is stored and compute the rest. `serial` keeps timed cells from disturbing each other.

        A notebook with several grids names each `part`; running a part again replaces it. The cells read the
        benchmark `files`.
        """
        parameters, stored = self.parameters, self._stored
        distinct = {cell.key: cell for cell in cells}
        outcomes = {key: stored[key] for key in distinct if key in stored}
        reused = len(outcomes)
        self._cpus |= stored.cpus(outcomes) | ({cpu_name()} if reused < len(distinct) else set())
        with open_store(self.out) as store:
            for key, cell in distinct.items():
                if key not in outcomes and not parameters.fresh and (outcome := store.get(cell)):
                    outcomes[key] = outcome
            missing = [cell for key, cell in distinct.items() if key not in outcomes]
            counts = {"reused": reused, "resumed": len(outcomes) - reused, "computed": len(missing)}
            workers = (1, "") if serial else (parameters.jobs, parameters.scheduler)
            for index, outcome in run_tasks([cell.run for cell in missing], self.name, *workers, files):
                if not outcome.failed:  # its cause may lie outside the user's code, so it is tried again
                    store.put(missing[index], outcome)
                outcomes[missing[index].key] = outcome
        print(
            "{} cells: {reused} read from results/, {resumed} resumed, {computed} computed.".format(
                len(distinct), **counts
            )
        )
        self._parts[part] = Runs(cells, outcomes), counts
        return self._parts[part][0]

    def run_on_data(
        self, grid: Callable[[str], Sequence[Cell]], files: Callable[[Cell], Iterable[str]], part: str = ""
    ) -> Runs:
        """Run `grid("")` if its cells are stored or their benchmark files can be had, and else `grid(STAND_IN)`."""
        cells = grid("")
        needed = dict.fromkeys(file for cell in cells if not self.has([cell]) for file in files(cell))
        if not is_available(needed, download=self.parameters.profile != "smoke"):
            print(
                "The benchmark is not here, so these are generated stand-ins. `l2o data` downloads it, or says why not."
            )
            cells, needed = grid(STAND_IN), {}
        self.record("data", {file: checksums()[file] for cell in cells for file in files(cell)})
        return self.run(cells, part=part, files=needed)

    def example(self, name: str, function: Callable[..., Curves], **settings: Any) -> Curves:
        """What an illustration shows, kept as `<name>.json`. Reused like a cell, it spares a reader the compiling."""
        key, file, folder = key_of(function.__name__, settings), f"{name}.json", self._results / self.name
        stored = {}
        if self.parameters.reuse and (folder / "manifest.json").exists() and file in read_manifest(folder)["files"]:
            read_manifest(folder, verify=[file])
            stored = json.loads((folder / file).read_bytes())
        curves: Curves = stored[key] if key in stored else function(**settings)
        self._files[file] = json.dumps({key: curves}, separators=(",", ":")).encode()
        return curves

    def table(self, name: str, table: Table) -> Table:
        """Keep a table as `<name>.csv` and `<name>.tex`, and return it for display."""
        self._files[f"{name}.csv"] = table.data.to_csv(index=False, float_format="%.6g", lineterminator="\n").encode()
        self._files[f"{name}.tex"] = table.latex().encode()
        return table

    def figure(self, name: str, picture: Picture) -> Picture:
        """Keep a figure as `<name>.png`, and return it for display."""
        self._files[f"{name}.png"] = picture.png
        return picture

    def judge(self, claims: Iterable[Claim]) -> Table:
        """Compute the verdicts and keep them as `claims.csv`."""
        excuse = "the smoke profile only proves the wiring" if self.parameters.profile == "smoke" else ""
        verdicts = pd.DataFrame([claim.judge(excuse) for claim in claims])
        self._files["claims.csv"] = verdicts.to_csv(index=False, float_format="%.4g", lineterminator="\n").encode()
        return Table.of(verdicts if verdicts["why"].any() else verdicts.drop(columns="why"))

    def _gather(self) -> None:
        """Put the parts' runs together."""
        parts = [runs for runs, _ in self._parts.values()]
        runs = Runs([cell for part in parts for cell in part.cells], ChainMap(*(dict(part.outcomes) for part in parts)))
        sizes = {"problem": runs.problems, "method": runs.methods, "run": {cell.seed for cell in runs.cells}}
        self._record["cells"] = {
            way: sum(counts[way] for _, counts in self._parts.values()) for way in ("reused", "resumed", "computed")
        }
        self._record["scope"] = ", ".join(
            f"{len(items)} {noun}{'s' * (len(items) != 1)}" for noun, items in sizes.items()
        )
        self._files |= encode_runs(runs)

    def finish(self) -> None:
        """Write every file, then the manifest, then the scorecard."""
        folder = self.out / self.name
        self._gather()
        with exclusive(self.out / ".lock", _PATIENCE):
            if (folder / "manifest.json").exists():
                earlier = read_manifest(folder)["files"]
                for path in sorted(folder.iterdir(), key=lambda path: path.name != "manifest.json"):
                    if path.name == "manifest.json" or (path.name in earlier and path.name not in self._files):
                        path.unlink()
            for name, content in self._files.items():
                with replacing(folder / name) as scratch:
                    scratch.write_bytes(content)
            manifest = {
                "format": FORMAT,
                "notebook": self.name,
                "parameters": asdict(self.parameters),
                **environment(),
                **self._record,
                "cell_cpus": sorted(self._cpus),
                "files": {name: sha256(folder / name) for name in sorted(self._files)},
                "seconds": round(time.monotonic() - self._started, 1),
            }
            write_text(folder / "manifest.json", json.dumps(manifest, indent=1) + "\n")
            write_scorecard(self.out)
        print(f"Wrote {', '.join(sorted(self._files))} and manifest.json.")
