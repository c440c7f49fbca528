import pickle

import moocore
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination, TerminateIfAll
from pymoo.core.variable import Integer
from pymoo.indicators.igd import IGD
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.termination import get_termination
from pymoo.termination.collection import TerminationCollection
from pymoo.util.ref_dirs import get_reference_directions
from scipy.spatial.distance import cdist

from l2o_core.errors import UserError
from l2o_core.madac import MADAC, models
from l2o_core.madac.operators import crossover
from l2o_core.madac.plus import rivals
from l2o_core.madac.plus.control import FIXED_ACTION
from l2o_core.madac.plus.episode import task
from l2o_core.madac.plus.search import first_rays
from l2o_core.madac.plus.subsets import crowded, farthest
from l2o_core.stream import stream_from


class Parabolas(Problem):
    """The distances squared from two points. Their roots sum to 1 on the front, whose x lies between the two."""

    def __init__(self, change=lambda f, x: f, constraint=None, **options):
        shape = {"n_var": 3, "n_obj": 2, "xl": -2.0, "xu": 2.0, "n_ieq_constr": int(bool(constraint))}
        super().__init__(**shape | options)
        self.change, self.constraint = change, constraint

    def _evaluate(self, x, out, **options):
        out["F"] = self.change(cdist(x, [[0, 0, 0], [1, 0, 0]], "sqeuclidean"), x)
        out["note"] = x.sum(axis=1)
        if self.constraint:
            out["G"] = self.constraint(x)


def solve(problem, generations=60, **options):
    return minimize(problem, MADAC(40, **options), ("n_gen", generations), seed=1)


def assert_covers(x, low, high):
    assert abs(x[:, 1:]).max() < 0.15
    assert np.diff(np.r_[low, np.sort(x[:, 0]), high]).max() < 0.1


@given(st.integers(0, 999), st.integers(2, 6))
def test_subsets_follow_their_definitions(seed, m):
    points = np.random.default_rng(seed).random((m, 30))
    distances, chosen = cdist(points.T, points.T), [0, 1]
    for index, gap in zip(*farthest(points, 9, given=2), strict=True):
        assert gap == pytest.approx(distances[chosen].min(axis=0).max(), abs=1e-5)
        assert gap == pytest.approx(distances[chosen, index].min(), abs=1e-5)
        chosen.append(index)
    np.fill_diagonal(distances, np.inf)
    for index, gap in zip(*crowded(points, 9), strict=True):
        assert gap == pytest.approx(distances.min(), abs=1e-5)
        assert gap == pytest.approx(distances[index].min(), abs=1e-5)
        distances[index] = distances[:, index] = np.inf


def test_a_point_that_gains_next_to_nothing_is_not_lonely():
    points = np.array([[1e-6, 1], [0, 50], [0.5, 0.5]]).T
    assert (farthest(points, 1, 1)[0], farthest(points, 1, 1, trade_off=50)[0]) == (1, 2)


def test_textbook_crossover_treats_both_parents_alike():
    stream, children = stream_from(np.random.default_rng(0)), np.empty((2, 4000))
    crossover(np.full(4000, 0.7), np.full(4000, 0.3), *children, stream, one_sided=False)
    assert (children[0] == 0.7).mean() == pytest.approx(0.5, abs=0.03)
    assert (children[0] < 0.5).mean() == pytest.approx(0.25, abs=0.03)
    np.testing.assert_allclose(children.sum(axis=0), 1)


@pytest.mark.parametrize(("m", "count"), [(2, 10), (3, 210), (4, 100), (10, 10), (10, 210)])
def test_the_first_rays_are_distinct_and_include_the_axes(m, count):
    rays = first_rays(m, count)
    assert len(np.unique(rays.round(6), axis=1).T) == count
    np.testing.assert_allclose(rays.max(axis=1), 1)


def test_the_shipped_policy_never_met_a_test_problem():
    families = {name.split("_")[0] for name in models.shipped("madac-plus").origin["recipe"]["problems"]}
    assert families == {"DTLZ2", "WFG4", "WFG6", "shaped"}


@pytest.mark.parametrize("name", [f"shaped_{number}" for number in range(8)])
def test_no_solution_of_a_generated_problem_beats_its_optimum(name):
    problem = task(name).problem
    x = np.random.default_rng(0).random((200, problem.n_var))
    assert (problem.evaluate_unit(x) >= problem.optimal(x[:, : problem.n_obj - 1])).all()


@pytest.mark.parametrize("name", ["ZDT1_2", "ZDT3_2", "ZDT4_2", "ZDT6_2", "DTLZ1_3", "convex DTLZ2_3"])
def test_our_true_fronts_are_pymoos(name):
    problem, ours = rivals.problem_for(name), rivals.front(name)
    directions = [get_reference_directions("das-dennis", 3, n_partitions=40)] if problem.n_obj == 3 else []
    theirs = problem.pareto_front(*directions)
    np.testing.assert_allclose((ours.low + ours.span)[:, 0], theirs.max(axis=0), atol=0.01)
    assert ours.igd(theirs.T) == pytest.approx(IGD(ours.points.T)((theirs - ours.low.T) / ours.span.T), rel=1e-3)
    assert ours.igd(theirs.T) < 0.02


def test_the_answer_is_undominated_true_and_near_the_front():
    problem = get_problem("dtlz2")
    result = minimize(problem, MADAC(), ("n_gen", 60), seed=1)
    assert result.F.shape == (210, 3)
    assert moocore.is_nondominated(result.F).all()
    np.testing.assert_array_equal(problem.evaluate(result.X), result.F)
    assert IGD(problem.pareto_front(get_reference_directions("das-dennis", 3, n_partitions=40)))(result.F) < 0.04
    assert (result.algorithm.evaluator.n_eval, len(result.algorithm.actions)) == (60 * 210, 20)


def test_a_seed_repeats_and_units_change_nothing():
    plain, scaled = solve(Parabolas()), solve(Parabolas(lambda f, x: f * [2.0**-200, 2.0**300]))
    np.testing.assert_array_equal(plain.X, scaled.X)
    assert not np.array_equal(plain.X, minimize(Parabolas(), MADAC(40), ("n_gen", 60), seed=2).X)
    np.testing.assert_allclose(plain.opt.get("note"), plain.X.sum(axis=1))
    assert_covers(plain.X, 0, 1)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e308])
def test_a_failed_objective_never_reaches_the_answer(bad):
    result = solve(Parabolas(lambda f, x: np.where((x[:, :1] > 0.6) | (x[:, 1:2] > 0.5), bad, f)))
    assert result.X[:, 0].max() <= 0.6
    assert_covers(result.X, 0, 0.6)


@pytest.mark.parametrize("problem", [Parabolas(lambda f, x: f * np.nan), Parabolas(constraint=lambda x: 9 - x[:, 0])])
def test_without_a_sound_feasible_solution_there_is_no_answer(problem, capsys):
    assert minimize(problem, MADAC(20), ("n_gen", 8), seed=1, verbose=True).X is None
    assert "n_nds" in capsys.readouterr().out


def test_it_finds_a_small_feasible_region_and_its_front():
    result = solve(Parabolas(constraint=lambda x: abs(x - [0.5, 0, 0]).max(axis=1) - 0.2))
    assert (result.G <= 0).all()
    assert_covers(result.X, 0.3, 0.7)


def test_a_fixed_variable_and_a_constant_objective():
    problem = Parabolas(lambda f, x: f * [0, 1], xl=np.array([-2, 0.5, -2]), xu=np.array([2, 0.5, 2]))
    np.testing.assert_allclose(solve(problem).X, [[1, 0.5, 0]], atol=0.02)


@pytest.mark.parametrize(
    ("termination", "generations"),
    [
        (get_termination("n_eval", 400), 20),
        (TerminationCollection(get_termination("n_gen", 99), get_termination("n_gen", 20)), 20),
        (TerminateIfAll(get_termination("n_gen", 5), get_termination("n_gen", 20)), 20),
    ],
)
def test_the_agents_see_the_share_of_the_budget(termination, generations):
    seen, calls = [], []
    algorithm = MADAC(20, 7, lambda state: seen.append(state[2]) or FIXED_ACTION)
    result = minimize(Parabolas(), algorithm, termination, seed=1, callback=calls.append, save_history=True)
    np.testing.assert_allclose(seen, np.arange(1, 20) / 20)
    assert (len(calls), len(result.history), len(result.X)) == (generations, generations, 7)


def test_the_default_termination_ends():
    assert_covers(minimize(get_problem("zdt1", n_var=3), MADAC(40), seed=1).X, 0, 1)


def test_ask_and_tell_with_a_checkpoint_between():
    problem = get_problem("zdt1", n_var=3)
    whole, resumed = (MADAC(20).setup(problem, termination=NoTermination(), seed=1) for _ in range(2))
    for _ in range(10):
        whole.next()
        resumed = pickle.loads(pickle.dumps(resumed))
        asked = resumed.ask()
        with pytest.raises(UserError, match="all 20 solutions"):
            resumed.tell(asked[:3])
        resumed.tell(resumed.evaluator.eval(problem, asked))
    np.testing.assert_array_equal(whole.result().X, resumed.result().X)


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        ({"vtype": int}, {}, "real variables only"),
        ({"vtype": bool}, {}, "real variables only"),
        ({"vars": {"a": Integer(bounds=(0, 3))}}, {}, "real variables only"),
        ({"n_obj": 1}, {}, "2 to 10 objectives"),
        ({"n_obj": 11}, {}, "2 to 10 objectives"),
        ({"xl": None}, {}, "finite bounds"),
        ({"xu": np.inf}, {}, "finite bounds"),
        ({"xl": 3.0}, {}, "xl <= xu"),
        ({}, {"pop_size": 5}, "pop_size must be a whole number from 10"),
        ({}, {"n_points": 0.5}, "n_points must be"),
        ({}, {"crossover": None}, "Unknown option 'crossover'"),
        ({}, {"policy": lambda state: (1, 1)}, "An action is 6 indices"),
    ],
)
def test_what_it_cannot_do_is_refused(problem, options, message):
    with pytest.raises(UserError, match=message):
        minimize(Parabolas(**problem), MADAC(**options), ("n_gen", 2))
