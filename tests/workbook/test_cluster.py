"""A real scheduler and workers, each a process of its own on loopback, with folders of their own."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from l2o_core import data
from l2o_core.errors import UserError
from l2o_core.madac.runs import moead_random_run
from l2o_core.workbook import runner
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import Cell, Outcome
from l2o_core.workbook.parameters import Parameters
from l2o_core.workbook.store import Store

DASK = Path(sys.executable).with_name("dask")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    environment = {**os.environ, "L2O_DATA": str(folder / "nothing")}
    with ExitStack() as stack:

        def start(*arguments):
            options = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            command = [DASK, *arguments, *options, "--scheduler-file", "scheduler.json"]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=environment))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", name) for name in "ab"]
        for _ in range(600):
            time.sleep(0.1)
            if (folder / "scheduler.json").exists() and (text := (folder / "scheduler.json").read_text()):
                break
        yield json.loads(text)["address"], workers


def test_workers_are_sent_the_benchmark_files(cluster, benchmark_folder, tmp_path):
    def size_run(problem, seed):
        return Outcome({"bytes": data.fetch(problem).stat().st_size})

    book = Book("a", Parameters(out=str(tmp_path), reuse=False, scheduler=cluster[0]))
    runs = book.run_on_data(lambda _: [Cell("tsplib/solutions", "size", 0, size_run, {})], lambda cell: [cell.problem])
    assert runs.values("size", "bytes") == (benchmark_folder / "tsplib/solutions").stat().st_size


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(runner, "package_digest", lambda: "edited")
    with pytest.raises(UserError, match="another version"):
        list(runner.run_tasks([int], "a", scheduler=cluster[0]))


def test_losing_a_worker_leaves_the_serial_table(cluster, tmp_path, monkeypatch):
    (address, workers), stored, put = cluster, [], Store.put
    cells = [Cell("WFG4_3", "random", seed, moead_random_run, {"horizon": 20}) for seed in range(40)]
    serial = Book("a", Parameters(out=str(tmp_path / "serial"), reuse=False, jobs=1)).run(cells)

    def put_and_kill(store, cell, outcome):
        put(store, cell, outcome)
        stored.append(cell)
        if len(stored) == 10:
            workers[0].kill()

    monkeypatch.setattr(Store, "put", put_and_kill)
    runs = Book("a", Parameters(out=str(tmp_path / "cluster"), reuse=False, scheduler=address)).run(cells)
    assert (workers[0].wait(5), workers[1].poll()) == (-9, None)
    assert runs.frame.drop(columns="seconds").equals(serial.frame.drop(columns="seconds"))
