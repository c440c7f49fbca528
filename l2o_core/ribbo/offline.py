"""Runs of the behaviour algorithms: the data to learn from, and the extremes that scores are measured against."""

import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from l2o_core.jit import Floats
from l2o_core.problems.task import Job
from l2o_core.ribbo.behaviours import BEHAVIOURS
from l2o_core.ribbo.lockstep import drive
from l2o_core.ribbo.suites import Suite


class Extremes(NamedTuple):
    """For each task, or each run."""

    best: Floats
    worst: Floats

    def scores(self, values: Floats) -> Floats:
        """1 at the best value and 0 at the worst, along the last axis. This is the y that RIBBO maximises."""
        return np.asarray((self.worst - values) / (self.worst - self.best + 1e-6))


class Offline(NamedTuple):
    points: Floats  # [algorithm, task, run, step, dimension]
    values: Floats  # [algorithm, task, run, step]

    @property
    def extremes(self) -> Extremes:
        return Extremes(self.values.min(axis=(0, 2, 3)), self.values.max(axis=(0, 2, 3)))


@lru_cache(6)
def offline(suite: Suite, part: str, runs: int, budget: int) -> Offline:
    """Every algorithm's runs on every task. They depend on nothing else, so all methods see the same."""
    tasks, rng = suite.tasks(part), np.random.default_rng(zlib.crc32(f"{suite.name} {part}".encode()))
    points = np.empty((len(BEHAVIOURS), len(tasks), runs, budget, tasks[0].dimension), np.float32)
    values = np.empty(points.shape[:-1])
    for a, algorithm in enumerate(BEHAVIOURS.values()):
        for low in range(0, len(tasks), step := max(1, 50 // runs)):  # a GP's run holds two matrices
            some = tasks[low : low + step]
            x, y = drive(algorithm(Job(len(some) * runs, points.shape[-1], budget, rng)), some, budget)
            points[a, low : low + step], values[a, low : low + step] = (
                x.reshape(-1, *points.shape[2:]),
                y.reshape(-1, runs, budget),
            )
    return Offline(points, values)
