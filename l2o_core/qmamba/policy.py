"""Q-Mamba at work: constant time for each token, without torch."""

import numpy as np

from l2o_core.jit import Floats, Ints, kernel
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.scan import Recurrence, Weights, affine, layer, step
from l2o_core.qmamba.algorithms import BINS
from l2o_core.qmamba.episode import Episode


@kernel
def _choose(
    block: Weights, head: Weights, window: Floats, h: Floats, seen: Floats, rescale: bool, state: Floats, counts: Ints
) -> Ints:
    """`seen` is each bin's least and greatest value so far. Ties go to the first bin."""
    bins, token, earlier = np.zeros(len(counts), np.int64), np.empty(14, np.float32), 31
    for i in range(len(counts)):
        for k in range(14):
            token[k] = state[k] if k < 9 else earlier >> (13 - k) & 1
        hidden = affine(head[0], step(block, window, h, token))
        for k in range(len(hidden)):
            hidden[k] = max(hidden[k], 0.01 * hidden[k])
        q = affine(head[1], hidden)
        for j in range(BINS * rescale):
            low, high = min(seen[0, j], q[j]), max(seen[1, j], q[j])
            seen[0, j], seen[1, j] = low, high
            q[j] = 0 if q[j] == low else 1 if q[j] == high else (q[j] - low) / (high - low)
        for j in range(counts[i]):
            bins[i] = j if q[j] > q[bins[i]] else bins[i]
        earlier = bins[i]
    return bins


class QMambaPolicy:
    """It carries the state, the convolution's window and each bin's range, where the authors rerun the whole past."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._block = Recurrence(checkpoint.tensors, "mamba_blocks.0.")
        self._head = layer(checkpoint.tensors, "ff1"), layer(checkpoint.tensors, "ff2")
        self._seen, self._rescale = np.full((2, BINS), [[1e30], [-1e30]], np.float32), checkpoint.config["rescale"]

    def choose(self, state: Floats, counts: Ints) -> Ints:
        block = self._block
        return _choose(block.weights, self._head, block.window, block.h, self._seen, self._rescale, state, counts)

    def __call__(self, episode: Episode) -> Ints:
        return self.choose(episode.state, episode.algorithm.counts)
