"""The committed RIBBO results are whole, and what today's code and weights compute."""

from functools import cache

import numpy as np
import pytest

from l2o_core.paths import RESULTS
from l2o_core.ribbo import experiments, models
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.store import read_runs

pytestmark = pytest.mark.replay
stored = cache(lambda: read_runs(RESULTS))


def grid(parameters):
    return parameters.grid({name: models.shipped(name) for name in set(parameters.model_names())})


@pytest.mark.parametrize("experiment", experiments.RibboParameters.__subclasses__())
def test_every_cell_is_stored_for_the_shipped_weights(experiment):
    assert not {cell.key for cell in grid(experiment())} - stored().keys()


@pytest.mark.parametrize(
    ("parameters", "metric", "count"),
    [
        (experiments.CurvesParameters(problems="SharpRidge"), "score", 2),
        (experiments.PlusParameters(problems="f17_10"), "error", 4),
    ],
)
def test_stored_runs_replay(parameters, metric, count):
    """Another CPU rounds otherwise, and most runs then diverge. So replays must fall among the stored runs."""
    runs = Runs(grid(parameters), stored())
    for method in runs.methods:
        values, cells = runs.values(method, metric)[0], [cell for cell in runs.cells if cell.method == method]
        ours, margin = np.median([cell.run().metrics[metric] for cell in cells[:count]]), values.std() + 0.01
        assert values.min() - margin <= ours <= values.max() + margin, method
