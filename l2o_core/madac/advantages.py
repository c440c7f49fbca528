"""The tuned recipe's targets: how much better an episode went after a decision than was to be expected.

One decision moves the final IGD by a few tenths of a percent, while runs differ by several percent. A linear
baseline that sees the true IGD removes most of that noise. Only training uses it; the agents see the 22 features.
"""

import numpy as np

from l2o_core.jit import Floats, Ints

_RIDGE = 1e-3


def _fitted(inputs: Floats, outputs: Floats) -> Floats:
    """A ridge regression's predictions for its own rows."""
    inputs = (inputs - inputs.mean(axis=0)) / (inputs.std(axis=0) + 1e-9)
    gram = inputs.T @ inputs + _RIDGE * np.eye(inputs.shape[1])
    return np.asarray(outputs.mean() + inputs @ np.linalg.solve(gram, inputs.T @ (outputs - outputs.mean())))


def advantages(
    rewards: Floats, contexts: Floats, known: Floats, problems: Ints, trace: float, discount: float
) -> Floats:
    """TD(lambda) returns less the baseline, scaled to unit deviation for each problem and time.

    Arrays are [episode, decision], and `problems` is [episode]. `known` is the advantage that the networks already
    give each action taken. It is taken out of the returns of earlier decisions, so that exploring later does not
    count against them.
    """
    result = np.zeros(rewards.shape)
    for problem in np.unique(problems):
        rows = problems == problem
        ahead = np.zeros(np.count_nonzero(rows))
        for t in reversed(range(rewards.shape[1])):
            returns = rewards[rows, t] + discount * ahead
            baseline = _fitted(contexts[rows, t], returns)
            gain = returns - baseline
            scale = gain.std() + 1e-9
            result[rows, t] = gain / scale
            ahead = baseline + trace * (gain - scale * known[rows, t])
    return result
