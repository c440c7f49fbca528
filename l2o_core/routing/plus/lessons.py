"""Training data: partial solutions that the policy itself reached, each with a teacher's completion."""

from typing import NamedTuple

import numpy as np
import torch

from l2o_core.jit import Floats, Ints, kernel
from l2o_core.routing.generator import log_uniform, varied
from l2o_core.routing.plus.construct import ANY, Policy, construct, face
from l2o_core.routing.plus.fragments import Fragments, after, linked, remainder, start
from l2o_core.routing.plus.graph import allowed, edge_features, observe
from l2o_core.routing.plus.recipe import PlusRecipe
from l2o_core.routing.teachers.labels import completion
from l2o_core.stream import Stream, stream_from


class Lesson(NamedTuple):
    state: Fragments
    first: Ints  # most of `joins`, in the order that the policy would make them
    joins: Ints  # the teacher's

    def packed(self) -> torch.Tensor:
        """One flat tensor, for a snapshot."""
        state = self.state
        head = [len(state.free), len(self.first), state.capacity, state.mean_demand]
        return torch.from_numpy(np.concatenate([head, *state[:4], self.first, self.joins], axis=None))

    @classmethod
    def unpacked(cls, tensor: torch.Tensor) -> Lesson:
        (rows, first, capacity, mean_demand), body = tensor[:4].tolist(), tensor[4:].numpy()
        xy, counts, joins = np.split(body, [2 * int(rows), 5 * int(rows)])
        free, partner, load = counts.astype(np.int64).reshape(3, -1)
        state = Fragments(xy.reshape(-1, 2), free, partner, load, int(capacity), mean_demand)
        return cls(state, *np.split(joins.astype(np.int64).reshape(-1, 2), [int(first)]))


def make_lesson(recipe: PlusRecipe, policy: Policy, trusted: bool, rng: np.random.Generator) -> Lesson:
    """Until the policy is `trusted`, and a quarter of the time after that, the lesson is a whole instance."""
    begun = trusted and rng.random() > 0.25
    places = round(log_uniform(rng, recipe.places[0] if begun else recipe.places[1] / 4, recipe.places[1]))
    size = round(places / 2 * log_uniform(rng, 1, recipe.done if begun else 1))
    state, stream = start(varied(recipe.kind, size, rng))[0], stream_from(rng)
    state = remainder(after(state, construct(policy, state, places + 1, ANY, stream)))
    joins = completion(state, recipe.effort, rng)
    hasty = policy._replace(share=0.35, noise=0.6)
    return Lesson(state, construct(hasty, state, places // 5, linked(joins, len(state.free)), stream), joins)


@kernel
def _example(
    lesson: Lesson, made: int, meanwhile: int, slot_count: int, stream: Stream
) -> tuple[Floats, Floats, Ints, Floats, Floats, Floats]:
    state = after(lesson.state, lesson.first[:made])
    face(state, stream)
    graph = observe(state, slot_count)
    now = after(state, lesson.first[made : made + meanwhile])
    wanted, target = linked(lesson.joins, len(state.free)), np.zeros(graph.slots.shape, np.float32)
    for k in range(made + meanwhile):
        i = lesson.first[k, 0]
        wanted[i, int(wanted[i, 1] == lesson.first[k, 1])] = -1
    for a, i in enumerate(graph.ends):
        for s in range(slot_count):
            target[a, s] = graph.slots[a, s] == wanted[i, 0] or graph.slots[a, s] == wanted[i, 1]
    edges_now = edge_features(now, graph.ends, graph.slots, graph.scale) if meanwhile else graph.edges
    return graph.nodes, graph.edges, graph.sources, edges_now, target, allowed(now, graph.ends, graph.slots)


def batch(recipe: PlusRecipe, lessons: list[Lesson], rng: np.random.Generator) -> list[torch.Tensor]:
    """The network's four inputs, then the labels and which of them count.

    Each example follows the teacher for a while. In some, a few more joins are made after the
    global policy has looked, as happens within a round; only the local policy sees those.
    """
    examples, ends, stream = [], 0, stream_from(rng)
    while ends < recipe.batch:
        lesson = lessons[rng.integers(len(lessons))]
        made = int(len(lesson.first) * max(0, rng.uniform(-0.1, 1)))
        meanwhile = min(int((len(lesson.joins) - made) * max(0, rng.uniform(-0.2, 0.15))), len(lesson.first) - made)
        examples.append(_example(lesson, made, meanwhile, recipe.slots, stream))
        examples[-1][2][:] += ends
        ends += len(examples[-1][0])
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*examples, strict=True)]
