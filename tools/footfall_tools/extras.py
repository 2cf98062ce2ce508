"""The libraries that a plain install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager

from footfall.base.errors import FootfallError


@contextmanager
def from_extra(extra: str) -> Iterator[None]:
    """Goes round the imports that need one."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise FootfallError(
            f"this command needs {error.name}, which is not installed: in Footfall's folder, "
            f'run pip install ".[{extra}]"'
        ) from None
