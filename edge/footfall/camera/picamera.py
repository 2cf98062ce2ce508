"""The Raspberry Pi's camera, through picamera2. Its image processor does the scaling and the colour conversion."""

import math
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from footfall.base.arrays import Bytes
from footfall.base.frame import Frame, Size, working_size
from footfall.camera.live import CameraFault
from footfall.camera.scaling import Scaler, yuv420_planes

STALL_S = 3.0
LEAST_SENSOR_FPS = 5.0  # libcamera discards its first seven or so frames, and those must pass within STALL_S
BUFFERS = 4
WHOLE_VIEW_SHARE = 0.95  # binned modes lose a few pixels at the sensor's edge
USUAL_SHAPE = Size(640, 480)  # for a camera that lists no sensor modes

Mode = dict[str, Any]


def choose_mode(modes: Sequence[Mode], fps: float) -> Mode | None:
    """The cheapest mode that sees the whole street. By default, picamera2 takes a small mode that crops the view.

    The view matters more than the rate. Otherwise a change of `fps` would move every line.
    """
    views = [(mode["crop_limits"][2] * mode["crop_limits"][3], mode) for mode in modes if "crop_limits" in mode]
    widest = max((view for view, _ in views), default=0)
    whole = [mode for view, mode in views if view >= WHOLE_VIEW_SHARE * widest]
    return min(whole, key=lambda mode: (-min(mode["fps"], fps), mode["size"][0] * mode["size"][1]), default=None)


def sensor_rate(fps: float) -> float:
    """A whole multiple of `fps`, so that the frames that are kept are evenly spaced."""
    return fps * math.ceil(LEAST_SENSOR_FPS / fps)


class PiCamera:
    def __init__(self, fps: float) -> None:
        try:
            with _without_pyav():
                import libcamera
                import picamera2
        except ImportError as error:
            raise CameraFault(
                f"picamera2 cannot be loaded ({error}): install python3-picamera2 with apt, or set [camera] source"
            ) from None
        self._mapped_array = picamera2.MappedArray
        self._request: Any = None
        # It is made in two steps, so that what a failed `__init__` has opened can be closed.
        self._camera = picamera2.Picamera2.__new__(picamera2.Picamera2)
        try:
            with _as_fault("cannot open the Pi camera; check its cable, and that no other program is using it"):
                self._camera.__init__()
            with _as_fault("cannot start the Pi camera"):
                self._start(sensor_rate(fps), libcamera)
        except BaseException:
            _close_whole(self._camera)
            raise

    def grab(self) -> float:
        self._release()
        try:
            self._request = self._camera.capture_request(wait=STALL_S)
        except TimeoutError:
            raise CameraFault("the Pi camera stopped sending pictures: check its cable") from None
        # The sensor's clock is the boot clock, which runs ahead of the monotonic one only after a suspend.
        return min(time.monotonic(), self._request.get_metadata()["SensorTimestamp"] / 1e9)

    def retrieve(self, scaler: Scaler, time_s: float) -> Frame:
        with self._mapped_array(self._request, "main", reshape=False, write=False) as mapped:
            return scaler.from_planes(self._planes(mapped.array), time_s)

    def close(self) -> None:
        try:
            self._release()
            self._camera.cancel_all_and_flush()  # without this, closing waits for ever behind a capture that timed out
        finally:
            _close_whole(self._camera)

    def _start(self, fps: float, libcamera: Any) -> None:
        mode = choose_mode(self._camera.sensor_modes, fps)
        self.working_size = working_size(Size(*mode["size"]) if mode else USUAL_SHAPE)
        frame_us = round(1e6 / (min(fps, mode["fps"]) if mode else fps))
        controls = {
            "FrameDurationLimits": (frame_us, frame_us),
            # This raises the gain before it exposes for over 20 ms. The default smears walkers at dusk.
            "AeExposureMode": libcamera.controls.AeExposureModeEnum.Short,
        }
        wanted = self._camera.create_video_configuration(
            main={"format": "YUV420", "size": tuple(self.working_size)},
            raw=None,
            sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]} if mode else {},
            controls={name: value for name, value in controls.items() if name in self._camera.camera_controls},
            colour_space=libcamera.ColorSpace.Smpte170m(),
            buffer_count=BUFFERS,
            display=None,
            encode=None,
        )
        self._camera.configure(wanted)
        self._given = self._camera.camera_configuration()["main"]  # libcamera adjusts what it cannot do
        if self._given["format"] not in ("YUV420", "NV12"):
            raise CameraFault(f"the camera gives {self._given['format']}: for a USB camera, set source to /dev/video0")
        self._camera.start()

    def _planes(self, buffer: Bytes) -> tuple[Bytes, Bytes, Bytes]:
        size, stride = Size(*self._given["size"]), self._given["stride"]
        rows = buffer[: stride * size.height * 3 // 2].reshape(-1, stride)
        if self._given["format"] == "YUV420":
            return yuv420_planes(rows, size)
        luma, chroma = rows[: size.height, : size.width], rows[size.height :, : size.width]
        return luma, chroma[:, 0::2], chroma[:, 1::2]

    def _release(self) -> None:
        request, self._request = self._request, None
        if request is not None:
            request.release()


def _close_whole(camera: Any) -> None:
    """picamera2 opens a pipe first and closes it last, so every failure between the two would leak it."""
    with suppress(Exception):  # it raises whatever its missing parts cause, and the first fault is the one to report
        camera.close()
    camera.is_open = False  # or its `__del__` would close the pipe's descriptor again, when another file may have it
    if (pipe := getattr(camera, "notifymeread", None)) and not pipe.closed:
        pipe.close()
        os.close(camera.notifyme_w)


@contextmanager
def _without_pyav() -> Iterator[None]:
    """Up to 0.3.33, picamera2 imports PyAV, and so a second FFmpeg, for encoders that Footfall does not use."""
    stand_in = ModuleType("av")
    sys.modules.setdefault("av", stand_in)
    try:
        yield
    finally:
        if sys.modules["av"] is stand_in:
            del sys.modules["av"]


@contextmanager
def _as_fault(context: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, IndexError, OSError) as error:
        raise CameraFault(f"{context} ({error})") from None
