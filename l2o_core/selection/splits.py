"""The authors' instances, and what each solver of their pools cost on each. All of these are their measurements."""

import hashlib
import io
import pickle
import pickletools
import zlib
from collections import OrderedDict
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from l2o_core.data import STAND_IN, checksums, fetch
from l2o_core.errors import UserError
from l2o_core.jit import Floats, Ints

POOLS = {
    "tsp": ("BQ", "ELG", "LEHD", "T2T", "T2T500", "DIFUSCO", "DIFUSCO500"),
    "cvrp": ("BQ", "ELG", "LEHD", "Omni", "MVMoE"),
}
SYNTHETIC, LIBRARIES = ("TSPtest", "CVRPtest"), ("TSPLIB", "CVRPLIB")
_STAND_IN_SIZE = 60
_SUM_OF_X = 138787.040  # of CVRPtest's nodes
_SPARE = "selection/datasets/CVRPtest/dataset.pkl"


def _storage(stored: bytes) -> Floats:
    """torch's format from before 1.6, which it cannot read safely: five pickles, a count, and the numbers."""
    file = io.BytesIO(stored)
    words = [word for _ in range(5) for _, word, _ in pickletools.genops(file)]  # parsed, and not run
    if "torch FloatStorage" not in words:
        raise pickle.UnpicklingError("it holds something other than single-precision numbers")
    return np.frombuffer(stored, "<f4", offset=file.tell() + 8)


def _tensor(storage: Floats, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: Any) -> Floats:
    return np.asarray(storage[offset + np.tensordot(strides, np.indices(shape), 1)])


class _Tensors(pickle.Unpickler):
    """Lists and dicts of tensors, as arrays, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "collections.OrderedDict": OrderedDict,
            "torch._utils._rebuild_tensor_v2": _tensor,
            "torch.storage._load_from_bytes": _storage,
        }
        if f"{module}.{name}" not in allowed:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return allowed[f"{module}.{name}"]


def read_instances(path: Path) -> list[Floats]:
    """The instances in a `dataset.pkl`, as `generate` gives them. Set X's second copy of the depot is dropped."""
    try:
        stored = _Tensors(io.BytesIO(path.read_bytes())).load()
    except (pickle.UnpicklingError, EOFError, ValueError, IndexError) as error:
        raise UserError(f"{path} is not a list of tensors, and was not run: {error}. Fetch it again.") from error
    instances = []
    for item in stored:
        if isinstance(item, dict):
            customers = np.column_stack([item["loc"][0], item["demand"][0]])
            depot = np.append(item["depot"][0, 0], np.float32(0))
            item = np.vstack([depot, customers[int((customers[0] == depot).all()) :]])[None]
        instances.append(np.asarray(item[0]))
    return instances


@dataclass(frozen=True)
class Split:
    """By its name, such as `TSPval`; with a `count`, only its first instances. Nothing is read until it is needed."""

    name: str
    count: int = 0

    @property
    def kind(self) -> str:
        return "cvrp" if "CVRP" in self.name else "tsp"

    @property
    def files(self) -> list[str]:
        return [file for file in checksums() if file.startswith(f"selection/datasets/{self.name}/") and file != _SPARE]

    @property
    def digest(self) -> str:
        """From the registry alone, so that stored runs can be found without the data."""
        identity = [self.name, str(self.count), *(checksums()[file] for file in self.files)]
        return hashlib.sha256(" ".join(identity).encode()).hexdigest()

    @cached_property
    def instances(self) -> list[Floats]:
        return _instances(self.name, self.kind)[: self.count or None]

    @property
    def layouts(self) -> Ints:
        """Of a generated test set, each instance's number of nodes and of clusters."""
        return _generated(self.name, self.kind)[1][:, : self.count or None]

    @cached_property
    def _results(self) -> Floats:
        return _results(self.name, self.kind)[:, : self.count or None]

    @property
    def costs(self) -> Floats:
        """[instance, solver]"""
        return np.asarray(self._results[0])

    @property
    def seconds(self) -> Floats:
        return np.asarray(self._results[1])

    @property
    def gaps(self) -> Floats:
        """In percent of the authors' reference or, as in their tables where they have none, of BQ's cost."""
        return np.asarray(self._results[2])


@cache
def _generated(name: str, kind: str) -> tuple[list[Floats], Ints]:
    from l2o_core.selection.generator import TEST_SEED, generate

    return (
        generate(kind, 1000, TEST_SEED)
        if name in SYNTHETIC
        else generate(kind, _STAND_IN_SIZE, zlib.crc32(name.encode()))
    )


@cache
def _instances(name: str, kind: str) -> list[Floats]:
    if name.startswith(STAND_IN):
        return _generated(name, kind)[0]
    if name == "CVRPtest":  # NumPy's correlated draws rest on an SVD, whose signs another platform may choose otherwise
        instances = _generated(name, kind)[0]
        if abs(sum(nodes[:, 0].sum(dtype=float) for nodes in instances) - _SUM_OF_X) < 0.01:
            return instances
    return read_instances(fetch(f"selection/datasets/{name}/dataset.pkl"))


@cache
def _results(name: str, kind: str) -> Floats:
    """Costs, seconds and gaps. A stand-in's are made up: each solver has a size that suits it."""
    if name.startswith(STAND_IN):
        sizes = np.array([[len(nodes) / 500] for nodes in _instances(name, kind)])
        noise = np.random.default_rng(zlib.crc32(name.encode())).random((len(sizes), len(POOLS[kind])))
        gaps = 1 + 4 * abs(sizes - np.linspace(0, 1, len(POOLS[kind]))) + 2 * noise
        return np.array([1 + gaps / 100, sizes * (1 + np.arange(len(POOLS[kind]))), gaps])

    def read(solver: str) -> Floats:
        return np.loadtxt(
            fetch(f"selection/datasets/{name}/results/result_{solver.replace('BQ', 'bq')}.txt"), delimiter=","
        )

    _, costs, seconds = np.array([read(solver) for solver in POOLS[kind]]).T
    reference = np.zeros(len(costs)) if name.endswith("train") else read("opt")[:, 1]
    return np.array([costs, seconds, 100 * (costs / np.where(reference > 0, reference, costs[:, 0])[:, None] - 1)])
