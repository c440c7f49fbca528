import json
from dataclasses import asdict, fields, is_dataclass

import numpy as np
import pytest

from l2o_core.errors import UserError
from l2o_core.madac import models
from l2o_core.nn import checkpoints
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.paths import WEIGHTS
from l2o_core.qmamba import models as qmamba
from l2o_core.ribbo import models as ribbo
from l2o_core.routing import models as routing
from l2o_core.selection import models as selection
from l2o_core.workbook.parameters import Parameters

SAVED = Checkpoint({"w": np.arange(6, dtype=np.float16).reshape(2, 3)}, {"size": 2}, {"seed": 1})


def test_a_checkpoint_comes_back_whole(tmp_path):
    SAVED.save(tmp_path / "model")
    loaded = Checkpoint.load(tmp_path / "model")
    assert (loaded.tensors["w"].tolist(), loaded.config, loaded.origin) == (
        [[0, 1, 2], [3, 4, 5]],
        {"size": 2},
        {"seed": 1},
    )


@pytest.mark.parametrize("damage", [lambda b: b[:-4], lambda b: b"", lambda b: b[:-1] + b"\x01"])
def test_a_damaged_checkpoint_is_refused(damage, tmp_path):
    path = tmp_path / "model"
    SAVED.save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(UserError, match="l2o train"):
        Checkpoint.load(path)


def test_a_later_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(checkpoints, "FORMAT", 2)
        SAVED.save(tmp_path / "model")
    with pytest.raises(UserError, match="Upgrade"):
        Checkpoint.load(tmp_path / "model")


def test_a_truncated_snapshot_is_named(tmp_path):
    parameters = Parameters(profile="smoke", out=str(tmp_path))
    assert models.train("dqn-3", parameters, minutes=1e-9) is None
    (snapshot,) = tmp_path.glob("training/*.resume")
    snapshot.write_bytes(snapshot.read_bytes()[:5000])
    with pytest.raises(UserError, match=snapshot.name):
        models.train("dqn-3", parameters)


@pytest.mark.parametrize(
    ("method", "name"),
    [
        (routing, "elg-plus-cvrp"),
        (routing, "elg-tsp"),
        (ribbo, "ribbo-sharpridge"),
        (ribbo, "ribbo-plus"),
        (selection, "ranking-hierarchical-cvrp-1"),
        (qmamba, "qdt-alg0-released"),
        (qmamba, "qmamba-plus-de"),
    ],
)
def test_a_training_broken_off_after_every_round_gives_the_same_weights(method, name, tmp_path, monkeypatch):
    monkeypatch.setattr("l2o_core.ribbo.training._ROUND", 2)
    monkeypatch.setitem(qmamba._SHARES, "smoke", 0.13 if "qdt" in name else 0.006)
    whole = method.train(name, Parameters(profile="smoke", out=str(tmp_path / "whole")))
    stops = 0
    while not (broken := method.train(name, Parameters(profile="smoke", out=str(tmp_path / "broken")), minutes=1e-9)):
        stops += 1
    assert stops > 0
    assert Checkpoint.load(broken).digest == Checkpoint.load(whole).digest


def _completed(recorded, recipe):
    if not is_dataclass(recipe):
        return recorded
    defaults = {field.name: field.default for field in fields(recipe)}
    return defaults | {name: _completed(value, getattr(recipe, name)) for name, value in recorded.items()}


@pytest.mark.parametrize("method", [models, selection, qmamba], ids=lambda method: method.__name__)
def test_shipped_weights_have_todays_recipes(method, benchmark_folder):
    """A setting that a file does not record has its default."""
    for name in (name for name in method.CATALOGUE.names if (WEIGHTS / f"{name}.safetensors").exists()):
        recipe = method.recipe_for(name, "full")
        assert json.dumps(_completed(method.shipped(name).origin["recipe"], recipe)) == json.dumps(asdict(recipe)), name
