"""Our Mamba block against mamba-ssm's own reference, which `make test` installs without its CUDA parts."""

import importlib
import importlib.util
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from l2o_core.errors import UserError
from l2o_core.nn import mamba
from l2o_core.nn.rounds import arrays
from l2o_core.nn.scan import Recurrence


@pytest.fixture
def reference(monkeypatch):
    package = importlib.util.module_from_spec(importlib.util.find_spec("mamba_ssm"))  # its __init__ needs triton
    absent = {
        "mamba_ssm": package,
        "selective_scan_cuda": SimpleNamespace(),
        "mamba_ssm.ops.triton.layer_norm": SimpleNamespace(_layer_norm_fwd=None),
        "mamba_ssm.ops.triton.selective_state_update": SimpleNamespace(),
    }
    for name, module in absent.items():
        monkeypatch.setitem(sys.modules, name, module)
    scans = importlib.import_module("mamba_ssm.ops.selective_scan_interface")
    simple = importlib.import_module("mamba_ssm.modules.mamba_simple")
    for module in (scans, simple):
        monkeypatch.setattr(module, "selective_scan_fn", scans.selective_scan_ref)
    torch.manual_seed(0)
    return lambda width, states: simple.Mamba(width, d_state=states, use_fast_path=False)


def outputs_and_gradients(block, tokens):
    tokens = tokens.clone().requires_grad_()
    outputs = block(tokens)
    (outputs * torch.linspace(-1, 2, outputs.numel()).view_as(outputs)).sum().backward()
    return {"outputs": outputs.detach(), "tokens": tokens.grad} | {name: p.grad for name, p in block.named_parameters()}


@pytest.mark.parametrize(("width", "states", "length"), [(14, 32, 200), (14, 32, 1), (33, 16, 16), (5, 48, 17)])
def test_outputs_and_gradients_are_the_references(reference, width, states, length):
    theirs, ours, tokens = reference(width, states), mamba.Mamba(width, states), 3 * torch.randn(3, length, width)
    theirs.A_log.data += torch.randn(theirs.A_log.shape)
    ours.load_state_dict(theirs.state_dict())
    found = outputs_and_gradients(ours, tokens)
    for name, expected in outputs_and_gradients(theirs, tokens).items():
        assert (found[name] - expected).abs().max() <= 2e-5 * expected.abs().max(), name


def test_one_token_at_a_time_gives_the_same(reference):
    theirs, tokens = reference(14, 32), 3 * torch.randn(1, 300, 14)
    step = Recurrence(arrays(theirs))
    assert np.array([step(token) for token in tokens[0].numpy()]) == pytest.approx(
        theirs(tokens)[0].detach().numpy(), abs=2e-5
    )


def test_what_a_gpu_hands_to_the_library_is_laid_out_as_its_reference_expects(reference):
    inputs = torch.randn(2, 9, 6), torch.rand(2, 9, 6), -torch.rand(6, 16), torch.randn(2, 9, 32)
    assert mamba._library_scan(*inputs).numpy() == pytest.approx(mamba._Scan.apply(*inputs).numpy(), abs=1e-4)


def test_an_odd_number_of_states_is_refused():
    with pytest.raises(UserError, match="multiple of 16"):
        mamba.Mamba(14, states=20)
