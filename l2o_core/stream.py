"""The random numbers that kernels draw."""

import numpy as np
from numpy.typing import NDArray

from l2o_core.jit import inner_kernel

Stream = NDArray[np.uint64]  # one word of SplitMix64 state


def stream_from(rng: np.random.Generator) -> Stream:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@inner_kernel
def uniform(stream: Stream) -> float:
    """The next number in [0, 1) from SplitMix64. A NumPy generator costs more to pass in than a child costs."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    z = stream[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@inner_kernel
def below(stream: Stream, n: int) -> int:
    """A uniform integer from 0 to n - 1."""
    return int(uniform(stream) * n)
