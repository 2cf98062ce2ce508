"""Adds up the CPU time of named stages. It is for reports only: nothing is decided by it."""

import time
from collections import defaultdict


class Stopwatch:
    def __init__(self) -> None:
        self.totals_s: dict[str, float] = defaultdict(float)
        self._last_s = 0.0

    def start(self) -> None:
        self._last_s = time.thread_time()

    def lap(self, stage: str) -> None:
        before_s, self._last_s = self._last_s, time.thread_time()
        self.totals_s[stage] += self._last_s - before_s
