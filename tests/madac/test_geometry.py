import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from l2o_core.madac.geometry import igd, relative_spread, sparsity, undominated
from l2o_core.madac.hypervolume import hypervolume


@st.composite
def point_sets(draw):
    """[m, n], on a grid so that there are ties and duplicates."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    levels = draw(st.sampled_from([4, 1000]))
    return rng.integers(levels, size=(draw(st.sampled_from([3, 5, 7])), draw(st.integers(10, 300)))) / levels


@given(point_sets())
def test_dominance_equals_moocores(points):
    np.testing.assert_array_equal(undominated(points), moocore.is_nondominated(points.T, keep_weakly=True))


@given(point_sets())
def test_skipping_settled_pairs_changes_nothing(points):
    settled = points[:, ::2][:, undominated(points[:, ::2].copy())]
    both = np.ascontiguousarray(np.hstack([settled, points[:, 1::2]]))
    np.testing.assert_array_equal(undominated(both, settled.shape[1]), undominated(both))


@given(point_sets())
def test_distances_equal_scipys(points):
    m, others = len(points), np.random.default_rng(0).random((len(points), 70))
    within, across = cdist(points.T, points.T), cdist(points.T, others.T)
    np.testing.assert_allclose(sparsity(points), np.sort(within)[:, 1 : m + 1].prod(axis=1), rtol=1e-4)
    np.testing.assert_allclose(sparsity(points, others), np.sort(across)[:, :m].prod(axis=1), rtol=1e-4)
    assert relative_spread(points) == pytest.approx(within.mean() / within.max(), rel=1e-5)
    assert igd(others, points) == pytest.approx(moocore.igd(points.T, others.T), rel=1e-5)


def test_a_collapsed_population_has_no_spread():
    assert relative_spread(np.ones((3, 10))) == 0


def test_exact_hypervolume_ignores_points_outside_the_cube():
    points = np.array([[0.5, 0.5, 0.5], [0, 0.75, 0.75], [0, 0, 1.5]]).T
    assert hypervolume(points) == pytest.approx(1 / 8 + 1 / 16 - 1 / 32)


@pytest.mark.parametrize("m", [5, 7])
@pytest.mark.parametrize("offset", [0, 0.15])
def test_estimated_hypervolume_is_near_the_exact_one(m, offset):
    points = np.random.default_rng(m).random((m, 60)) ** 3
    points = offset + points / np.linalg.norm(points, axis=0) / 1.1
    assert hypervolume(points) == pytest.approx(moocore.hypervolume(points.T, ref=np.ones(m)), abs=0.006)


def test_estimated_hypervolume_is_zero_with_one_point_inside():
    assert hypervolume(np.array([[0.5] * 5, [2.0] * 5]).T.copy()) == 0
