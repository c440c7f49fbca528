"""Training on a GPU. Without one, these are skipped."""

import numpy as np
import pytest
import torch

from l2o_core.madac import models as madac
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.mamba import Mamba
from l2o_core.qmamba import models as qmamba
from l2o_core.ribbo import models as ribbo
from l2o_core.routing import models as routing
from l2o_core.selection import models as selection
from l2o_core.workbook.parameters import Parameters

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU, and the cuda extra")
MODELS = {
    madac: ("madac-3", "dqn-3", "qmix-3", "madac-plus"),
    ribbo: ("ribbo-sharpridge", "ribbo-plus"),
    routing: ("pomo-tsp", "elg-cvrp", "elg-plus-cvrp"),
    selection: ("ranking-hierarchical-cvrp-1", "ranking-manual-tsp-1"),
    qmamba: (
        *(f"{name}-alg0-released" for name in ("qmamba", "dema", "qdt", "qt", "q-transformer")),
        "qmamba-plus-alg1",
    ),
}


@pytest.mark.parametrize("length", [1, 1500, 8000])
def test_mamba_ssm_gives_our_outputs_and_gradients(length):
    torch.manual_seed(0)
    block, tokens, found = Mamba(14, states=32), torch.randn(2, length, 14), []
    for device in ("cpu", "cuda"):
        outputs = block.to(device)(tokens.to(device))
        found.append(
            [part.cpu() for part in (outputs, *torch.autograd.grad(outputs.square().sum(), list(block.parameters())))]
        )
    for ours, theirs in zip(*found, strict=True):
        assert (ours - theirs).abs().max() <= 1e-3 * ours.abs().max()


@pytest.mark.parametrize(("method", "name"), [(method, name) for method in MODELS for name in MODELS[method]])
def test_a_training_moves_between_devices(method, name, tmp_path):
    parameters, stops = Parameters(profile="smoke", out=str(tmp_path)), 0
    while not (weights := method.train(name, parameters, 1e-9, ("cuda", "cpu", "cuda")[stops % 3])):
        stops += 1
    assert all(not np.isnan(tensor).any() for tensor in Checkpoint.load(weights).tensors.values())
