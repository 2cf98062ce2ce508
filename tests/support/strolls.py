"""People who follow a script, as detections that go through the real tracker and counters."""

import numpy as np

from footfall.base.frame import Size
from footfall.counting.activity import Activity
from footfall.counting.counters import Counters
from footfall.tracking.appearance import no_looks
from footfall.tracking.tracker import Tracker
from support.boxes import as_detections

SIZE = Size(640, 480)
HEIGHT_PX, SURE = 80.0, 12.0


def stroll(*stops, unseen=(0, 0)):
    """Each stop is a time, and the x and y of the feet in pixels."""
    times, *place = np.array(stops, float).T

    def box_at(time_s):
        if times[0] <= time_s <= times[-1] and not unseen[0] < time_s < unseen[1]:
            return (*(np.interp(time_s, times, axis) for axis in place), HEIGHT_PX)

    return box_at


def count_strolls(geometry, people, seconds, *, fps=10, jitter_px=0.0, perspective=None, each_frame=None):
    """A person gives a box, and perhaps its shift. Returns the activity, and the occupancy at each second."""
    tracker, counters, rng = Tracker(SIZE), Counters((), SIZE), np.random.default_rng(5)
    counters.redraw(geometry)
    activity, occupancy = Activity(), []
    for frame in range(round(seconds * fps) + 1):
        time_s = frame / fps
        seen = as_detections((*box[:3], SURE, *box[3:]) for person in people if (box := person(time_s)))
        for axis, jitter in zip("xy", rng.uniform(-jitter_px, jitter_px, (len(seen), 2)).T, strict=True):
            seen[axis] += jitter
        counters.count(tracker.step(time_s, 1 / fps, seen, no_looks(len(seen))), time_s)
        if each_frame:
            each_frame(time_s, counters)
        if frame % fps == 0:
            activity = activity.plus(counters.take(perspective))
            occupancy.append(counters.zones.occupancy())
    counters.count(tracker.finish(), time_s)
    counters.zones.finish()
    return activity.plus(counters.take(perspective)), occupancy
