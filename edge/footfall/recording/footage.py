"""`footfall record`: footage for tuning, as the detector sees it. Nothing else writes a picture on the device."""

import shutil
import signal
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from footfall.base.durable import replacing
from footfall.base.errors import FootfallError
from footfall.camera import EndOfVideo, Source, open_source
from footfall.camera.scaling import to_bgr
from footfall.camera.video import TURNED_COMMENT
from footfall.camera.writer import CODECS, VideoWriter
from footfall.site import Site
from footfall.storage.folder_lock import service_is_running

MOST_MISSED_READS = 15  # each waits about a second
SETTLING_S = 2.0  # a camera's first frames are dark
LEAST_FREE_BYTES = 200_000_000  # left for the counts


def record_site(site: Site, target: Path, length_s: float) -> str:
    """Returns what to tell the operator."""
    if site.camera.kind in ("picamera", "usb") and service_is_running(site.device.state_dir):
        raise FootfallError("the service holds the camera: `sudo systemctl stop footfall`, record, and start it again")
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    with open_source(site.camera) as source:
        recorded_s, cause = record(source, target, length_s, site.camera.fps, stop, site.camera.rotate)
    return f"Recorded {recorded_s:.0f} s in {target}" + (f", and no more, since {cause}." if cause else ".")


def record(
    source: Source, target: Path, length_s: float, fps: float, stop: threading.Event, rotate: int = 0
) -> tuple[float, str]:
    """Returns the seconds recorded, and why they are fewer than was asked, if they are.

    Frames are dropped or repeated to keep `fps`, so that time in the file is time in the street. The file says
    that the source turned them by `rotate` degrees, so that a count with the same site file does not turn them again.
    """
    if target.suffix.lower() not in CODECS:
        raise FootfallError(f"{target} must end in {' or '.join(CODECS)}")
    if target.exists():
        raise FootfallError(f"{target} already exists")
    writer, written, missed, start_s, cause = None, 0, 0, None, ""
    comment = TURNED_COMMENT.format(rotate) if rotate else ""
    with replacing(target, 0o600) as draft:
        with ExitStack() as closing, suppress(EndOfVideo):
            while written < length_s * fps and not (cause := _reason_to_stop(source, missed, draft, stop)):
                frame = source.read()
                missed = 0 if frame else missed + 1
                if frame is None:
                    continue
                start_s = frame.time_s + SETTLING_S * source.live if start_s is None else start_s
                writer = writer or closing.enter_context(VideoWriter(draft, fps, frame.size, comment))
                while written < min(round((frame.time_s - start_s) * fps) + 1, length_s * fps):
                    writer.write(to_bgr(frame))
                    written += 1
        if not written:
            raise FootfallError(f"nothing was recorded: {cause}")
    return written / fps, cause or ("the video ended" if written < length_s * fps else "")


def _reason_to_stop(source: Source, missed: int, draft: Path, stop: threading.Event) -> str:
    if missed >= MOST_MISSED_READS:
        return f"no picture came ({source.fault or 'check source'})"
    if shutil.disk_usage(draft).free < LEAST_FREE_BYTES:
        return "the disk is nearly full"
    return "it was stopped" if stop.is_set() else ""
