import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, OptimizeResult, rosen

from l2o_core import Optimizer, minimize
from l2o_core.errors import UserError

BOX = [(-5, 5)] * 4
both = pytest.mark.parametrize("method", ["ribbo", "qmamba"])


def bowl(x):
    return float(((x - 1.5) ** 2 * np.arange(1, len(x) + 1)).sum())


@pytest.mark.parametrize(("method", "budget"), [("ribbo", 100), ("qmamba", 3001)])
def test_it_solves_a_bowl_and_reports_what_it_evaluated(method, budget):
    result = minimize(bowl, Bounds([-5] * 4, [5] * 4), budget, method)
    assert isinstance(result, OptimizeResult)
    assert result.x == pytest.approx([1.5] * 4, abs=1e-3)
    assert (result.success, result.nfev, result.fun) == (True, budget, bowl(result.x))
    assert result.funs.tolist() == [bowl(x) for x in result.xs]


@both
@given(
    st.lists(st.tuples(st.floats(-1e308, 1e308), st.floats(-1e308, 1e308)).map(sorted), min_size=1, max_size=6),
    st.lists(st.floats(), min_size=1, max_size=60),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_values_leave_it_within_the_bounds_and_the_budget(method, bounds, values):
    told, (low, high) = iter(values), np.transpose(bounds)
    result = minimize(lambda x: next(told), bounds, len(values), method)
    assert result.nfev == (len(values) if (low < high).any() else 1)
    assert ((low <= result.xs) & (result.xs <= high)).all()
    finite = [value for value in values[: result.nfev] if np.isfinite(value)]
    assert result.success == bool(finite)
    assert result.fun == min(finite) if finite else np.isnan(result.fun)


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf])
@both
def test_it_works_around_failures_even_at_the_centre(method, failure):
    assert minimize(lambda x: failure if x[0] < 0.5 else bowl(x), BOX, method=method).fun < 1e-2


@both
def test_a_constant_objective_spends_its_budget_on_new_points(method):
    assert len(np.unique(minimize(lambda x: 3, BOX, 200, method).xs, axis=0)) == 200


@both
def test_a_fixed_coordinate_is_held_and_costs_nothing(method):
    held = minimize(lambda x: bowl(x[[0, 2]]), [(-5, 5), (0.1, 0.1), (-5, 5)], 40, method)
    assert (held.xs[:, 1] == 0.1).all()
    assert (held.funs == minimize(bowl, BOX[:2], 40, method).funs).all()


def test_shifting_or_scaling_the_objective_changes_nothing():
    plain = minimize(rosen, BOX, 25).xs
    assert (minimize(lambda x: 2.0**-40 * rosen(x), BOX, 25).xs == plain).all()
    assert minimize(lambda x: 3.7 * rosen(x) - 1000, BOX, 25).xs == pytest.approx(plain, abs=1e-3)
    assert (minimize(rosen, BOX, 25, seed=1).xs != plain).any()


def test_qmamba_only_compares_costs():
    plain = minimize(rosen, BOX, 1000, "qmamba")
    assert (minimize(lambda x: -1e200 / rosen(x), BOX, 1000, "qmamba").xs == plain.xs).all()
    assert (minimize(rosen, BOX, 1000, "qmamba", seed=1).xs != plain.xs).any()


@both
def test_a_vectorized_function_and_batches_give_the_same_run(method):
    plain, optimizer = minimize(rosen, BOX, 30, method), Optimizer(BOX, 30, method)
    assert (minimize(rosen, BOX, 30, method, vectorized=True).xs == plain.xs).all()
    optimizer.tell(optimizer.ask(), plain.funs[0])
    while not optimizer.done:
        xs = optimizer.ask_batch()
        for points, values in ((xs + 1, rosen(xs.T)), (xs, [*rosen(xs.T), 1]), (xs, ["1"] * len(xs))):
            with pytest.raises(UserError):
                optimizer.tell_batch(points, values)
        optimizer.tell_batch(xs, [rosen(x) for x in xs])
    assert (optimizer.result.xs == plain.xs).all()


@pytest.mark.parametrize("dimension", [3, 59, 60])  # the first generation has 60 members
def test_a_function_of_rows_is_told_that_points_are_columns(dimension):
    with pytest.raises(UserError, match="as columns") as raised:
        minimize(lambda x: x.sum(axis=1), [(0, 1)] * dimension, method="qmamba", vectorized=True)
    assert raised.value.l2o_result.nfev < 1000


@both
def test_ask_and_tell_is_minimize_and_survives_misuse(method):
    optimizer = Optimizer(BOX, 20, method)
    with pytest.raises(UserError, match="Call `ask`"):
        optimizer.tell([0] * 4, 1.0)
    while not optimizer.done:
        x = optimizer.ask()
        for point, value in ((x + 1, 1.0), (x, [1.0, 2.0]), (x, None), (x, "1")):
            with pytest.raises(UserError):
                optimizer.tell(point, value)
        optimizer.tell(optimizer.ask().tolist(), np.array([bowl(x)]))
    assert (optimizer.result.xs == minimize(bowl, BOX, 20, method).xs).all()
    with pytest.raises(UserError, match="budget of 20 evaluations is spent"):
        optimizer.ask()


@pytest.mark.parametrize("stop", [ZeroDivisionError, KeyboardInterrupt])
@both
def test_the_evaluations_outlive_an_exception(method, stop):
    calls = []

    def fragile(x):
        if len(calls) == 7:
            raise stop
        calls.append(x.copy())
        x[:] = 99  # nor does it matter what the objective does to its argument
        return bowl(calls[-1])

    with pytest.raises(stop) as raised:
        minimize(fragile, BOX, method=method)
    result = raised.value.l2o_result
    assert (result.success, result.xs.tolist()) == (False, np.array(calls).tolist())
    assert result.fun == min(map(bowl, calls))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bounds": [(0, 1), (2, 1)]}, r"Coordinate 1 .* reversed"),
        ({"bounds": [(0, np.inf)]}, "Give finite ones"),
        ({"bounds": [(0, None)]}, "Give finite ones"),
        ({"bounds": (0, 1)}, "pair for each coordinate"),
        ({"bounds": [(0, 1)] * 201}, "the limit is 200"),
        ({"budget": 0}, "budget must be"),
        ({"budget": 1.5}, "budget must be"),
        ({"budget": 10**7 + 1, "method": "qmamba"}, "from 1 to 10,000,000"),
        ({"seed": -1}, "seed must be"),
        ({"method": "cma"}, "Unknown method 'cma'"),
    ],
)
def test_bad_arguments_are_refused_before_any_evaluation(arguments, message):
    with pytest.raises(UserError, match=message):
        minimize(pytest.fail, **{"bounds": BOX} | arguments)
