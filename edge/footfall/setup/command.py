"""What `footfall setup` does, in order."""

import logging
import secrets
import signal
import socket
import threading
import time
from contextlib import closing, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple

import segno
from msgspec.structs import replace
from waitress.server import create_server

from footfall.base.errors import FootfallError
from footfall.camera.correction import correction_for
from footfall.camera.video import Video
from footfall.frame_loop import load_kernels
from footfall.model.bundle import load_model
from footfall.recording.progress import waiting
from footfall.setup.geometry_stores import SiteFileStore, StateFolderStore
from footfall.setup.local import LocalFeed
from footfall.setup.preview_state import Feed, PreviewState
from footfall.setup.remote import ServiceFeed
from footfall.setup.web import make_app
from footfall.site import LARGEST_FILE_KB, load_site
from footfall.storage.folder_lock import service_is_running

REFRESH_S = 0.08
MOST_CONNECTIONS = 40

Address = IPv4Address | IPv6Address


class VideoOptions(NamedTuple):
    rotate: int | None = None
    aspect: str | None = None
    fps: float | None = None


def set_up(video: Path | None, site_file: Path, host: str, port: int, idle_s: float, options: VideoOptions) -> None:
    """Serve the page until it has been idle that long, or a signal comes."""
    try:
        address = ip_address(host)
    except ValueError:
        raise FootfallError("--host must be one of this computer's IP addresses, or 0.0.0.0 for all") from None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        _listen(address, port) as listener,
        closing(_open(video, site_file, options)) as feed,
    ):
        preview, token, used_s = PreviewState(feed), secrets.token_urlsafe(16), time.monotonic()

        def keep_awake() -> None:
            nonlocal used_s
            used_s = time.monotonic()

        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
        server = create_server(
            make_app(feed, preview, token, keep_awake),
            sockets=[listener],
            connection_limit=MOST_CONNECTIONS,
            max_request_body_size=LARGEST_FILE_KB * 1024,
        )
        threading.Thread(target=server.run, name="web", daemon=True).start()
        _print_address(address, listener.getsockname()[1], token, idle_s)
        while time.monotonic() < used_s + idle_s:
            preview.refresh()
            time.sleep(REFRESH_S)
        print("Stopped, since nobody has used the page for a while.")


def _listen(address: Address, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (str(address), port), family=socket.AF_INET if address.version == 4 else socket.AF_INET6
        )
    except OSError as error:
        raise FootfallError(f"cannot listen: {error.strerror}. Try another --port or --host.") from None


def _open(video: Path | None, site_file: Path, options: VideoOptions) -> Feed:
    if video:
        Video(video).close()
    elif options != VideoOptions():
        raise FootfallError("--fps, --rotate and --aspect are for a recording: for a camera, set them under [camera]")
    site = load_site(site_file if site_file.exists() or not video else None)
    if video:
        site = replace(site, camera=replace(site.camera, source=str(video.absolute())))
    elif service_is_running(site.device.state_dir):
        return ServiceFeed(site.device.state_dir, site_file)
    model = load_model(site.model.path)
    correction = correction_for(site.camera, *options)
    # The geometry is in the corrected picture, so the correction is saved with it.
    camera = {key: value for key in ("rotate", "aspect") if (value := getattr(options, key)) is not None}
    store = SiteFileStore(site_file, model, camera) if site.camera.file else StateFolderStore(site, model)
    with waiting("Loading the detector, and looking at the street."):
        load_kernels(model)
        return LocalFeed(site, store, correction)


def _print_address(address: Address, port: int, token: str, idle_s: float) -> None:
    """The token is after the #, which a browser does not send."""
    name = f"[{address}]" if address.version == 6 else str(address)
    name = f"{socket.gethostname().partition('.')[0]}.local" if address.is_unspecified else name
    url = f"http://{name}:{port}/#{token}"
    segno.make_qr(url).terminal(compact=True, border=2)
    print(f"Open {url}")
    if address.is_loopback:
        print(f"From another computer, forward the port first: ssh -L {port}:{name}:{port} USER@{socket.gethostname()}")
    else:
        print("The page is not encrypted, so others on this network could see the pictures.")
    print(f"It stops after {idle_s / 60:g} idle minutes, or with Ctrl-C.", flush=True)
