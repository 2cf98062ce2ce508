"""Writes a video file."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from footfall.base.arrays import Bytes
from footfall.base.errors import FootfallError
from footfall.base.frame import Size

# For each ending: the encoder, its pixel format, and the bits that it may spend on a pixel.
CODECS = {".webm": ("libvpx", "yuv420p", 1.5), ".mp4": ("mpeg4", "yuv420p", 1.5), ".avi": ("mjpeg", "yuvj420p", 4.5)}
ENCODER_OPTIONS = {"g": "12", "qmin": "3", "threads": "1"}


class VideoWriter(AbstractContextManager["VideoWriter"]):
    def __init__(self, path: Path, fps: float, size: Size, comment: str = "") -> None:
        codec, pixel_format, bits = CODECS[path.suffix.lower()]
        self._path, self._converter = path, VideoReformatter()
        with self._naming_the_file():
            self._container = av.open(path, "w")
            if comment:
                self._container.metadata["comment"] = comment
            stream = self._container.add_stream(codec, Fraction(max(1, round(100 * fps)), 100), ENCODER_OPTIONS)
        assert isinstance(stream, av.VideoStream)
        self._stream, encoder = stream, stream.cctx
        encoder.width, encoder.height, encoder.pix_fmt = size.width, size.height, pixel_format
        encoder.bit_rate = round(bits * fps * size.width * size.height)

    def write(self, bgr: Bytes) -> None:
        frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(bgr), "bgr24")
        frame = self._converter.reformat(frame, format=self._stream.cctx.pix_fmt, interpolation="BICUBIC", threads=1)
        with self._naming_the_file():
            self._container.mux(self._stream.encode(frame))

    def __exit__(self, *_: object) -> None:
        with self._naming_the_file(), self._container:
            self._container.mux(self._stream.encode(None))

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise FootfallError(f"cannot write the video {self._path}: {error.strerror}") from None
