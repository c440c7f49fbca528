"""POMO and ELG against rl4co, and against the published formulas written out plainly."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from l2o_core.errors import UserError
from l2o_core.routing import models, solvers
from l2o_core.routing.elg.authors import import_checkpoint
from l2o_core.routing.elg.network import Network
from l2o_core.routing.elg.recipe import Shape, shapes
from l2o_core.routing.elg.rollout import roll_out
from l2o_core.routing.elg.training import draw_states
from l2o_core.routing.elg.view import states_of, view_of
from l2o_core.routing.generator import classic
from l2o_core.routing.timing import rl4co_cost, rl4co_pomo
from l2o_core.stream import stream_from


def authors_weights(kind):
    """Random tensors under the names and shapes of the authors' checkpoints."""
    cvrp, generator, weights = kind == "cvrp", torch.Generator().manual_seed(0), {}

    def add(name, rows, columns=None, bias=False):
        size = (rows, columns) if columns else (rows,)
        weights[f"{name}.weight"] = (2 * torch.rand(size, generator=generator) - 1) / (columns or 1) ** 0.5
        if bias:
            weights[f"{name}.bias"] = torch.randn(rows, generator=generator) / 10

    add("encoder.embedding_depot" if cvrp else "encoder.embedding", 128, 2, True)
    add(*(("encoder.embedding_node", 128, 3, True) if cvrp else ("decoder.Wq_first", 128, 128)))
    local = "decoder.local_policies.0." if cvrp else "decoder.local_policy_0."
    layers = [f"encoder.layers.{layer}." for layer in range(6)]
    for prefix, width in [*((layer, 128) for layer in layers), ("decoder.", 128), (local, 32)]:
        for name in ("Wq", "Wk", "Wv")[prefix == "decoder." :]:
            add(prefix + name, width, width)
        add(prefix + "multi_head_combine", width, width, True)
    for layer in layers:
        for i, size in ((1, (512, 128)), (2, (128, 512))):
            add(f"{layer}{'feed_forward' if cvrp else 'feedForward'}.W{i}", *size, True)
            add(f"{layer}{'add_n_normalization_' if cvrp else 'addAndNormalization'}{i}.norm", 128, None, True)
    add("decoder.Wq_last", 128, 128 + cvrp)
    add(local + "init_emb", 32, 2 + cvrp, True)
    return weights | {local + "cur_token_emb": torch.randn(32, generator=generator)}


class PlainElg:
    """ELG in float64 NumPy, one state at a time, with nothing folded or cached."""

    def __init__(self, weights, instance):
        self.weights = {name: tensor.double().numpy() for name, tensor in weights.items()}
        self.instance, self.cvrp, xy = instance, instance.kind == "cvrp", instance.xy
        if self.cvrp:
            nodes = self.map("encoder.embedding_node", np.c_[xy, instance.demand / instance.capacity][1:])
            h = np.vstack([self.map("encoder.embedding_depot", xy[0]), nodes])
        else:
            h = self.map("encoder.embedding", xy)
        feed, norm = ("feed_forward", "add_n_normalization_") if self.cvrp else ("feedForward", "addAndNormalization")
        for layer in (f"encoder.layers.{layer}." for layer in range(6)):
            h = self.norm(f"{layer}{norm}1.norm", h + self.attend(layer, self.map(layer + "Wq", h), h, 8))
            change = self.map(f"{layer}{feed}.W2", self.map(f"{layer}{feed}.W1", h).clip(0))
            h = self.norm(f"{layer}{norm}2.norm", h + change)
        self.h = h

    def map(self, name, x):
        return x @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)

    def norm(self, name, h):
        return (h - h.mean(0)) / np.sqrt(h.var(0) + 1e-5) * self.weights[f"{name}.weight"] + self.weights[
            f"{name}.bias"
        ]

    def attend(self, prefix, query, memory, heads):
        parts, outputs = (query, self.map(prefix + "Wk", memory), self.map(prefix + "Wv", memory)), []
        for q, k, v in zip(*(np.split(part, heads, axis=-1) for part in parts), strict=True):
            odds = np.exp(q @ k.T / np.sqrt(k.shape[1]))
            outputs.append(odds / odds.sum(axis=-1, keepdims=True) @ v)
        return self.map(prefix + "multi_head_combine", np.concatenate(outputs, axis=-1))

    def chances(self, tour):
        instance, h, at = self.instance, self.h, tour[-1]
        valid = ~np.isin(np.arange(len(h)), tour)
        if self.cvrp:
            room = instance.capacity
            for node in tour:
                room = room - instance.demand[node] if node else instance.capacity
            valid &= instance.demand <= room
            valid[0] = at != 0
            query = self.map("decoder.Wq_last", np.r_[h[at], room / instance.capacity])
        else:
            query = self.map("decoder.Wq_first", h[tour[0]]) + self.map("decoder.Wq_last", h[at])
        logits = h @ self.attend("decoder.", query, h[valid], 8) / np.sqrt(128)
        offsets = (instance.xy - instance.xy[at]) @ (1, 1j)
        near = [i for i in np.argsort(abs(offsets)) if valid[i] and i >= self.cvrp][: 40 if self.cvrp else 30]
        features = np.c_[abs(offsets[near]) / (abs(offsets[near]).max(initial=0) + 1e-6), np.angle(offsets[near])]
        if self.cvrp:
            near, features = [0, *near], np.vstack([np.zeros(3), np.c_[features, instance.demand[near] / max(room, 1)]])
        local = "decoder.local_policies.0." if self.cvrp else "decoder.local_policy_0."
        angles = np.arange(len(near))[:, None] * 10_000 ** (-np.arange(16) / 15)
        embedded = self.map(local + "init_emb", features) + np.c_[np.sin(angles), np.cos(angles)]
        summary = self.attend(
            local, self.map(local + "Wq", self.weights[local + "cur_token_emb"]), embedded[valid[near]], 4
        )
        extra = np.full(len(h), -1.0)
        extra[near] = embedded @ summary / np.sqrt(32) - features[:, 0]
        odds = np.exp(50 * np.tanh(logits + extra)) * valid
        return odds / odds.sum()


def sampled(network, instance):
    """A rollout's tour, and each choice's probability by the kernel and by torch."""
    view = view_of(instance, True, "none")
    encoded = network.encode(torch.from_numpy(view.inputs())[None])
    tours, chances = roll_out(
        network.decoders(encoded)[0], view, np.array([3]), True, stream_from(np.random.default_rng(0))
    )
    times = np.arange(1, np.flatnonzero(tours[0])[-1] + 1)
    states = [
        torch.from_numpy(part[None]) for part in states_of(view, network.shape.neighbours, tours, 0 * times, times)
    ]
    by_torch = network.log_probabilities(encoded, states)[0].exp().detach().numpy()
    return tours[0, : times[-1] + 1], chances[0, times], by_torch


@pytest.mark.parametrize(("kind", "tensors", "parameters"), [("cvrp", 95, 1_258_304), ("tsp", 94, 1_274_016)])
def test_imported_weights_give_the_published_policy(kind, tensors, parameters, tmp_path):
    weights, instance = authors_weights(kind), classic(kind, 55, np.random.default_rng(0))
    assert (len(weights), sum(tensor.numel() for tensor in weights.values())) == (tensors, parameters)
    torch.save({"model_state_dict": weights, "step": 1}, tmp_path / "ELG.pt")
    tour, by_kernel, by_torch = sampled(Network.of(import_checkpoint(tmp_path / "ELG.pt")), instance)
    plain = PlainElg(weights, instance)
    expected = np.array([plain.chances(tour[:time]) for time in range(1, len(tour))])
    assert (expected.max(axis=1) < 0.9).sum() > 10
    assert by_torch == pytest.approx(expected, abs=1e-3)
    assert by_kernel == pytest.approx(expected[np.arange(len(expected)), tour[1:]], abs=1e-3)


@pytest.mark.parametrize("name", shapes("cvrp"))
def test_each_variant_decodes_as_it_is_trained(name):
    network = Network(replace(shapes("cvrp")[name], width=32, layers=1, gain=0.3))
    tour, by_kernel, by_torch = sampled(network, classic("cvrp", 50, np.random.default_rng(1)))
    assert by_kernel == pytest.approx(by_torch[np.arange(len(by_torch)), tour[1:]], abs=1e-4)


class _Hostile:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_checkpoint_that_is_not_elg_is_refused_and_runs_nothing(tmp_path):
    extra = authors_weights("tsp") | {"decoder.local_policy_1.cur_token_emb": torch.zeros(32)}
    for content in (_Hostile(tmp_path / "ran"), {"model_state_dict": {}}, {"model_state_dict": extra}):
        torch.save(content, tmp_path / "ELG.pt")
        with pytest.raises(UserError, match=r"Name their ELG\.pt"):
            import_checkpoint(tmp_path / "ELG.pt")
    assert not (tmp_path / "ran").exists()


def test_rl4co_finds_the_same_cost_with_our_pomo():
    model, instance = models.shipped("pomo-cvrp"), classic("cvrp", 40, np.random.default_rng(2))
    ours = solvers.run("pomo", instance, 0, model=model, starts=40, scaling="none")
    assert ours.cost == pytest.approx(rl4co_cost(rl4co_pomo(Network.of(model), 40, 40), instance), rel=1e-5)


def test_the_default_shape_is_the_published_one():
    assert sum(tensor.numel() for tensor in Network(Shape("cvrp")).parameters()) == 1_258_304


def test_sampled_choices_estimate_the_whole_sum_without_bias():
    rng = np.random.default_rng(0)
    weights, doubt, values = rng.normal(size=5), rng.uniform(0.1, 1, (5, 9)), rng.normal(size=(5, 9))
    draws = [draw_states(weights, doubt, 12, rng) for _ in range(4000)]
    estimates = np.array([weight @ values[rollouts, times] for rollouts, times, weight in draws])
    assert estimates.mean() == pytest.approx(weights @ values.sum(axis=1), abs=4 * estimates.std() / 4000**0.5)
