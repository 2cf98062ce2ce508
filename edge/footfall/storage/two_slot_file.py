"""One small value in a file that is overwritten in place, which needs no free space on the disk."""

import os
import struct
import zlib
from pathlib import Path

from footfall.base.errors import FootfallError

FORMAT = 1
SLOT_BYTES = 262_144  # holds two readings of the most lines and zones, with the longest names
FRAME = struct.Struct("<II")  # the length and the checksum of what follows
HEADER = struct.Struct("<BQ")  # format, serial


class TwoSlotFile:
    """Writes alternate between two slots, so a write that is cut short leaves the previous value."""

    def __init__(self, path: Path) -> None:
        self.path = path
        existed = path.exists()
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        content = os.pread(self._file, 2 * SLOT_BYTES, 0)
        self._serial, self.found = 0, None
        whole = content.ljust(2 * SLOT_BYTES, b"\0")
        for start in (0, SLOT_BYTES):
            length, checksum = FRAME.unpack_from(whole, start)
            data = whole[start + FRAME.size :][:length]
            if length >= HEADER.size and zlib.crc32(data) == checksum:
                version, serial = HEADER.unpack_from(data)
                if version > FORMAT:
                    raise FootfallError(f"{path} was written by a newer Footfall: install that version again")
                if serial > self._serial:
                    self._serial, self.found = serial, data[HEADER.size :]
        self.damaged = existed and (len(content) < 2 * SLOT_BYTES or (self.found is None and any(content)))
        os.pwrite(self._file, bytes(2 * SLOT_BYTES - len(content)), len(content))

    def write(self, value: bytes) -> None:
        """The value survives the end of the process. After `sync` it survives a power cut too."""
        data = HEADER.pack(FORMAT, self._serial + 1) + value
        assert FRAME.size + len(data) <= SLOT_BYTES
        os.pwrite(self._file, FRAME.pack(len(data), zlib.crc32(data)) + data, self._serial % 2 * SLOT_BYTES)
        self._serial += 1

    def sync(self) -> None:
        os.fsync(self._file)

    def close(self) -> None:
        os.close(self._file)
