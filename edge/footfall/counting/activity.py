"""What is counted besides crossings. Every number is a whole sum, so that activities add and subtract exactly."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Self

import msgspec
from msgspec.structs import replace

from footfall.counting.doubt import Cause

TICKS_PER_S = 10


class ZoneUse(msgspec.Struct, frozen=True, array_like=True):
    entered: int = 0
    left: int = 0
    dwell_ticks: int = 0  # of those who left
    ticks_holding: tuple[int, ...] = ()  # element n is the ticks with n people inside; the last is not zero

    @property
    def watched_s(self) -> float:
        return sum(self.ticks_holding) / TICKS_PER_S

    @property
    def mean_occupancy(self) -> float | None:
        person_ticks = sum(people * ticks for people, ticks in enumerate(self.ticks_holding))
        return person_ticks / sum(self.ticks_holding) if self.ticks_holding else None

    @property
    def max_occupancy(self) -> int | None:
        return len(self.ticks_holding) - 1 if self.ticks_holding else None

    @property
    def mean_dwell_s(self) -> float | None:
        return self.dwell_ticks / TICKS_PER_S / self.left if self.left else None

    def plus(self, other: Self, sign: int = 1) -> "ZoneUse":
        holding = [a + sign * b for a, b in zip_longest(self.ticks_holding, other.ticks_holding, fillvalue=0)]
        while holding and not holding[-1]:
            holding.pop()
        dwell_ticks = self.dwell_ticks + sign * other.dwell_ticks
        return ZoneUse(self.entered + sign * other.entered, self.left + sign * other.left, dwell_ticks, tuple(holding))


class Activity(msgspec.Struct, frozen=True, omit_defaults=True):
    zones: dict[str, ZoneUse] = {}
    flows: dict[str, dict[str, int]] = {}  # people, by the first line that they crossed and then the last; no zeros
    walked_mm: int = 0
    walking_ms: int = 0
    doubted_ms: dict[Cause, int] = {}  # for how long the counts were in doubt; no zeros

    @property
    def speed_m_s(self) -> float | None:
        return self.walked_mm / self.walking_ms if self.walking_ms else None

    @property
    def people(self) -> int:
        """The sum of entries, exits and trips between lines."""
        return sum(use.entered + use.left for use in self.zones.values()) + sum(trip[2] for trip in self.trips())

    def trips(self) -> Iterator[tuple[str, str, int]]:
        return ((origin, end, people) for origin, ends in self.flows.items() for end, people in ends.items())

    def renamed(self, zones: Mapping[str, str], lines: Mapping[str, str]) -> Self:
        """Zones and lines that are given no new name are left out."""
        flows = {
            lines[origin]: kept
            for origin, ends in self.flows.items()
            if origin in lines and (kept := {lines[end]: people for end, people in ends.items() if end in lines})
        }
        return replace(self, zones={new: self.zones.get(old, ZoneUse()) for old, new in zones.items()}, flows=flows)

    def plus(self, other: Self, sign: int = 1) -> "Activity":
        zones = self.zones | {
            name: self.zones.get(name, ZoneUse()).plus(use, sign) for name, use in other.zones.items()
        }
        flows = dict(self.flows)
        for origin, ends in other.flows.items():
            before = flows.pop(origin, {})
            sums = before | {end: before.get(end, 0) + sign * people for end, people in ends.items()}
            if kept := {end: people for end, people in sums.items() if people}:
                flows[origin] = kept
        doubts = self.doubted_ms | {
            cause: self.doubted_ms.get(cause, 0) + sign * ms for cause, ms in other.doubted_ms.items()
        }
        walked_mm, walking_ms = self.walked_mm + sign * other.walked_mm, self.walking_ms + sign * other.walking_ms
        return Activity(zones, flows, walked_mm, walking_ms, {cause: ms for cause, ms in doubts.items() if ms})
