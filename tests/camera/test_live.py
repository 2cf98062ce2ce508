import queue
import random

import numpy as np
import pytest

from footfall.base.errors import FootfallError
from footfall.base.frame import Size
from footfall.camera import CameraSettings, live, open_source
from footfall.camera.correction import correction_for
from footfall.camera.live import CameraFault, LiveSource
from support.cameras import await_fault, next_frame


class ScriptedCamera:
    """Each picture is as bright as its time. It blocks until the test sends more."""

    working_size = Size(64, 48)

    def __init__(self):
        self._script = queue.Queue()
        self._script.put(None)
        self._script.get()

    def send(self, *events):
        """Returns once the source has dealt with them all and asked for more."""
        for event in events:
            self._script.put(event)
        self._script.join()

    def grab(self):
        self._script.task_done()
        if isinstance(event := self._script.get(), Exception):
            raise event
        return event

    def retrieve(self, scaler, time_s):
        return scaler.from_planes([np.full((8, 8), int(time_s), np.uint8)] * 3, time_s)

    def close(self):
        pass


@pytest.fixture
def camera():
    return ScriptedCamera()


@pytest.fixture
def source(camera, monkeypatch):
    monkeypatch.setattr(live, "CLOSE_TIMEOUT_S", 0)
    with LiveSource(lambda: camera, fps=15) as source:
        yield source


def test_a_camera_on_its_side_is_turned_and_given_its_true_shape(camera, monkeypatch):
    monkeypatch.setattr(live, "CLOSE_TIMEOUT_S", 0)
    bright_on_the_left = np.repeat(np.uint8([[200, 0]] * 8), 4, axis=1)
    camera.retrieve = lambda scaler, time_s: scaler.from_planes([bright_on_the_left] * 3, time_s)
    with LiveSource(lambda: camera, 15, correction_for(CameraSettings(rotate=90, aspect="9:16"))) as source:
        camera.send(1)
        frame = source.read()
    assert (frame.size, frame.luma[0].min(), frame.chroma[:, -1].max()) == ((360, 640), 200, 0)


def test_a_slow_reader_gets_the_newest_frame_and_keeps_it_intact(camera, source):
    rng, now, dropped = random.Random(1), 0, 0
    camera.send(now)
    for _ in range(30):
        held, burst = source.read(), rng.randint(1, 5)
        camera.send(*range(now + 1, now + 1 + burst))
        assert (held.time_s, held.luma.min(), held.chroma.max()) == (now, now, now)
        now, dropped = now + burst, dropped + burst - 1
        assert source.dropped == dropped


@pytest.mark.parametrize(("camera_fps", "kept"), [(5, 50), (15, 150), (25, 150), (30, 150), (60, 150)])
def test_ten_jittery_seconds_are_thinned_to_the_set_rate(camera, source, camera_fps, kept):
    rng = random.Random(1)
    camera.send(*(1 + (frame + rng.uniform(-0.2, 0.2)) / camera_fps for frame in range(10 * camera_fps)))
    assert kept - 3 <= source.dropped + 1 <= kept + 1


def test_a_fault_is_reported_until_frames_come_again_at_the_same_size(camera, source):
    camera.send(1)
    camera.working_size = Size(48, 64)
    camera.send(CameraFault("unplugged"))
    await_fault(source, "unplugged")
    camera.send(2)
    assert (next_frame(source).size, source.fault) == ((64, 48), None)


def test_the_text_of_a_drivers_exception_is_not_shown(camera, source):
    camera.send(ValueError("rtsp://admin:hunter2@camera"))
    assert source.read() is None
    assert source.fault == "the camera failed with ValueError"


def test_a_driver_that_blocks_for_ever_ends_the_process(source, monkeypatch):
    """A read that only timed out would feed the watchdog, and the camera would never come back."""
    assert source.read() is None
    monkeypatch.setattr(live, "STUCK_S", 0.0)
    with pytest.raises(FootfallError, match="has not answered"):
        source.read()


@pytest.mark.parametrize(("device", "fault"), [("/dev/no-such-video", "no camera at"), ("/dev/null", "not a camera")])
def test_a_missing_usb_camera_is_a_fault_not_an_error(device, fault):
    with open_source(CameraSettings(device)) as source:
        await_fault(source, fault)
