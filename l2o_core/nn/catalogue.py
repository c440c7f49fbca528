"""A method's trained models by name: shipped, or trained at a profile's budget."""

from __future__ import annotations  # so that help() need not evaluate the names imported for mypy alone

import math
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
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
    """`trainer` takes a model's name, the parameters and a device. `needs` names what a model is trained from."""

    names: Collection[str]
    trainer: Callable[[str, Parameters, str], Trainer]
    needs: Callable[[str], Collection[str]] = lambda name: ()

    def train(self, name: str, parameters: Parameters, minutes: float = math.inf, device: str = "cpu") -> Path | None:
        """Train or resume one model in the output folder. Returns its file, or None if time ran out."""
        require_known("model", name, sorted(self.names))
        from l2o_core.nn import loop

        loop.require_device(device)
        deadline = time.monotonic() + 60 * minutes
        for need in self.needs(name):
            if not self.train(need, replace(parameters, fresh=False), (deadline - time.monotonic()) / 60, device):
                return None
        folder, left = output_folder(parameters) / "training", (deadline - time.monotonic()) / 60
        return loop.train(self.trainer(name, parameters, device), name, folder, left, parameters.fresh)

    def _train_all(self, book: Book, names: list[str]) -> list[Path | None]:
        """What several models need is trained first, so that no two workers start on it."""
        if needs := sorted({need for name in names for need in self.needs(name)}):
            self._train_all(book, needs)
        return book.each([partial(self.train, name, book.parameters) for name in names], "models")

    def shipped(self, name: str) -> Checkpoint:
        require_known("model", name, sorted(self.names))
        return Checkpoint.load(WEIGHTS / f"{name}.safetensors")

    def obtain(self, book: Book, names: Iterable[str]) -> dict[str, Checkpoint]:
        """The shipped models, or with `retrain` newly trained ones."""
        names = sorted(set(names))
        if book.parameters.retrain:
            files = self._train_all(book, names)
            models = {name: Checkpoint.load(file) for name, file in zip(names, files, strict=True) if file}
        else:
            models = {name: self.shipped(name) for name in names}
        book.record("weights", {name: model.digest for name, model in models.items()})
        return models
