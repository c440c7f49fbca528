import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from l2o_core import data
from l2o_core.errors import UserError
from l2o_core.selection.generator import generate
from l2o_core.selection.splits import Split, read_instances


def test_the_generator_gives_the_authors_cvrp_test_set():
    instances, (sizes, _) = generate("cvrp", 1000, 1234)
    assert sizes.sum() == 277_368
    for index, customer, depot, demands, capacity in [
        (0, (0.608103, 0.633309), (0.028979, 0.401899), (3, 4, 1, 7), 101),
        (500, (0.106366, 0.358063), (0.001150, 0.797185), (3, 8, 1, 3), 83),
        (999, (0.744685, 0.696286), (0.689409, 0.987019), (5, 6, 8, 6), 160),
    ]:
        assert instances[index][:2, :2] == pytest.approx(np.array([depot, customer]), abs=1e-6)
        assert instances[index][1:5, 2] * capacity == pytest.approx(demands)


def test_it_gives_their_stored_instances_bit_for_bit(benchmark_folder):
    assert all(map(np.array_equal, generate("cvrp", 1000, 4321)[0], Split("CVRPval").instances, strict=True))


@pytest.mark.parametrize(
    ("name", "best", "oracle"),
    [("TSPtest", 2.334, 1.248), ("CVRPtest", 6.828, 4.650), ("TSPLIB", 1.957, 0.896), ("CVRPLIB", 6.101, 5.107)],
)
def test_the_single_best_and_the_oracle(name, best, oracle, benchmark_folder):
    gaps = Split(name).gaps
    assert (gaps.mean(axis=0).min(), gaps.min(axis=1).mean()) == pytest.approx((best, oracle), abs=5e-4)


def test_set_x_has_each_depot_once(benchmark_folder):
    sizes = sorted(map(len, Split("CVRPLIB").instances))
    assert (sizes[0], sizes[-1]) == (101, 1001)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


class Nested(Touch):
    def __reduce__(self):
        import torch

        return torch.storage._load_from_bytes, (pickle.dumps(Touch(self.path), protocol=2),)


@pytest.mark.parametrize("trap", [Touch, Nested])
def test_a_pickle_cannot_run_code(trap, tmp_path):
    (tmp_path / "dataset.pkl").write_bytes(pickle.dumps([trap(tmp_path / "touched")]))
    with pytest.raises(UserError, match="was not run"):
        read_instances(tmp_path / "dataset.pkl")
    assert not (tmp_path / "touched").exists()


def test_tensors_are_read_as_torch_wrote_them(tmp_path):
    whole, path = torch.arange(24.0).view(1, 3, 8), tmp_path / "dataset.pkl"
    tensors = [whole, whole[:, 1:, 2:4], whole.mT]
    path.write_bytes(pickle.dumps(tensors))
    assert [nodes.tolist() for nodes in read_instances(path)] == [tensor[0].tolist() for tensor in tensors]
    path.write_bytes(pickle.dumps([whole.double()]))
    with pytest.raises(UserError, match="single-precision"):
        read_instances(path)


def test_an_altered_file_is_refused_with_its_origin(benchmark_folder, tmp_path, monkeypatch):
    name = "selection/datasets/TSPLIB/results/result_ELG.txt"
    (tmp_path / name).parent.mkdir(parents=True)
    shutil.copyfile(benchmark_folder / name, tmp_path / name)
    with (tmp_path / name).open("a") as file:
        file.write("\n")
    monkeypatch.setenv("L2O_DATA", str(tmp_path))
    with pytest.raises(UserError, match=r"checksum.*Fetch it again from https://.*/datasets/TSPLIB/results/result_ELG"):
        data.fetch(name)


def test_a_large_file_is_checked_by_its_git_blob_id(tmp_path):
    (tmp_path / "file").write_bytes(b"hello\n")
    assert data._matches(tmp_path / "file", "git:ce013625030ba8dba906f756967f9e9ca394464a")  # from git hash-object
    assert not data._matches(tmp_path / "file", "git:" + "0" * 40)
