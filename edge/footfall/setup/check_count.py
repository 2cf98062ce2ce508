"""Runs a check count. It measures time by the frames."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from footfall.base.errors import FootfallError
from footfall.counting.checks import CheckCount, Tally
from footfall.counting.crossings import Crossing, LineTotals
from footfall.counting.in_force import InForce
from footfall.link.messages import timestamp

SETTLE_S = 7.0  # a crossing that was hidden is confirmed up to this long afterwards


@dataclass
class OpenCount:
    line: str
    in_force: InForce
    start_s: float
    end_s: float = math.inf
    installer: Tally | None = None
    device: LineTotals = field(default_factory=LineTotals)


class CheckCountSession:
    def __init__(self, store: Callable[[CheckCount], None]) -> None:
        self._store = store
        self._time_s: float | None = None
        self._open: OpenCount | None = None
        self._result: CheckCount | None = None
        self._fault: str | None = None

    @property
    def counting(self) -> bool:
        return self._open is not None

    def start(self, line: str, in_force: InForce) -> None:
        if self._open:
            raise FootfallError("a check count is under way: finish or cancel it")
        if self._time_s is None:
            raise FootfallError("there is no picture yet")
        if all(line != saved.name for saved in in_force.geometry.lines):
            raise FootfallError("that line is not being counted: save it first")
        self.cancel()
        self._open = OpenCount(line, in_force, self._time_s)

    def finish(self, installer: Tally) -> None:
        if self._open is None or self._open.installer or self._time_s is None:
            raise FootfallError("no check count is under way")
        self._open.end_s, self._open.installer = self._time_s, installer

    def cancel(self) -> None:
        self._open = self._result = self._fault = None

    def interrupt(self, reason: str) -> None:
        if self._open:
            self._open, self._fault = None, f"The check count was abandoned, because {reason}."

    def observe(self, crossings: Iterable[Crossing], time_s: float) -> None:
        self._time_s, count = time_s, self._open
        if count is None:
            return
        count.device.add_all(crossing for crossing in crossings if count.start_s <= crossing.time_s <= count.end_s)
        if count.installer and time_s >= count.end_s + SETTLE_S:
            made, length_s = timestamp(round(time.time())), round(count.end_s - count.start_s, 1)
            device, counted_with = Tally(*count.device[count.line]), (count.in_force.model, count.in_force.revision)
            self._open = None
            self._result = CheckCount(made, count.line, length_s, *counted_with, count.installer, device)
            try:
                self._store(self._result)
            except FootfallError as error:
                self._fault = f"This result was not saved: {error}"

    def state(self) -> dict[str, Any]:
        if (count := self._open) and self._time_s is not None:
            phase = "waiting" if count.installer else "counting"
            return {"phase": phase, "line": count.line, "elapsed_s": self._time_s - count.start_s}
        error = self._result.error if self._result else None
        return {"phase": "idle", "result": self._result, "error": error, "fault": self._fault}
