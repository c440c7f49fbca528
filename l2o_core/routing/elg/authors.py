"""Importing the ELG authors' checkpoints from a user's own copy.

Untested on their real files: the layout is that of their model classes at commit beb676c of gaocrr/ELG.
"""

import pickle
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from l2o_core.errors import UserError
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing.elg.network import Network
from l2o_core.routing.elg.recipe import Shape

_ATTENTION = ("Wq", "Wk", "Wv", "multi_head_combine")


def _translate(theirs: dict[str, Tensor], kind: str) -> dict[str, Tensor]:
    """Takes from `theirs` what it uses."""
    cvrp, ours = kind == "cvrp", {}

    def matrix(name: str) -> Tensor:
        return theirs.pop(f"{name}.weight").T

    def affine(target: str, name: str) -> None:
        ours[target], ours[f"{target}_bias"] = matrix(name), theirs.pop(f"{name}.bias")

    layers = [f"encoder.layers.{layer}." for layer in range(Shape.layers)]
    feed, norm = ("feed_forward", "add_n_normalization_") if cvrp else ("feedForward", "addAndNormalization")
    ours["qkv"] = torch.stack([torch.cat([matrix(layer + name) for name in _ATTENTION[:3]], dim=1) for layer in layers])
    for target, name in (("out", _ATTENTION[3]), ("up", f"{feed}.W1"), ("down", f"{feed}.W2")):
        ours[target] = torch.stack([matrix(layer + name) for layer in layers])
        ours[f"{target}_bias"] = torch.stack([theirs.pop(f"{layer}{name}.bias") for layer in layers])
    for target, part in (("scale", "weight"), ("shift", "bias")):
        ours[target] = torch.stack([theirs.pop(f"{layer}{norm}{i}.norm.{part}") for layer in layers for i in (1, 2)])
    affine("embed", "encoder.embedding_node" if cvrp else "encoder.embedding")
    decode = [matrix(f"decoder.{name}") for name in (*_ATTENTION[1:], "Wq_last", *["Wq_first"] * (not cvrp))]
    if cvrp:
        affine("depot", "encoder.embedding_depot")
        decode[3], ours["load"] = decode[3][:-1], decode[3][-1:]
    ours["decode"], ours["decode_bias"] = torch.stack(decode), theirs.pop("decoder.multi_head_combine.bias")
    local = "decoder.local_policies.0." if cvrp else "decoder.local_policy_0."
    affine("local_embed", f"{local}init_emb")
    ours["local_embed"] = torch.nn.functional.pad(ours["local_embed"], (0, 0, 0, int(not cvrp)))  # a TSP has no demand
    ours["local"] = torch.stack([matrix(local + name) for name in _ATTENTION])
    ours["local_query"], ours["local_bias"] = (
        theirs.pop(local + name) for name in ("cur_token_emb", "multi_head_combine.bias")
    )
    return ours


def import_checkpoint(path: Path) -> Checkpoint:
    """Read `CVRP/weights/ELG.pt` or `TSP/weights/ELG.pt` with torch's restricted loader, which runs no code."""
    try:
        theirs = dict(torch.load(path, map_location="cpu", weights_only=True)["model_state_dict"])
        network = Network(Shape("cvrp" if "encoder.embedding_depot.weight" in theirs else "tsp"))
        network.load_state_dict(_translate(theirs, network.shape.kind))
    except (OSError, EOFError, pickle.UnpicklingError, RuntimeError, LookupError, TypeError, ValueError) as error:
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:120]}"
        raise UserError(f"{path} is not one of the ELG authors' checkpoints ({cause}). Name their ELG.pt.") from error
    if theirs or not all(tensor.isfinite().all() for tensor in network.parameters()):
        raise UserError(
            f"{path} has {next(iter(theirs), 'a weight that is no number')}, which ELG does not. Name their ELG.pt."
        )
    return network.checkpoint(np.float32)
