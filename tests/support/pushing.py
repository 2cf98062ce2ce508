"""Keys, orders, and the real service and pipeline on a drawn street that goes on until it is told to stop."""

import base64
import itertools
import threading
import time
from contextlib import contextmanager
from functools import cache

import msgspec
from nacl.signing import SigningKey

from footfall.base.frame import Size
from footfall.base.worker import Worker
from footfall.camera.scaling import Scaler
from footfall.device.systemd import Supervisor
from footfall.link.envelope import Order, sign
from footfall.model.bundle import load_model
from footfall.pipeline import Pipeline
from footfall.service.run import serve
from footfall.site import load_site
from footfall.site.geometry import Geometry, Line
from footfall.warm_up import warm_up
from support.appliance import DEVICE, Day, write_site
from support.walkers import FPS, Walker, street_pictures

KEY, SPARE, STRANGER = (SigningKey(bytes([n]) * 32) for n in range(3))
SIZE = Size(320, 240)
MIDDLE, LEFT = Line("middle", (0.5, 0), (0.5, 1)), Line("left", (0.35, 0), (0.35, 1))
PASS_FRAMES, PAUSE_FRAMES = 40, 60  # long enough that the next walker is not taken for the last


def trusting(*keys, people=3):
    public = [base64.b64encode(bytes(key.verify_key)).decode() for key in keys]
    return f"[updates]\npublic_keys = {public}\nshadow_people = {people}\n"


def signed(body, counter=1, *, kind="model", device=DEVICE, key=KEY, **more):
    return sign(Order(device, kind, counter, **more), body, key)


def layout(*lines):
    return msgspec.json.encode(Geometry(lines=lines))


@cache
def passing():
    """The frames in which one person walks in from the left, and an empty one."""
    pictures = street_pictures([Walker(-0.1, 1.1, 0.85, 0.5, (40, 40, 160))], PASS_FRAMES, SIZE)
    frames = [Scaler(SIZE).from_bgr(bgr, 0) for bgr in (*pictures, *street_pictures([], 1, SIZE))]
    return frames[:-1], frames[-1]


def street_frames(busy):
    """For as long as `busy()` is true, people walk by one at a time."""
    walk, empty = passing()
    times_s = (number / FPS for number in itertools.count())
    while True:
        yield from (frame._replace(time_s=next(times_s)) for frame in [empty] * PAUSE_FRAMES + walk * busy())


class Street(Day):
    def __init__(self):
        super().__init__(lambda _: None, wall_s=time.time())
        self.busy, self.walkers = False, 0
        self.supervisor, self.closing = Supervisor(), threading.Event()
        self._frames = street_frames(self._send_someone)

    def _send_someone(self):
        if self.closing.is_set():
            self.supervisor.stop()
        busy = self.busy and not self.closing.is_set()
        self.walkers += busy
        return busy

    def read(self):
        time.sleep(0.001)
        frame = next(self._frames)
        self.time_s = frame.time_s
        return frame


@contextmanager
def device_running(folder, url, settings=None, device=DEVICE):
    folder.mkdir(exist_ok=True)
    path = write_site(folder, url, interval_s=10, more=settings or trusting(KEY))
    path.write_text(path.read_text().replace(DEVICE, device))
    site, model, street = load_site(path), load_model(), Street()
    warm_up(model)

    def new_pipeline(size, learned):
        return Pipeline(model, size, site.lines, learned=learned)

    service = Worker("service", lambda: serve(site, street, model.name, new_pipeline, street.supervisor, street))
    try:
        yield street
    finally:
        street.closing.set()
        service.join()
        service.check()
