"""The real service and the real collector as processes that start quickly, and a board whose time a test commands.

Every wait in the product is shortened, and nothing else is changed. Someone crosses in each second of a walk.
"""

import logging
import multiprocessing
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from footfall.base.frame import Frame
from footfall.base.moment import Moment
from footfall.camera import EndOfVideo, Source
from footfall.counting.crossings import Crossing
from footfall.device import board
from footfall.device.systemd import Supervisor
from footfall.link import connection, delivery, echo, uplink
from footfall.pipeline import Outcome
from footfall.service import background_writer
from footfall.service.wiring import Service
from footfall.site import load_site
from footfall.site.mqtt import MqttSettings
from footfall.tracking.paths import FRACTION_POINT
from footfall.updating import trial
from footfall.vision.boxes import DETECTION
from footfall_tools.fleet import collector
from footfall_tools.store import gaps
from support.appliance import CHROMA, TOWN, ScriptedPipeline
from support.brokers import PATIENCE_S

KINDS = (("people", "in"), ("people", "out"), ("cyclists", "in"), ("cyclists", "out"))
ORDER = (0, 1, 0, 2, 0, 3, 1)  # of the kinds, over and over

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    ["footfall.service.wiring", "footfall_tools.fleet.collector", "psycopg", "pytest", "sqlalchemy.dialects.sqlite"]
)


def first_crossings(count):
    """How many of a run's first crossings are of each kind."""
    return [sum(ORDER[number % len(ORDER)] == kind for number in range(count)) for kind in range(len(KINDS))]


class CommandedCamera(Source):
    """It is the board's clock too. `progress` has the crossings shown to the service, and those that it has taken."""

    live = True
    fps = 1

    def __init__(self, pipe, progress, start):
        self.service = None
        self._pipe, self._progress, self._now = pipe, progress, start
        self._frames = self._pictures()

    def now(self):
        return self._now

    def read(self):
        self._progress[1] = self._progress[0]
        if (frame := next(self._frames, None)) is None:
            raise EndOfVideo
        return frame

    def close(self):
        pass

    def _pictures(self):
        yield self._frame()
        while True:
            self._pipe.send(self._settle())
            match self._pipe.recv():
                case ("walk", seconds):
                    for _ in range(seconds):
                        self._progress[0] += 1
                        yield self._frame()
                case ("step", by_s, synced):
                    self._now = Moment(self._now.wall_s + by_s, synced, self._now.boot, self._now.monotonic_s)
                    yield self._frame()
                case ("stop",):
                    return

    def _frame(self):
        self._now = self._now.at(self._now.monotonic_s + 1)
        return Frame(TOWN, CHROMA, self._now.monotonic_s)

    def _settle(self):
        """Wait until all that was counted is on the card, and say how the service is."""
        journal = self.service.journal
        while journal.head.latest.serial < journal.latest.serial:
            time.sleep(0.002)
        self.service._writer.wait_for_turn()  # which may still be writing that head
        return {"epoch": journal.head.epoch, "damage": journal.set_aside, "unstored": journal.has_unstored}


class CountingPipeline(ScriptedPipeline):
    def __init__(self, progress):
        super().__init__(None)
        self._progress = progress

    def step(self, frame):
        shown, taken = self._progress
        kind, direction = KINDS[ORDER[taken % len(ORDER)]]
        crossings = [Crossing("middle", direction, frame.time_s, shown)] * (shown - taken)
        nowhere = np.empty(0, FRACTION_POINT)
        return Outcome(nowhere, crossings * (kind == "people"), [shown], nowhere, crossings * (kind == "cyclists"))

    def look_again(self, _classifiers):
        return np.empty(0, DETECTION)

    def use_model(self, _model):
        pass

    def redraw(self, _geometry):
        pass


def run_service(folder, pipe, progress, start):
    _log_to(folder / "log")
    os.environ["RUNTIME_DIRECTORY"], board.SERIAL = str(folder / "run"), folder / "serial"
    background_writer.TURN_S, background_writer.TIME_AT_RISK_S = 0.03, 0
    uplink.POLL_S, uplink.FIRST_RETRY_S, uplink.LONGEST_RETRY_S, uplink.STATUS_PERIOD_S = 0.02, 0.05, 0.3, 0.5
    uplink.GOODBYE_S = uplink.SYNC_WAIT_S = 0.2
    delivery.FIRST_PAUSE_S = delivery.LONGEST_PAUSE_S = echo.ECHO_WAIT_S = echo.RETRY_S = 0.2
    connection.CONNECT_TIMEOUT_S, connection.ANSWER_TIMEOUT_S = 0.5, 2
    trial.overlaps = lambda *_: np.empty((0, 0))  # the pipeline detects nothing, so no kernel need be loaded
    camera = CommandedCamera(pipe, progress, start)
    with Service(load_site(folder / "site.toml"), camera, "scripted", camera) as camera.service:
        camera.service.count(CountingPipeline(progress), Supervisor())


def run_collector(url, address, log):
    _log_to(log)
    gaps.SETTLE_S, gaps.FIRST_RETRY_S, gaps.LONGEST_RETRY_S = 0.05, 0.3, 1
    collector.POLL_S = collector.SWEEP_PERIOD_S = 0.05
    collector.RETRY_S = 0.1
    while True:  # as systemd does, if the broker is down at the start
        try:
            collector.Collector(MqttSettings(url), address, None, 30).run()
        except collector.LinkFault:
            time.sleep(collector.RETRY_S)


def _log_to(path):
    os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), 2)
    logging.basicConfig(level=logging.INFO)


class Process:
    def __init__(self, log, function, *arguments):
        self._log = log
        self._process = processes.Process(target=function, args=arguments, daemon=True)
        self._process.start()

    def check(self):
        assert self._process.is_alive(), self._log.read_text()[-3000:]

    def wait(self):
        self._process.join(PATIENCE_S)
        assert self._process.exitcode == 0, self._log.read_text()[-3000:]

    def kill(self):
        self._process.kill()
        self._process.join()

    @contextmanager
    def frozen(self):
        os.kill(self._process.pid, signal.SIGSTOP)
        tasks = Path(f"/proc/{self._process.pid}/task")
        while any(stat.read_text().rpartition(") ")[2][0] not in "TZ" for stat in tasks.glob("*/stat")):
            time.sleep(0.001)
        try:
            yield
        finally:
            os.kill(self._process.pid, signal.SIGCONT)
