"""A new model in shadow: on sampled frames, it and the model in force look at the same windows."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from footfall.base.arrays import Doubles
from footfall.link.messages import Comparison
from footfall.model.structure import Model
from footfall.pipeline import Classifiers, Outcome
from footfall.storage.two_slot_file import TwoSlotFile
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import overlaps
from footfall.vision.merging import CONFIDENCE

log = logging.getLogger(__name__)

SAMPLE_PERIOD_S = 0.5  # shorter sees each passer-by more often, and takes more from the frame loop
LEAST_RATIO, MOST_RATIO = 0.5, 2.0  # narrower stops more bad models, and more that mend a bad one
SAME_PERSON, LEAST_SHARED = 0.3, 0.4  # an overlap; and the share of the old model's people that the new must find
SLOWER = 1.25  # a device that is already over its budget may still take a model that costs no more than this
LEAST_SLOW_FRAMES, MOST_SLOW_SHARE = 5, 0.25  # of the frames with people in them
STALL_S = 3.0  # for one frame: well short of the watchdog
MOST_DEATHS = 2  # one may be chance


class Tally(msgspec.Struct, frozen=True):
    """Detections are summed over the sampled frames."""

    frames: int = 0
    busy_frames: int = 0
    slow_frames: int = 0
    people: int = 0  # who crossed a line
    old: int = 0
    new: int = 0
    shared: int = 0
    failure: str = ""

    def comparison(self, needed: int) -> Comparison:
        return Comparison(self.people, needed, self.old, self.new, round(self.new / self.old, 3) if self.old else None)


class Verdict(NamedTuple):
    passed: bool
    reason: str


def judge(tally: Tally, needed: int, forced: bool) -> Verdict | None:
    """None until there is enough to go on, which an empty street never gives."""
    if tally.failure:
        return Verdict(False, tally.failure)
    if forced:
        return Verdict(True, "forced by the operator") if tally.frames else None
    if tally.slow_frames >= max(LEAST_SLOW_FRAMES, MOST_SLOW_SHARE * tally.busy_frames):
        return Verdict(False, f"it is too slow for the camera's fps in {tally.slow_frames} of {tally.frames} frames")
    if min(tally.people, tally.old) < needed:
        return None
    found = f"it finds {tally.new / tally.old:.2f} times as many people"
    if not LEAST_RATIO <= tally.new / tally.old <= MOST_RATIO:
        return Verdict(False, f"{found}, outside {LEAST_RATIO} to {MOST_RATIO}")
    if tally.shared < LEAST_SHARED * tally.old:
        return Verdict(False, f"{found}, but in other places")
    return Verdict(True, found)


class Trial:
    """The frame loop calls `observe`, and any thread may read `tally`."""

    def __init__(self, old: Model, new: Model, tally: Tally, budget_s: float, marker: TwoSlotFile, deaths: int) -> None:
        """`marker` counts the processes that died while the new model ran. It is raised before each run."""
        self.tally = replace(tally, failure="it crashed the service") if deaths >= MOST_DEATHS else tally
        self._old, self._new = Classifiers(old), Classifiers(new)
        self._budget_s = budget_s
        self._marker, self._deaths = marker, deaths
        self._mark(deaths)
        self._crossed: set[int] = set()
        self._due_s = float("-inf")
        self._last_cpu_s: float | None = None

    def observe(self, look_again: Callable[[Classifiers], Doubles], outcome: Outcome, time_s: float) -> None:
        frame_s = time.thread_time() - self._last_cpu_s if self._last_cpu_s else 0.0
        if new := {crossing.track for crossing in outcome.crossings} - self._crossed:
            self.tally = replace(self.tally, people=self.tally.people + len(new))
        self._crossed = (self._crossed | new).difference(outcome.finished)
        if time_s >= self._due_s and not self.tally.failure:
            self._due_s = time_s + SAMPLE_PERIOD_S
            self._sample(look_again, frame_s)
        self._last_cpu_s = time.thread_time()

    def _sample(self, look_again: Callable[[Classifiers], Doubles], frame_s: float) -> None:
        tally = self.tally
        old, old_s = _timed(look_again, self._old)
        self._mark(self._deaths + 1)
        try:
            new, new_s = _timed(look_again, self._new)
        except Exception as error:
            log.exception("The model in shadow has failed.")
            self.tally = replace(tally, failure=f"it crashed with {type(error).__name__}")
            return
        finally:
            self._mark(self._deaths)
        would_take_s = max(frame_s - old_s, 0) + new_s
        self.tally = replace(
            tally,
            frames=tally.frames + 1,
            busy_frames=tally.busy_frames + bool(len(old)),
            slow_frames=tally.slow_frames + (would_take_s > max(self._budget_s, SLOWER * max(frame_s, old_s))),
            old=tally.old + len(old),
            new=tally.new + len(new),
            shared=tally.shared + int((overlaps(old, new) > SAME_PERSON).any(axis=1).sum()),
            failure=f"it is too slow: one frame took {new_s:.1f} s" if new_s > STALL_S else "",
        )

    def _mark(self, deaths: int) -> None:
        with suppress(OSError):  # counting goes on
            self._marker.write(bytes([deaths]))


def _timed(look_again: Callable[[Classifiers], Doubles], experts: Classifiers) -> tuple[Doubles, float]:
    """The detections that could start a track, and the processor time that they took."""
    started_s = time.thread_time()
    found = look_again(experts)
    return found[found[:, CONFIDENCE] >= Tuning().least_to_start], time.thread_time() - started_s
