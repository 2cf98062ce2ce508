"""How `footfall setup` and `geometry` reach the service: a Unix socket in the state folder, one question a connection.

The web server stays in the other process, so the service never loads it or listens to the network.
"""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from footfall.base.errors import FootfallError
from footfall.counting.checks import CheckCount
from footfall.service.preview import PreviewBuffer
from footfall.site.geometry import Geometry

log = logging.getLogger(__name__)

SOCKET_FILE = "setup.sock"
LARGEST_QUESTION_BYTES = 1_000_000
QUESTION_TIMEOUT_S, ANSWER_TIMEOUT_S = 5.0, 30.0


class Look(msgspec.Struct, tag=True):
    """Answered with a PreviewUpdate."""


class Ask(msgspec.Struct, tag=True):
    """Answered with a Setting."""


class Save(msgspec.Struct, tag=True):
    geometry: Geometry
    tag: str


class UseSiteFile(msgspec.Struct, tag=True):
    geometry: Geometry  # as it is now; the service read the file only when it started


class Keep(msgspec.Struct, tag=True):
    check: CheckCount


Question = Look | Ask | Save | UseSiteFile | Keep


class Hatch:
    """The service's end. Nothing that goes wrong here stops the count."""

    def __init__(
        self,
        folder: Path,
        tap: PreviewBuffer,
        save: Callable[[Geometry, str], None],
        use_site_file: Callable[[Geometry], None],
        keep: Callable[[CheckCount], None],
    ) -> None:
        self._tap, self._save, self._use_site_file, self._keep = tap, save, use_site_file, keep
        self._path, self._listener = folder / SOCKET_FILE, socket.socket(socket.AF_UNIX)
        try:
            self._path.unlink(missing_ok=True)
            self._listener.bind(str(self._path))
            self._path.chmod(0o600)
            self._listener.listen()
        except OSError as error:
            log.warning("`footfall setup` will not reach this service: %s: %s", self._path, error)
        else:
            threading.Thread(target=self._serve, name="hatch", daemon=True).start()

    def close(self) -> None:
        with suppress(OSError), self._listener:
            self._path.unlink()
            self._listener.shutdown(socket.SHUT_RDWR)  # wakes the thread

    def _serve(self) -> None:
        with suppress(OSError):  # closed
            while True:
                connection, _ = self._listener.accept()
                with suppress(OSError), connection, connection.makefile("rb") as stream:
                    connection.settimeout(QUESTION_TIMEOUT_S)
                    connection.sendall(self._reply(stream.read(LARGEST_QUESTION_BYTES)))

    def _reply(self, question: bytes) -> bytes:
        """An error or None, and the answer."""
        try:
            return msgspec.msgpack.encode((None, self._answer(msgspec.msgpack.decode(question, type=Question))))
        except (FootfallError, msgspec.DecodeError) as error:
            return msgspec.msgpack.encode((str(error), None))

    def _answer(self, question: Question) -> object:
        match question:
            case Look():
                return self._tap.glimpse()
            case Save(geometry, tag):
                self._save(geometry, tag)
            case UseSiteFile(geometry):
                self._use_site_file(geometry)
            case Keep(check):
                self._keep(check)
        return self._tap.in_force


def ask(folder: Path, question: Question, kind: type) -> Any:
    """The other end."""
    try:
        with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as stream:
            connection.settimeout(ANSWER_TIMEOUT_S)
            connection.connect(str(folder / SOCKET_FILE))
            connection.sendall(msgspec.msgpack.encode(question))
            connection.shutdown(socket.SHUT_WR)
            error, answer = msgspec.msgpack.decode(stream.read(), type=tuple[str | None, msgspec.Raw])
        if error is not None:
            raise FootfallError(error)
        return msgspec.msgpack.decode(answer, type=kind)
    except (OSError, msgspec.DecodeError) as fault:
        raise FootfallError(f"the service does not answer ({fault}): see `journalctl -u footfall`") from None
