"""OpenCV's video capture, set up the same way for files, streams and USB cameras."""

import os
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall.base.frame import Size

SMALLEST_SIDE_PX = 16
LARGEST_SIDE_PX = 8192
SIDE_LIMITS = f"each side must be from {SMALLEST_SIDE_PX} to {LARGEST_SIDE_PX} pixels"
FFMPEG_OPTIONS = "OPENCV_FFMPEG_CAPTURE_OPTIONS"


@cache
def configure_opencv() -> None:
    """Keep OpenCV to one thread, and silence it and FFmpeg. This affects the whole process, so no import does it.

    Their messages would show a stream's address with its password, and bury Footfall's own message.
    """
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    # UDP loses parts of pictures. OpenCV 5 prefers TCP unless this is set, and 4.11 only if it is set, to anything.
    os.environ[FFMPEG_OPTIONS] = f"rtsp_flags;prefer_tcp|{os.environ.get(FFMPEG_OPTIONS, '')}".removesuffix("|")
    (cv2 if hasattr(cv2, "setLogLevel") else cv2.utils.logging).setLogLevel(0)  # OpenCV 4.11 and 5 differ
    cv2.setNumThreads(1)


def name_for_opencv(path: Path) -> str:
    """An absolute path, so that a name with a colon is not read as an address. A non-UTF-8 name would crash OpenCV."""
    try:
        return os.fsencode(path.absolute()).decode()
    except UnicodeDecodeError:
        raise FootfallError(f"the name {str(path.absolute())!a} is not UTF-8: rename it") from None


class Decoder:
    def __init__(self, address: str, backend: int, *options: int) -> None:
        configure_opencv()
        self.capture = capture = cv2.VideoCapture(address, backend, options)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self.size = Size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
        self._picture: Bytes | None = None

    @classmethod
    def ffmpeg(cls, address: str, *options: int) -> "Decoder":
        return cls(address, cv2.CAP_FFMPEG, cv2.CAP_PROP_N_THREADS, 1, *options)

    @property
    def size_is_usable(self) -> bool:
        return all(SMALLEST_SIDE_PX <= side <= LARGEST_SIDE_PX for side in self.size)

    @property
    def shown_size(self) -> Size:
        """The size on a screen. Security recorders often store pixels that are not square."""
        across, down = self.capture.get(cv2.CAP_PROP_SAR_NUM), self.capture.get(cv2.CAP_PROP_SAR_DEN)
        if across <= 0 or down <= 0:
            return self.size
        if self.capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180:
            across, down = down, across
        return Size(max(1, round(self.size.width * across / down)), self.size.height)

    @property
    def is_text(self) -> bool:
        """FFmpeg plays a text file as an animation of a terminal."""
        return self._has(cv2.CAP_PROP_FOURCC, b"ansi")

    @property
    def is_garbled(self) -> bool:
        """OpenCV 4 returns stale memory for grey H.264 of odd height, which FFmpeg presents as 4:2:0."""
        grey = self._has(cv2.CAP_PROP_FOURCC, b"h264") and self._has(cv2.CAP_PROP_CODEC_PIXEL_FORMAT, b"I420")
        return grey and self.size.height % 2 == 1 and cv2.getVersionMajor() < 5

    def picture(self) -> Bytes | None:
        """The frame last grabbed, as BGR, in a buffer that the next call reuses."""
        decoded, picture = self.capture.retrieve(self._picture)
        self._picture = np.asarray(picture, np.uint8) if decoded else None
        return self._picture

    def _has(self, code_property: int, code: bytes) -> bool:
        return self.capture.get(code_property) == int.from_bytes(code, "little")
