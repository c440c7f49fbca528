"""Weights as safetensors, with their configuration and origin inside. Loading them does not import torch."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from l2o_core.errors import UserError
from l2o_core.files import replacing

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """`config` is what is needed to use the tensors; `origin` is how they came about: recipe, seed and cost."""

    tensors: dict[str, NDArray[Any]]
    config: dict[str, Any]
    origin: dict[str, Any]

    @cached_property
    def digest(self) -> str:
        """SHA-256 of all that decides behaviour, so that a repeated training has the same one."""
        return hashlib.sha256(save(self.tensors) + json.dumps(self.config, sort_keys=True).encode()).hexdigest()

    def save(self, path: Path) -> None:
        header = {"format": FORMAT, "config": self.config, "origin": self.origin, "digest": self.digest}
        with replacing(path) as scratch:
            scratch.write_bytes(save(self.tensors, {"l2o": json.dumps(header)}))

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        remedy = "Restore the file, or make it again with `l2o train`."
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})["l2o"])
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - not a dict
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise UserError(f"{path} is missing or is not a whole checkpoint ({error}). {remedy}") from error
        if header["format"] > FORMAT:
            raise UserError(f"{path} has checkpoint format {header['format']}. Upgrade L2O Workbook to read it.")
        checkpoint = cls(tensors, header["config"], header["origin"])
        if checkpoint.digest != header["digest"]:
            raise UserError(f"{path} does not match its checksum. {remedy}")
        return checkpoint
