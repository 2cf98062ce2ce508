"""The shadow trial: on sampled frames, a new model and the model in force classify the same windows."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from footfall.model.structure import Model
from footfall.pipeline import Classifiers, Outcome
from footfall.storage.models import TrialTally, Verdict
from footfall.storage.two_slot_file import TwoSlotFile
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import Detections, overlaps

log = logging.getLogger(__name__)

SAMPLE_PERIOD_S = 0.5  # shorter sees each passer-by more often, and takes more from the frame loop
LEAST_RATIO, MOST_RATIO = 0.5, 2.0  # narrower stops more bad models, and more good ones that replace a bad one
SAME_PERSON = 0.3  # two boxes that overlap by more than this show one person
LEAST_SHARED = 0.4  # the new model must find this share of the old model's people
SLOWER = 1.25  # a device that is already over its budget may still take a model that costs no more than this
LEAST_SLOW_FRAMES, MOST_SLOW_SHARE = 5, 0.25  # of the frames with people in them
STALL_S = 3.0  # for one frame: well short of the watchdog
MOST_CRASHES = 2  # one crash may be chance


def judge(tally: TrialTally, needed: int, forced: bool) -> Verdict | None:
    """Return None until enough people have passed. An empty street never gives a verdict."""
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

    def __init__(
        self, old: Model, new: Model, tally: TrialTally, budget_s: float, marker: TwoSlotFile, crashes: int
    ) -> None:
        """`marker` counts the processes that crashed in the new model. It is raised while that model runs."""
        self.tally = replace(tally, failure="it crashed the service") if crashes >= MOST_CRASHES else tally
        self._old, self._new = Classifiers(old), Classifiers(new)
        self._budget_s = budget_s
        self._marker, self._crashes = marker, crashes
        self._mark(crashes)
        self._crossed: set[int] = set()
        self._due_s = float("-inf")
        self._last_cpu_s: float | None = None

    def observe(self, look_again: Callable[[Classifiers], Detections], outcome: Outcome, time_s: float) -> None:
        frame_s = time.thread_time() - self._last_cpu_s if self._last_cpu_s else 0.0
        if new := {crossing.track for crossing in outcome.crossings} - self._crossed:
            self.tally = replace(self.tally, people=self.tally.people + len(new))
        self._crossed = (self._crossed | new).difference(outcome.finished)
        if time_s >= self._due_s and not self.tally.failure:
            self._due_s = time_s + SAMPLE_PERIOD_S
            self._sample(look_again, frame_s)
        self._last_cpu_s = time.thread_time()

    def _sample(self, look_again: Callable[[Classifiers], Detections], frame_s: float) -> None:
        tally = self.tally
        old, old_s = _timed(look_again, self._old)
        self._mark(self._crashes + 1)
        try:
            new, new_s = _timed(look_again, self._new)
        except Exception as error:
            log.exception("The model in shadow has failed.")
            self.tally = replace(tally, failure=f"it crashed with {type(error).__name__}")
            return
        finally:
            self._mark(self._crashes)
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

    def _mark(self, crashes: int) -> None:
        with suppress(OSError):  # counting goes on
            self._marker.write(bytes([crashes]))


def _timed(look_again: Callable[[Classifiers], Detections], classifiers: Classifiers) -> tuple[Detections, float]:
    """The detections that could start a track, and the processor time that they took."""
    started_s = time.thread_time()
    found = look_again(classifiers)
    return found[found["confidence"] >= Tuning().start_confidence], time.thread_time() - started_s
