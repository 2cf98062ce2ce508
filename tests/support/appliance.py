"""The real service behind a camera and a pipeline that follow a script, so that the right counts are known exactly.

As a program: appliance.py SITE_FILE CROSSINGS_FILE CROSSINGS_PER_S [FRAMES_BEFORE_HANGING]
"""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from footfall.base.frame import Frame
from footfall.base.moment import Moment
from footfall.camera import EndOfVideo, Source
from footfall.counting.activity import Activity
from footfall.counting.crossings import Crossing
from footfall.device.clock import SystemClock
from footfall.device.systemd import Supervisor
from footfall.link.messages import Status
from footfall.pipeline import Outcome
from footfall.service import control
from footfall.service.run import serve
from footfall.service.wiring import Service
from footfall.site import load_site
from footfall.site.geometry import Person
from footfall.tracking.paths import FRACTION_POINT

FOOTFALL = Path(sys.executable).with_name("footfall")
DEVICE = "pole-7"
NOON_S = 1_803_902_400.0  # 2027-03-01T12:00:00Z
CHROMA = np.full((2, 240, 320), 128, np.uint8)
LEARNED = [Person(0.2, 0.3, 0.1), Person(0.8, 0.3, 0.1), Person(0.5, 0.9, 0.25)]
WALKS = {  # eight seconds along a curve, as the pipeline's points
    direction: np.array(
        [
            (0, 0, 8 * (t - 1), left, top, 0.1, 0.2, left + 0.05, top + 0.2)
            for t in np.linspace(0, 1, 40)
            for left, top in [(0.9 * abs(start - t), 0.5 + 0.1 * np.sin(5 * t))]
        ],
        FRACTION_POINT,
    )
    for direction, start in (("in", 0), ("out", 1))
}


def town(seed=0, width=640, height=480):
    """A picture with walls, windows and kerbs."""
    rng = np.random.default_rng(seed)
    picture = np.full((height, width), 120, np.uint8)
    for _ in range(width * height // 4000):
        box = (rng.uniform(0, (width, height)).tolist(), rng.uniform(10, 120, 2).tolist(), rng.uniform(0, 180))
        cv2.fillConvexPoly(picture, cv2.boxPoints(box).astype(np.int32), int(rng.integers(30, 220)))
    return picture


TOWN = town()


def write_site(folder, url=None, *, interval_s=1, mqtt="", more="", state="state", source="picamera"):
    path = folder / "site.toml"
    text = f'[device]\nid = "{DEVICE}"\nstate_dir = "{state}"\n[counts]\ninterval_s = {interval_s}\n'
    text += f'[camera]\nsource = "{source}"\n{more}\n'
    path.write_text(text + (f'[mqtt]\nurl = "{url}"\n{mqtt}\n' if url else ""))
    return path


class ScriptedPipeline:
    """Replaces the pipeline. `directions(time_s)` says who crosses in each frame."""

    def __init__(self, directions):
        self.in_view, self.doubt = 0, None
        self.started_with, self.remembered = [], []
        self._directions = directions
        self._tracks = 0

    def __call__(self, _size, learned):
        self.started_with.append(list(learned))
        return self

    def step(self, frame):
        crossings, points = [], [np.empty(0, FRACTION_POINT)]
        for direction in self._directions(frame.time_s):
            self._tracks += 1
            self.in_view = 1
            crossings.append(Crossing("middle", direction, frame.time_s, self._tracks))
            points.append(walk := WALKS[direction].copy())
            walk["track"], walk["time_s"] = self._tracks, walk["time_s"] + frame.time_s
        return Outcome(np.concatenate(points), crossings, [crossing.track for crossing in crossings])

    def finish(self):
        return Outcome(np.empty(0, FRACTION_POINT), [], [])

    def take_activity(self):
        return Activity()

    def occupancy(self):
        return {}

    def remember_fixtures(self, fixtures):
        self.remembered = list(fixtures)

    def fixtures(self):
        return self.remembered

    def learned_people(self):
        return LEARNED if self._tracks else []


class BusyScriptedPipeline(ScriptedPipeline):
    """Someone is always walking, so every record has a speed, as on a busy street."""

    def take_activity(self):
        return Activity(walked_mm=2630, walking_ms=2010)


class HoldingPipeline(ScriptedPipeline):
    """Reports each crossing 6 s late, or when the tracks are ended, as the pipeline does while a class is unclear."""

    def __init__(self, directions):
        super().__init__(directions)
        self._held = []

    def step(self, frame):
        self._held += super().step(frame).crossings
        return self._release(frame.time_s - 6)

    def finish(self):
        return self._release(np.inf)

    def _release(self, until_s):
        due = [crossing for crossing in self._held if crossing.time_s <= until_s]
        self._held = self._held[len(due) :]
        return Outcome(np.empty(0, FRACTION_POINT), due, [crossing.track for crossing in due])


class Day(Source):
    """A live camera and its board's clock, in simulated time. `script(day)` yields pictures, or None."""

    live = True
    fps = 4

    def __init__(self, script, *, wall_s=NOON_S, synced=True, boot="first"):
        self.time_s, self.offset_s, self.synced, self._boot = 0.0, wall_s, synced, boot
        self._pictures = script(self)

    def showing(self, seconds, picture=TOWN):
        return [picture] * round(seconds * self.fps)

    def now(self):
        return Moment(self.time_s + self.offset_s, self.synced, self._boot, self.time_s)

    def read(self):
        picture = next(self._pictures, EndOfVideo)
        if picture is EndOfVideo:
            self.fault = None
            raise EndOfVideo
        time_s, self.time_s = self.time_s, self.time_s + 1 / self.fps
        self.fault = "unplugged" if picture is None else None
        return None if picture is None else Frame(picture, CHROMA, time_s)

    def close(self):
        pass


def every(period_s):
    """Someone goes in half a second into each period."""
    return ScriptedPipeline(lambda time_s: ["in"] * (time_s % period_s == 0.5))


def live_through(site_file, day, pipeline=None):
    serve(load_site(site_file), day, "scripted", pipeline or ScriptedPipeline(lambda _: []), Supervisor(), day)


@contextmanager
def open_service(folder, url, mqtt="", more="", interval_s=1):
    """A service with no frame loop, whose recorder the test drives."""
    day = Day(lasting(0), boot="second")
    site = load_site(write_site(folder, url, interval_s=interval_s, mqtt=mqtt, more=more))
    with Service(site, day, "model", day) as service:
        yield service


def pass_time(service, seconds):
    """Someone goes in, and then this much time passes."""
    recorder = service.recorder
    recorder.advance(recorder.time_s, True, [Crossing("middle", "in", recorder.time_s, 1)])
    recorder.advance(recorder.time_s + seconds, True)


def wait_for_writer(folder):
    """Return once the background writer has had a whole turn."""
    for _ in range(2):
        control.ask(folder / "state", control.GetStatus(), Status)


def lasting(seconds):
    return lambda day: iter(day.showing(seconds))


class SyncedClock(SystemClock):
    """The machine's clock, whether or not the machine has a time server."""

    def now(self):
        return replace(super().now(), synced=True)


class LoggingCamera(Source):
    """Runs in real time, and logs each crossing: `i` or `o` before the service sees it, and a dot once it has."""

    live = True
    fps = 30

    def __init__(self, crossings_file, per_s, frames=-1):
        self._crossings_file = os.open(crossings_file, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._per_s, self._frames = per_s, frames
        self._pending = False

    def directions(self, _time_s):
        if random.random() >= self._per_s / self.fps:
            return []
        direction = random.choice(["in", "in", "out"])
        os.write(self._crossings_file, direction[0].encode())
        self._pending = True
        return [direction]

    def read(self):
        if self._pending:
            os.write(self._crossings_file, b".")
            self._pending = False
        if self._frames == 0:
            threading.Event().wait()
        self._frames -= 1
        time.sleep(1 / self.fps)
        return Frame(TOWN, CHROMA, time.monotonic())

    def close(self):
        pass


class Appliance:
    """Runs this file as a process."""

    def __init__(self, site_file, env=None):
        self._site_file = site_file
        self._crossings_file = site_file.with_name("crossings")
        self._crossings_file.touch()
        self._env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", **(env or {})}
        self.log = site_file.with_name("log")
        self.process = None

    def start(self, per_s=10, frames=-1):
        with self.log.open("a") as log:
            command = [sys.executable, "-m", __name__, self._site_file, self._crossings_file, str(per_s), str(frames)]
            self.process = subprocess.Popen(command, stderr=log, env=self._env, cwd=Path(__file__).parents[1])

    def counted(self):
        marks = self._crossings_file.read_text()
        return marks.count("i"), marks.count("o")

    def kill(self):
        """Kill it at any instant, except while the crossings file cannot say whether a crossing was counted."""
        while True:
            assert self.process.poll() is None, self.log.read_text()
            self.process.send_signal(signal.SIGSTOP)
            os.waitpid(self.process.pid, os.WUNTRACED)
            if not self._crossings_file.read_text().endswith(("i", "o")):
                break
            self.process.send_signal(signal.SIGCONT)
            time.sleep(0.001)
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait() == 0, self.log.read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.kill()
            self.process.wait()


@contextmanager
def running(*command, **options):
    """A process that does not outlive the test."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


if __name__ == "__main__":
    supervisor = Supervisor()
    signal.signal(signal.SIGTERM, lambda *_: supervisor.stop())
    camera = LoggingCamera(sys.argv[2], float(sys.argv[3]), *map(int, sys.argv[4:]))
    pipeline = BusyScriptedPipeline(camera.directions)
    serve(load_site(Path(sys.argv[1])), camera, "scripted", pipeline, supervisor, SyncedClock())
