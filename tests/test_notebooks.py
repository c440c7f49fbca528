import ast
import json
import pkgutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import papermill
import psutil
import pytest

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.paths import NOTEBOOKS
from l2o_core.workbook import driver

L2O = Path(sys.executable).with_name("l2o")
every_notebook = pytest.mark.parametrize("notebook", driver.notebooks(), ids=lambda notebook: notebook.name)


@every_notebook
def test_the_committed_notebook_is_executed_and_declares_its_parameters(notebook):
    code = [cell for cell in json.loads(notebook.path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    (tagged,) = (cell for cell in code if "parameters" in cell["metadata"].get("tags", ()))
    declared = {line.targets[0].id: ast.literal_eval(line.value) for line in ast.parse("".join(tagged["source"])).body}
    assert declared == pkgutil.resolve_name(notebook.parameters).defaults()


@pytest.mark.notebooks
@every_notebook
def test_smoke_with_retraining(notebook, tmp_path):
    if notebook.on_request and (sys.platform != "linux" or sys.version_info >= (3, 15)):
        pytest.skip("pygmo has wheels only for Linux, up to Python 3.14")
    subprocess.run(
        [L2O, "reproduce", notebook.name, "--profile", "smoke", "--retrain", "--jobs", "1"], cwd=tmp_path, check=True
    )
    folder = tmp_path / "runs/smoke" / notebook.name
    manifest, runs = json.loads((folder / "manifest.json").read_text()), pd.read_csv(folder / "runs.csv")
    assert manifest["cells"] == {"reused": 0, "resumed": 0, "computed": runs["key"].nunique()}
    trained = {path.stem.rpartition("-")[0]: path for path in tmp_path.glob("runs/smoke/training/*.safetensors")}
    assert {name: Checkpoint.load(trained[name]).digest for name in manifest["weights"]} == manifest["weights"]
    assert np.isfinite(runs["value"].astype(float)).all()
    signed = runs["metric"].isin(["gap_percent", "regret", "log_error", "return", "win_percent", "perf"])
    assert (runs["value"] > np.where(signed, -100, 0)).all()
    assert set(pd.read_csv(folder / "claims.csv")["verdict"]) <= {"not tested"}


@pytest.mark.notebooks
@pytest.mark.parametrize(
    ("parameters", "message"), [({"run": 3}, "Unknown parameter 'run'"), ({"seed": "one"}, "seed must be a whole")]
)
def test_plain_papermill_refuses_bad_parameters(parameters, message, tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match=message):
        papermill.execute_notebook(NOTEBOOKS / "10_madac_rq1.ipynb", None, parameters, cwd=tmp_path, progress_bar=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.notebooks
def test_one_control_alone_with_one_run_in_an_odd_folder(tmp_path):
    out = tmp_path / "my {runs} 100%"
    subset = ["-p", "methods", " Random actions,", "-p", "problems", "WFG5_7", "-p", "runs", "1"]
    subprocess.run([L2O, "reproduce", "rq1", "--out", out, *subset], check=True)
    assert pd.read_csv(out / "10_madac_rq1/runs.csv")["metric"].tolist() == ["igd", "igd_last"]
    assert "not tested: needs MA-DAC" in (out / "README.md").read_text()
    assert (out / "10_madac_rq1.executed.ipynb").exists()


@pytest.mark.notebooks
def test_without_the_benchmarks_stored_runs_are_read_and_new_ones_use_stand_ins(no_benchmarks, tmp_path):
    command = [L2O.with_name("papermill"), NOTEBOOKS / "32_elg_tsplib.ipynb", "out.ipynb"]
    for profile, prefix in (("full", "eil51"), ("smoke", "stand-in for eil51")):
        subprocess.run([*command, "-p", "profile", profile], cwd=tmp_path, env=no_benchmarks, check=True)
        assert pd.read_csv(tmp_path / f"runs/{profile}/32_elg_tsplib/runs.csv")["problem"][0] == prefix


def stored_cells(out):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{out}/cells.sqlite?mode=ro", uri=True)) as store:
        return store.execute("SELECT count(*) FROM cells").fetchone()[0]
    return 0


@pytest.mark.notebooks
def test_a_killed_run_resumes_to_the_same_table(tmp_path):
    command = [
        L2O,
        "reproduce",
        "madac",
        "-p",
        "problems",
        "DTLZ2_3,WFG9_3",
        "-p",
        "methods",
        "MOEA/D,MA-DAC",
        "-p",
        "runs",
        "15",
    ]
    subprocess.run([*command, "--out", tmp_path / "whole", "--jobs", "2"], check=True)
    killed = psutil.Popen([*command, "--out", tmp_path / "killed", "--jobs", "1"])
    while stored_cells(tmp_path / "killed") < 5:
        assert killed.poll() is None
        time.sleep(0.02)
    for process in [*killed.children(recursive=True), killed]:
        process.kill()
    killed.wait()
    subprocess.run([*command, "--out", tmp_path / "killed"], check=True)
    whole, resumed = (tmp_path / name / "10_madac_rq1" for name in ("whole", "killed"))
    assert 5 <= json.loads((resumed / "manifest.json").read_text())["cells"]["resumed"] < 60
    for name in ("table.csv", "table.tex", "claims.csv", "curves.json.xz"):
        assert (resumed / name).read_bytes() == (whole / name).read_bytes()
