"""A video file played as if it were a camera."""

import time
from pathlib import Path

from footfall.base.frame import Frame
from footfall.camera.correction import Correction
from footfall.camera.source import READ_TIMEOUT_S, EndOfVideo, Source
from footfall.camera.video import Video


class Playback(Source):
    """Delivers every frame, none sooner than it is due, so that counts do not depend on the machine's speed."""

    live = False

    def __init__(self, path: Path, speed: float, correction: Correction) -> None:
        self._video = Video(path, correction)
        self._frames = self._video.frames()
        self._speed = speed
        self._waiting: Frame | None = None
        self._started_s: float | None = None

    def read(self) -> Frame | None:
        frame, self._waiting = self._waiting or next(self._frames, None), None
        if frame is None:
            self.fault = self._video.damage
            raise EndOfVideo
        if self._started_s is None:
            self._started_s = time.monotonic()
        wait_s = self._started_s + frame.time_s / self._speed - time.monotonic()
        if wait_s > 0:
            time.sleep(min(wait_s, READ_TIMEOUT_S))
        if wait_s > READ_TIMEOUT_S:
            self._waiting = frame
            return None
        return frame

    def close(self) -> None:
        self._video.close()
