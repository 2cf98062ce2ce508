"""Brings a picture of any size to a frame's size and format."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from footfall.base.arrays import Bytes
from footfall.base.frame import Frame, Size
from footfall.camera.correction import turned, turned_size
from footfall.kernels.jit import inlined, kernel

WHOLE_WEIGHT = 256


class Taps(NamedTuple):
    """For each pixel along one side of the result, the two source pixels that it lies between."""

    first: NDArray[np.uint32]
    second_weight: NDArray[np.uint16]  # of WHOLE_WEIGHT


def blank_frame(size: Size) -> Frame:
    chroma = np.zeros((2, size.height // 2, size.width // 2), np.uint8)
    return Frame(np.zeros((size.height, size.width), np.uint8), chroma, 0.0)


def yuv420_planes(picture: Bytes, size: Size) -> tuple[Bytes, Bytes, Bytes]:
    """Views of Y, U and V in a planar buffer of shape (height * 3/2, stride)."""
    u, v = picture[size.height :].reshape(2, size.height // 2, -1)[:, :, : size.width // 2]
    return picture[: size.height, : size.width], u, v


class Scaler:
    """Owns the frame that it returns. The pictures that it is given may change size."""

    def __init__(self, size: Size, rotate: int = 0) -> None:
        """Each picture is scaled, and then turned clockwise by `rotate` degrees to be of this size."""
        self._frame, self._rotate = blank_frame(size), rotate
        scaled = blank_frame(turned_size(size, rotate)) if rotate else self._frame
        self._planes = [_PlaneScaler(plane) for plane in (scaled.luma, *scaled.chroma)]
        self._results = (self._frame.luma, *self._frame.chroma)
        self._yuv: Bytes | None = None

    def from_bgr(self, picture: Bytes, time_s: float) -> Frame:
        """Converting first leaves half as many bytes to resize. An odd last row or column is left out."""
        size = Size(picture.shape[1] & ~1, picture.shape[0] & ~1)
        converted = cv2.cvtColor(picture[: size.height, : size.width], cv2.COLOR_BGR2YUV_I420, self._yuv)
        self._yuv = np.asarray(converted, np.uint8)
        return self.from_planes(yuv420_planes(self._yuv, size), time_s)

    def from_planes(self, planes: tuple[Bytes, Bytes, Bytes], time_s: float) -> Frame:
        for scaler, plane, result in zip(self._planes, planes, self._results, strict=True):
            turned(scaler.scaled(plane), self._rotate, result)
        return Frame(self._frame.luma, self._frame.chroma, time_s)


class _PlaneScaler:
    """Averages pairs of pixels until less than a factor of two is left, so that interpolation skips none."""

    def __init__(self, result: Bytes) -> None:
        self._result = result
        self._source_shape: tuple[int, ...] = ()

    def scaled(self, plane: Bytes) -> Bytes:
        if plane.shape != self._source_shape:
            self._plan(*plane.shape)
        for half, (down, across) in self._halves:
            height, width = half.shape
            cv2.resize(plane[: height * down, : width * across], (width, height), half, interpolation=cv2.INTER_AREA)
            plane = half
        if plane.shape == self._result.shape:
            np.copyto(self._result, plane)
        else:
            _interpolate(np.ascontiguousarray(plane), self._result, self._rows, self._columns)
        return self._result

    def _plan(self, height: int, width: int) -> None:
        self._source_shape = (height, width)
        self._halves: list[tuple[Bytes, tuple[int, int]]] = []
        result_height, result_width = self._result.shape
        while height >= 2 * result_height or width >= 2 * result_width:
            down, across = 1 + (height >= 2 * result_height), 1 + (width >= 2 * result_width)
            height, width = height // down, width // across
            self._halves.append((np.empty((height, width), np.uint8), (down, across)))
        self._rows, self._columns = _taps(height, result_height), _taps(width, result_width)


def _taps(source_px: int, result_px: int) -> Taps:
    places = np.clip((np.arange(result_px) + 0.5) * source_px / result_px - 0.5, 0, source_px - 1)
    first = np.minimum(places.astype(np.uint32), source_px - 2).astype(np.uint32)
    return Taps(first, np.rint((places - first) * WHOLE_WEIGHT).astype(np.uint16))


@inlined
def _blend(first: int, second: int, second_weight: int) -> np.uint16:
    """The casts keep every step in 16-bit lanes."""
    total = np.uint16(first * np.uint16(WHOLE_WEIGHT - second_weight)) + np.uint16(second * second_weight)
    return np.uint16(total + WHOLE_WEIGHT // 2) >> 8


@kernel
def _interpolate(source: Bytes, result: Bytes, down: Taps, across: Taps) -> None:
    """Bilinear, as cv2.resize but faster: the only loop that cannot vectorise just fetches pairs of bytes."""
    (rows, row_weights), (columns, column_weights) = down, across
    line = np.empty(source.shape[1], np.uint8)
    pairs = np.empty(result.shape[1], np.uint16)
    for y in range(result.shape[0]):
        above, below, weight, row = source[rows[y]], source[rows[y] + 1], row_weights[y], result[y]
        for x in range(line.size):
            line[x] = _blend(above[x], below[x], weight)
        for x in range(row.size):
            column = np.uintp(columns[x])
            pairs[x] = line[column] | (np.uint16(line[column + np.uintp(1)]) << 8)
        for x in range(row.size):
            row[x] = _blend(pairs[x] & 255, pairs[x] >> 8, column_weights[x])


def warm_up() -> None:
    """Compile or load the kernel."""
    Scaler(Size(8, 8)).from_bgr(np.zeros((4, 4, 3), np.uint8), 0.0)


def to_bgr(frame: Frame) -> Bytes:
    planar = np.concatenate([frame.luma, frame.chroma.reshape(-1, frame.size.width)])
    return np.asarray(cv2.cvtColor(planar, cv2.COLOR_YUV2BGR_I420), np.uint8)
