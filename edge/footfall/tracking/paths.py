"""Turns a track's sightings into a path: gaps are filled, jitter is smoothed, and its past is post-labelled.

A track's history and the frames' times are rings, indexed by the frame's number.
"""

import numpy as np

from footfall.base.arrays import Doubles, Floats
from footfall.kernels.jit import inlined, kernel
from footfall.tracking.pool import ENDING, FREE, HISTORY, OBJECT, PEDESTRIAN
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import rectangles

ID, FRAME, TIME, BOX = 0, 1, 2, 3  # columns of a point; the last three are its box
REACH = 2.0  # standard deviations of the smoothing
MOST_NEIGHBOURS = 48  # frames on each side; a limit only above 60 frames a second
EDGE_SPEED_S = 0.4
NEAR_EDGE = 0.3  # heights; someone who vanishes farther in than this went through a door


@inlined
def fill_gap(history: Floats, times_s: Doubles, first: int, last: int) -> None:
    span_s = times_s[last % HISTORY] - times_s[first % HISTORY]
    for frame in range(first + 1, last):
        share = (times_s[frame % HISTORY] - times_s[first % HISTORY]) / span_s if span_s > 0 else 0.5
        for field in range(3):
            history[frame % HISTORY, field] = (1 - share) * history[first % HISTORY, field] + share * history[
                last % HISTORY, field
            ]


@kernel
def line_at(
    history: Floats, times_s: Doubles, frame: int, first: int, last: int, width_s: float, box: Doubles, speed: Doubles
) -> None:
    """Fit a straight line to the boxes around a frame. Unlike a mean, it does not shorten a path at its ends."""
    weights = moment = squares = 0.0
    box[:], speed[:] = 0, 0
    for other in range(max(first, frame - MOST_NEIGHBOURS), min(last, frame + MOST_NEIGHBOURS) + 1):
        offset_s = times_s[other % HISTORY] - times_s[frame % HISTORY]
        if abs(offset_s) < REACH * width_s:
            weight = (1 - (offset_s / (REACH * width_s)) ** 2) ** 2
            weights, moment, squares = weights + weight, moment + weight * offset_s, squares + weight * offset_s**2
            for field in range(3):
                box[field] += weight * history[other % HISTORY, field]
                speed[field] += weight * offset_s * history[other % HISTORY, field]
    for field in range(3):
        speed[field] = (speed[field] - moment * box[field] / weights) / (squares - moment**2 / weights + 1e-4)
        box[field] = (box[field] - speed[field] * moment) / weights
    box[2] = max(box[2], 1.0)


@kernel
def _carry_to_edge(
    history: Floats, times_s: Doubles, first: int, last: int, step: int, limit: int, width_px: int, within_s: float
) -> int:
    """Extend a path, forwards or backwards, to a side of the picture that it nearly reaches. Returns its new end.

    Nobody is detected while mostly outside, so a line near the edge would otherwise never be crossed.
    """
    end = last if step > 0 else first
    box, speed = np.empty(3), np.empty(3)
    line_at(history, times_s, end, first, last, EDGE_SPEED_S, box, speed)
    reached = box[0] + step * speed[0] * within_s
    if 0 < reached < width_px or not 0 < min(box[0], width_px - box[0]) < NEAR_EDGE * box[2]:
        return end
    frame, x = end, box[0]
    while (
        frame != limit
        and 0 < x < width_px
        and abs(times_s[(frame + step) % HISTORY] - times_s[end % HISTORY]) < 2 * within_s
    ):
        frame += step
        x = box[0] + speed[0] * (times_s[frame % HISTORY] - times_s[end % HISTORY])
        history[frame % HISTORY, 0], history[frame % HISTORY, 1], history[frame % HISTORY, 2] = x, box[1], box[2]
    return frame


@kernel
def report(
    tracks: np.ndarray, history: Floats, times_s: Doubles, frame: int, width_px: int, tuning: Tuning
) -> tuple[Doubles, np.ndarray]:
    """The points that no later sighting can change, and the ids of ended tracks, whose slots are freed."""
    oldest = max(frame - HISTORY + 1, 0)
    room = 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track["state"] > OBJECT and track["id"]:
            first = track["first_frame"]
            if track["next_frame"] < 0:
                first = _carry_to_edge(
                    history[slot], times_s, first, track["last_frame"], -1, oldest, width_px, tuning.edge_s
                )
                track["first_frame"] = track["next_frame"] = first
            if track["state"] == ENDING:
                track["last_frame"] = _carry_to_edge(
                    history[slot], times_s, first, track["last_frame"], 1, frame, width_px, tuning.edge_s
                )
            room += track["last_frame"] + 1 - track["next_frame"]
    points, ended, speed = np.empty((room, 6)), np.empty(len(tracks), np.int64), np.empty(3)
    count = endings = 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track["state"] <= OBJECT or not track["id"]:
            continue
        for number in range(max(track["next_frame"], oldest), track["last_frame"] + 1):
            young = (
                times_s[number % HISTORY] > track["seen_s"] - REACH * tuning.smoothing_s
                and frame - number < HISTORY // 2
            )
            if young and track["state"] == PEDESTRIAN:
                break
            points[count, ID], points[count, FRAME], points[count, TIME] = (
                track["id"],
                number,
                times_s[number % HISTORY],
            )
            line_at(
                history[slot],
                times_s,
                number,
                track["first_frame"],
                track["last_frame"],
                tuning.smoothing_s,
                points[count, BOX:],
                speed,
            )
            count, track["next_frame"] = count + 1, number + 1
        if track["state"] == ENDING:
            ended[endings], track["state"] = track["id"], FREE
            endings += 1
    return points[:count], ended[:endings]


@kernel
def as_fractions(points: Doubles, width_px: int, height_px: int) -> Doubles:
    """The points with each box as left, top, width and height, in fractions of the picture."""
    result, sides = np.empty((len(points), BOX + 4)), rectangles(points[:, BOX:])
    for i in range(len(points)):
        for column in range(BOX):
            result[i, column] = points[i, column]
        for side in range(4):
            result[i, BOX + side] = sides[i, side] / (height_px if side % 2 else width_px)
    return result
