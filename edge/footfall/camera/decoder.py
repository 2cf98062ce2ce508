"""OpenCV's video capture, set up the same way for streams and USB cameras."""

import os
from functools import cache

import cv2
import numpy as np

from footfall.base.arrays import Bytes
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


def is_usable(size: Size) -> bool:
    return all(SMALLEST_SIDE_PX <= side <= LARGEST_SIDE_PX for side in size)


class Decoder:
    def __init__(self, address: str, backend: int, *options: int) -> None:
        configure_opencv()
        self.capture = capture = cv2.VideoCapture(address, backend, options)
        self.size = Size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
        self._picture: Bytes | None = None

    @classmethod
    def ffmpeg(cls, address: str, *options: int) -> "Decoder":
        return cls(address, cv2.CAP_FFMPEG, cv2.CAP_PROP_N_THREADS, 1, *options)

    @property
    def shown_size(self) -> Size:
        """The size on a screen. Security recorders often store pixels that are not square."""
        across, down = self.capture.get(cv2.CAP_PROP_SAR_NUM), self.capture.get(cv2.CAP_PROP_SAR_DEN)
        if across <= 0 or down <= 0:
            return self.size
        return Size(max(1, round(self.size.width * across / down)), self.size.height)

    def picture(self) -> Bytes | None:
        """The frame last grabbed, as BGR, in a buffer that the next call reuses."""
        decoded, picture = self.capture.retrieve(self._picture)
        self._picture = np.asarray(picture, np.uint8) if decoded else None
        return self._picture
