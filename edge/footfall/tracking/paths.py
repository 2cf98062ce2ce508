"""Turns a track's sightings into a path: gaps are filled, jitter is smoothed, and its past is post-labelled.

Post-labelling (Seitner 5.2) reports a pedestrian from their first frame, when they were still an unconfirmed object.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footfall.base.arrays import Doubles, Record
from footfall.kernels.jit import inlined, kernel
from footfall.tracking.pool import ENDING, FREE, HISTORY, MOTOR, OBJECT, PEDESTRIAN, PERSON, UNDECIDED, Pool
from footfall.tracking.travel import decide
from footfall.vision.boxes import ASPECT, BOX, Box, Boxes, set_box

# One track in one frame. Frames count from 0. In both forms `x` and `y` are where the person stands, which from above
# is not the bottom of their box. The second form is in fractions of the picture.
_WHO_AND_WHEN = [("track", np.int64), ("frame", np.int64), ("time_s", np.float64)]
POINT = np.dtype([*_WHO_AND_WHEN, *BOX.descr, ("box_x", np.float64), ("box_y", np.float64)])
FRACTION_POINT = np.dtype(
    [*_WHO_AND_WHEN, *((side, np.float64) for side in ("left", "top", "width", "height", "x", "y"))]
)
Points = NDArray[np.void]


class Paths(NamedTuple):
    points: Points  # of POINT
    ended: np.ndarray  # ids
    riding: np.ndarray = np.empty(0, np.int64)  # the ids of those who are not on foot; a motor vehicle has no points
    pending_s: float = np.inf  # the earliest time of which a confirmed person's points are still to come


REACH = 2.0  # of the smoothing, in multiples of its width
MOST_NEIGHBOURS = 48  # frames on each side; a limit only above 60 frames a second
SPEED_DAMPING = 1e-4  # in squared seconds; it gives a single sighting no speed, and more would slow short paths
LEAST_HEIGHT_PX = 1.0  # a fitted line could otherwise reach zero
MOST_HELD_FRAMES = HISTORY // 2  # a point this old is reported without waiting, before it leaves the ring
EDGE_SPEED_S = 0.4  # over which the speed at a path's end is measured; longer is steadier, and misses a last turn
NEAR_EDGE = 0.3  # in heights; someone who vanishes farther from the edge is taken to have gone through a door
LONGEST_EXTENSION = 2  # in multiples of `edge_s`; it only stops an extension that fails to reach the edge


@inlined
def _plus(total: Box, weight: float, box: Record) -> Box:
    return Box(total.x + weight * box.x, total.y + weight * box.y, total.height + weight * box.height)


@inlined
def fill_gap(history: Boxes, times_s: Doubles, first: int, last: int) -> None:
    """Interpolate the boxes between two frames."""
    span_s = times_s[last % HISTORY] - times_s[first % HISTORY]
    for frame in range(first + 1, last):
        share = (times_s[frame % HISTORY] - times_s[first % HISTORY]) / span_s if span_s > 0 else 0.5
        earlier, later, filled = history[first % HISTORY], history[last % HISTORY], history[frame % HISTORY]
        set_box(filled, _plus(_plus(Box(0.0, 0.0, 0.0), 1 - share, earlier), share, later))
        filled.shift_x = earlier.shift_x + share * (later.shift_x - earlier.shift_x)
        filled.shift_y = earlier.shift_y + share * (later.shift_y - earlier.shift_y)


@inlined
def _solve_line(total: float, timed: float, weights: float, moment: float, squares: float) -> tuple[float, float]:
    """The value and the slope of a weighted least-squares line, from its sums."""
    slope = (timed - moment * total / weights) / (squares - moment**2 / weights + SPEED_DAMPING)
    return (total - slope * moment) / weights, slope


@kernel
def line_at(history: Boxes, times_s: Doubles, track: Record, frame: int, width_s: float) -> tuple[Box, Box]:
    """A track's box at a frame, and its change in a second, from a straight line through the boxes around it.

    Unlike a mean, a line does not shorten a path at its ends.
    """
    weights = moment = squares = 0.0
    total = timed = Box(0.0, 0.0, 0.0)
    first, last = max(track.first_frame, frame - MOST_NEIGHBOURS), min(track.last_frame, frame + MOST_NEIGHBOURS)
    for other in range(first, last + 1):
        offset_s, box = times_s[other % HISTORY] - times_s[frame % HISTORY], history[other % HISTORY]
        if abs(offset_s) < REACH * width_s:
            weight = (1 - (offset_s / (REACH * width_s)) ** 2) ** 2
            weights, moment, squares = weights + weight, moment + weight * offset_s, squares + weight * offset_s**2
            total, timed = _plus(total, weight, box), _plus(timed, weight * offset_s, box)
    x, speed_x = _solve_line(total.x, timed.x, weights, moment, squares)
    y, speed_y = _solve_line(total.y, timed.y, weights, moment, squares)
    height, growth = _solve_line(total.height, timed.height, weights, moment, squares)
    return Box(x, y, max(height, LEAST_HEIGHT_PX)), Box(speed_x, speed_y, growth)


@kernel
def _carry_to_edge(pool: Pool, slot: int, step: int, limit: int, width_px: int, within_s: float) -> int:
    """Extend a path, forwards or backwards, to a side of the picture that it nearly reaches. Returns its new end.

    Nobody is detected while mostly outside, so a line near the edge would otherwise never be crossed.
    """
    track, history, times_s = pool.tracks[slot], pool.history[slot], pool.times_s
    end = track.last_frame if step > 0 else track.first_frame
    box, speed = line_at(history, times_s, track, end, EDGE_SPEED_S)
    reached = box.x + step * speed.x * within_s
    if 0 < reached < width_px or not 0 < min(box.x, width_px - box.x) < NEAR_EDGE * box.height:
        return end
    frame, x, end_s, longest_s = end, box.x, times_s[end % HISTORY], LONGEST_EXTENSION * within_s
    while frame != limit and 0 < x < width_px and abs(times_s[(frame + step) % HISTORY] - end_s) < longest_s:
        frame += step
        x = box.x + speed.x * (times_s[frame % HISTORY] - end_s)
        history[frame % HISTORY] = history[end % HISTORY]
        set_box(history[frame % HISTORY], Box(x, box.y, box.height))
    return frame


@kernel
def report(pool: Pool, frame: int, width_px: int) -> Paths:
    """The points that no later sighting can change. The slots of ended tracks are freed."""
    tracks, history, times_s, tuning = pool.tracks, pool.history, pool.times_s, pool.tuning[0]
    oldest, room, pending_s = max(frame - HISTORY + 1, 0), 0, np.inf
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track.state > OBJECT and track.id:
            decide(track, times_s[frame % HISTORY], frame - track.first_frame >= MOST_HELD_FRAMES, tuning)
        if track.state > OBJECT and track.kind != UNDECIDED:
            if track.next_frame < 0:
                track.first_frame = track.next_frame = _carry_to_edge(pool, slot, -1, oldest, width_px, tuning.edge_s)
            if track.state == ENDING:
                track.last_frame = _carry_to_edge(pool, slot, 1, frame, width_px, tuning.edge_s)
            room += track.last_frame + 1 - track.next_frame
        elif track.state > OBJECT:
            pending_s = min(pending_s, times_s[track.first_frame % HISTORY])
    points, ended, riding = np.empty(room, POINT), np.empty(len(tracks), np.int64), np.empty(len(tracks), np.int64)
    count = endings = riders = 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track.state <= OBJECT or track.kind == UNDECIDED:
            continue
        if track.kind != PEDESTRIAN:
            riding[riders], riders = track.id, riders + 1
        for number in range(max(track.next_frame, oldest), track.last_frame + 1):
            time_s = times_s[number % HISTORY]
            may_change = time_s > track.seen_s - REACH * tuning.smoothing_s and frame - number < MOST_HELD_FRAMES
            if may_change and track.state == PERSON:
                break
            point = points[count]
            point.track, point.frame, point.time_s = track.id, number, time_s
            box, past = (
                line_at(history[slot], times_s, track, number, tuning.smoothing_s)[0],
                history[slot, number % HISTORY],
            )
            point.box_x, point.box_y, point.height = box
            point.x, point.y = box.x + past.shift_x * box.height, box.y + past.shift_y * box.height
            count, track.next_frame = count + (track.kind != MOTOR), number + 1
        if track.state == ENDING:
            ended[endings], track.state = track.id, FREE
            endings += 1
    return Paths(points[:count], ended[:endings], riding[:riders], pending_s)


@kernel
def as_fractions(points: Points, width_px: int, height_px: int) -> Points:
    """From POINT to FRACTION_POINT."""
    results = np.empty(len(points), FRACTION_POINT)
    for i, point in enumerate(points):
        result = results[i]
        result.track, result.frame, result.time_s = point.track, point.frame, point.time_s
        result.left, result.width = (
            (point.box_x - ASPECT / 2 * point.height) / width_px,
            ASPECT * point.height / width_px,
        )
        result.top, result.height = (point.box_y - point.height) / height_px, point.height / height_px
        result.x, result.y = point.x / width_px, point.y / height_px
    return results
