"""From a camera or a video file to frames."""

from functools import partial
from pathlib import Path

from footfall.camera.correction import Correction, correction_for
from footfall.camera.decoder import configure_opencv
from footfall.camera.live import LiveSource
from footfall.camera.picamera import PiCamera
from footfall.camera.source import EndOfVideo, Source
from footfall.camera.stream import open_rtsp, open_usb
from footfall.site.camera import CameraSettings

__all__ = ["CameraSettings", "EndOfVideo", "Source", "open_source"]


def open_source(settings: CameraSettings, correction: Correction | None = None) -> Source:
    """A live source opens at once, even if its camera is absent. A file that cannot be read raises FootfallError."""
    configure_opencv()  # before the camera's thread starts; the Pi camera opens no capture that would do it
    correction = correction or correction_for(settings)
    match settings.kind:
        case "picamera":
            return LiveSource(partial(PiCamera, settings.fps), settings.fps, correction)
        case "usb":
            return LiveSource(partial(open_usb, settings.source), settings.fps, correction)
        case "rtsp":
            return LiveSource(partial(open_rtsp, settings), settings.fps, correction)
        case "file":
            from footfall.camera.playback import Playback  # here, so that a device does not hold PyAV in memory

            return Playback(Path(settings.source), settings.speed, correction)
