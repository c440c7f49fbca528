"""The committed routing results are whole, and what today's code and weights compute."""

from functools import cache

import pytest

from l2o_core.paths import RESULTS
from l2o_core.routing import experiments, models
from l2o_core.workbook.store import read_runs

pytestmark = pytest.mark.replay
stored = cache(lambda: read_runs(RESULTS))


def grid(parameters):
    return parameters.grid({name: models.shipped(name) for name in set(parameters.model_names())})


@pytest.mark.parametrize("experiment", experiments.RoutingParameters.__subclasses__())
def test_every_cell_is_stored_for_the_shipped_weights(experiment):
    assert not {cell.key for cell in grid(experiment())} - stored().keys()


@pytest.mark.parametrize(
    "parameters",
    [
        experiments.SetXParameters(problems="X-n106-k14,X-n167-k10"),
        experiments.XxlParameters(problems="Leuven1", methods="ELG-POMO,Savings,ELG+ (one pass)"),
        experiments.TsplibParameters(problems="kroA100,d198"),
        experiments.AblationParameters(problems="X-n106-k14,clustered-100-1"),
    ],
    ids=lambda parameters: type(parameters).__name__,
)
def test_stored_runs_replay(parameters, benchmark_folder):
    """Another CPU rounds otherwise, which now and then changes a choice and so the solution."""
    errors = [
        abs(cell.run().metrics["gap_percent"] - stored()[cell.key].metrics["gap_percent"]) for cell in grid(parameters)
    ]
    assert max(errors) < 1.5
    assert sum(error < 1e-4 for error in errors) >= len(errors) / 3
