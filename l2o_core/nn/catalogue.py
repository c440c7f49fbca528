"""A method's trained models by name: shipped, or trained at a profile's budget."""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from l2o_core.errors import require_known
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.paths import WEIGHTS
from l2o_core.workbook.output import output_folder
from l2o_core.workbook.parameters import Parameters

if TYPE_CHECKING:  # running a shipped model loads neither torch nor pandas
    from l2o_core.nn.loop import Trainer
    from l2o_core.workbook.book import Book


@dataclass(frozen=True)
class Catalogue:
    """`trainer` takes a model's name, the parameters and a device."""

    names: Collection[str]
    trainer: Callable[[str, Parameters, str], "Trainer"]

    def train(self, name: str, parameters: Parameters, minutes: float = math.inf, device: str = "cpu") -> Path | None:
        """Train or resume one model in the output folder. Returns its file, or None if time ran out."""
        require_known("model", name, sorted(self.names))
        from l2o_core.nn import loop

        loop.require_device(device)
        folder = output_folder(parameters) / "training"
        return loop.train(self.trainer(name, parameters, device), name, folder, minutes, parameters.fresh)

    def shipped(self, name: str) -> Checkpoint:
        require_known("model", name, sorted(self.names))
        return Checkpoint.load(WEIGHTS / f"{name}.safetensors")

    def obtain(self, book: "Book", names: Iterable[str]) -> dict[str, Checkpoint]:
        """The shipped models, or with `retrain` newly trained ones."""
        names = sorted(set(names))
        if book.parameters.retrain:
            files = book.each([partial(self.train, name, book.parameters) for name in names], "models")
            models = {name: Checkpoint.load(file) for name, file in zip(names, files, strict=True) if file}
        else:
            models = {name: self.shipped(name) for name in names}
        book.record("weights", {name: model.digest for name, model in models.items()})
        return models
