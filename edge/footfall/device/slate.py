"""One small value in a file that is overwritten in place, which needs no free space on the disk."""

import os
import struct
from contextlib import suppress
from pathlib import Path

from footfall.checksum import Damaged, seal, unseal
from footfall.errors import FootfallError

FORMAT = 1
SLOT_BYTES = 65_536  # holds two readings of the most lines with the longest names
LENGTH = struct.Struct("<I")
HEADER = struct.Struct("<BQ")  # format, turn


class Slate:
    """Two slots take turns, so a write that is cut short leaves the value before it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        existed = path.exists()
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        content = os.pread(self._file, 2 * SLOT_BYTES, 0)
        self._turn, self.found = 0, None
        for slot in (content[:SLOT_BYTES], content[SLOT_BYTES:]):
            with suppress(Damaged, struct.error):
                data = unseal(slot[LENGTH.size :][: LENGTH.unpack_from(slot)[0]])
                version, turn = HEADER.unpack_from(data)
                if version > FORMAT:
                    raise FootfallError(f"{path} was written by a newer Footfall: install that version again")
                if turn > self._turn:
                    self._turn, self.found = turn, data[HEADER.size :]
        self.damaged = existed and (len(content) < 2 * SLOT_BYTES or (self.found is None and any(content)))
        os.pwrite(self._file, bytes(2 * SLOT_BYTES - len(content)), len(content))

    def write(self, value: bytes) -> None:
        """Outlives the process. After `sync` it outlives a power cut too."""
        sealed = seal(HEADER.pack(FORMAT, self._turn + 1) + value)
        assert LENGTH.size + len(sealed) <= SLOT_BYTES
        os.pwrite(self._file, LENGTH.pack(len(sealed)) + sealed, self._turn % 2 * SLOT_BYTES)
        self._turn += 1

    def sync(self) -> None:
        os.fsync(self._file)

    def close(self) -> None:
        os.close(self._file)
