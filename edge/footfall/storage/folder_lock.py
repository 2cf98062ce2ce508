"""The lock that a running service holds on its state folder."""

import fcntl
import os
from pathlib import Path

from footfall.base.errors import FootfallError


def lock_folder(folder: Path) -> int | None:
    """Return a file descriptor that holds the lock until it is closed, or None if a service holds the lock."""
    file = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(file)
        return None
    return file


def service_is_running(folder: Path) -> bool:
    try:
        lock = lock_folder(folder)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise FootfallError(f"cannot open {folder} ({error.strerror}): check state_dir, or use sudo") from None
    if lock is not None:
        os.close(lock)
    return lock is None
