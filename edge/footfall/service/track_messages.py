"""From the pipeline's points to `tracks` messages, away from the frame loop."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.counting.intervals import Moment
from footfall.link.messages import Track, timestamp
from footfall.link.paths import Paths
from footfall.site.device import DeviceSettings

MOST_WAITING = 4000  # frames


class Sighting(NamedTuple):
    run: str
    points: Doubles
    finished: Sequence[int]


class TrackWriter:
    def __init__(self, device: DeviceSettings) -> None:
        self.sightings: deque[Sighting] = deque(maxlen=MOST_WAITING)
        self._device = device
        self._run = ""
        self._paths = Paths()

    def finished(self, clock: Moment) -> Iterator[Track]:
        """The tracks that ended in the sightings so far."""
        while self.sightings:
            if self.sightings[0].run != self._run:
                self._run, self._paths = self.sightings[0].run, Paths()
            batch = []
            while self.sightings and self.sightings[0].run == self._run:
                batch.append(self.sightings.popleft())
            self._paths.add(np.concatenate([sighting.points for sighting in batch]))
            for track, path in self._paths.finish(track for sighting in batch for track in sighting.finished):
                yield self._message(track, path.tolist(), clock)

    def _message(self, track: int, path: list[list[float]], clock: Moment) -> Track:
        start_s, end_s = path[0][0], path[-1][0]
        return Track(
            device=self._device.id,
            site=self._device.site,
            run=self._run,
            id=int(track),
            start=timestamp(clock.at(start_s).wall_s),
            end=timestamp(clock.at(end_s).wall_s),
            clock_synced=clock.synced,
            path=[(round(time_s - start_s, 2), round(x, 3), round(y, 3)) for time_s, x, y in path],
        )
