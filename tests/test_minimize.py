import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, OptimizeResult, rosen

from l2o_core import Optimizer, minimize
from l2o_core.errors import UserError

BOX = [(-5, 5)] * 4


def bowl(x):
    return float(((x - 1.5) ** 2 * np.arange(1, len(x) + 1)).sum())


def test_it_solves_a_bowl_and_reports_what_it_evaluated():
    result = minimize(bowl, Bounds([-5] * 4, [5] * 4), budget=100)
    assert isinstance(result, OptimizeResult)
    assert result.x == pytest.approx([1.5] * 4, abs=1e-3)
    assert (result.success, result.nfev, result.fun) == (True, 100, bowl(result.x))
    assert result.funs.tolist() == [bowl(x) for x in result.xs]


@given(
    st.lists(st.tuples(st.floats(-1e308, 1e308), st.floats(-1e308, 1e308)).map(sorted), min_size=1, max_size=6),
    st.lists(st.floats(), min_size=1, max_size=60),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_values_leave_it_within_the_bounds_and_the_budget(bounds, values):
    told, (low, high) = iter(values), np.transpose(bounds)
    result = minimize(lambda x: next(told), bounds, len(values))
    assert result.nfev == (len(values) if (low < high).any() else 1)
    assert ((low <= result.xs) & (result.xs <= high)).all()
    finite = [value for value in values[: result.nfev] if np.isfinite(value)]
    assert result.success == bool(finite)
    assert result.fun == min(finite) if finite else np.isnan(result.fun)


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf])
def test_it_works_around_failures_even_at_the_centre(failure):
    assert minimize(lambda x: failure if x[0] < 0.5 else bowl(x), BOX).fun < 1e-2


def test_a_constant_objective_spends_its_budget_on_new_points():
    assert len(np.unique(minimize(lambda x: 3, BOX, 200).xs, axis=0)) == 200


def test_a_fixed_coordinate_is_held_and_costs_nothing():
    held = minimize(lambda x: bowl(x[[0, 2]]), [(-5, 5), (0.1, 0.1), (-5, 5)], 40)
    assert (held.xs[:, 1] == 0.1).all()
    assert (held.funs == minimize(bowl, BOX[:2], 40).funs).all()


def test_shifting_or_scaling_the_objective_changes_nothing():
    plain = minimize(rosen, BOX, 25).xs
    assert (minimize(lambda x: 2.0**-40 * rosen(x), BOX, 25).xs == plain).all()
    assert minimize(lambda x: 3.7 * rosen(x) - 1000, BOX, 25).xs == pytest.approx(plain, abs=1e-3)
    assert (minimize(rosen, BOX, 25, seed=1).xs != plain).any()


def test_ask_and_tell_is_minimize_and_survives_misuse():
    optimizer = Optimizer(BOX, 20)
    with pytest.raises(UserError, match="Call `ask`"):
        optimizer.tell([0] * 4, 1.0)
    while not optimizer.done:
        x = optimizer.ask()
        for point, value in ((x + 1, 1.0), (x, [1.0, 2.0]), (x, None), (x, "1")):
            with pytest.raises(UserError):
                optimizer.tell(point, value)
        optimizer.tell(optimizer.ask().tolist(), np.array([bowl(x)]))
    assert (optimizer.result.xs == minimize(bowl, BOX, 20).xs).all()
    with pytest.raises(UserError, match="budget of 20 evaluations is spent"):
        optimizer.ask()


@pytest.mark.parametrize("stop", [ZeroDivisionError, KeyboardInterrupt])
def test_the_evaluations_outlive_an_exception(stop):
    calls = []

    def fragile(x):
        if len(calls) == 7:
            raise stop
        calls.append(x.copy())
        x[:] = 99  # nor does it matter what the objective does to its argument
        return bowl(calls[-1])

    with pytest.raises(stop) as raised:
        minimize(fragile, BOX)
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
        ({"seed": -1}, "seed must be"),
        ({"method": "cma"}, "Unknown method 'cma'"),
    ],
)
def test_bad_arguments_are_refused_before_any_evaluation(arguments, message):
    with pytest.raises(UserError, match=message):
        minimize(pytest.fail, **{"bounds": BOX} | arguments)
