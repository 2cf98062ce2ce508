import os
import sys
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import numpy as np
import pytest

from footfall.camera import CameraSettings, open_source
from footfall.camera.live import CameraFault
from footfall.camera.picamera import PiCamera, choose_mode
from support.cameras import await_fault, next_frame, open_descriptors


def mode(size, view, fps):
    return {"size": size, "crop_limits": (0, 0, *view), "fps": fps, "bit_depth": 10}


IMX219 = [
    mode((640, 480), (1280, 960), 206),
    mode((1640, 1232), (3280, 2464), 41),
    mode((3280, 2464), (3280, 2464), 21),
]
IMX708 = [
    mode((1536, 864), (3072, 1728), 120),
    mode((2304, 1296), (4608, 2592), 56),
    mode((4608, 2592), (4608, 2592), 14),
]


class FakePicamera2:
    """Gives red pictures whose rows are padded with zeros. It opens and closes its pipe as picamera2 0.3.38 does."""

    sensor_modes = IMX708
    camera_controls = ("FrameDurationLimits", "AeExposureMode")
    discarded_frames = 7

    def __init__(self):
        reading, self.notifyme_w = os.pipe()
        self.notifymeread, self.is_open = os.fdopen(reading, "rb"), False
        self.job_pending, self.held = False, 0
        if not self.present:
            raise IndexError("list index out of range")
        self.is_open = True

    def create_video_configuration(self, **wanted):
        return wanted

    def configure(self, wanted):
        type(self).wanted = wanted

    def camera_configuration(self):
        return {"main": self.wanted["main"] | {"stride": 704}}

    def start(self):
        width, height = self.wanted["main"]["size"]
        planes = [np.zeros((height // step, 704 // step), np.uint8) for step in (1, 2, 2)]
        for plane, value, step in zip(planes, (82, 90, 240), (1, 2, 2), strict=True):
            plane[:, : width // step] = value
        self.buffer = np.concatenate([*(plane.ravel() for plane in planes), np.zeros(100, np.uint8)])

    def capture_request(self, wait):
        time.sleep(0.01)
        if self.stalled or (1 + self.discarded_frames) * self.wanted["controls"]["FrameDurationLimits"][0] > 1e6 * wait:
            self.job_pending = True
            raise TimeoutError
        self.held += 1
        metadata = {"SensorTimestamp": time.monotonic_ns()}
        return SimpleNamespace(get_metadata=lambda: metadata, release=self.release, buffer=self.buffer)

    def release(self):
        self.held -= 1

    def cancel_all_and_flush(self):
        self.job_pending = False

    def close(self):
        if not self.is_open:
            return
        self.closes.append("would hang" if self.job_pending or self.held else "clean")
        if self.unplugged:
            raise RuntimeError("Failed to release camera")
        self.is_open = False
        self.notifymeread.close()
        os.close(self.notifyme_w)


@contextmanager
def mapped(request, stream, reshape, write):
    yield SimpleNamespace(array=request.buffer)


@pytest.fixture
def camera(monkeypatch):
    """The class of every camera that the test opens."""
    state = {"present": True, "stalled": False, "unplugged": False, "closes": []}
    camera = type("Picamera2", (FakePicamera2,), state)
    controls = SimpleNamespace(AeExposureModeEnum=SimpleNamespace(Short="short"))
    colour_spaces = SimpleNamespace(Smpte170m=lambda: "limited BT.601")
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=camera, MappedArray=mapped))
    monkeypatch.setitem(sys.modules, "libcamera", SimpleNamespace(ColorSpace=colour_spaces, controls=controls))
    return camera


@pytest.mark.parametrize(
    ("modes", "fps", "size"),
    [(IMX219, 15, (1640, 1232)), (IMX219, 60, (1640, 1232)), (IMX708, 10, (2304, 1296)), (IMX708, 30, (2304, 1296))],
)
def test_the_smallest_mode_with_the_whole_view_is_chosen(modes, fps, size):
    assert choose_mode(modes, fps)["size"] == size


def test_a_camera_without_sensor_modes_has_none_chosen():
    assert choose_mode([{"format": "MJPEG"}], 15) is None


def test_frames_have_the_sensors_shape_and_no_padding(camera):
    with open_source(CameraSettings(fps=20)) as source:
        frame = next_frame(source)
    assert frame.size == (640, 360)
    assert [np.unique(plane).tolist() for plane in (frame.luma, *frame.chroma)] == [[82], [90], [240]]
    assert camera.wanted["sensor"] == {"output_size": (2304, 1296), "bit_depth": 10}
    assert camera.wanted["controls"] == {"FrameDurationLimits": (50_000, 50_000), "AeExposureMode": "short"}
    assert camera.closes == ["clean"]


def test_an_absent_then_stalled_camera_is_reported_and_reopened(camera):
    camera.present = False
    with open_source(CameraSettings()) as source:
        await_fault(source, "cannot open the Pi camera")
        camera.present = True
        next_frame(source)
        camera.stalled = True
        await_fault(source, "stopped sending")
        camera.stalled = False
        next_frame(source)
    assert len(camera.closes) >= 2
    assert set(camera.closes) == {"clean"}


@pytest.mark.parametrize(("fps", "frame_us"), [(1, 200_000), (2, 166_667), (4, 125_000), (5, 200_000), (15, 66_667)])
def test_the_first_picture_comes_in_time_at_any_rate(camera, fps, frame_us):
    with open_source(CameraSettings(fps=fps)) as source:
        next_frame(source)
    assert camera.wanted["controls"]["FrameDurationLimits"] == (frame_us, frame_us)


@pytest.mark.parametrize("fault", [{"present": False}, {"unplugged": True}, {"sensor_modes": None}, {}])
def test_trying_again_leaves_no_descriptor_open(camera, fault):
    """Guards against a device that, after some hours with no camera, has too many descriptors to reach its broker."""
    for name, value in fault.items():
        setattr(camera, name, value)
    before = open_descriptors()
    for _ in range(20):
        with suppress(CameraFault, TypeError):
            PiCamera(15).close()
    assert open_descriptors() <= before


def test_an_older_picamera2_does_not_load_pyav(camera, tmp_path, monkeypatch):
    (tmp_path / "av.py").write_text("raise AssertionError('PyAV was loaded')")
    (tmp_path / "picamera2.py").write_text("import av\nfrom rest_of_picamera2 import *")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "rest_of_picamera2", sys.modules.pop("picamera2"))
    monkeypatch.delitem(sys.modules, "av", raising=False)
    PiCamera(15).close()
    assert camera.closes == ["clean"]
    assert "av" not in sys.modules


def test_without_picamera2_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with open_source(CameraSettings()) as source:
        await_fault(source, "install python3-picamera2")
