"""Carries an `rtsps://` stream over a TLS connection that Footfall has verified.

FFmpeg's own TLS cannot be used. The build for bookworm accepts any certificate and takes no option to change that,
and the build for trixie does not say why it refuses one. FFmpeg therefore speaks plain RTSP to a port on loopback.
"""

import hashlib
import selectors
import socket
import ssl
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from footfall.base.errors import FootfallError
from footfall.base.tls import explain_rejection, verifying_context
from footfall.camera.live import CameraFault
from footfall.site.camera import CameraSettings

RTSPS_PORT = 322
LOOPBACK = "127.0.0.1"
CHUNK_BYTES = 65_536  # more than a TLS record, so that a read leaves nothing buffered where `select` cannot see it
POLL_S = 0.1  # the longest that closing waits
# Either would lead FFmpeg away from the verified connection, and OpenCV 4.11 takes no option that forbids them.
REDIRECTION, UDP_REQUEST = b"RTSP/1.0 3", b"client_port="


class Tunnel:
    """Serves one connection at `url`. Nothing is sent to a camera whose certificate is not accepted."""

    def __init__(self, settings: CameraSettings, timeout_s: float) -> None:
        self.fault: str | None = None  # why the tunnel ended the connection, if it did
        self._camera = _connect(settings, timeout_s)
        self._timeout_s = timeout_s
        self._listener = socket.create_server((LOOPBACK, 0))
        parts = urlsplit(settings.source)
        login, at, _ = parts.netloc.rpartition("@")
        path = settings.source.removeprefix(f"rtsps://{parts.netloc}")
        self.url = f"rtsp://{login}{at}{LOOPBACK}:{self._listener.getsockname()[1]}{path}"
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="tunnel", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._listener.close()  # only now, so that no other program can take the port while FFmpeg may use it
        self._camera.close()

    def _serve(self) -> None:
        """Any error ends FFmpeg's connection, and the stream then reports the fault."""
        with suppress(OSError):
            if decoder := self._accept():
                with decoder:
                    self._relay(decoder)

    def _accept(self) -> socket.socket | None:
        self._listener.settimeout(POLL_S)
        while not self._closing.is_set():
            with suppress(TimeoutError):
                return self._listener.accept()[0]
        return None

    def _relay(self, decoder: socket.socket) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(decoder, selectors.EVENT_READ, (decoder, self._camera))
            selector.register(self._camera, selectors.EVENT_READ, (self._camera, decoder))
            while not self._closing.is_set():
                for ready, _ in selector.select(POLL_S):
                    if not self._pass_on(*ready.data):
                        return

    def _pass_on(self, sender: socket.socket, receiver: socket.socket) -> bool:
        """Return whether the connection goes on."""
        sender.setblocking(False)  # what came may be only part of a record, or one that holds no data
        try:
            data = sender.recv(CHUNK_BYTES)
        except (ssl.SSLWantReadError, BlockingIOError):
            return True
        if sender is self._camera and data.startswith(REDIRECTION):
            self.fault = "the camera redirects its stream to another address: give that one as source"
        if receiver is self._camera and UDP_REQUEST in data:
            self.fault = "the camera will not send pictures over its TLS connection: allow RTP over TCP in its settings"
        if self.fault:
            return False
        receiver.settimeout(self._timeout_s)
        receiver.sendall(data)
        return bool(data)


def _connect(settings: CameraSettings, timeout_s: float) -> ssl.SSLSocket:
    if settings.fingerprint:
        camera = _shake_hands(settings, _unverifying_context(), timeout_s)
        if (shown := _fingerprint(camera)) != settings.fingerprint:
            camera.close()
            raise CameraFault(
                "the camera's certificate is not the one that [camera] fingerprint names. "
                f'If you have changed it, set fingerprint = "{shown}"'
            )
        return camera
    try:
        return _shake_hands(settings, verifying_context(settings.ca_file), timeout_s)
    except FootfallError as error:
        raise CameraFault(str(error)) from None
    except ssl.SSLCertVerificationError as error:
        with _shake_hands(settings, _unverifying_context(), timeout_s) as camera:
            raise CameraFault(
                f"the camera's certificate was not accepted, because {explain_rejection(error)}. "
                f'To trust just this certificate, set fingerprint = "{_fingerprint(camera)}" under [camera]'
            ) from None


def _shake_hands(settings: CameraSettings, context: ssl.SSLContext, timeout_s: float) -> ssl.SSLSocket:
    try:
        parts = urlsplit(settings.source)
        with socket.create_connection((parts.hostname or "", parts.port or RTSPS_PORT), timeout_s) as link:
            return context.wrap_socket(link, server_hostname=parts.hostname)
    except ssl.SSLCertVerificationError:
        raise
    except ssl.SSLError:
        raise CameraFault("the camera does not speak TLS 1.2 or later there: check the port in source") from None
    except (OSError, ValueError):
        raise CameraFault("cannot reach the RTSP stream: check that the camera is on, and its address") from None


def _unverifying_context() -> ssl.SSLContext:
    """The handshake still proves that the camera holds the key of the certificate that it shows."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _fingerprint(camera: ssl.SSLSocket) -> str:
    return hashlib.sha256(camera.getpeercert(binary_form=True) or b"").digest().hex(":").upper()
