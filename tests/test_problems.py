import numpy as np
import pytest
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

from l2o_core.errors import UserError
from l2o_core.problems.multiobjective import NAMES, Problem, simplex_lattice, unit_front


@pytest.mark.parametrize("name", NAMES)
def test_objectives_equal_pymoos(name, monkeypatch):
    monkeypatch.setattr("pymoo.problems.many.wfg.WFG.validate", lambda *_: None)  # it refuses k = 2
    ours = Problem(name)
    options = {"k": ours.n_obj - 1} if "WFG" in name else {}
    theirs = get_problem(name[:-2].lower(), n_var=ours.n_var, n_obj=ours.n_obj, **options)
    rng = np.random.default_rng(0)
    shape = (200, ours.n_var)
    unit = [rng.random(shape), rng.integers(2, size=shape), 0.35 + rng.normal(0, 0.001, shape)]
    x = np.vstack(unit) * theirs.xu
    np.testing.assert_array_equal(ours.upper, theirs.xu)
    np.testing.assert_allclose(ours.evaluate(x), theirs.evaluate(x), atol=1e-8)


@pytest.mark.parametrize(("name", "optimum"), [("DTLZ2_5", 0.5), ("WFG4_3", 0.35), ("WFG6_7", 0.35)])
def test_optimal_solutions_lie_on_the_scaled_sphere(name, optimum):
    problem = Problem(name)
    x = np.random.default_rng(0).random((20, problem.n_var))
    x[:, -10:] = optimum
    np.testing.assert_allclose(np.linalg.norm(problem.evaluate_unit(x) / problem.front_scale, axis=1), 1)


@pytest.mark.parametrize(("m", "divisions"), [(3, 19), (5, 6), (7, 4)])
def test_weights_are_pymoos(m, divisions):
    expected = get_reference_directions("das-dennis", m, n_partitions=divisions)
    np.testing.assert_allclose(simplex_lattice(m, divisions), expected, atol=1e-12)


@pytest.mark.parametrize(("m", "size"), [(3, 990), (5, 715), (7, 952)])
def test_reference_fronts_have_the_papers_size(m, size):
    assert np.unique(unit_front(m), axis=0).shape == (size, m)
    np.testing.assert_allclose(np.linalg.norm(unit_front(m), axis=1), 1)


@pytest.mark.parametrize("x", [np.zeros(11), np.full(12, 1.5), np.full(12, np.nan)])
def test_solutions_outside_the_box_are_refused(x):
    with pytest.raises(UserError, match="12 variables"):
        Problem("DTLZ2_3").evaluate(x)
