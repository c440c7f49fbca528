import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from l2o_core.errors import UserError
from l2o_core.problems.noiseless import TEST, published
from l2o_core.qmamba import algorithms as a
from l2o_core.qmamba.breeding import breed
from l2o_core.qmamba.episode import Episode, random_actions
from l2o_core.qmamba.survival import survive
from l2o_core.stream import stream_from


def bowl(x):
    return ((x - 1) ** 2).sum(axis=1)


def children(first, second, bins, x, bounds=a.CLIP, archive=None):
    group = np.array([a.Group(first, second, bounds, a.GREEDY, a.NEVER, len(x), len(x))])
    archive, stream = x[:0] if archive is None else archive, stream_from(np.random.default_rng(0))
    state = x, bowl(x), archive, np.ones(x.shape[1]), np.zeros((len(x), 2))
    return breed(group, np.array([len(x)]), np.array(bins), *state, stream)


def test_the_sizes_and_actions_are_those_measured_on_the_authors_code():
    assert [len(algorithm.counts) for algorithm in a.ALGORITHMS.values()] == [3, 10, 16]
    assert a.ALGORITHMS["Alg0"].sizes(500, a.RELEASED, True)[[10, 25, 50], 0].tolist() == [90, 58, 18]
    spent = [Episode("Alg0", bowl, 2, 0, variant).play(random_actions).evaluations for variant in a.VARIANTS]
    assert spent == [5010, pytest.approx(27_650, abs=10)]


@pytest.mark.parametrize(("policy", "measured"), [(random_actions, 0.9648), (lambda _: (8, 8, 14), 0.945)])
def test_control_scores_as_in_the_authors_environment(policy, measured):
    runs = [(published()[number], seed) for number in TEST for seed in range(19)]
    episodes = (Episode("Alg0", f, f.dimension, (f.number, seed), a.RELEASED, first_run=not seed) for f, seed in runs)
    assert np.mean([episode.play(policy).perf for episode in episodes]) == pytest.approx(measured, abs=0.011)


def test_differential_mutation_follows_its_formulas():
    x, far = np.zeros((6, 3)), np.full((100_000, 3), 2.0)  # so the union nearly always gives the archive's point
    assert children(a.TO_BEST, a.BINOMIAL, [9, 5, 15], x, archive=far) == pytest.approx(x + 0.6)
    assert children(a.BEST_2, a.BINOMIAL, [3, 6, 15], x, archive=far) == pytest.approx(x + 1 + 0.2 * 2 + 0.4 * 2)
    assert children(a.RANDOM_2, a.BINOMIAL, [3, 6, 15], x, archive=far) == pytest.approx(x + 2 + 0.2 * 2)


def test_crossovers_copy_as_many_coordinates_as_they_should():
    x = np.zeros((4000, 50))
    assert np.count_nonzero(children(a.TO_BEST, a.BINOMIAL, [15, 0, 3], x)) / 4000 == pytest.approx(
        1 + 49 / 5, rel=0.02
    )
    expected = np.mean([sum(0.8**k for k in range(1, 51 - start)) for start in range(49)])
    assert np.count_nonzero(children(a.TO_BEST, a.EXPONENTIAL, [15, 0, 12], x)) / 4000 == pytest.approx(
        expected, rel=0.05
    )


def test_genetic_operators_pair_and_spread_as_defined():
    x = np.array([[4.0], [1], [-1], [2], [0.5]])  # ranks 4, 0, 3, 2, 1
    swapped = [children(a.MPX, a.GAUSSIAN, [15, pairing, 0], x)[:, 0].tolist() for pairing in (1, 2, 3, 4)]
    assert swapped == [[1, 4, 2, -1, 0.5], [-1, 2, 4, 1, 0.5], [4, 2, 0.5, 1, -1], [4, 0.5, 2, -1, 1]]
    pair = np.array([[-0.01], [0.01]]).repeat(20_000, axis=1)
    assert np.median(children(a.SBX, a.GAUSSIAN, [0, 1, 0], pair)[1].clip(max=0.01)) == pytest.approx(0.01, rel=0.02)
    assert (children(a.SBX, a.GAUSSIAN, [0, 1, 0], pair)[1] < 0.005).mean() == pytest.approx(0.5**2 / 2, abs=0.01)
    assert children(a.MPX, a.GAUSSIAN, [0, 1, 6], 0 * pair).std() == pytest.approx(0.4, rel=0.02)
    assert abs(children(a.MPX, a.POLYNOMIAL, [0, 1, 2], 0 * pair)).mean() == pytest.approx(5 / 5, rel=0.02)


@pytest.mark.parametrize(("rule", "expected"), [(a.CLIP, 5), (a.WRAP, -4), (a.REFLECT, 4), (a.HALVE, 2)])
def test_a_child_at_six_is_brought_back(rule, expected):
    made = children(a.RANDOM_2, a.BINOMIAL, [15, 0, 15], -np.ones((5, 1)), rule, np.full((100_000, 1), 2.5))
    assert made == pytest.approx(expected)


def survivors(selection, x, costs, made, made_costs, seed=0):
    group, x, costs = np.array([a.Group(0, 0, 0, selection, a.NEVER, 0, 0)]), np.array(x, float), np.array(costs, float)
    rest = np.zeros((9, 1)), np.array([0, 1]), np.zeros((1, 2)), stream_from(np.random.default_rng(seed))
    survive(
        group, np.array([len(x)]), np.zeros(0, int), x, costs, np.array(made, float), np.array(made_costs, float), *rest
    )
    return costs.tolist()


def test_selection_rules():
    case = [[0], [4]], [5, 3], [[3.9], [0.1]], [4, 3]
    assert [survivors(rule, *case) for rule in (a.GREEDY, a.CROWDING)] == [[4, 3], [3, 3]]
    firsts = [survivors(a.ROULETTE, [[0], [1]], [0, 2], [[2], [3]], [3, 3], seed)[0] for seed in range(2000)]
    assert np.mean(np.equal(firsts, 0)) == pytest.approx(3 / 4, abs=0.03)
    winners = [survivors(a.TOURNAMENT, [[0], [1]], [0, 1], [[2], [3]], [2, 3], seed) for seed in range(1000)]
    assert np.bincount(np.ravel(winners).astype(int)) / 2000 == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=0.04)


@pytest.mark.parametrize("variant", a.VARIANTS)
def test_migration_acts_only_when_corrected(variant):
    own, other = ([8, 0, 2, 0, 8, 8, 14, 0, source, 1] for source in (0, 1))
    runs = [Episode("Alg1", bowl, 5, 0, variant, 20).play(lambda _, bins=bins: bins).f for bins in (own, other)]
    assert np.array_equal(*runs) == (variant == a.RELEASED)


@given(st.sampled_from(list(a.ALGORITHMS)), st.sampled_from(a.VARIANTS), st.integers(1, 6), st.integers(0, 99))
def test_a_run_stays_in_the_box_and_its_features_are_as_defined(name, variant, d, seed):
    episode, rewards = Episode(name, lambda x: bowl(x) + 1, d, seed, variant, 30, first_run=True), 0
    for _ in range(seed % 30):
        rewards += episode.step(random_actions(episode))
    x, f, best, n = episode.x, episode.f, episode.best_cost, len(episode.f)
    assert abs(x).max() <= 5
    assert (f, rewards) == (pytest.approx(bowl(x) + 1), pytest.approx(episode.perf))
    span, halves = episode.worst_first_cost - best, np.where(np.arange(n) < n // 2, episode.worst_first_cost, best)
    apart, leader, record = (cdist(x, to).mean() / (10 * d**0.5) for to in (x, x[[f.argmin()]], [episode.best]))
    stalled, improved = episode.costs[::-1].count(best) - 1, episode.t > 0 and episode.costs[-2] > best
    expected = [(f - best).mean() / span, apart, f.std() / halves.std(), 1 - episode.t / 30, stalled / 30, leader]
    assert episode.state == pytest.approx([*expected, (f - f.min()).mean() / span, record, 1 * improved], abs=2e-4)


@pytest.mark.parametrize("action", [(0, 0), (0, 0, 16), (0, -1, 0), (0.5, 0, 0), None])
def test_a_bad_action_is_refused(action):
    with pytest.raises(UserError, match="An action is 3 whole numbers"):
        Episode("Alg0", bowl, 2, 0).step(action)
