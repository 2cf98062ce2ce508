import shutil
import signal
import time

import pytest

from footfall.camera import CameraSettings, open_source, stream
from support.cameras import await_fault, next_frame, rtsp_server
from support.videos import make_video

pytestmark = pytest.mark.skipif(not shutil.which("dpkg"), reason="the RTSP server comes from Debian")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("rtsp") / "red.mp4"
    make_video(path, "-g", 5, "-preset", "ultrafast", size="320x180", fps=25, seconds=120, picture="color=red:")
    with rtsp_server(path) as process:
        yield process


def test_a_stream_that_goes_silent_times_out_and_is_rejoined(server, monkeypatch, capfd):
    """Guards against a stream that stays open and sends nothing, which OpenCV alone does not notice."""
    monkeypatch.setattr(stream, "STALL_S", 0.5)
    with open_source(CameraSettings(f"rtsp://admin:hunter2@{server.address}/street")) as source:
        frame = next_frame(source)
        assert frame.size == (640, 360)
        assert (frame.luma.mean(), *frame.chroma.mean(axis=(1, 2))) == pytest.approx((82, 90, 240), abs=2)
        server.send_signal(signal.SIGSTOP)
        try:
            await_fault(source, "the RTSP stream stopped sending")
        finally:
            resumed_s = time.monotonic()
            server.send_signal(signal.SIGCONT)
        assert next_frame(source).time_s > resumed_s
        assert source.fault is None
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("address", ["admin:hunter3@{}/street", "admin:hunter2@{}/nowhere?password=hunter2"])
def test_a_refusal_is_reported_without_the_password(server, capfd, address):
    with open_source(CameraSettings("rtsp://" + address.format(server.address))) as source:
        await_fault(source, "cannot open the RTSP stream")
        assert "hunter" not in source.fault
    assert capfd.readouterr() == ("", "")
