"""Files that a power cut leaves either as they were or as they were meant to be."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from footfall.base.errors import FootfallError


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield an empty draft, which replaces the file unless the block raises. Only one writer may use it at a time."""
    draft = path.with_name(f".draft-{path.name}")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode, exist_ok=False)
        try:
            yield draft
            _sync(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _sync(path.parent)
    except OSError as error:
        raise FootfallError(f"cannot write {path}: {error.strerror}") from None


def write_durably(path: Path, content: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(content)


def _sync(path: Path) -> None:
    file = os.open(path, os.O_RDONLY)
    try:
        os.fsync(file)
    finally:
        os.close(file)
