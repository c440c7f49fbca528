"""The test problems by name: Set X, Set XXL, TSPLIB, their stand-ins, and generated ones."""

import hashlib
import re
import zlib
from functools import lru_cache

import numpy as np

from l2o_core.data import STAND_IN, checksums, fetch, is_available
from l2o_core.routing.generator import TEST_STREAM, classic, varied
from l2o_core.routing.instance import Instance
from l2o_core.routing.plus.fragments import start
from l2o_core.routing.reader import read
from l2o_core.routing.savings import savings
from l2o_core.routing.solution import Solution
from l2o_core.routing.teachers.labels import completion

_FILES = {re.split("[/.]", file)[-2]: file for file in checksums() if file.endswith((".vrp", ".tsp"))}
XXL = {  # customers
    **{"Leuven1": 3000, "Leuven2": 4000, "Antwerp1": 6000, "Antwerp2": 7000, "Ghent1": 10_000, "Ghent2": 11_000},
    **{"Brussels1": 15_000, "Brussels2": 16_000, "Flanders1": 20_000, "Flanders2": 30_000},
}
PAPER_XXL = list(XXL)[:4]
SET_X = [name for name in _FILES if name.startswith("X-")]
TSPLIB = [name for name, file in _FILES.items() if file.endswith(".tsp")]
FAMILIES = ("uniform-100", "clustered-100", "uniform-200", "uniform-500", "uniform-1000")
GENERATED = [f"{family}-{number}" for family in FAMILIES for number in range(1, 13)]
_TEACHER_LIMIT, _TEACHER_EFFORT = 1100, {"cvrp": 1000, "tsp": 10}


def original(problem: str) -> str:
    return problem.removeprefix(STAND_IN)


def size(problem: str) -> int:
    """Customers of a CVRP or nodes of a TSP, without reading a file. Set X's names count the depot."""
    name = original(problem)
    return XXL.get(name) or int(re.findall(r"\d+", name)[0]) - name.startswith("X-")


def kind(problem: str) -> str:
    return "tsp" if original(problem) in TSPLIB else "cvrp"


def files(problem: str) -> list[str]:
    """The instance's file and the one with its reference cost, or none if it is generated."""
    if problem not in _FILES:
        return []
    file = _FILES[problem]
    return [file, "tsplib/solutions" if problem in TSPLIB else file.replace(".vrp", ".sol")]


def data_digest(problem: str) -> str:
    """From the registry alone, so that stored runs can be found without the data."""
    return hashlib.sha256(" ".join(checksums()[file] for file in files(problem)).encode()).hexdigest()


def are_here(problems: list[str], download: bool) -> bool:
    return is_available((file for problem in problems for file in files(problem)), download)


@lru_cache(2)
def instance(problem: str) -> Instance:
    if problem in _FILES:
        return read(fetch(_FILES[problem]))
    rng = np.random.default_rng((TEST_STREAM, zlib.crc32(problem.encode())))
    if problem in GENERATED:
        return classic("cvrp", size(problem), rng, clustered=problem.startswith("clustered"))
    return varied(kind(problem), size(problem), rng)


@lru_cache(2)
def reference(problem: str) -> float:
    """The best known cost. For a generated instance it is our teacher's or, past the teacher's size, plain savings'."""
    if problem in _FILES:
        label = f"{problem} :" if problem in TSPLIB else "Cost"
        return float(re.findall(rf"^{label}\s*(\d+)", fetch(files(problem)[1]).read_text("utf-8"), re.MULTILINE)[0])
    made, rng = instance(problem), np.random.default_rng(0)
    if made.size > _TEACHER_LIMIT:
        return Solution.from_order(made, savings(made, rng)).cost
    state, rows = start(made)
    return float(made.distance(*rows[completion(state, _TEACHER_EFFORT[made.kind], rng)].T).sum())
