"""Tables and claims, on made-up runs whose answers are known."""

import numpy as np
import pytest
from scipy import stats

from l2o_core.data import STAND_IN
from l2o_core.routing import benchmarks, claims, tables
from l2o_core.routing.runs import routing_run
from l2o_core.workbook.cells import Cell, Outcome, Runs


def runs_of(problems, gaps):
    cells = {
        Cell(problem, method, 0, routing_run, {"solver": method}).key: (problem, method, gap)
        for method, values in gaps.items()
        for problem, gap in zip(problems, values, strict=True)
    }
    return Runs(
        [Cell(problem, method, 0, routing_run, {"solver": method}) for problem, method, _ in cells.values()],
        {key: Outcome({"gap_percent": gap, "cpu_seconds": 1.0}) for key, (*_, gap) in cells.items()},
    )


@pytest.mark.parametrize(
    ("problems", "name", "counts"), [(benchmarks.SET_X, "set_x", (22, 78)), (benchmarks.TSPLIB, "tsplib", (29, 20))]
)
def test_the_buckets_hold_the_papers_numbers_of_instances(problems, name, counts):
    gaps = [2.0] * counts[0] + [7.0] * counts[1]
    table = tables.bucket_table(runs_of(problems, {"ELG+": gaps}), name).data.set_index(["kind", "method"])
    assert table.loc["improved", "ELG+"].tolist() == pytest.approx([2, 7, np.mean(gaps), 1])


def test_a_comparison_is_paired_as_scipys():
    rng = np.random.default_rng(0)
    pomo = rng.uniform(5, 30, 100)
    elg = pomo - rng.normal(0.5, 1, 100)
    verdict = claims.set_x(runs_of(benchmarks.SET_X, {"POMO": pomo, "ELG-POMO": elg}))[0].judge()
    assert (verdict["low"], verdict["high"]) == pytest.approx(stats.ttest_rel(elg, pomo).confidence_interval())
    assert (verdict["verdict"], verdict["published"]) == ("reproduced", pytest.approx(6.03 - 10.37))


def test_stand_ins_test_nothing_and_stand_beside_nothing_published():
    problems = [STAND_IN + name for name in benchmarks.SET_X]
    runs = runs_of(problems, {method: np.arange(100.0) for method in ("POMO", "ELG-POMO", "ELG+", "Savings")})
    assert {claim.judge()["verdict"] for claim in claims.set_x(runs)} == {"not tested"}
    table = tables.bucket_table(runs, "set_x").data
    assert "published" not in set(table["kind"])
    assert "all (stand-ins)" in table


def test_a_target_is_not_judged_on_part_of_its_benchmark():
    runs = runs_of(benchmarks.SET_X[:10], {"ELG+": np.linspace(1, 2, 10)})
    (target,) = (claim for claim in claims.set_x(runs) if claim.text == "ELG+ meets our target")
    assert target.judge()["why"] == "needs all 100 instances"
    assert tables.bucket_table(runs, "set_x").shown.index[-1] == ("improved (10 of 100)", "ELG+")
