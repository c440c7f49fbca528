"""The configurable algorithms, as tables of shared operators."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from l2o_core.jit import Bools, Ints

BINS = 16  # of a continuous hyper-parameter; bin j means j / 15
GENERATIONS = 500
RELEASED, CORRECTED = VARIANTS = ("as released", "corrected")

MPX, SBX, TO_RANDOM, BEST_2, RANDOM_2, TO_BEST, TO_ELITE = range(7)  # the first operator
GAUSSIAN, POLYNOMIAL, BINOMIAL, EXPONENTIAL = range(4)  # the second
CLIP, RESAMPLE, WRAP, REFLECT, HALVE, CONTROLLED = range(6)
GREEDY, NO_WORSE, CROWDING, ROULETTE, TOURNAMENT = range(5)
NEVER, NARROW, FLAT, NARROW_AND_FLAT, STAGNANT, COLLAPSED = range(6)


class Group(NamedTuple):
    """A sub-population. Kernels read these as the columns of a table."""

    first: int
    second: int
    bounds: int
    selection: int
    restart: int
    largest: int
    smallest: int
    curved: bool = False  # whether it shrinks non-linearly

    @property
    def actions(self) -> list[tuple[str, int]]:
        """Each hyper-parameter's name and number of bins."""
        if self.first > SBX:
            actions = [("F1", BINS), ("F2", BINS), ("Cr", BINS), *[("elite", BINS)] * (self.first == TO_ELITE)]
        else:
            crossing = ("Cr", BINS) if self.first == MPX else ("eta", 3)
            actions = [crossing, ("pairing", 5), ("sigma", BINS) if self.second == GAUSSIAN else ("eta", 3)]
        return actions + [("bounds", 5)] * (self.bounds == CONTROLLED)


@dataclass(frozen=True)
class Algorithm:
    """The archive holds `archive` times the first population. `start` says how that is drawn and split."""

    groups: tuple[Group, ...]
    archive: int
    evicts_oldest: bool
    start: str = "uniform"  # or Halton points, split at "random" or by the "nearest" to the first

    @cached_property
    def actions(self) -> list[tuple[str, int]]:
        """The groups' hyper-parameters in order, then each group's source of migrants."""
        count = len(self.groups)
        own = [action for group in self.groups for action in group.actions]
        return own + [("source", count)] * (count if count > 1 else 0)

    @cached_property
    def counts(self) -> Ints:
        return np.array([count for _, count in self.actions])

    @cached_property
    def valid(self) -> Bools:
        """[action, bin]"""
        return np.arange(BINS) < self.counts[:, None]

    def sizes(self, generations: int, variant: str, first_run: bool) -> Ints:
        """Each group's size [generation + 1, group].

        As released, shrinking overwrites the largest size with the current one. So a group falls far too fast in an
        environment's first run, and starts at its smallest size in all later ones.
        """
        sizes = np.empty((generations + 1, len(self.groups)), np.int64)
        for g, group in enumerate(self.groups):
            size = sizes[0, g] = group.largest if variant == CORRECTED or first_run else group.smallest
            for t in range(1, generations + 1):
                share, largest = t / generations, size if variant == RELEASED else group.largest
                size = round(largest + (group.smallest - largest) * (share ** (1 - share) if group.curved else share))
                sizes[t, g] = size
        return sizes


ALGORITHMS = {
    "Alg0": Algorithm((Group(TO_RANDOM, EXPONENTIAL, CLIP, CROWDING, NEVER, 100, 10),), 2, True),
    "Alg1": Algorithm(
        (
            Group(MPX, GAUSSIAN, CONTROLLED, ROULETTE, NARROW_AND_FLAT, 50, 10),
            Group(BEST_2, BINOMIAL, CONTROLLED, GREEDY, FLAT, 200, 200),
        ),
        2,
        False,
        "nearest",
    ),
    "Alg2": Algorithm(
        (
            Group(MPX, POLYNOMIAL, HALVE, ROULETTE, NARROW, 200, 10, True),
            Group(SBX, GAUSSIAN, CLIP, TOURNAMENT, NARROW, 100, 100),
            Group(RANDOM_2, EXPONENTIAL, CLIP, GREEDY, STAGNANT, 100, 20, True),
            Group(TO_BEST, BINOMIAL, REFLECT, GREEDY, STAGNANT, 100, 20),
        ),
        1,
        True,
        "random",
    ),
}
OWN = "DE"  # ours, behind `minimize`


def own_algorithm(budget: int) -> tuple[Algorithm, int]:
    """Differential evolution towards the elite, sized for a budget, and the generations that spend it."""
    largest = max(8, round(0.6 * math.sqrt(budget)))
    smallest = max(8, largest // 5)
    group = Group(TO_ELITE, BINOMIAL, HALVE, NO_WORSE, COLLAPSED, largest, smallest)
    return Algorithm((group,), 1, False), math.ceil(2 * budget / (largest + smallest))
