"""Runs a check count. Its times are the frames' own."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from footfall.base.errors import FootfallError
from footfall.counting.checks import CheckCount, Tally
from footfall.counting.lines import Crossing
from footfall.link.messages import timestamp
from footfall.service.preview import Setting

SETTLE_S = 7.0  # a crossing that was hidden is confirmed up to this long afterwards


@dataclass
class Round:
    line: str
    in_force: Setting
    start_s: float
    end_s: float = math.inf
    installer: Tally | None = None
    device: Counter[str] = field(default_factory=Counter)


class CheckCountSession:
    def __init__(self, keep: Callable[[CheckCount], None]) -> None:
        self._keep = keep
        self._time_s: float | None = None
        self._round: Round | None = None
        self._result: CheckCount | None = None
        self._fault: str | None = None

    @property
    def counting(self) -> bool:
        return self._round is not None

    def start(self, line: str, in_force: Setting) -> None:
        if self._round:
            raise FootfallError("a check count is under way: finish or cancel it")
        if self._time_s is None:
            raise FootfallError("there is no picture yet")
        if all(line != saved.name for saved in in_force.geometry.lines):
            raise FootfallError("that line is not being counted: save it first")
        self.cancel()
        self._round = Round(line, in_force, self._time_s)

    def finish(self, installer: Tally) -> None:
        if self._round is None or self._round.installer or self._time_s is None:
            raise FootfallError("no check count is under way")
        self._round.end_s, self._round.installer = self._time_s, installer

    def cancel(self) -> None:
        self._round = self._result = self._fault = None

    def interrupt(self, reason: str) -> None:
        if self._round:
            self._round, self._fault = None, f"The check count was abandoned, because {reason}."

    def observe(self, crossings: Iterable[Crossing], time_s: float) -> None:
        self._time_s, now = time_s, self._round
        if now is None:
            return
        now.device.update(c.direction for c in crossings if c.line == now.line and now.start_s <= c.time_s <= now.end_s)
        if now.installer and time_s >= now.end_s + SETTLE_S:
            made, length_s = timestamp(round(time.time())), round(now.end_s - now.start_s, 1)
            device, setting = Tally(now.device["in"], now.device["out"]), (now.in_force.model, now.in_force.revision)
            self._round, self._result = None, CheckCount(made, now.line, length_s, *setting, now.installer, device)
            try:
                self._keep(self._result)
            except FootfallError as error:
                self._fault = f"This result was not saved: {error}"

    def state(self) -> dict[str, Any]:
        if (now := self._round) and self._time_s is not None:
            phase = "waiting" if now.installer else "counting"
            return {"phase": phase, "line": now.line, "elapsed_s": self._time_s - now.start_s}
        error = self._result.error if self._result else None
        return {"phase": "idle", "result": self._result, "error": error, "fault": self._fault}
