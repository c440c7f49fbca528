import math
from dataclasses import replace

import ioh
import numpy as np
import pytest

from l2o_core.problems.control import Control
from l2o_core.problems.noiseless import TEST, draw, published


def coco_rotation(seed, d):
    """What COCO's specification derives from a seed: shuffled Lehmer numbers, Box-Muller, and Gram-Schmidt."""

    def lehmer(state):
        while True:
            state = state * 16807 % 2147483647
            yield state

    numbers = lehmer(seed)
    table = [next(numbers) for _ in range(40)][::-1][:32]
    last, uniform = table[0], []
    for _ in range(2 * d * d):
        slot = last // 67108865
        last, table[slot] = table[slot], next(numbers)
        uniform.append(last / 2.147483647e9)
    radius, angle = np.reshape(uniform, (2, d, d))
    q, r = np.linalg.qr((np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)).T)
    return q * np.sign(np.diag(r))


@pytest.mark.parametrize("number", [n for n in range(1, 25) if n not in (21, 22)])
@pytest.mark.parametrize("d", [5, 20])
def test_with_cocos_shift_and_rotations_a_function_is_iohs(number, d):
    theirs, seed = ioh.get_problem(number, 1, d, ioh.ProblemClass.BBOB), {18: 17}.get(number, number) + 10_000
    first, second = coco_rotation(seed + 10**6, d), coco_rotation(seed, d)
    r, q = (second, first) if number in (6, 7, 9, 13, 19, 23, 24) else (first, second)
    ours = replace(draw(number, d, np.random.RandomState(0)), optimum=np.array(theirs.optimum.x), r=r, q=q)
    if number in (9, 19):  # ioh's own optimum is the same point, by another formula
        ours = replace(ours, optimum=r.sum(axis=0) / 2)
    ours = ours.unrotated() if number <= 4 else ours
    points = np.random.default_rng(number).uniform(-5, 5, (20, d))
    assert ours(points) == pytest.approx(np.array(theirs(points.tolist())) - theirs.optimum.y, rel=1e-6)


@pytest.mark.parametrize("number", [21, 22])
def test_gallaghers_function_is_its_highest_hill(number):
    function = published()[number]
    x = function.peaks[7] + 0.1
    heights = [10, *np.linspace(1.1, 9.1, len(function.peaks) - 1)]
    hills = zip(heights, function.peaks, function.widths, strict=True)
    top = max(h * math.exp(-(w @ (function.r @ (x - peak)) ** 2) / (2 * len(x))) for h, peak, w in hills)
    log = math.log(10 - top)
    assert function(x[None])[0] == pytest.approx(
        math.exp(log + 0.049 * (math.sin(10 * log) + math.sin(7.9 * log))) ** 2
    )


def test_the_instances_are_the_authors_and_each_least_value_is_zero():
    assert [published()[number].dimension for number in TEST] == [5, 5, 50, 5, 20, 10, 10, 10]
    assert published()[10].optimum[:2] == pytest.approx([3.82893594, -2.95186387])  # as in their stored test set
    assert all(function(function.optimum[None])[0] < 1e-10 for function in published().values())


def test_the_policies_have_the_published_sizes_and_a_rollout_repeats():
    assert [Control(task, 1).dimension for task in ("Ant", "HalfCheetah", "Pusher")] == [2312, 1542, 1991]
    task = Control("InvertedDoublePendulum", 3)
    still = np.zeros((2, task.dimension))
    first, second = task(still)
    assert first == second == pytest.approx(-3 * 9.3, rel=0.02)  # 10 for each step upright, less the tip's offset
