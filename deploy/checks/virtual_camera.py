"""Captures from libcamera's virtual camera through real picamera2. `virtual-camera` runs this."""

import gc
import mmap
import os
import sys
import threading
import time
from contextlib import nullcontext, suppress
from importlib.metadata import version
from typing import Any
from unittest.mock import MagicMock, patch

import libcamera

from footfall.base.frame import Frame
from footfall.camera import CameraSettings, Source, open_source
from footfall.camera.live import CameraFault
from footfall.camera.picamera import PiCamera

# For previews and raw files, which Footfall does not use.
sys.modules.update(dict.fromkeys(("kms", "pidng", "pidng.camdefs", "pidng.core"), MagicMock()))

from picamera2 import Picamera2, allocators, picamera2  # noqa: E402

PATIENCE_S = 30


class PlainMemory(allocators.Allocator):
    """Stands in for the kernel's DMA heap, which a machine without a camera lacks."""

    def __init__(self) -> None:
        self._by_stream: dict[Any, list[Any]] = {}
        self._memory: dict[Any, mmap.mmap] = {}

    def allocate(self, configuration: Any, _use_case: str) -> None:
        self._by_stream = {one.stream: [self._nv12(one) for _ in range(one.buffer_count)] for one in configuration}

    def buffers(self, stream: Any) -> list[Any]:
        return self._by_stream[stream]

    def sync(self, _allocator: Any, buffer: Any, _write: bool) -> nullcontext[mmap.mmap]:
        return nullcontext(self._memory[buffer])

    def _nv12(self, stream: Any) -> Any:
        descriptor = os.memfd_create("nv12")
        os.ftruncate(descriptor, stream.frame_size)
        luma, chroma = libcamera.FrameBuffer.Plane(), libcamera.FrameBuffer.Plane()
        luma.fd = chroma.fd = descriptor
        luma.offset, luma.length = 0, stream.stride * stream.size.height
        chroma.offset, chroma.length = luma.length, luma.length // 2
        buffer = libcamera.FrameBuffer([luma, chroma])
        self._memory[buffer] = mmap.mmap(descriptor, stream.frame_size)
        return buffer


def next_frame(source: Source) -> Frame:
    give_up_s = time.monotonic() + PATIENCE_S
    while (frame := source.read()) is None:
        assert time.monotonic() < give_up_s, source.fault
    return frame


def check_capture(source: Source) -> None:
    frame = next_frame(source)
    assert frame.size == (640, 480)
    assert 0 <= time.monotonic() - frame.time_s < PATIENCE_S
    bars = [(int(frame.luma[240, x]), *frame.chroma[:, 120, x // 2].tolist()) for x in range(40, 640, 80)]
    for name, wanted in {"white": (235, 128, 128), "red": (82, 90, 240), "blue": (41, 240, 110)}.items():
        assert any(max(abs(a - b) for a, b in zip(bar, wanted, strict=True)) <= 2 for bar in bars), (name, bars)
    times = [next_frame(source).time_s for _ in range(40)][10:]
    fps = (len(times) - 1) / (times[-1] - times[0])
    assert fps < 16
    print(f"colour bars arrive as limited-range BT.601, at {fps:.1f} frames a second")


def check_recovery(source: Source) -> None:
    with patch.object(Picamera2, "process_requests"):  # no finished frame reaches the capture that waits for it
        give_up_s = time.monotonic() + PATIENCE_S
        while source.read() is not None or "stopped sending" not in str(source.fault):
            assert time.monotonic() < give_up_s, source.fault
        print(f"a stall is reported: {source.fault}")
    next_frame(source)
    assert source.fault is None
    print("the camera is reopened, and frames come again")


def check_retries(what: str) -> None:
    counts = []
    for _ in range(2):
        for _ in range(10):
            with suppress(CameraFault):
                PiCamera(15)
                raise AssertionError(f"it opened {what}")
        gc.collect()
        counts.append(sum(map(_is_open, range(1024))))
    assert counts[0] == counts[1], counts
    print(f"10 more tries of {what} leave {counts[1]} descriptors open, as before")


def _is_open(descriptor: int) -> bool:
    with suppress(OSError):
        return bool(os.fstat(descriptor))
    return False


def main() -> None:
    print(f"picamera2 {version('picamera2')}, libcamera {libcamera.CameraManager.singleton().version}")
    with (
        patch.object(picamera2, "DmaAllocator", PlainMemory),
        patch.object(Picamera2, "_get_raw_modes", return_value=[{"format": "NV12", "size": (640, 480)}]),
        patch.object(Picamera2, "sensor_modes", []),  # it has no sensor
        patch.object(libcamera.FrameMetadata, "status", libcamera.FrameMetadata.Status.Success),  # it sets none
    ):
        with patch.object(Picamera2, "global_camera_info", return_value=[]):
            check_retries("an absent camera")
        with patch.object(picamera2, "DmaAllocator", side_effect=PermissionError):
            check_retries("a camera with no DMA heap")
        with Picamera2():
            check_retries("a busy camera")
        with open_source(CameraSettings("picamera")) as source:
            check_capture(source)
            check_recovery(source)
    assert "camera" not in [thread.name for thread in threading.enumerate()]
    print("it closes cleanly")


if __name__ == "__main__":
    main()
