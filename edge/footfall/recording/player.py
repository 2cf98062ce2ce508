"""Reads a recording's files as one video, one file at a time, and keeps account of the time that they show."""

from collections.abc import Iterator

from footfall.base.errors import FootfallError
from footfall.base.frame import Frame, working_size
from footfall.camera.scaling import Scaler
from footfall.camera.video import Picture, Video
from footfall.recording.card import JOINED_S, Recording
from footfall.recording.spans import Span


class Player:
    """It can be read through only once."""

    def __init__(self, recording: Recording) -> None:
        self.size = working_size(recording.first.shown_size)
        self.scaler = Scaler(self.size, recording.first.rotate)
        self.damage = list(recording.damage)
        self.gaps: list[Span] = []
        self.end_s = 0.0  # at which the latest picture stops being shown
        self._recording, self._time_s, self._missing_s = recording, 0.0, 0.0

    def stored_pictures(self) -> Iterator[Picture]:
        """The pictures are not yet turned. Those that an earlier file has already shown are left out."""
        shift_s, last_was_whole = 0.0, True
        for file, start_s in self._recording.parts:
            if self._recording.follows_on and last_was_whole and not self._recording.damage:
                shift_s = self.end_s - start_s
            try:
                with Video(file.path, self._recording.correction) as video:
                    yield from self._play(video, start_s + shift_s)
                damage = video.damage
            except FootfallError as error:
                damage = str(error)
                if len(self._recording.parts) == 1 or not self.end_s:
                    raise
            last_was_whole = not damage
            self.damage += [damage] if damage else []

    def frames_without_gaps(self) -> Iterator[Frame]:
        """Time stands still in a gap, so that even short clips add up to enough for a survey."""
        return (self.scaler.from_bgr(bgr, time_s - self._missing_s) for bgr, time_s in self.stored_pictures())

    def _play(self, video: Video, start_s: float) -> Iterator[Picture]:
        timeline, shown_s = video.timeline, (self._time_s + self.end_s) / 2
        if abs(start_s - self.end_s) < JOINED_S * max(1, timeline.period_s):
            start_s = self.end_s
        for bgr, own_s in video.stored_pictures():
            if (time_s := start_s + own_s) < shown_s:
                continue
            if (timeline.missing_s or own_s == 0) and time_s > self.end_s:
                self.gaps.append(Span(self.end_s, time_s))
                self._missing_s += time_s - self.end_s
            self._time_s, self.end_s = time_s, time_s + timeline.period_s
            yield Picture(bgr, time_s)
