"""How a command speaks to the running service: it makes a file in the state folder, which the service removes."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from footfall.base.errors import FootfallError

Request = Literal["status", "confirm-view", "accept-view"]

ANSWER_TIMEOUT_S = 10.0
STATUS_FILE = "status.json"


def request_file(folder: Path, request: Request) -> Path:
    return folder / f"{request}.request"


def ask(folder: Path, request: Request, timeout_s: float = ANSWER_TIMEOUT_S) -> None:
    """Wait until the service has taken the request, or withdraw it and raise FootfallError."""
    file = request_file(folder, request)
    try:
        with suppress(FileExistsError):
            file.touch(exist_ok=False)
    except OSError as error:
        raise FootfallError(f"cannot reach the service through {folder}: {error.strerror}") from None
    deadline_s = time.monotonic() + timeout_s
    while file.exists():
        if time.monotonic() > deadline_s:
            file.unlink(missing_ok=True)
            raise FootfallError("the service does not answer: see `journalctl -u footfall`")
        time.sleep(0.05)
