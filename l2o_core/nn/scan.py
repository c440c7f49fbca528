"""Mamba's recurrence (Gu and Dao, 2023) as kernels: h ← exp(Δ A) h + Δ u B, and y = h C.

`a` is [channel, state], with a multiple of sixteen states. The states are never all stored: the forward pass keeps
every sixteenth, and the backward pass recomputes the others a stretch at a time, within the processor's cache.
"""

import math
from collections.abc import Mapping

import numpy as np

from l2o_core.jit import Floats, called_kernel, inner_kernel, kernel
from l2o_core.simd import WIDE, exp, store, total
from l2o_core.simd import load_wide as load
from l2o_core.simd import spread_wide as spread

STRETCH = 16
Weights = tuple[Floats, ...]


@inner_kernel
def _advance(u: Floats, delta: Floats, a: Floats, bc: Floats, h: Floats, y: Floats) -> None:
    """One token. `bc` is its B and then its C."""
    channels, states = a.shape
    for d in range(channels):
        step, push, output = spread(delta[d]), spread(delta[d] * u[d]), spread(0)
        for n in range(0, states, WIDE):
            at = d * states + n
            state = exp(step * load(a, at)) * load(h, at) + push * load(bc, n)
            store(h, at, state)
            output += state * load(bc, states + n)
        y[d] = total(output)


@called_kernel
def _aligned(size: int) -> Floats:
    """Zeros that start on a cache line."""
    room = np.zeros(size + WIDE, np.float32)
    return room[-np.int64(room.ctypes.data) // 4 % WIDE :]


@kernel
def forward(u: Floats, delta: Floats, a: Floats, bc: Floats) -> tuple[Floats, Floats]:
    """y [batch, token, channel], and the state before each stretch."""
    batch, length, _ = u.shape
    y, kept = np.empty(u.shape, np.float32), np.empty((batch, (length - 1) // STRETCH + 1, a.size), np.float32)
    for b in range(batch):
        h = _aligned(a.size)
        for t in range(length):
            if t % STRETCH == 0:
                for at in range(0, a.size, WIDE):
                    store(kept[b, t // STRETCH], at, load(h, at))
            _advance(u[b, t], delta[b, t], a, bc[b, t], h, y[b, t])
    return y, kept


@kernel
def backward(
    u: Floats, delta: Floats, a: Floats, bc: Floats, kept: Floats, dy: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The gradients of u, delta, a and bc."""
    (batch, length, channels), states, size = u.shape, a.shape[1], a.size
    du, ddelta = np.empty(u.shape, np.float32), np.empty(u.shape, np.float32)
    da, dbc = np.zeros((batch, channels, states), np.float32), np.zeros(bc.shape, np.float32)
    h, decays = _aligned((STRETCH + 1) * size), _aligned(STRETCH * size)
    for b in range(batch):
        later, own = _aligned(size), da[b]
        for start in range((length - 1) // STRETCH * STRETCH, -1, -STRETCH):
            count = min(STRETCH, length - start)
            for at in range(0, size, WIDE):
                store(h, at, load(kept[b, start // STRETCH], at))
            for i in range(count):
                t = start + i
                row = (b * length + t) * 2 * states
                for d in range(channels):
                    step, push = spread(delta[b, t, d]), spread(delta[b, t, d] * u[b, t, d])
                    for n in range(0, states, WIDE):
                        at = i * size + d * states + n
                        decay = exp(step * load(a, d * states + n))
                        store(decays, at, decay)
                        store(h, at + size, decay * load(h, at) + push * load(bc, row + n))
            for i in range(count - 1, -1, -1):
                t = start + i
                row = (b * length + t) * 2 * states
                for d in range(channels):
                    step, push, out = spread(delta[b, t, d]), spread(delta[b, t, d] * u[b, t, d]), spread(dy[b, t, d])
                    of_step = of_push = spread(0)
                    for n in range(0, states, WIDE):
                        at, b_at, c_at = d * states + n, row + n, row + states + n
                        grad = load(later, at) + out * load(bc, c_at)
                        store(dbc, c_at, load(dbc, c_at) + out * load(h, (i + 1) * size + at))
                        store(dbc, b_at, load(dbc, b_at) + grad * push)
                        of_push += grad * load(bc, b_at)
                        grad *= load(decays, i * size + at)
                        store(later, at, grad)
                        grad *= load(h, i * size + at)
                        store(own, at, load(own, at) + grad * step)
                        of_step += grad * load(a, at)
                    pushed = total(of_push)
                    du[b, t, d], ddelta[b, t, d] = pushed * delta[b, t, d], pushed * u[b, t, d] + total(of_step)
    return du, ddelta, da, dbc


@called_kernel
def affine(matrix: Floats, x: Floats) -> Floats:
    """x @ matrix, where a further last row is a bias."""
    y = np.zeros(matrix.shape[1], np.float32)
    for i in range(len(matrix)):
        factor = x[i] if i < len(x) else np.float32(1)
        for j in range(np.uint64(len(y))):
            y[j] += factor * matrix[i, j]
    return y


@inner_kernel
def _silu(x: float) -> float:
    return x / (1 + math.exp(-max(x, -80)))


@called_kernel
def step(weights: Weights, window: Floats, h: Floats, token: Floats) -> Floats:
    """The whole block on one more token, in constant time. It updates the convolution's `window` and the state `h`."""
    inward, convolution, selective, timing, a, skip, outward = weights
    channels, width, rank = len(a), len(window), len(timing) - 1
    xz, u, y = affine(inward, token), np.empty(channels, np.float32), np.empty(channels, np.float32)
    for d in range(channels):
        mixed = convolution[width, d]
        for k in range(width):
            window[k, d] = window[k + 1, d] if k + 1 < width else xz[d]
            mixed += convolution[k, d] * window[k, d]
        u[d] = _silu(mixed)
    chosen = affine(selective, u)
    delta = affine(timing, chosen[:rank])
    for d in range(channels):
        delta[d] = math.log1p(math.exp(delta[d])) if delta[d] < 20 else delta[d]
    _advance(u, delta, a, chosen[rank:], h, y)
    for d in range(channels):
        y[d] = (y[d] + skip[0, d] * u[d]) * _silu(xz[channels + d])
    return affine(outward, y)


@kernel
def _step(weights: Weights, window: Floats, h: Floats, token: Floats) -> Floats:
    return step(weights, window, h, token)


def layer(tensors: Mapping[str, Floats], name: str) -> Floats:
    """The matrix for `affine` of torch's linear layer, or of its depthwise convolution."""
    weight = tensors[f"{name}.weight"]
    rows = [weight.reshape(len(weight), -1).T, *(tensors[key] for key in [f"{name}.bias"] if key in tensors)]
    return np.ascontiguousarray(np.vstack(rows), np.float32)


class Recurrence:
    """A Mamba block that takes one token at a time, without torch. `prefix` starts its names in the state dict."""

    def __init__(self, tensors: Mapping[str, Floats], prefix: str = "") -> None:
        layers = [layer(tensors, prefix + name) for name in ("in_proj", "conv1d", "x_proj", "dt_proj", "out_proj")]
        a, skip = -np.exp(tensors[f"{prefix}A_log"], dtype=np.float32), tensors[f"{prefix}D"][None].astype(np.float32)
        self.weights = (*layers[:4], a, skip, layers[4])
        self.window, self.h = np.zeros_like(layers[1][1:]), np.zeros_like(a)

    def __call__(self, token: Floats) -> Floats:
        return _step(self.weights, self.window, self.h, np.ascontiguousarray(token, np.float32))
