"""The committed results are whole, current, and what today's code computes."""

import numpy as np
import pytest

from l2o_core.madac import models, rq1
from l2o_core.paths import RESULTS
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.manifest import environment, read_manifest
from l2o_core.workbook.scorecard import scorecard
from l2o_core.workbook.store import read_runs

pytestmark = pytest.mark.replay


@pytest.fixture(scope="module")
def stored():
    parameters = rq1.Rq1Parameters()
    weights = {name: models.shipped(name) for name in set(rq1.model_names(parameters))}
    return Runs(rq1.grid(parameters, weights), read_runs(RESULTS))


def test_every_cell_of_the_full_table_is_stored_for_the_shipped_weights(stored):
    assert len({cell.key for cell in stored.cells} & stored.outcomes.keys()) == 24 * 30 * len(rq1.COLUMNS)


def test_the_files_match_their_manifests_and_the_scorecard():
    for folder in (path.parent for path in RESULTS.glob("*/manifest.json")):
        assert read_manifest(folder, verify=read_manifest(folder)["files"])["parameters"]["profile"] == "full"
    assert (RESULTS / "README.md").read_text(encoding="utf-8") == scorecard(RESULTS)


def replayed(stored, problem, method):
    cells = [cell for cell in stored.cells if (cell.problem, cell.method) == (problem, method)][:3]
    return np.array([cell.run().metrics["igd"] for cell in cells]), stored.values(method, "igd", [problem])[0]


@pytest.mark.parametrize("problem", ["DTLZ2_3", "WFG8_5", "WFG4_7"])
@pytest.mark.parametrize("method", rq1.COLUMNS)
def test_stored_runs_replay(stored, problem, method):
    """Exactly where they were computed. Elsewhere rounding differs and runs diverge, so within the cell's spread."""
    ours, cell = replayed(stored, problem, method)
    margin = cell.std()
    assert cell.min() - margin <= np.median(ours) <= cell.max() + margin
    here, there = (
        (found["cpu"], found["system"], [found["packages"][name] for name in ("numba", "numpy", "moocore")])
        for found in (environment(), read_manifest(RESULTS / "10_madac_rq1"))
    )
    if here == there:
        assert ours.tolist() == cell[:3].tolist()
