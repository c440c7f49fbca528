"""Whatever goes wrong, there is one clear error or a correct resumption."""

import json
import os
import resource
import subprocess
import sys

import nbformat
import pandas as pd
import psutil
import pytest

from l2o_core.errors import UserError
from l2o_core.workbook import driver, schedule
from l2o_core.workbook.parameters import Parameters
from l2o_core.workbook.runner import run_tasks
from l2o_core.workbook.store import StoredRuns

PROGRAM = """
import os, sys
from pathlib import Path
from l2o_core.errors import UserError
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import Cell, Outcome
from l2o_core.workbook.parameters import Parameters

def toy(problem, seed, offset):
    return Outcome({"cost": seed + offset}, {"padding": [seed / 7] * 50})

offset, fault = int(sys.argv[1]), sys.argv[2]
if fault == "kill":  # after some files of the new table are in place, and before the last
    replace = Path.replace
    Path.replace = lambda old, new: os._exit(9) if new.name == "curves.json.xz" else replace(old, new)
try:
    book = Book("01_toy", Parameters(out="out", reuse=False, jobs=1))
    book.run([Cell("p", "A", seed, toy, {"offset": offset}) for seed in range(100)])
    book.finish()
except UserError as error:
    sys.exit(f"Error: {error}")
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "toy.py").write_text(PROGRAM)

    def start(offset, fault="", **options):
        command = [sys.executable, "toy.py", str(offset), fault]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, **options)

    return start


def ended(process):
    message = process.communicate()[1].strip().rpartition("\n")[2]
    return process.returncode, message


def stored_offset(tmp_path):
    """Of a whole table that matches its manifest."""
    assert len(StoredRuns(tmp_path / "out")) == 100
    runs = pd.read_csv(tmp_path / "out/01_toy/runs.csv")
    (offset,) = set(runs["value"] - runs["seed"])
    return offset


def test_a_kill_during_the_write_leaves_no_table_until_it_is_resumed(start, tmp_path):
    assert [ended(start(*arguments))[0] for arguments in ((1,), (2, "kill"))] == [0, 9]
    assert not StoredRuns(tmp_path / "out")
    assert (ended(start(2))[0], stored_offset(tmp_path)) == (0, 2)
    assert json.loads((tmp_path / "out/01_toy/manifest.json").read_text())["cells"]["computed"] == 0


def test_a_full_disk_is_named_and_the_run_resumes(start, tmp_path):
    status, message = ended(start(1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))))
    assert (status, message[:31]) == (1, "Error: Cannot use the run store")
    assert (ended(start(1))[0], stored_offset(tmp_path)) == (0, 1)
    assert 0 < json.loads((tmp_path / "out/01_toy/manifest.json").read_text())["cells"]["resumed"] < 100


def test_two_runs_on_one_folder_leave_one_whole_table(start, tmp_path):
    assert [ended(process)[0] for process in [start(1), start(2)]] == [0, 0]
    assert stored_offset(tmp_path) in (1, 2)


def test_a_crashed_worker_is_named():
    with pytest.raises(UserError, match="A worker crashed"):
        list(run_tasks([lambda: os._exit(1)] * 2, "a", jobs=2))


def test_idle_workers_end_with_a_killed_parent():
    program = "import os\nfrom l2o_core.workbook.runner import run_tasks\n"
    program += "print(*{pid for _, pid in run_tasks([os.getpid] * 9, 'a', 2)}, flush=True)\ninput()"
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        parent.kill()
    assert workers
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 10)[1])


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "20 30 80 11 21"), ({"jobs": 3}, ""), ({"jobs": 1}, ""), ({"retrain": True}, ""), ({"profile": "full"}, "")],
)
def test_only_many_quick_notebooks_that_time_and_train_nothing_run_side_by_side(options, expected):
    chosen = driver.find([f"{number:02}_" for number in (0, 10, 11, 20, 21, 30, 80, 90)])
    together = schedule.side_by_side(dict.fromkeys(chosen, Parameters(**{"profile": "quick", "jobs": 2, **options})))
    assert [notebook.name[:2] for notebook in together] == expected.split()


@pytest.mark.parametrize("count", [2, 4])  # four run side by side
def test_a_failing_notebook_does_not_stop_the_next(count, l2o, tmp_path, monkeypatch, capsys):
    entry = {"title": "", "parameters": "l2o_core.workbook.parameters:Parameters"}
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for name in ("00_good", "01_bad", "02_good", "03_good", "04_good")[: count + 1]:
        code = "1 / 0" if "bad" in name else f"open({str(tmp_path / name)!r}, 'w').close()"
        cells = [nbformat.v4.new_code_cell("", metadata={"tags": ["parameters"]}), nbformat.v4.new_code_cell(code)]
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"l2o": entry, "kernelspec": kernel})
        nbformat.write(notebook, tmp_path / f"{name}.ipynb")
    found = driver.notebooks(tmp_path)
    monkeypatch.setattr(driver, "notebooks", lambda folder: found)
    assert l2o("reproduce", "--jobs", "2") == 1
    assert "Error in 01_bad: ZeroDivisionError" in capsys.readouterr().err
    assert len(list(tmp_path.glob("*_good"))) == count
