import numpy as np
import pytest
import torch

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.rounds import arrays
from l2o_core.problems.noiseless import published
from l2o_core.qmamba.algorithms import ALGORITHMS
from l2o_core.qmamba.controllers import controller
from l2o_core.qmamba.dataset import mixed, recorded
from l2o_core.qmamba.decomposed import QMamba, conservative_loss, goals, rescaled, tokens
from l2o_core.qmamba.episode import Episode
from l2o_core.qmamba.gradients import against_twins, clipped_loss, discounted
from l2o_core.qmamba.plus.policy import PlusPolicy
from l2o_core.qmamba.plus.training import Network
from l2o_core.qmamba.windowed import Windowed


def trajectory(model, algorithm="Alg1", generations=12):
    states, bins, _ = recorded([Episode(algorithm, published()[11], 5, 0, generations=generations)], controller(model))
    return states, bins.long()


def test_the_network_has_the_authors_size_and_tokens():
    assert sum(p.numel() for p in QMamba().parameters()) == 5124
    made = tokens(torch.ones(1, 1, 9), torch.tensor([[[6, 9, 2]]]))
    assert made[0, :, 9:].tolist() == [[1, 1, 1, 1, 1], [0, 0, 1, 1, 0], [0, 1, 0, 0, 1]]


def test_only_the_released_rescaling_sees_the_future():
    q = torch.tensor([0.2, 0.5, 0.4, 1.2])[None, :, None]
    assert rescaled(q, "released").flatten().tolist() == pytest.approx([0, 0.3, 0.2, 1])
    assert rescaled(q, "causal").flatten().tolist() == pytest.approx([0, 1, 2 / 3, 1])


def test_the_loss_by_hand():
    q = torch.tensor([[[[1.0, 2], [3, 1]], [[4, 0], [1, 2]]]])
    goal = goals(q.amax(dim=3), torch.tensor([[0.5, 0.25]]), 0.5, torch.zeros(1))
    assert goal.tolist() == [[[3, 0.5 + 0.5 * 4], [2, 0.25]]]
    inner, last, unchosen = (2**2 + 2**2) / 2, (1.5**2 + 1.75**2) / 2, (2**2 + 3**2 + 0 + 1) / 4
    loss = conservative_loss(q, torch.tensor([[[0, 1], [0, 1]]]), goal, 10, 3)
    assert float(loss) == pytest.approx((inner + 10 * last + 3 * unchosen) / 2)


@pytest.mark.parametrize("rescaling", ["released", "none"])
def test_the_recurrent_policy_chooses_as_rerunning_the_whole_past_does(rescaling):
    torch.manual_seed(1)
    network = QMamba(rescaling).requires_grad_(False)
    states, bins = trajectory(Checkpoint(arrays(network), {"family": "qmamba", "rescale": rescaling != "none"}, {}))
    sequence, counts = tokens(states, bins), ALGORITHMS["Alg1"].counts
    rerun = [int(network(sequence[:, : i + 1])[0, -1, : counts[i % 10]].argmax()) for i in range(120)]
    assert np.mean(bins.flatten().numpy() == rerun) > 0.95  # rounding may turn a near tie


def test_q_transformer_chooses_greedily_one_action_after_another():
    torch.manual_seed(0)
    shape = {"algorithm": "Alg1", "backbone": "attention", "rule": "decomposed", "window": 3}
    network = Windowed(**shape).requires_grad_(False)
    states, bins = trajectory(Checkpoint(arrays(network), {"family": "windowed", "network": shape}, {}))
    values = network.values(states[:, -3:], bins[:, -3:])[0, -1]
    assert values.masked_fill(network.barred, -1).argmax(dim=1).tolist() == bins[0, -1].tolist()


def test_q_mamba_plus_plays_the_policy_that_is_trained():
    torch.manual_seed(0)
    network = Network(ALGORITHMS["Alg1"], 32, blind=False)
    network.head.weight.data.normal_(std=100)  # so sharp that a draw is the likeliest bin
    policy = PlusPolicy(Checkpoint(network.tensors(), {"hold": 2}, {}), np.random.default_rng(0))
    Episode("Alg1", published()[11], 5, 0, generations=40).play(policy)
    likeliest = network(torch.tensor(np.array([policy.tokens]))).argmax(dim=3)[0]
    assert np.mean(likeliest.numpy() == policy.choices) > 0.9


def test_returns_baselines_and_clipping_by_hand():
    assert discounted(torch.tensor([[1.0, 2]]), 0.5, torch.tensor([8.0])).tolist() == [[4, 6]]
    assert against_twins(torch.tensor([1.0, 2, 3, 6, 5, 5, 5, 5])[:, None]).flatten().tolist() == [
        -2,
        -1,
        0,
        3,
        0,
        0,
        0,
        0,
    ]
    doubled = torch.full((2, 1, 1), 2.0).log()
    assert float(clipped_loss(doubled, 0 * doubled, torch.tensor([[1.0], [-1]]), 0.1)) == pytest.approx(-(1.1 - 2) / 2)


def test_the_mix_takes_its_share_from_the_teachers():
    sources = np.repeat([[1.0], [0]], 8, axis=1)
    data = Checkpoint(dict.fromkeys(("states", "bins", "rewards"), sources), {}, {})
    assert [float(mixed(data, 8, share)[2].mean()) for share in (0, 0.25, 1)] == [0, 0.25, 1]
