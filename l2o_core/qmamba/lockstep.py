"""Many episodes at once, so that a network looks at all of them in one call."""

from collections.abc import Callable, Sequence

import numpy as np

from l2o_core.jit import Ints
from l2o_core.problems.noiseless import TRAINING, published
from l2o_core.qmamba.episode import Episode, Policy
from l2o_core.qmamba.recipes import Setting

Controller = Callable[[Sequence[Episode]], Ints]  # to bins [episode, action]; make a new one for each batch


def each(make: Callable[[], Policy]) -> Controller:
    """One policy for each episode."""
    policies: list[Policy] = []

    def control(episodes: Sequence[Episode]) -> Ints:
        policies.extend(make() for _ in episodes[len(policies) :])
        return np.array([policy(episode) for policy, episode in zip(policies, episodes, strict=True)])

    return control


def play(episodes: Sequence[Episode], controller: Controller) -> Sequence[Episode]:
    while not episodes[0].done:
        for episode, bins in zip(episodes, controller(episodes), strict=True):
            episode.step(bins)
    return episodes


def training_episodes(setting: Setting, runs: int, *seed: int) -> list[Episode]:
    """`runs` on each of the authors' training functions in turn."""
    functions = [published()[number] for number in TRAINING for _ in range(runs)]
    return [
        Episode(setting.algorithm, function, function.dimension, (*seed, i), setting.variant, setting.generations)
        for i, function in enumerate(functions)
    ]
