"""The committed results are whole, current, and what today's code computes."""

import pickle
import pkgutil
from functools import cache

import numpy as np
import pytest

from l2o_core.madac import ablations, rq1
from l2o_core.madac.plus.rivals import RivalParameters
from l2o_core.paths import RESULTS
from l2o_core.qmamba import experiments as qmamba
from l2o_core.ribbo import experiments as ribbo
from l2o_core.routing import experiments as routing
from l2o_core.selection import experiments as selection
from l2o_core.workbook import driver
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.manifest import environment, read_manifest
from l2o_core.workbook.scorecard import scorecard
from l2o_core.workbook.store import StoredRuns

pytestmark = pytest.mark.replay
outcomes = cache(lambda: StoredRuns(RESULTS))


def stored(parameters):
    """The stored runs of a notebook's grid, on the shipped weights."""
    shipped = pkgutil.resolve_name(f"l2o_core.{type(parameters).__module__.split('.')[1]}.models:shipped")
    return Runs(parameters.grid({name: shipped(name) for name in set(parameters.model_names())}), outcomes())


def replayed(cells, metric):
    return np.array([cell.run().metrics[metric] for cell in cells])


@pytest.mark.parametrize("notebook", [n for n in driver.notebooks() if "10" <= n.name < "80"], ids=lambda n: n.name)
def test_every_cell_is_stored_for_the_shipped_weights_and_can_go_to_a_worker(notebook):
    cells = stored(pkgutil.resolve_name(notebook.parameters)()).cells
    assert {cell.key for cell in pickle.loads(pickle.dumps(cells))} <= outcomes().keys()


def test_the_files_match_their_manifests_and_the_scorecard():
    for folder in (path.parent for path in RESULTS.glob("*/manifest.json")):
        assert read_manifest(folder, verify=read_manifest(folder)["files"])["parameters"]["profile"] == "full"
    assert (RESULTS / "README.md").read_text(encoding="utf-8") == scorecard(RESULTS)


@pytest.mark.parametrize("problem", ["DTLZ2_3", "WFG8_5", "WFG4_7"])
@pytest.mark.parametrize("method", rq1.COLUMNS)
def test_madac_replays(problem, method):
    """Exactly where they were computed. Elsewhere rounding differs and runs diverge, so within the cell's spread."""
    runs = stored(rq1.Rq1Parameters(problems=problem, methods=method))
    ours, (cell,) = replayed(runs.cells[:3], "igd"), runs.values(method, "igd")
    margin = cell.std()
    assert cell.min() - margin <= np.median(ours) <= cell.max() + margin
    here, there = (
        (found["cpu"], found["system"], [found["packages"][name] for name in ("numba", "numpy", "moocore")])
        for found in (environment(), read_manifest(RESULTS / "10_madac_rq1"))
    )
    if here == there:
        assert ours.tolist() == cell[:3].tolist()


@pytest.mark.parametrize(
    ("parameters", "metric", "count"),
    [
        (ablations.LearnerParameters(problems="WFG7_3", methods="DQN-1,IQL,QMIX"), "igd", 1),
        (ablations.AgentParameters(problems="WFG7_3", methods="MA-DAC (M) w/o 1,MA-DAC (M)"), "igd", 1),
        (RivalParameters(problems="DTLZ7_3", methods="MA-DAC+"), "igd", 1),
        (ribbo.CurvesParameters(problems="SharpRidge"), "score", 2),
        (ribbo.PlusParameters(problems="f17_10"), "error", 4),
        (qmamba.TableParameters(problems="f8_10", algorithms="Alg0"), "log_error", 3),
        (qmamba.TableParameters(problems="f7_20", algorithms="Alg2", methods="Q-Mamba,Q-Mamba+"), "log_error", 3),
        (qmamba.NeuroevolutionParameters(problems="InvertedDoublePendulum", methods="Q-Mamba"), "return", 1),
        (qmamba.MinimizeParameters(problems="f10_10"), "log_error", 3),
    ],
    ids=lambda value: type(value).__name__,
)
def test_black_box_runs_replay(parameters, metric, count):
    """Another CPU rounds otherwise, and most runs then diverge. So replays must fall among the stored runs."""
    runs, columns = stored(parameters), {}
    for cell in runs.cells:
        columns.setdefault((cell.method, *cell.labels.values()), []).append(cell)
    for name, cells in columns.items():
        values, ours = runs.only(cells).values(name[0], metric)[0], np.median(replayed(cells[-count:], metric))
        margin = values.std() + (0.001 if metric == "igd" else 0.01)
        assert values.min() - margin <= ours <= values.max() + margin, name


@pytest.mark.parametrize(
    ("parameters", "tolerance"),
    [
        (routing.SetXParameters(problems="X-n106-k14,X-n167-k10"), 1.5),
        (routing.XxlParameters(problems="Leuven1", methods="ELG-POMO,Savings,ELG+ (one pass)"), 1.5),
        (routing.TsplibParameters(problems="kroA100,d198"), 1.5),
        (routing.AblationParameters(problems="X-n106-k14,clustered-100-1"), 1.5),
        (selection.LibraryParameters(problems="TSPLIB", runs=1), 0.1),
        (selection.SyntheticParameters(problems="CVRPtest", methods="ranking,selector+,oracle", runs=1), 0.02),
    ],
    ids=lambda value: type(value).__name__,
)
def test_routing_and_selection_replay(parameters, tolerance, benchmark_folder):
    """Another CPU rounds otherwise, which now and then changes a choice and so the solution."""
    cells = stored(parameters).cells
    errors = abs(replayed(cells, "gap_percent") - [outcomes()[cell.key].metrics["gap_percent"] for cell in cells])
    assert errors.max() < tolerance
    assert (errors < 1e-4).mean() >= 1 / 3
