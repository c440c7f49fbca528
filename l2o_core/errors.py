"""The error that a user can mend."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager


class UserError(ValueError):
    """Bad input. The message names the cause and the remedy; the command prints it without a traceback."""


def require_known(kind: str, name: object, known: Collection[str]) -> None:
    """Raise a `UserError` that lists the choices unless `name` is one of them."""
    if not isinstance(name, str) or name not in known:
        raise UserError(f"Unknown {kind} {name!r}. Choose from: {', '.join(known)}.")


@contextmanager
def requiring_benchmark() -> Iterator[None]:
    """For importing a rival that only the `benchmark` extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(f'The benchmark needs {error.name}: pip install ".[benchmark]".') from error
