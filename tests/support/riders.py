"""A pipeline that follows a script, in which one person walks, one rides, and one mounts on the way."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from footfall.counting.activity import Activity
from footfall.counting.crossings import Crossing
from footfall.pipeline import Outcome
from footfall.tracking.paths import FRACTION_POINT
from footfall.vision.boxes import from_rectangles
from support.appliance import ScriptedPipeline

LENGTH_S = 6.0
WIDTH, HEIGHT = 0.08, 0.24


class Traveller(NamedTuple):
    """Goes across the picture in LENGTH_S. Places are fractions of the picture."""

    track: int
    from_x: float
    to_x: float
    y: float
    mounts_s: float

    def x(self, time_s):
        return self.from_x + (self.to_x - self.from_x) * time_s / LENGTH_S

    def box(self, time_s):
        return self.x(time_s) - WIDTH / 2, self.y - HEIGHT, WIDTH, HEIGHT

    @property
    def crosses_s(self):
        return LENGTH_S * (0.5 - self.from_x) / (self.to_x - self.from_x)


WALKER = Traveller(1, 0.3, 0.9, 0.95, mounts_s=np.inf)  # crosses in at 2 s
RIDER = Traveller(2, 0.9, 0.1, 0.65, mounts_s=0)  # crosses out at 3 s
MOUNTER = Traveller(3, 0.1, 0.7, 0.37, mounts_s=2)  # crosses in at 4 s


class RidersPipeline(ScriptedPipeline):
    """The three pass once, from the first frame. The counts are in doubt for as long as `doubt` is set."""

    def __init__(self, doubt=None, line="middle"):
        super().__init__(None)
        self.doubt, self.stage_s, self.search = doubt, {}, SimpleNamespace(perspective=None)
        self._line, self._present = line, [WALKER, RIDER, MOUNTER]
        self._frame, self._time_s, self._activity = -1, 0.0, Activity()

    def step(self, frame):
        before_s, self._time_s, self._frame, self._size = self._time_s, frame.time_s, self._frame + 1, frame.size
        if self.doubt:
            doubted_ms = {self.doubt: round(1000 * (frame.time_s - before_s))}
            self._activity = self._activity.plus(Activity(doubted_ms=doubted_ms))
        if frame.time_s >= LENGTH_S:
            return self.finish()
        (walked, walkers_crossed), (rode, riders_crossed) = (self._moves(before_s, riding) for riding in (False, True))
        return Outcome(walked, walkers_crossed, [], rode, riders_crossed)

    def finish(self):
        finished, self._present = [one.track for one in self._present], []
        return Outcome(np.empty(0, FRACTION_POINT), [], finished)

    def take_activity(self):
        activity, self._activity = self._activity, Activity()
        return activity

    def pedestrians(self):
        return self._boxes(riding=False)

    def cyclists(self):
        return self._boxes(riding=True)

    def _boxes(self, riding):
        boxes = [one.box(self._time_s) for one in self._those(riding)]
        return from_rectangles(np.reshape(boxes, (-1, 4)) * (self._size * 2))

    def redraw(self, geometry):
        pass

    def adopt(self, survey):
        pass

    def _those(self, riding):
        return [one for one in self._present if (self._time_s >= one.mounts_s) == riding]

    def _moves(self, before_s, riding):
        now_s, those = self._time_s, self._those(riding)
        points = [(one.track, self._frame, now_s, *one.box(now_s), one.x(now_s), one.y) for one in those]
        crossings = [
            Crossing(self._line, "in" if one.to_x > one.from_x else "out", one.crosses_s, one.track)
            for one in those
            if before_s < one.crosses_s <= now_s
        ]
        return np.array(points, FRACTION_POINT), crossings
