"""Turns a file's timestamps into times that start at 0 and always rise, and finds where time is missing."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import TypeVar

Item = TypeVar("Item")

# A longer wait for a frame is a gap. Lower values take the pauses of a variable frame rate for gaps.
LEAST_GAP_S = 2.0
LEAST_GAP_FRAMES = 4
LONGEST_GAP_S = 31 * 86_400.0  # a greater jump is a clock being set, and no time passed
PERIOD_WEIGHT = 0.25  # of the latest wait, in the running mean of the time between frames


class Timeline:
    def __init__(self, stated_fps: float, true_fps: float | None) -> None:
        self.time_s = 0.0  # of the latest frame
        self.missing_s = 0.0  # the length of the gap just before that frame, if there was one
        self._period_s, self._true_fps = 1 / stated_fps, true_fps  # the first is by the timestamps

    @property
    def period_s(self) -> float:
        """For how long a frame is taken to last."""
        return 1 / self._true_fps if self._true_fps else self._period_s

    def timed(self, stamped: Iterable[tuple[Item, float | None]]) -> Iterator[Item]:
        """Yield each item, with `time_s` and `missing_s` set for it."""
        last_s, ended = None, object()
        for (item, stamp_s), (_, next_s) in pairwise(chain(stamped, [(ended, None)])):
            if last_s is None:
                last_s = stamp_s or 0.0
            else:
                if stamp_s is None or (next_s is not None and self._is_stray(last_s, stamp_s, next_s)):
                    stamp_s = last_s + self._period_s
                self._advance(stamp_s - last_s)
                last_s = stamp_s
            yield item  # type: ignore[misc]

    def _is_stray(self, last_s: float, stamp_s: float, next_s: float) -> bool:
        """A damaged timestamp lies outside those of its neighbours, which agree with one another."""
        return last_s < next_s and not last_s < stamp_s < next_s and not self._is_gap(next_s - last_s)

    def _is_gap(self, wait_s: float) -> bool:
        frames = wait_s / self._period_s
        return frames > LEAST_GAP_FRAMES and frames * self.period_s > LEAST_GAP_S

    def _advance(self, wait_s: float) -> None:
        self.missing_s = 0.0
        if not 0 < wait_s < LONGEST_GAP_S:  # the timestamps start again, as they do where files were joined
            wait_s = self._period_s
        if self._is_gap(wait_s):
            self.missing_s = (wait_s / self._period_s - 1) * self.period_s
            self.time_s += self.period_s + self.missing_s
        else:
            self._period_s += PERIOD_WEIGHT * (wait_s - self._period_s)
            self.time_s += self.period_s if self._true_fps else wait_s
