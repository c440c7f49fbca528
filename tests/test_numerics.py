"""The shared low-level parts."""

import numba
import numpy as np
import pytest
import torch

from l2o_core.nn.adam import Adam
from l2o_core.nn.muon import orthogonalised
from l2o_core.simd import exp, largest, load, store, total


@numba.njit
def _exponentials(x):
    out = np.empty_like(x)
    for p in range(0, len(x), 8):
        store(out, p, exp(load(x, p)))
    return out, total(load(x, 3)), largest(load(x, 3))


def test_lanes_compute_as_numpy():
    x = np.random.default_rng(0).uniform(-80, 80, 800).astype(np.float32)
    x[0] = -1e30
    values, summed, top = _exponentials(x)
    assert values == pytest.approx(np.exp(x.astype(float)), rel=2e-5, abs=0)
    assert (summed, top) == pytest.approx((x[3:11].sum(), x[3:11].max()), rel=1e-5)


@pytest.mark.parametrize("shape", [(2, 8, 20), (2, 20, 8)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    middle = left.mT @ orthogonalised(matrices) @ right.mT
    values = middle.diagonal(dim1=1, dim2=2)
    torch.testing.assert_close(middle, values.diag_embed(), atol=1e-4, rtol=0)
    assert 0.6 < values.min() < values.max() < 1.3


@pytest.mark.parametrize("decoupled", [False, True])
def test_adam_steps_as_torchs_class_does(decoupled):
    generator = torch.Generator().manual_seed(0)
    ours = [torch.randn(shape, generator=generator) for shape in ((3, 4), (5,))]
    theirs = [parameter.clone() for parameter in ours]
    adam = Adam(ours, 0.1, decoupled)
    reference = torch.optim.Adam(theirs, 0.01, weight_decay=0.1, decoupled_weight_decay=decoupled)
    for step in range(6):
        for own, other in list(zip(ours, theirs, strict=True))[: 1 + step % 2]:  # the second often has no gradient
            own.grad = torch.randn(own.shape, generator=generator)
            other.grad = own.grad.clone()
        adam.step(0.01)
        reference.step()
        reference.zero_grad()
    torch.testing.assert_close(ours, theirs)
