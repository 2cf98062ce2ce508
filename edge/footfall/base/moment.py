"""A time by both the wall clock and the monotonic clock, so that a wrong wall time can be corrected later."""

from typing import Self

import msgspec
from msgspec.structs import replace


class Moment(msgspec.Struct, frozen=True, array_like=True):
    wall_s: float = 0.0
    synced: bool = False
    boot: str = ""  # monotonic times can be compared only within one boot
    monotonic_s: float = 0.0

    def at(self, monotonic_s: float) -> Self:
        return replace(self, wall_s=self.wall_s + (monotonic_s - self.monotonic_s), monotonic_s=monotonic_s)
