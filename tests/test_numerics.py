"""The shared low-level parts."""

import numba
import numpy as np
import pytest
import torch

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
