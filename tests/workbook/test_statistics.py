import numpy as np
import pytest

from l2o_core.workbook.claims import Claim, NotTested
from l2o_core.workbook.statistics import Estimate, bootstrap, geometric_ratio, marks, paired_mark


def test_marks_follow_the_rank_sum_table():
    # With five runs each, the two-sided critical value of U at 0.05 is 2.
    reference = np.tile([10.0, 20, 30, 40, 50], (4, 1))
    values = np.array([[1, 2, 3, 4, 25], [1, 2, 3, 4, 35], [25, 60, 70, 80, 90], [35, 60, 70, 80, 90]])
    assert marks(values, reference).tolist() == ["+", "~", "~", "-"]


def test_marks_follow_ranks_and_not_means():
    values = np.append(np.linspace(0, 1, 29), 1e6)[None]
    assert marks(values, np.linspace(2, 3, 30)[None]).tolist() == ["+"]


@pytest.mark.parametrize("runs", [1, 3, 30])
def test_equal_samples_tie(runs):
    assert marks(np.ones((1, runs)), np.ones((1, runs))).tolist() == ["~"]


@pytest.mark.parametrize(("shift", "count", "mark"), [(-1, 6, "+"), (1, 6, "-"), (-1, 5, "~"), (0, 6, "~")])
def test_a_paired_mark_needs_six_instances_that_agree(shift, count, mark):
    """Two of the 2 ** n sign patterns are as extreme, and 2 / 64 < 0.05 < 2 / 32."""
    reference = 100.0 * np.arange(count)
    assert paired_mark(reference + shift * (1 + np.arange(count)), reference) == mark


def test_geometric_ratio_by_hand():
    assert geometric_ratio(np.array([[1, 3], [8, 8]]), np.ones((2, 1))) == pytest.approx(4)


@pytest.mark.parametrize("runs", [5, 30])
def test_intervals_cover_the_truth_95_times_in_100(runs):
    rng = np.random.default_rng(0)
    intervals = [bootstrap(geometric_ratio, *rng.lognormal(0, 0.1, (2, 8, runs))) for _ in range(300)]
    assert np.mean([low <= 1 <= high for _, low, high in intervals]) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("relation", "low", "high", "verdict"),
    [
        ("<", 0.8, 0.9, "reproduced"),
        ("<", 0.8, 1.0, "inconclusive"),
        ("<=", 0.8, 1.0, "reproduced"),
        ("<", 1.0, 1.2, "not reproduced"),
        (">=", 1.0, 1.2, "reproduced"),
        (">=", 0.9, 1.2, "inconclusive"),
        (">=", 0.8, 0.9, "not reproduced"),
    ],
)
def test_a_verdict_needs_the_whole_interval(relation, low, high, verdict):
    assert Claim("", "ratio", relation, 1, lambda: Estimate(low, low, high)).judge()["verdict"] == verdict


def test_an_untested_claim_says_why():
    def measure():
        raise NotTested("needs data")

    row = Claim("", "ratio", "<", 1, measure).judge()
    assert (row["verdict"], row["why"], row["ours"]) == ("not tested", "needs data", None)
