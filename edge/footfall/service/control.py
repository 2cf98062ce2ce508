"""The control socket: a Unix socket in the state folder, through which every command reaches a running service.

A connection carries one request and its answer, as MessagePack. The set-up page's web server is in another process,
so the service never loads it or listens to the network.
"""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from footfall.base.errors import FootfallError
from footfall.counting.checks import CheckCount
from footfall.site.geometry import Geometry
from footfall.storage.folder_lock import service_is_running

log = logging.getLogger(__name__)

SOCKET_FILE = "setup.sock"
LONGEST_ADDRESS_BYTES = 103  # the limit on macOS; Linux allows 107
LARGEST_REQUEST_BYTES = 1_000_000
REQUEST_TIMEOUT_S, ANSWER_TIMEOUT_S, CLOSE_TIMEOUT_S = 5.0, 30.0, 2.0
START_TIMEOUT_S = 10.0  # a service locks its state folder, and opens the socket only after recovering its counts


class GetStatus(msgspec.Struct, tag=True):
    """Answered with a Status."""


class GetPreview(msgspec.Struct, tag=True):
    """Answered with a PreviewUpdate."""


class GetInForce(msgspec.Struct, tag=True):
    """Answered with an InForce."""


class SaveGeometry(msgspec.Struct, tag=True):
    geometry: Geometry
    tag: str  # of the geometry that the installer drew over


class UseSiteFile(msgspec.Struct, tag=True):
    geometry: Geometry  # as the file has it now; the service read the file only when it started


class AddCheckCount(msgspec.Struct, tag=True):
    check: CheckCount


class ConfirmView(msgspec.Struct, tag=True):
    unmoved: bool


Request = GetStatus | GetPreview | GetInForce | SaveGeometry | UseSiteFile | AddCheckCount | ConfirmView


class ControlSocket:
    """The service's end, which answers on its own thread. A failure here does not stop the count."""

    def __init__(self, folder: Path, answer: Callable[[Request], object]) -> None:
        self._answer = answer
        self._path, self._listener = folder / SOCKET_FILE, socket.socket(socket.AF_UNIX)
        self._thread = threading.Thread(target=self._serve, name="control", daemon=True)
        try:
            self._path.unlink(missing_ok=True)
            with _address(folder) as address:
                self._listener.bind(address)
            self._path.chmod(0o600)
            self._listener.listen()
        except OSError as error:
            log.warning("No `footfall` command will reach this service: %s: %s", self._path, error)
        self._thread.start()

    def close(self) -> None:
        """Waits for an answer that is under way, because that may read the outbox or write the state folder."""
        with suppress(OSError), self._listener:
            self._path.unlink()
            self._listener.shutdown(socket.SHUT_RDWR)  # wakes the thread
        self._thread.join(CLOSE_TIMEOUT_S)

    def _serve(self) -> None:
        with suppress(OSError):  # the listener has been closed, or could not be opened
            while True:
                connection, _ = self._listener.accept()
                with suppress(OSError), connection, connection.makefile("rb") as stream:
                    connection.settimeout(REQUEST_TIMEOUT_S)
                    connection.sendall(self._reply(stream.read(LARGEST_REQUEST_BYTES)))

    def _reply(self, request: bytes) -> bytes:
        """A reply is a pair: an error message or None, and then the answer."""
        try:
            return msgspec.msgpack.encode((None, self._answer(msgspec.msgpack.decode(request, type=Request))))
        except (FootfallError, msgspec.DecodeError) as error:
            return msgspec.msgpack.encode((str(error), None))
        except Exception:  # the thread must go on, or every later command would wait in vain
            log.exception("A request on the control socket has failed.")
            return msgspec.msgpack.encode(("the service could not answer: see `journalctl -u footfall`", None))


def ask(folder: Path, request: Request, kind: type | None = None) -> Any:
    """Send a request to the service that has this state folder, and return its answer, which is of type `kind`."""
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as stream:
            connection.settimeout(ANSWER_TIMEOUT_S)
            with _address(folder) as address:
                connection.connect(address)
            connection.sendall(msgspec.msgpack.encode(request))
            connection.shutdown(socket.SHUT_WR)
            error, answer = msgspec.msgpack.decode(stream.read(), type=tuple[str | None, msgspec.Raw])
        if error is not None:
            raise FootfallError(error)
        return msgspec.msgpack.decode(answer, type=kind)
    except (OSError, msgspec.DecodeError) as fault:
        raise FootfallError(f"the service does not answer ({fault}): see `journalctl -u footfall`") from fault


def ask_when_ready(folder: Path, request: Request, kind: type | None = None) -> Any:
    """Like `ask`, but it waits for a service that is still starting, and says so if none is running."""
    if not service_is_running(folder):
        raise FootfallError(f"no service is running with the state folder {folder}: start it first")
    deadline_s = time.monotonic() + START_TIMEOUT_S
    while True:
        try:
            return ask(folder, request, kind)
        except FootfallError as error:
            not_listening = isinstance(error.__cause__, FileNotFoundError | ConnectionRefusedError)
            if not not_listening or time.monotonic() > deadline_s:
                raise
        time.sleep(0.05)


@contextmanager
def _address(folder: Path) -> Iterator[str]:
    """A path that is too long for a socket's address is shortened by naming the folder through a file descriptor."""
    if len(bytes(folder / SOCKET_FILE)) <= LONGEST_ADDRESS_BYTES:
        yield str(folder / SOCKET_FILE)
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET_FILE}"
    finally:
        os.close(descriptor)
