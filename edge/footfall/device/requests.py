"""How a command speaks to the running service: it makes a file in the state folder, which the service removes."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

Request = Literal["status", "confirm-view"]

ANSWER_TIMEOUT_S = 10.0
STATUS_FILE = "status.json"


def request_file(folder: Path, request: Request) -> Path:
    return folder / f"{request}.request"


def ask(folder: Path, request: Request, timeout_s: float = ANSWER_TIMEOUT_S) -> bool:
    """Whether the service took the request in time. If not, it stands until the service is next able to."""
    file = request_file(folder, request)
    with suppress(FileExistsError):
        file.touch(exist_ok=False)
    deadline_s = time.monotonic() + timeout_s
    while file.exists() and time.monotonic() < deadline_s:
        time.sleep(0.05)
    return not file.exists()
