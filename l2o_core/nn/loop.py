"""The training loop: rounds of work, a time limit, and snapshots to resume from."""

import hashlib
import json
import math
import pickle
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Protocol

import torch
from tqdm import tqdm

from l2o_core.errors import UserError
from l2o_core.files import exclusive, replacing
from l2o_core.machine import cpu_name
from l2o_core.nn.checkpoints import FORMAT, Checkpoint
from l2o_core.sources import source_digest

_SNAPSHOT_SECONDS = 30


class Trainer(Protocol):
    """A training whose every round depends only on its `settings` and state, so that resuming changes nothing."""

    @property
    def settings(self) -> Any:
        """The recipe, a dataclass."""

    @property
    def progress(self) -> float:
        """From 0 to 1, when it is finished."""

    def advance(self) -> None: ...

    def state_dict(self) -> dict[str, Any]:
        """Tensors, numbers, strings, and lists and dicts of them."""

    def load_state_dict(self, state: dict[str, Any]) -> None: ...

    def export(self) -> Checkpoint: ...


def require_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UserError(f"Cannot train on {device!r}: {str(error).splitlines()[0]}. Try --device cpu.") from error


def _resume(trainer: Trainer, snapshot: Path) -> float:
    """Restore the trainer and return the CPU-seconds that it has had."""
    try:
        saved = torch.load(snapshot, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise UserError(f"{snapshot} is damaged. Delete it to train from the start.") from error
    trainer.load_state_dict(saved["trainer"])
    return float(saved["cpu_seconds"])


def train(trainer: Trainer, name: str, folder: Path, minutes: float = math.inf, fresh: bool = False) -> Path | None:
    """Train until done and return the weights' file, or return None once `minutes` have passed.

    Files in `folder` are named after the recipe and the trainer's source. So the same call resumes, or returns
    the finished file at once, and another recipe never overwrites them. `fresh` starts again.

    It computes on one thread: the networks are too small to gain from more, and the weights then do not depend on
    the number of cores.
    """
    recipe = asdict(trainer.settings)
    identity = json.dumps([recipe, source_digest(type(trainer))], sort_keys=True)
    stem = f"{name}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"
    weights, snapshot = folder / f"{stem}.safetensors", folder / f"{stem}.resume"
    torch.set_num_threads(1)
    if weights.exists() and not fresh:
        return weights
    with exclusive(folder / f"{stem}.lock"):
        spent = _resume(trainer, snapshot) if snapshot.exists() and not fresh else 0.0
        cpu_start, saved_at = time.process_time() - spent, time.monotonic()
        deadline = saved_at + 60 * minutes
        with tqdm(
            total=100, desc=name, bar_format="{l_bar}{bar}| {elapsed}<{remaining}", ncols=80, mininterval=2
        ) as bar:
            while trainer.progress < 1:
                trainer.advance()
                bar.update(min(100 * trainer.progress, 100) - bar.n)
                now = time.monotonic()
                if trainer.progress < 1 and (now > deadline or now > saved_at + _SNAPSHOT_SECONDS):
                    state = {"trainer": trainer.state_dict(), "cpu_seconds": time.process_time() - cpu_start}
                    with replacing(snapshot) as scratch, scratch.open("wb") as file:
                        torch.save({"format": FORMAT, **state}, file)
                    if now > deadline:
                        return None
                    saved_at = now
        checkpoint = trainer.export()
        cost = {"cpu_minutes": round((time.process_time() - cpu_start) / 60, 2), "cpu": cpu_name()}
        replace(checkpoint, origin={"recipe": recipe, **cost, **checkpoint.origin}).save(weights)
        snapshot.unlink(missing_ok=True)
    return weights
