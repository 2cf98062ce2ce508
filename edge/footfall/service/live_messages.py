"""Makes the `crossings` and `tracks` messages. Paths are simplified on the writer's thread, to spare the frame loop."""

import secrets
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import msgspec
import numpy as np

from footfall.base.moment import Moment
from footfall.link.messages import LiveCrossing, Track, timestamp
from footfall.link.paths import PathCollector
from footfall.link.uplink import Uplink
from footfall.pipeline import Outcome
from footfall.site import Site

MOST_WAITING_FRAMES = 4000


class LiveMessages:
    """The frame loop calls `start_run` and `add`, and the background writer uses the rest."""

    def __init__(self, site: Site, uplink: Uplink | None) -> None:
        self._device, self._uplink = site.device, uplink
        self._crossings = uplink.crossings if uplink and site.mqtt and site.mqtt.crossings else None
        self._tracks = uplink.tracks if uplink and site.mqtt and site.mqtt.tracks else None
        self._waiting: deque[tuple[str, Outcome]] = deque(maxlen=MOST_WAITING_FRAMES)  # each with its run
        self._run = self._collected_run = ""
        self._paths = PathCollector()

    def start_run(self) -> None:
        """Each pipeline gets a random name, because its track ids start again from 1."""
        self._run = secrets.token_hex(4)

    def add(self, outcome: Outcome, clock: Callable[[], Moment]) -> None:
        if self._crossings is not None and outcome.crossings:
            now = clock()
            self._crossings.extend(
                LiveCrossing(
                    device=self._device.id,
                    line=crossing.line,
                    direction=crossing.direction,
                    time=timestamp(now.at(crossing.time_s).wall_s),
                    clock_synced=now.synced,
                    run=self._run,
                    track=crossing.track,
                )
                for crossing in outcome.crossings
            )
        if self._tracks is not None and (len(outcome.points) or outcome.finished):
            self._waiting.append((self._run, outcome))

    def send_finished_tracks(self, now: Moment) -> None:
        while self._tracks is not None and self._waiting:
            run, outcomes = self._waiting[0][0], []
            if run != self._collected_run:
                self._collected_run, self._paths = run, PathCollector()
            while self._waiting and self._waiting[0][0] == run:
                outcomes.append(self._waiting.popleft()[1])
            self._paths.add(np.concatenate([outcome.points for outcome in outcomes]))
            for track, path in self._paths.finish(track for outcome in outcomes for track in outcome.finished):
                self._tracks.append(self._track_message(run, track, path.tolist(), now))

    def undeliverable_tracks(self) -> deque[Track]:
        """The queue of tracks if the link is down, and otherwise an empty one."""
        uplink = self._uplink
        return uplink.tracks if uplink and uplink.fault and not uplink.connected else deque()

    def take_undeliverable_tracks(self) -> list[bytes]:
        queue, tracks = self.undeliverable_tracks(), []
        with suppress(IndexError):  # the link's thread may take from the queue too
            while True:
                tracks.append(msgspec.json.encode(queue.popleft()))
        return tracks

    def _track_message(self, run: str, track: int, path: list[list[float]], now: Moment) -> Track:
        start_s, end_s = path[0][0], path[-1][0]
        return Track(
            device=self._device.id,
            site=self._device.site,
            run=run,
            id=int(track),
            start=timestamp(now.at(start_s).wall_s),
            end=timestamp(now.at(end_s).wall_s),
            clock_synced=now.synced,
            path=[(round(time_s - start_s, 2), round(x, 3), round(y, 3)) for time_s, x, y in path],
        )
