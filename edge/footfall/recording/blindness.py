"""Finds the times at which a recording's pictures are too dark or too blank to count in."""

import math

from footfall.base.frame import Frame
from footfall.pipeline import Pipeline
from footfall.recording.spans import Span
from footfall.vision.view import Remembered, ViewWatch

LOOK_PERIOD_S = 1.0  # as on a device


class BlindWatch:
    """It has a device's rule, but a picture in which someone is followed is never blind, so no crossing is lost."""

    def __init__(self) -> None:
        self.is_blind = False
        self._view, self._due_s = ViewWatch(Remembered()), -math.inf
        self._changes_s: list[float] = []

    def look(self, frame: Frame, pipeline: Pipeline) -> None:
        """Call this after the pipeline's step."""
        if frame.time_s >= self._due_s:
            self._view.look(frame.luma, frame.time_s)
            self._due_s = frame.time_s + LOOK_PERIOD_S
        is_blind = self._view.state in ("dark", "covered") and not pipeline.in_view + len(pipeline.cyclists())
        if is_blind != self.is_blind:
            self.is_blind = is_blind
            self._changes_s.append(frame.time_s)

    def spans(self, end_s: float) -> list[Span]:
        return list(map(Span, self._changes_s[::2], [*self._changes_s[1::2], end_s]))
