"""Files that are whole or absent, and folders that one process writes at a time."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from l2o_core.errors import UserError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` only if the block finishes."""
    scratch = path.with_name(f".partial-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Mend that and run again to resume.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def require_writable(paths: Sequence[Path], keep: Sequence[Path]) -> None:
    """Refuse, before any work, outputs that cannot be written or would take the place of each other or of `keep`."""
    for index, path in enumerate(paths):
        if path.resolve() in [other.resolve() for other in (*keep, *paths[:index])]:
            raise UserError(f"{path} is named twice, and would be overwritten. Name another output file.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if (path.exists() and not path.is_file()) or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise UserError(f"Cannot write a file at {path}. Name a plain file in a folder that you may write to.")


@contextmanager
def exclusive(lock: Path, wait: float = 0) -> Iterator[None]:
    """Hold a lock file, which the system frees when the process ends, or refuse after `wait` seconds."""
    try:
        held = FileLock(lock).acquire(timeout=wait)
    except Timeout:
        raise UserError(f"Another run is writing to {lock.parent}. Wait for it, or name another folder.") from None
    with held:
        yield


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
