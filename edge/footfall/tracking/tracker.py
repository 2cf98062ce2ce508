"""The appearance model (Seitner 5): follows detections from frame to frame, and reports pedestrians' paths."""

import numpy as np

from footfall.base.arrays import Bools
from footfall.base.frame import Size
from footfall.kernels.jit import kernel
from footfall.tracking import life
from footfall.tracking.assignment import assign, following_costs, rejoining_costs
from footfall.tracking.paths import Paths, report
from footfall.tracking.pool import CYCLIST, ENDING, FREE, HISTORY, LOST, MOTOR, OBJECT, PERSON, Now, new_pool
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import BOX, Box, Boxes, Detections, set_box

RESTED_S = 5.0  # without a stride, after which someone is taken to be waiting
APPEARED_S = 2.0  # by then a walker has taken a stride
ON_FOOT, RIDING, WALKED_IN, APPEARED, WAITING = range(5)  # what `_people` may be asked for


class Tracker:
    def __init__(self, size: Size, tuning: Tuning = Tuning()) -> None:  # noqa: B008 (immutable)
        self._size, self._tuning = size, tuning
        self._pool = new_pool(tuning)
        self._now, self._last_id = Now(-1, 0.0, 0.0), 0

    def pedestrians(self) -> Boxes:
        """The boxes of everyone in view who is not known to ride."""
        return self._boxes_of(ON_FOOT)

    def cyclists(self) -> Boxes:
        return self._boxes_of(RIDING)

    def walked_in(self) -> Boxes:
        """The boxes of those who walked to where they are, even if they are hidden now."""
        return self._boxes_of(WALKED_IN)

    def appeared(self) -> Boxes:
        """The boxes of those who were never seen to walk."""
        return self._boxes_of(APPEARED)

    def waiting(self) -> Boxes:
        """The boxes of those who stay in one place, even if they are hidden now."""
        return self._boxes_of(WAITING)

    def forget_colours(self, relit: Bools) -> None:
        """The light has changed in these cells of the picture, so people there must be learned afresh."""
        boxes, (rows, columns) = self._pool.tracks["box"], relit.shape
        row = np.clip((boxes["y"] - boxes["height"] / 2) * rows / self._size.height, 0, rows - 1).astype(int)
        column = np.clip(boxes["x"] * columns / self._size.width, 0, columns - 1).astype(int)
        for field in ("has_colour", "has_hue"):
            self._pool.looks[field][relit[row, column]] = 0

    def expected(self, elapsed_s: float) -> Boxes:
        """Where each followed track will be in the next frame, if that is in the picture."""
        return _expected(self._pool.tracks, elapsed_s, self._size)

    def step(self, time_s: float, elapsed_s: float, detections: Detections, looks: np.ndarray) -> Paths:
        pool, tuning = self._pool, self._tuning
        now = self._now = Now(self._now.frame + 1, float(time_s), float(elapsed_s))
        pool.times_s[now.frame % HISTORY] = time_s
        detections = life.credited(detections, tuning.rider_credit)
        followed = life.predict(pool, now, self._size)
        matches = assign(following_costs(pool, now.frame, followed, detections, looks), tuning.most_cost)
        without_id = life.update(pool, now, followed, matches, detections, looks)
        if len(without_id):
            self._give_ids(without_id, time_s - tuning.id_delay_s)
        life.start_objects(pool, now, matches, detections, looks)
        return self._report()

    def finish(self) -> Paths:
        states, ids = self._pool.tracks["state"], self._pool.tracks["id"]
        self._give_ids(np.flatnonzero((states > OBJECT) & (ids == 0)), np.inf)
        states[:] = np.where(states > OBJECT, ENDING, FREE)
        return self._report()

    def _boxes_of(self, which: int) -> Boxes:
        return _people(self._pool.tracks, which, self._now.time_s)

    def _give_ids(self, slots: np.ndarray, confirmed_by_s: float) -> None:
        """Each pedestrian who has been watched long enough either rejoins a missing one, or gets a new id."""
        tracks = self._pool.tracks
        due = (tracks["confirmed_s"][slots] <= confirmed_by_s) | (tracks["state"][slots] != PERSON)
        if not due.any():
            return
        unseen = tracks["last_frame"] < self._now.frame
        missing = np.flatnonzero((tracks["state"] > OBJECT) & (tracks["id"] > 0) & unseen)
        matches = assign(rejoining_costs(self._pool, slots, missing), self._tuning.rejoin_cost)
        for slot, match in zip(slots[due], matches[due], strict=True):
            if match >= 0:
                life.rejoin(self._pool, slot, missing[match])
            else:
                self._last_id += 1
                tracks["id"][slot] = self._last_id

    def _report(self) -> Paths:
        return report(self._pool, self._now.frame, self._size.width)


@kernel
def _expected(tracks: np.ndarray, elapsed_s: float, size: Size) -> Boxes:
    boxes, count = np.empty(len(tracks), BOX), 0
    for track in tracks:
        if track.state in (OBJECT, PERSON):
            box, height = boxes[count], track.box.height
            set_box(box, Box(track.box.x + track.speed_x * elapsed_s, track.box.y + track.speed_y * elapsed_s, height))
            count += (
                -height / 8 < box.x < size.width + height / 8
                and 0 < box.y - height / 2 + height / 8 < size.height + height / 3
            )
    return boxes[:count]


@kernel
def _people(tracks: np.ndarray, which: int, time_s: float) -> Boxes:
    boxes, count = np.empty(len(tracks), BOX), 0
    for track in tracks:
        present = track.state == PERSON or (track.state == LOST and track.standing)
        if which == ON_FOOT:
            wanted = track.state == PERSON and track.kind != CYCLIST and track.kind != MOTOR
        elif which == RIDING:
            wanted = track.state == PERSON and track.kind == CYCLIST
        elif which == WALKED_IN:
            wanted = present and track.walked_s > -np.inf
        elif which == APPEARED:
            wanted = present and track.walked_s == -np.inf and time_s - track.confirmed_s > APPEARED_S
        else:
            wanted = present and time_s - track.walked_s > RESTED_S
        if wanted:
            boxes[count] = track.box
            count += 1
    return boxes[:count]
