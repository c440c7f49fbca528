"""ELG+'s compiled parts against plain torch and SciPy, and training."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from l2o_core.routing import Solution, models
from l2o_core.routing.generator import classic, varied
from l2o_core.routing.plus.construct import ANY, Policy, construct
from l2o_core.routing.plus.fragments import after, start, walk
from l2o_core.routing.plus.graph import observe
from l2o_core.routing.plus.network import Network, _FusedEdgeLayer, edge_layer
from l2o_core.routing.plus.policy import EDGE_WIDTH, Weights, global_scores, local_scores
from l2o_core.stream import stream_from


def test_the_fused_layer_has_the_values_and_gradients_of_the_plain_one():
    generator, results = torch.Generator().manual_seed(0), []
    sizes = (7 * 5, EDGE_WIDTH), (EDGE_WIDTH, EDGE_WIDTH), (7, 2 * EDGE_WIDTH)
    inputs = [torch.randn(size, generator=generator, requires_grad=True) for size in sizes]
    sources = torch.randint(7, (7, 5), generator=generator)
    for layer in (edge_layer, _FusedEdgeLayer.apply):
        edges, received = layer(*inputs, sources)
        results.append([edges, received, *torch.autograd.grad(edges.sin().sum() + received.cos().sum(), inputs)])
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("kind", ["cvrp", "tsp"])
def test_the_compiled_policies_score_as_the_trained_network(kind):
    model, network = models.shipped(f"elg-plus-{kind}"), Network(64, 6, 0)
    network.load_state_dict({name: torch.tensor(tensor) for name, tensor in model.tensors.items() if name != "urgency"})
    graph, weights = observe(start(varied(kind, 50, np.random.default_rng(0)))[0], 12), Weights.of(model)
    expected = network(*map(torch.from_numpy, (graph.nodes, graph.edges, graph.sources, graph.edges)))
    ours = global_scores(weights, graph).ravel() + local_scores(weights, graph.edges)
    assert ours == pytest.approx(expected.detach().numpy(), abs=1e-3)


def test_the_slots_hold_the_nearest_ends_that_fit():
    state = start(classic("cvrp", 300, np.random.default_rng(0)))[0]._replace(capacity=12)
    graph = observe(state, 12)
    distance = (
        cdist(state.xy[1:], state.xy[1:]) + 1e9 * np.eye(300) + 1e9 * (state.load[1:, None] + state.load[1:] > 12)
    )
    assert (graph.slots[:, 2:7] == 1 + distance.argsort(axis=1)[:, :5]).all()


@pytest.mark.parametrize("kind", ["cvrp", "tsp"])
def test_a_construction_goes_on_from_any_point_and_undoes_nothing(kind):
    rng, model = np.random.default_rng(0), models.shipped(f"elg-plus-{kind}")
    instance, policy = varied(kind, 45, rng), Policy(Weights.of(model), model.config["slots"], 0.2, 0.5)
    state, rows = start(instance)
    first = construct(policy, state, 0, ANY, stream_from(rng))
    for made in range(len(first) + 1):
        joins = np.vstack([first[:made], construct(policy, after(state, first[:made]), 0, ANY, stream_from(rng))])
        solution = Solution.from_order(instance, rows[walk(joins, len(rows))])
        assert solution.cost == pytest.approx(instance.distance(*rows[joins].T).sum())
