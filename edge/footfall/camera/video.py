"""A video file, decoded in order, with the times that it carries."""

import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import cv2

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall.base.frame import Frame, working_size
from footfall.camera.container import is_cut_short
from footfall.camera.decoder import SIDE_LIMITS, Decoder, name_for_opencv
from footfall.camera.scaling import Scaler
from footfall.site.camera import ADDRESS

ASSUMED_FPS = 25.0  # for a file that states no believable rate
BELIEVABLE_FPS = (0.1, 1000.0)
MOST_BAD_PACKETS = 1000  # in a row; OpenCV reports a bad packet and the end of the file in the same way
# A whole file can fall this far short of its stated length, through trimming or a longer sound track.
EXCUSED_SHORTFALL_S = 10.0
EXCUSED_SHORTFALL_SHARE = 0.1


class Picture(NamedTuple):
    bgr: Bytes  # at the video's own size, good until the next picture
    time_s: float  # from 0, always rising


class Video(AbstractContextManager["Video"]):
    """It can be read through only once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        _check_file(path)
        self._decoder = Decoder.ffmpeg(name_for_opencv(path))
        capture = self._decoder.capture
        self.size = self._decoder.size
        stated_fps = capture.get(cv2.CAP_PROP_FPS)
        self.fps = stated_fps if BELIEVABLE_FPS[0] <= stated_fps <= BELIEVABLE_FPS[1] else ASSUMED_FPS
        self.stated_frames = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))  # may be a guess, or 0
        self.damage: str | None = None  # known once the last picture has been read
        if not capture.isOpened() or self._decoder.is_text:
            raise self._unreadable()
        if self._decoder.is_garbled:
            raise FootfallError(f"{path} is grey H.264 of odd height, which needs OpenCV 5: crop it to an even height")
        if not self._decoder.size_is_usable:
            raise FootfallError(f"{path} is {self.size.width}x{self.size.height}: {SIDE_LIMITS}")
        self.shown_size = self._decoder.shown_size
        self.working_size = working_size(self.shown_size)

    def pictures(self) -> Iterator[Picture]:
        count, failures, skipped = 0, 0, 0
        time_s, origin_s = 0.0, 0.0
        while failures < MOST_BAD_PACKETS:
            if not self._decoder.capture.grab() or (bgr := self._decoder.picture()) is None:
                failures += 1
                continue
            skipped, failures = skipped + failures, 0
            stamp_s = self._decoder.capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if count == 0:
                origin_s = stamp_s
            elif stamp_s - origin_s <= time_s:  # stamps are missing, or start again where files were joined
                origin_s = stamp_s - time_s - 1 / self.fps
            time_s = stamp_s - origin_s
            count += 1
            yield Picture(bgr, time_s)
        self._judge_end(count, time_s, skipped)

    def frames(self) -> Iterator[Frame]:
        scaler = Scaler(self.working_size)
        return (scaler.from_bgr(*picture) for picture in self.pictures())

    def close(self) -> None:
        self._decoder.capture.release()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _judge_end(self, count: int, time_s: float, skipped: int) -> None:
        stated_s = self.stated_frames / self.fps
        shortfall_s = stated_s - max(time_s, count / self.fps)
        if count == 0:
            raise self._unreadable()
        if is_cut_short(self.path) or shortfall_s > max(EXCUSED_SHORTFALL_S, EXCUSED_SHORTFALL_SHARE * stated_s):
            self.damage = f"{self.path} is truncated: it breaks off after {count} frames ({time_s:.1f} s)"
        elif skipped:
            self.damage = f"{self.path} is damaged: {skipped} of its {count + skipped} frames could not be decoded"
        elif count == 1:
            raise FootfallError(f"{self.path} is a still picture, not a video")

    def _unreadable(self) -> FootfallError:
        if is_cut_short(self.path):
            return FootfallError(f"{self.path} is truncated, and what is left of it cannot be decoded")
        return FootfallError(f"{self.path} is not a video that can be decoded")


def read_video(path: Path) -> Iterator[Frame]:
    with Video(path) as video:
        yield from video.frames()


def _check_file(path: Path) -> None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FootfallError(f"{path} is not a video file")
        path.open("rb").close()
    except OSError as error:
        if ADDRESS.search(str(path)):
            raise FootfallError("a video file is needed, not an address: `footfall run` reads streams") from None
        raise FootfallError(f"cannot read the video {path}: {error.strerror}") from None
    if status.st_size == 0:
        raise FootfallError(f"{path} is empty")
