"""A crossing of a line, and running totals of crossings."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Direction = Literal["in", "out"]
DIRECTIONS: tuple[Direction, ...] = ("in", "out")


class Crossing(NamedTuple):
    line: str
    direction: Direction
    time_s: float
    track: int


class LineTotals(dict[str, tuple[int, int]]):
    """The crossings in and out, by the name of the line."""

    def __missing__(self, line: str) -> tuple[int, int]:
        return 0, 0

    def add(self, line: str, direction: str) -> None:
        inward, outward = self[line]
        self[line] = (inward + 1, outward) if direction == "in" else (inward, outward + 1)

    def add_all(self, crossings: Iterable[Crossing]) -> None:
        for crossing in crossings:
            self.add(crossing.line, crossing.direction)
