import moocore
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from l2o_core.madac.episode import Episode
from l2o_core.madac.moead import SBX, Moead
from l2o_core.madac.policies import Static
from l2o_core.problems.multiobjective import Problem


def evolved(name, generations):
    moead = Moead(Problem(name), np.random.default_rng(0))
    for _ in range(generations):
        moead.archive(*moead.evolve(20, 0, 0.5))
    return moead


def sparsest(points, others, count, skip):
    products = np.sort(cdist(points, others))[:, skip : skip + points.shape[1]].prod(axis=1)
    return points[np.sort(np.argsort(-products, kind="stable")[:count])]


@pytest.mark.parametrize(("operator", "children"), [(0, 1), (2, 1), (SBX, 1), (SBX, 2)])
def test_a_generation_keeps_its_invariants(operator, children):
    problem, moead = Problem("WFG9_5"), evolved("WFG9_5", 3)
    before, ideal, evaluations = moead.f.copy(), moead.ideal.copy(), moead.evaluations
    x, f = moead.evolve(15, operator, 0.6, children)
    assert moead.evaluations - evaluations == len(x) == 210 * children
    assert ((x >= 0) & (x <= 1)).all()
    np.testing.assert_allclose(problem.evaluate_unit(x).T, f, atol=1e-9)
    np.testing.assert_allclose(problem.evaluate_unit(moead.x).T, moead.f, atol=1e-9)
    np.testing.assert_array_equal(moead.ideal, np.minimum(ideal, f.min(axis=1)))
    placed, copies = np.unique(moead.x[(moead.f != before).any(axis=0)], axis=0, return_counts=True)
    births = (placed[:, None] == x).all(axis=2).sum(axis=1)  # SBX can make the same child twice
    assert (copies / births).max() == 2


def test_a_replacement_lowers_the_tchebycheff_value():
    moead = evolved("WFG4_3", 20)
    moead.ideal[:] = 0  # no child can move it now
    before = moead.f.copy()
    moead.evolve(20, 0, 0.5)
    old, new = ((np.maximum(moead.weights, 1e-4) * f).max(axis=0) for f in (before, moead.f))
    replaced = (moead.f != before).any(axis=0)
    assert replaced.any()
    assert (new[replaced] < old[replaced]).all()


def test_the_archive_keeps_the_sparsest_undominated():
    moead = evolved("DTLZ2_5", 30)
    x, f = moead.evolve(20, 0, 0.5)
    candidates = moocore.filter_dominated(np.hstack([moead.archive_f, f]).T, keep_weakly=True)
    assert len(candidates) > 315
    moead.archive(x, f)
    np.testing.assert_array_equal(moead.archive_f.T, sparsest(candidates, candidates, 315, skip=1))
    np.testing.assert_allclose(Problem("DTLZ2_5").evaluate_unit(moead.archive_x).T, moead.archive_f, atol=1e-9)


def test_adaptation_trades_ten_subproblems():
    moead = evolved("WFG4_3", 30)
    survivors = sparsest(moead.f.T, moead.f.T, 200, skip=1)
    newcomers = sparsest(moead.archive_f.T, survivors, 10, skip=0)
    moead.adapt()
    np.testing.assert_array_equal(moead.f.T, np.vstack([survivors, newcomers]))
    np.testing.assert_allclose(Problem("WFG4_3").evaluate_unit(moead.x).T, moead.f, atol=1e-9)
    offsets = newcomers - moead.ideal
    balanced = moead.weights.T[200:] * np.where(offsets == 0, 1, offsets)  # the new weight points at its solution
    np.testing.assert_allclose(balanced, balanced[:, [0, 0, 0]])
    np.testing.assert_allclose(moead.weights.sum(axis=0), 1)
    distances = cdist(moead.weights.T, moead.weights.T)
    chosen = np.take_along_axis(distances, moead.neighbours[:, :30], axis=1)
    np.testing.assert_allclose(chosen, np.sort(distances)[:, :30], atol=1e-12)


def test_settings_that_would_read_past_an_array_are_refused():
    with pytest.raises(ValueError, match="neighbourhood=31"):
        evolved("DTLZ2_3", 0).evolve(31, 0, 0.5)


@pytest.mark.parametrize(("name", "published"), [("DTLZ2_3", 4.605e-2), ("WFG4_3", 5.761e-2), ("DTLZ2_5", 3.006e-1)])
def test_the_baseline_gives_the_published_igd(name, published):
    ours = np.mean([Episode(name, seed).play_baseline().best_igd for seed in range(6)])
    assert ours == pytest.approx(published, rel=0.015)


def test_adaptation_gives_the_igd_of_an_independent_implementation():
    ours = np.mean([Episode("DTLZ2_3", seed).play(Static((1, 1, 0, 1))).best_igd for seed in range(10)])
    assert ours == pytest.approx(0.03870, rel=0.02)
