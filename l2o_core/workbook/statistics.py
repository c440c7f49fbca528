"""Significance marks and intervals. Values are arrays [..., problem, run], and lower is better."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import scipy  # which loads scipy.stats, a slow import, only when it is used

LEVEL = 0.05
MIN_RUNS = 4  # with fewer, no rank-sum test can reach the level
_RESAMPLES = 1000


class Estimate(NamedTuple):
    """A statistic and its 95% interval."""

    value: float
    low: float
    high: float


def marks(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """`+`, `-` or `~` per problem: significantly better than the reference, worse, or neither (Wilcoxon rank-sum)."""
    exact = max(values.shape[-1], reference.shape[-1]) <= 8
    test = scipy.stats.mannwhitneyu(values, reference, axis=-1, method="exact" if exact else "asymptotic")
    lower = test.statistic < values.shape[-1] * reference.shape[-1] / 2
    return np.where(test.pvalue < LEVEL, np.where(lower, "+", "-"), "~")


def paired_mark(values: np.ndarray, reference: np.ndarray) -> str:
    """As `marks`, for two methods' values on the same instances (Wilcoxon signed-rank)."""
    differences = (values - reference)[values != reference]
    if not len(differences) or scipy.stats.wilcoxon(differences).pvalue >= LEVEL:
        return "~"
    return "+" if (np.sign(differences) * scipy.stats.rankdata(abs(differences))).sum() < 0 else "-"


def geometric_ratio(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The geometric mean, over problems, of the ratio of mean values."""
    return np.asarray(np.exp(np.log(values.mean(axis=-1) / reference.mean(axis=-1)).mean(axis=-1)))


def bootstrap(statistic: Callable[..., np.ndarray], *samples: np.ndarray) -> Estimate:
    """A percentile interval from resampling the runs of each problem and sample apart.

    A resample has one run fewer, which makes the variance of its mean unbiased. The problems are not resampled:
    the interval speaks of these problems only.
    """
    rng = np.random.default_rng(0)
    resamples = []
    for sample in samples:
        problems, runs = sample.shape
        picks = rng.integers(runs, size=(_RESAMPLES, problems, max(runs - 1, 1)))
        resamples.append(np.take_along_axis(sample[None], picks, axis=-1))
    low, high = np.quantile(statistic(*resamples), [LEVEL / 2, 1 - LEVEL / 2], method="inverted_cdf")
    value = float(statistic(*samples))
    return Estimate(value, min(float(low), value), max(float(high), value))


def mean_interval(values: np.ndarray) -> Estimate:
    """The mean of two or more values, with Student's interval. Pass differences for a paired comparison."""
    mean, half = (
        float(values.mean()),
        float(scipy.stats.t.ppf(1 - LEVEL / 2, len(values) - 1) * scipy.stats.sem(values)),
    )
    return Estimate(mean, mean - half, mean + half)


def unpaired_interval(values: np.ndarray, others: np.ndarray) -> Estimate:
    """The difference of two independent samples' means, with Welch's interval."""
    low, high = scipy.stats.ttest_ind(values, others, equal_var=False).confidence_interval(1 - LEVEL)
    return Estimate(float(values.mean() - others.mean()), float(low), float(high))


def seed_margin(seeds: np.ndarray, trainings: Iterable[int]) -> float:
    """Half the interval of a difference of means over so many `trainings` each, which vary as the `seeds` do."""
    spread = seeds.std(ddof=1) * np.sqrt(sum(1 / count for count in trainings))
    return float(scipy.stats.t.ppf(1 - LEVEL / 2, len(seeds) - 1) * spread)


def seed_interval(seeds: np.ndarray, others: np.ndarray) -> Estimate:
    """The mean score of several trainings of one recipe, less that of others, which are taken to vary as much."""
    lead, half = float(seeds.mean() - others.mean()), seed_margin(seeds, (len(seeds), len(others)))
    return Estimate(lead, lead - half, lead + half)


def spread(values: np.ndarray) -> Estimate:
    """The median of a few measurements, from the least to the greatest."""
    return Estimate(float(np.median(values)), float(values.min()), float(values.max()))
