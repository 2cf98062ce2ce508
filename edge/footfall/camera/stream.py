"""USB and RTSP cameras, through OpenCV."""

import os
import time
from contextlib import ExitStack

import cv2

from footfall.base.frame import Frame, working_size
from footfall.camera.decoder import SIDE_LIMITS, Decoder, is_usable
from footfall.camera.live import CameraFault
from footfall.camera.scaling import Scaler
from footfall.camera.tunnel import Tunnel
from footfall.site.camera import CameraSettings

OPEN_TIMEOUT_S = 10.0  # covers the wait for a key frame
STALL_S = 5.0  # shorter notices a dead stream sooner, and reconnects needlessly on a poor link


class Stream:
    def __init__(self, decoder: Decoder, name: str, advice: str, tunnel: Tunnel | None = None) -> None:
        self._decoder = decoder
        self._tunnel = tunnel
        self._name = name
        if not decoder.capture.isOpened():
            raise CameraFault(f"cannot open {name}: {advice}")
        if not is_usable(decoder.size):
            raise CameraFault(f"{name} is {decoder.size.width}x{decoder.size.height}: {SIDE_LIMITS}")
        self.working_size = working_size(decoder.shown_size)

    def grab(self) -> float:
        asked_s = time.monotonic()
        grabbed = self._decoder.capture.grab()
        now_s = time.monotonic()
        # When a read times out, the decoder hands over the old pictures that it held back, as if all were well.
        if not grabbed or now_s - asked_s >= STALL_S:
            raise CameraFault(f"{self._name} stopped sending pictures")
        return now_s

    def retrieve(self, scaler: Scaler, time_s: float) -> Frame:
        if (picture := self._decoder.picture()) is None:
            raise CameraFault(f"{self._name} sent a picture that cannot be decoded")
        return scaler.from_bgr(picture, time_s)

    def close(self) -> None:
        self._decoder.capture.release()
        if self._tunnel:
            self._tunnel.close()


def open_rtsp(settings: CameraSettings) -> Stream:
    """Messages give no part of the address, since cameras take passwords in its path and query too."""
    tunnel = Tunnel(settings, OPEN_TIMEOUT_S) if settings.tls else None
    with ExitStack() as on_failure:
        if tunnel:
            on_failure.callback(tunnel.close)
        decoder = Decoder.ffmpeg(
            tunnel.url if tunnel else settings.source,
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(1000 * OPEN_TIMEOUT_S)),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(1000 * STALL_S)),
        )
        advice = (tunnel and tunnel.fault) or "check that the camera is on, and its address, user and password"
        stream = Stream(decoder, "the RTSP stream", advice, tunnel)
        on_failure.pop_all()
    return stream


def open_usb(device: str) -> Stream:
    if not os.access(device, os.F_OK):
        raise CameraFault(f"there is no camera at {device}: check its cable, or look in /dev/v4l/by-id")
    if not os.access(device, os.R_OK | os.W_OK):
        raise CameraFault(f"no permission to use {device}: add this user to the group 'video'")
    return Stream(Decoder(device, cv2.CAP_V4L2), device, "it is not a camera, or another program is using it")
