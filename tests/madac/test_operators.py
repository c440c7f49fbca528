import numpy as np
import pytest
from pymoo.operators.crossover.sbx import cross_sbx
from pymoo.operators.mutation.pm import mut_pm
from scipy.stats import ks_2samp

from l2o_core.madac.operators import crossover, differential, mutate
from l2o_core.stream import uniform

N = 20_000


def stream(seed=0):
    return np.array([seed], np.uint64)


def test_the_stream_is_splitmix64():
    state = stream(1234567)
    known = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [uniform(state) for _ in known] == [(word >> 11) / 2**53 for word in known]


@pytest.mark.parametrize("operator", range(4))
def test_differential_steps_follow_their_formulas(operator):
    population = np.random.default_rng(0).random((8, 50))
    parents, child = np.array([7, 2, 0, 5, 3, 1]), np.empty(50)
    x, a, b, c, d, e = population[parents]
    step = [a - b, a - b + c - d, x - a + b - c + d - e, x - a + b - c][operator]
    differential(population, parents, operator, 0.7, child)
    np.testing.assert_allclose(child, np.clip(x + 0.7 * step, 0, 1), atol=1e-12)


@pytest.mark.parametrize("start", [0.03, 0.5, 0.9])
def test_mutation_is_distributed_as_pymoos(start):
    ours, state = np.full((N, 4), start), stream()
    bounds, rng = (np.zeros(4), np.ones(4)), np.random.default_rng(0)
    theirs = mut_pm(ours.copy(), *bounds, np.full(N, 20.0), np.full(N, 0.25), at_least_once=False, random_state=rng)
    for child in ours:
        mutate(child, state)
    assert (ours != start).mean() == pytest.approx(0.25, abs=0.01)
    assert ks_2samp(ours[ours != start], theirs[theirs != start]).pvalue > 0.01


def test_crossover_is_distributed_as_pymoos_where_the_mate_is_larger():
    own, mate, ours = np.full(N, 0.02), np.full(N, 0.6), np.empty((2, N))
    crossover(own, mate, *ours, stream())
    eta, half = np.full((N, 1), 20.0), np.full((N, 1), 0.5)
    parents, rng = np.array([own, mate])[..., None], np.random.default_rng(0)
    theirs = cross_sbx(parents, np.zeros(1), np.ones(1), eta, half, half, random_state=rng)[..., 0]
    assert min(ks_2samp(ours[child], theirs[child]).pvalue for child in (0, 1)) > 0.01


def test_crossover_leaves_variables_where_the_mate_is_smaller():
    own, mate, children = np.full(50, 0.6), np.full(50, 0.2), np.empty((2, 50))
    crossover(own, mate, *children, stream())
    np.testing.assert_array_equal(children, [own, mate])
