"""The wall clock. On a board with no battery it looks plausible, but is wrong until it is synchronised."""

import ctypes
import secrets
import sys
import time
from pathlib import Path
from typing import Protocol

from footfall.base.moment import Moment
from footfall.device.board import read_text

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
UNSYNCED_ERROR_US = 16_000_000  # where the kernel's estimate stops growing; timedatectl applies the same test
LONGEST_READ_S = 0.01


class Timex(ctypes.Structure):
    """The first fields of the kernel's `struct timex`, with room for the rest. With `modes` 0, adjtimex only reads."""

    _fields_ = (
        ("modes", ctypes.c_uint),
        ("offset", ctypes.c_long),
        ("freq", ctypes.c_long),
        ("maxerror", ctypes.c_long),
        ("rest", ctypes.c_long * 32),
    )


_libc = ctypes.CDLL(None)


def is_synced() -> bool:
    timex = Timex()
    return sys.platform == "linux" and _libc.adjtimex(ctypes.byref(timex)) >= 0 and timex.maxerror < UNSYNCED_ERROR_US


class Clock(Protocol):
    def now(self) -> Moment: ...


class SystemClock:
    def __init__(self) -> None:
        self._boot = (read_text(BOOT_ID) or secrets.token_hex())[:8]

    def now(self) -> Moment:
        while True:
            # Asked first, so that a time from just before the clock was set is never called synchronised.
            synced = is_synced()
            before_s, wall_s, after_s = time.monotonic(), time.time(), time.monotonic()
            if after_s - before_s < LONGEST_READ_S:  # a pause between the two reads would look like a step
                return Moment(wall_s, synced, self._boot, after_s)


class VideoClock:
    """Places a video's first frame at the present, or after the last record if a faster playback ran ahead of it."""

    def __init__(self, not_before_s: float) -> None:
        self._start = Moment(max(time.time(), not_before_s), is_synced(), secrets.token_hex(4), 0.0)

    def now(self) -> Moment:
        return self._start
