"""Keeps the newest frame of a camera that may be absent, slow or stalled."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Protocol

import numpy as np

from footfall.base.errors import FootfallError
from footfall.base.frame import Frame, Size, working_size
from footfall.camera.correction import NO_CORRECTION, Correction
from footfall.camera.scaling import Scaler, blank_frame
from footfall.camera.source import READ_TIMEOUT_S, Source

FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 10.0  # longer spares a missing camera's log and network, and lengthens the gap once it is back
STUCK_S = 60.0  # well beyond every timeout that a camera is given
CLOSE_TIMEOUT_S = 12.0


class CameraFault(Exception):
    """The camera gives no frames. The message is for the user, and holds no password."""


class Camera(Protocol):
    """One connection to a camera. Opening it, `grab` and `retrieve` raise CameraFault."""

    working_size: Size

    def grab(self) -> float:
        """Wait for the next picture, and return its time.monotonic()."""

    def retrieve(self, scaler: Scaler, time_s: float) -> Frame:
        """Convert the picture last grabbed."""

    def close(self) -> None: ...


class LiveSource(Source):
    """A thread takes every picture as it comes, so that none waits in a driver or a socket."""

    live = True

    def __init__(self, connect: Callable[[], Camera], fps: float, correction: Correction = NO_CORRECTION) -> None:
        self._connect, self._correction = connect, correction
        self._period_s = 1 / fps
        self._scaler: Scaler | None = None  # outlives a connection, so that frames keep one size
        self._changed = threading.Condition()  # guards the three below
        self._unread: Frame | None = None
        self._in_use: Frame | None = None
        self._spare: Frame | None = None
        self._failure: str | None = None
        self._retry_s = FIRST_RETRY_S
        self._alive_s = time.monotonic()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_connected, name="camera", daemon=True)
        self._thread.start()

    def read(self) -> Frame | None:
        """Raises FootfallError if a driver is blocked permanently, since only a new process can recover from that."""
        with self._changed:
            if self._changed.wait_for(lambda: self._unread is not None, READ_TIMEOUT_S + self._period_s):
                self._spare, self._in_use, self._unread = self._in_use, self._unread, None
                self.fault = None
                return self._in_use
        if time.monotonic() - self._alive_s > STUCK_S:
            raise FootfallError(f"the camera's driver has not answered for {STUCK_S:.0f} s")
        self.fault = self._failure or "waiting for the camera to send a picture"
        return None

    def close(self) -> None:
        self._closing.set()
        self._thread.join(CLOSE_TIMEOUT_S)

    def _keep_connected(self) -> None:
        while not self._closing.is_set():
            self._alive_s = time.monotonic()
            try:
                with closing(self._connect()) as camera:
                    self._capture(camera)
            except CameraFault as fault:
                self._failure = str(fault)
            except Exception as error:  # a driver may raise any exception, and its text may hold the address
                self._failure = f"the camera failed with {type(error).__name__}"
            self._closing.wait(self._retry_s)
            self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)

    def _capture(self, camera: Camera) -> None:
        correction, size = self._correction, self._correction.shown_size(camera.working_size)
        self._scaler = self._scaler or Scaler(working_size(size) if correction.aspect else size, correction.rotate)
        due_s = 0.0
        while not self._closing.is_set():
            time_s = camera.grab()
            self._alive_s = time.monotonic()
            if time_s >= due_s:
                # Half a period of slack lets a camera that runs at just this rate jitter without losing frames.
                due_s = max(due_s, time_s - self._period_s / 2) + self._period_s
                self._offer(camera.retrieve(self._scaler, time_s))
                self._failure, self._retry_s = None, FIRST_RETRY_S

    def _offer(self, frame: Frame) -> None:
        with self._changed:
            self.dropped += self._unread is not None
            luma, chroma, _ = self._unread or self._spare or blank_frame(frame.size)
            np.copyto(luma, frame.luma)
            np.copyto(chroma, frame.chroma)
            self._unread = Frame(luma, chroma, frame.time_s)
            self._changed.notify()
