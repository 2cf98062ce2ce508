"""Origins and destinations: each person goes from the first line that they cross to the last."""

from collections.abc import Iterable

from footfall.counting.crossings import Crossing


class FlowCounter:
    """It remembers only live tracks, of which the tracker has a fixed number."""

    def __init__(self) -> None:
        self._ends: dict[int, tuple[Crossing, Crossing]] = {}
        self._flows: dict[str, dict[str, int]] = {}

    def count(self, crossings: Iterable[Crossing], ended: Iterable[int]) -> None:
        for crossing in crossings:
            # Of two lines that are close together, the later one may be confirmed first.
            first, *_, last = sorted((*self._ends.get(crossing.track, [crossing]), crossing), key=lambda c: c.time_s)
            self._ends[crossing.track] = first, last
        for track in ended:
            if (ends := self._ends.pop(track, None)) and ends[0].line != ends[1].line:
                destinations = self._flows.setdefault(ends[0].line, {})
                destinations[ends[1].line] = destinations.get(ends[1].line, 0) + 1

    def take(self) -> dict[str, dict[str, int]]:
        flows, self._flows = self._flows, {}
        return flows
