import numpy as np
import pytest

from l2o_core.madac import ablation_claims, ablations, models
from l2o_core.workbook.cells import Outcome, Runs


def made_up(parameters, igd):
    cells = parameters.grid({name: models.shipped(name) for name in set(parameters.model_names())})
    return Runs(cells, {cell.key: Outcome({"igd": igd(cell)}) for cell in reversed(cells)})


def test_the_published_cells_give_the_printed_ranks_and_counts():
    parameters = ablations.RewardParameters(runs=1)
    runs = made_up(parameters, lambda cell: 1.0)
    ranks = ablations.rank_table(parameters, runs).shown["published"]
    assert ranks.loc["train"].tolist() == ["2.67", "3.11", "2.11", "2.11"]
    # R1 and R3 print alike on DTLZ4_5, so here they share a rank: half a place in 15 from the slides' 3.27 and 2.67.
    assert ranks.loc["test"].tolist() == ["3.30", "2.47", "2.63", "1.60"]
    counts = ablations.main_table(parameters, runs).shown.loc["test: +/−/≈", "published"]
    assert counts.tolist() == ["1/7/7", "1/12/2", "1/10/4", ""]


@pytest.mark.parametrize(("seed_spread", "verdict"), [(0.001, "reproduced"), (0.02, "inconclusive")])
def test_the_spread_between_seeds_decides_a_ranking(seed_spread, verdict):
    parameters = ablations.AgentParameters(runs=4)
    scores = dict(zip(ablations.REPEATS, np.exp(seed_spread * np.arange(5)), strict=True)) | {"MA-DAC (M)": 0.98}
    row = ablation_claims.agents(parameters, made_up(parameters, lambda cell: scores.get(cell.method, 1)))[0].judge()
    margin = 2.776 * seed_spread * np.sqrt(2.5) * np.sqrt(2)  # Student's t, the deviation of 0 to 4, and two trainings
    assert (row["verdict"], row["high"]) == (verdict, pytest.approx(0.98 * np.exp(margin), rel=1e-4))
