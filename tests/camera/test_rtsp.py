import shutil
import signal
import socket
import socketserver
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from footfall.camera import CameraSettings, open_source, stream
from footfall.camera.live import CameraFault
from support.cameras import await_fault, next_frame, open_descriptors, rtsp_server
from support.secured import issue
from support.videos import make_video

pytestmark = pytest.mark.skipif(not shutil.which("dpkg"), reason="the RTSP server comes from Debian")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("rtsp") / "red.mp4"
    make_video(path, "-g", 5, "-preset", "ultrafast", size="320x180", fps=25, seconds=120, picture="color=red:")
    return path


@pytest.fixture(scope="module")
def server(video):
    with rtsp_server(video) as process:
        yield process


@pytest.fixture(scope="module")
def secured(video):
    """The certificate is self-signed, and names 127.0.0.1."""
    folder = video.parent
    issue(folder, "camera", signer="camera")
    issue(folder, "stranger", signer="stranger")
    with rtsp_server(video, folder / "camera.crt", folder / "camera.key") as process:
        process.url, process.folder = f"rtsps://admin:hunter2@{process.address}/street", folder
        yield process


def fingerprint(certificate):
    command = ["openssl", "x509", "-in", certificate, "-noout", "-fingerprint", "-sha256"]
    return subprocess.check_output(command, text=True).strip().partition("=")[2]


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


def test_a_self_signed_camera_is_refused_with_the_setting_that_would_trust_it(secured, capfd):
    with open_source(CameraSettings(secured.url)) as source:
        await_fault(source, "not signed by a trusted authority")
        assert f'fingerprint = "{fingerprint(secured.folder / "camera.crt")}"' in source.fault
        assert not any(word in source.fault for word in ("password", "hunter", "127.0.0.1"))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("way", ["ca_file", "fingerprint"])
def test_a_trusted_camera_gives_pictures(secured, way):
    certificate = secured.folder / "camera.crt"
    if way == "ca_file":
        settings = CameraSettings(secured.url, ca_file=certificate)
    else:  # a camera's own certificate seldom names its address
        digits = fingerprint(certificate).replace(":", "").lower()
        settings = CameraSettings(secured.url.replace("127.0.0.1", "localhost"), fingerprint=digits)
    with open_source(settings) as source:
        assert next_frame(source).luma.mean() == pytest.approx(82, abs=2)
    assert "tunnel" not in [thread.name for thread in threading.enumerate()]


def test_each_fault_of_a_secured_camera_is_told_apart_and_leaves_nothing_open(secured):
    url, own, other = secured.url, secured.folder / "camera.crt", secured.folder / "stranger.crt"
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        before = open_descriptors()
        for settings, words in [
            (CameraSettings(url, ca_file=other), "not signed by a trusted authority"),
            (CameraSettings(url, fingerprint=fingerprint(other)), "is not the one that"),
            (CameraSettings(url.replace("127.0.0.1", "localhost"), ca_file=own), "for another host"),
            (CameraSettings(url, ca_file=secured.folder / "missing"), "cannot read ca_file"),
            (CameraSettings(url.replace("hunter2", "hunter3"), ca_file=own), "user and password"),
            (CameraSettings(f"rtsps://127.0.0.1:{unused.getsockname()[1]}/hunter2"), "cannot reach"),
            (CameraSettings("rtsps://127.0.0.1:hunter2/street"), "cannot reach"),
        ]:
            with pytest.raises(CameraFault, match=words) as fault:
                stream.open_rtsp(settings)
            assert not any(word in str(fault.value) for word in ("hunter", "localhost"))
        assert open_descriptors() <= before


@contextmanager
def answering(folder, name, *answers):
    """A TLS server that gives these answers in turn. Yields its address, and a list of all that it is sent."""
    context, heard = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    context.load_cert_chain(folder / f"{name}.crt", folder / f"{name}.key")

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), context.wrap_socket(self.request, server_side=True) as link:
                for number, (status, rest) in enumerate([*answers, ("404 Not Found", "\r\n")], 1):
                    if request := link.recv(4096):
                        heard.append(request)
                        link.sendall(f"RTSP/1.0 {status}\r\nCSeq: {number}\r\n{rest}".encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}", heard
        finally:
            server.shutdown()


@pytest.mark.parametrize("redirected", [False, True])
def test_a_server_with_another_certificate_is_sent_nothing(secured, redirected):
    """Guards against FFmpeg's own TLS, which on bookworm talks to anyone."""
    folder = secured.folder
    with answering(folder, "stranger") as (stranger, overheard):
        redirection = ("302 Moved", f"Location: rtsps://{stranger}/street\r\n\r\n")
        with answering(folder, "camera", redirection) as (camera, heard):
            url = f"rtsps://admin:hunter2@{camera if redirected else stranger}/street"
            with open_source(CameraSettings(url, fingerprint=fingerprint(folder / "camera.crt"))) as source:
                await_fault(source, "redirects" if redirected else "is not the one")
    assert (bool(heard), overheard) == (redirected, [])


def test_pictures_are_asked_for_over_tls_and_never_over_udp(secured):
    streams = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
    described = ("200 OK", f"Content-Length: {len(streams)}\r\n\r\n{streams}")
    answers = [("200 OK", "\r\n"), described, ("461 Unsupported Transport", "\r\n")]
    with answering(secured.folder, "camera", *answers) as (camera, heard), pytest.raises(CameraFault, match="over TCP"):
        stream.open_rtsp(CameraSettings(f"rtsps://{camera}/street", ca_file=secured.folder / "camera.crt"))
    assert [b"RTP/AVP/TCP" in request for request in heard if request.startswith(b"SETUP")] == [True]
