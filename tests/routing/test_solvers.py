"""Every solver on awkward instances, and against exact answers on small ones."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from l2o_core.routing import Instance, Solution, models, solve, solvers
from l2o_core.routing.generator import VALIDATION_STREAM, classic, varied
from l2o_core.routing.plus.fragments import after, start, walk
from l2o_core.routing.teachers.labels import completion

SETTINGS = {
    "elg+": {"passes": 3},
    "elg": {"starts": 3, "symmetries": 2},
    "pomo": {"starts": 3, "symmetries": 2},
    "savings": {"runs": 3},
    "two-opt": {},
    "pyvrp": {"iterations": 20},
}


def run(solver, instance, **settings):
    name = solvers.SOLVERS[solver].model
    model = {"model": models.shipped(f"{name}-{instance.kind}")} if name else {}
    return solvers.run(solver, instance, 0, **model, **SETTINGS[solver] | settings)


def optimum(instance):
    """By trying every order and, for a CVRP, every way to cut it into routes."""
    distance, best = cdist(instance.xy, instance.xy), np.inf
    for order in permutations(range(1, len(distance))):
        cheapest = [0.0]
        for end in range(1, len(order) + 1):
            options = [np.inf]
            for begin in range(end if instance.capacity else 1):
                route = order[begin:end]
                if not instance.capacity or instance.demand[list(route)].sum() <= instance.capacity:
                    options.append(cheapest[begin] + distance[(0, *route), (*route, 0)].sum())
            cheapest.append(min(options))
        best = min(best, cheapest[-1])
    return best


@st.composite
def awkward(draw):
    """Few distinct places, so there are ties, lines and shared addresses; demands from nothing to a full load."""
    side, capacity = draw(st.sampled_from([0, 1, 3, 1000])), draw(st.sampled_from([0, 1, 7, 10**12]))
    xy = draw(st.lists(st.tuples(st.integers(0, side), st.integers(0, side % 3)), min_size=2, max_size=60))
    demands = [draw(st.sampled_from([0, 1, capacity // 2, capacity])) for _ in xy[1:]]
    return Instance(
        xy, [0, *demands] if capacity else [], capacity, draw(st.sampled_from(["EUC_2D", "EXACT_2D", "GEO"]))
    )


@pytest.mark.parametrize("solver", SETTINGS)
@given(awkward())
def test_any_instance_gets_a_feasible_solution(solver, instance):
    routes = run(solver, instance).routes
    assert sorted(row for route in routes for row in route) == list(range(instance.kind == "cvrp", len(instance.xy)))
    assert not instance.capacity or max(instance.demand[route].sum() for route in routes) <= instance.capacity


@pytest.mark.parametrize("kind", ["cvrp", "tsp"])
@pytest.mark.parametrize("seed", range(3))
def test_the_teachers_and_pyvrp_find_small_optima(kind, seed):
    rng = np.random.default_rng(seed)
    instance = Instance(rng.random((7, 2)), [0, *rng.integers(1, 6, 6)], 8) if kind == "cvrp" else classic(kind, 7, rng)
    state, rows = start(instance)
    taught = Solution.from_order(instance, rows[walk(completion(state, 200, rng), len(rows))])
    assert [taught.cost, run("pyvrp", instance, iterations=300).cost] == pytest.approx([optimum(instance)] * 2)


@pytest.mark.parametrize("kind", ["cvrp", "tsp"])
def test_a_teacher_finishes_what_was_begun(kind):
    rng = np.random.default_rng(1)
    instance = classic(kind, 40, rng)
    state, rows = start(instance)
    begun = rng.permutation(completion(state, 1, rng))[:25]
    joins = np.vstack([begun, completion(after(state, begun), 20, rng)])
    solution = Solution.from_order(instance, rows[walk(joins, len(rows))])
    assert solution.cost == pytest.approx(instance.distance(*rows[joins].T).sum())


def test_savings_by_hand():
    """Joining 1 and 2 saves 10 + 12 - 2, the most. Then neither 3 nor 4 fits with them, and those two save 2."""
    instance = Instance([(0, 0), (10, 0), (12, 0), (4, 0), (0, 3)], [0, 1, 1, 1, 1], 2)
    assert sorted(map(sorted, run("savings", instance, runs=1).routes)) == [[1, 2], [3, 4]]


def test_two_opt_leaves_no_crossing_on_a_circle():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, 30)
    instance = Instance(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert run("two-opt", instance).cost == pytest.approx(Solution(instance, [angles.argsort().tolist()]).cost)


@pytest.mark.parametrize("kind", ["cvrp", "tsp"])
def test_the_shipped_solvers_have_learned(kind):
    instances = [classic(kind, 100, np.random.default_rng((VALIDATION_STREAM, seed))) for seed in range(4)]
    cost = {name: sum(run(name, instance).cost for instance in instances) for name in SETTINGS if name != "pyvrp"}
    assert cost["elg+"] < cost["savings"]
    assert max(cost["elg"], cost["pomo"]) < 1.08 * cost["savings"]


def test_a_seed_repeats_and_units_do_not_matter():
    instance = varied("cvrp", 60, np.random.default_rng(5))
    moved = Instance(instance.xy * 1024, instance.demand * 8, instance.capacity * 8)
    assert solve(instance, seed=3).routes == solve(instance, seed=3).routes == solve(moved, seed=3).routes
