"""The life cycle of a track (Seitner 5.2 and 5.3), with life in seconds where the thesis counts frames."""

import numpy as np

from footfall.base.arrays import Doubles, Floats, Record
from footfall.kernels.jit import inlined, kernel
from footfall.tracking import motion
from footfall.tracking.appearance import absorb
from footfall.tracking.parts import PARTS
from footfall.tracking.paths import MOST_NEIGHBOURS, fill_gap
from footfall.tracking.pool import ENDING, FREE, HISTORY, LOST, OBJECT, PEDESTRIAN
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import ASPECT, overlap, shared_area
from footfall.vision.merging import CONFIDENCE

LEAST_SIGHTINGS = 3
LONGEST_CREDIT_S = 0.2  # one frame is no more evidence than this, however slow the camera
HIDDEN = 0.4  # the share of a box that a nearer one must cover to explain a miss
STRIDE = 0.5  # heights from its last resting place at which a track has walked
MOST_UNSEEN_FRAMES = HISTORY - 2 * MOST_NEIGHBOURS - 2  # its last sightings must still be in the ring


@kernel
def predict(
    tracks: np.ndarray, frame: int, time_s: float, elapsed_s: float, width_px: int, tuning: Tuning
) -> np.ndarray:
    """Move every track to this frame, retire those unseen too long, and return the slots of those still followed."""
    followed, count = np.empty(len(tracks), np.int64), 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track["state"] == FREE:
            continue
        track["first_frame"] = max(track["first_frame"], frame - HISTORY + 1)  # what is older has left the ring
        motion.predict(track["motion"], elapsed_s, track["last_box"][2], tuning)
        motion.write_box(track["motion"], track["box"])
        unseen_s, missed = time_s - track["seen_s"], frame - track["last_frame"] - 1
        left = not -0.2 * track["box"][2] < track["box"][0] < width_px + 0.2 * track["box"][2]
        if unseen_s > tuning.most_lost_s or missed >= MOST_UNSEEN_FRAMES or (left and unseen_s > tuning.most_coast_s):
            track["state"] = FREE if track["state"] == OBJECT else ENDING
        elif (unseen_s > tuning.most_coast_s and missed) or track["life_s"] < 0:
            track["state"] = FREE if track["state"] == OBJECT else LOST
        if track["state"] in (OBJECT, PEDESTRIAN):
            followed[count], count = slot, count + 1
    return followed[:count]


@inlined
def _bonus(detection: Doubles, elapsed_s: float, tuning: Tuning) -> float:
    """5.5, with a confidence that includes the number of merged hits."""
    return min(elapsed_s, LONGEST_CREDIT_S) * min(
        (detection[CONFIDENCE] - tuning.neutral) / (tuning.sure - tuning.neutral), 1.0
    )


@inlined
def _sight(track: Record, history: Floats, box: Doubles, frame: int, time_s: float) -> None:
    motion.write_box(track["motion"], track["box"])
    for field in range(3):
        history[frame % HISTORY, field], track["last_box"][field] = box[field], track["box"][field]
    track["last_speed"][0] = track["motion"][0, motion.SPEED]
    track["last_speed"][1] = track["motion"][1, motion.SPEED] + track["motion"][2, motion.SPEED] / 2
    track["last_frame"], track["seen_s"], track["open_s"] = frame, time_s, 0
    track["sightings"] += 1
    if np.hypot(track["box"][0] - track["rest"][0], track["box"][1] - track["rest"][1]) > STRIDE * track["box"][2]:
        track["rest"][0], track["rest"][1], track["walked_s"] = track["box"][0], track["box"][1], time_s


@inlined
def _judge(track: Record, time_s: float, tuning: Tuning) -> None:
    """An object becomes a pedestrian when it has lived long enough, been seen clearly once, and is not riding."""
    if np.hypot(track["last_speed"][0], track["last_speed"][1]) > tuning.fastest_per_s * track["box"][2]:
        track["life_s"] = min(track["life_s"], tuning.pedestrian_life_s / 2)
    seen_well = track["sightings"] >= LEAST_SIGHTINGS and track["peak"] >= tuning.least_peak
    if seen_well and track["life_s"] >= tuning.pedestrian_life_s:
        track["state"], track["confirmed_s"] = PEDESTRIAN, time_s


@inlined
def _colliding(tracks: np.ndarray, followed: np.ndarray, slot: int, tuning: Tuning) -> bool:
    """5.9, but only for the one behind: whoever is in front is still seen whole."""
    box, found = tracks[slot]["box"], False
    for other in followed:
        near = tracks[other]["box"]
        if other != slot and tracks[other]["state"] == PEDESTRIAN and near[1] > box[1] - 0.03 * box[2]:
            apart = (near[0] - box[0]) ** 2 + (near[1] - near[2] / 2 - box[1] + box[2] / 2) ** 2
            found |= apart < (tuning.collision * ASPECT * (near[2] + box[2])) ** 2
    return found


@inlined
def _hidden(box: Doubles, detections: Doubles) -> bool:
    covered = 0.0
    for other in range(len(detections)):
        if detections[other, 1] > box[1] - 0.1 * box[2]:
            covered += shared_area(box, detections[other])
    return covered > HIDDEN * ASPECT * box[2] ** 2


@kernel
def update(
    tracks: np.ndarray,
    known: np.ndarray,
    history: Floats,
    times_s: Doubles,
    followed: np.ndarray,
    matches: np.ndarray,
    detections: Doubles,
    looks: np.ndarray,
    frame: int,
    elapsed_s: float,
    tuning: Tuning,
) -> np.ndarray:
    """Apply the matches. Returns the slots of the pedestrians who have no id yet."""
    time_s = times_s[frame % HISTORY]
    for row, slot in enumerate(followed):
        if matches[row] < 0:
            continue
        track, detection = tracks[slot], detections[matches[row]]
        before = track["last_frame"]
        motion.correct(track["motion"], detection, 1 + max(tuning.sure - detection[CONFIDENCE], 0) / 2, tuning)
        _sight(track, history[slot], detection, frame, time_s)
        fill_gap(history[slot], times_s, before, frame)
        track["life_s"] = min(track["life_s"] + _bonus(detection, elapsed_s, tuning), tuning.most_life_s)
        if track["state"] == OBJECT or not _colliding(tracks, followed, slot, tuning):
            absorb(known[slot], looks[matches[row]], max(elapsed_s, 1e-3), tuning.look_memory_s)
        track["peak"] = max(track["peak"], detection[CONFIDENCE])
        if track["state"] == OBJECT:
            _judge(track, time_s, tuning)
    nameless, count = np.empty(len(tracks), np.int64), 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track["state"] != FREE and track["last_frame"] < frame:
            hidden = _hidden(track["box"], detections)
            track["open_s"] += 0 if hidden else elapsed_s
            if track["state"] == OBJECT or not hidden:
                track["life_s"] -= tuning.miss_penalty * min(elapsed_s, LONGEST_CREDIT_S)
        if track["state"] > OBJECT and track["id"] == 0:
            nameless[count], count = slot, count + 1
    return nameless[:count]


@kernel
def start_objects(
    tracks: np.ndarray,
    known: np.ndarray,
    history: Floats,
    matches: np.ndarray,
    detections: Doubles,
    looks: np.ndarray,
    frame: int,
    time_s: float,
    elapsed_s: float,
    tuning: Tuning,
) -> None:
    """Each confident detection that no track took becomes an object, while there is room (5.4)."""
    slot = 0
    for index in range(len(detections)):
        detection = detections[index]
        new = detection[CONFIDENCE] >= tuning.least_to_start
        for taken in matches:
            new = new and (taken < 0 or overlap(detection, detections[taken]) < tuning.start_overlap)
        while new and slot < len(tracks) and tracks[slot]["state"] != FREE:
            slot += 1
        if new and slot < len(tracks):
            track = tracks[slot]
            track["state"], track["sightings"], track["life_s"] = OBJECT, 0, _bonus(detection, elapsed_s, tuning)
            track["id"], track["peak"], track["first_frame"], track["next_frame"] = 0, detection[CONFIDENCE], frame, -1
            track["rest"][0], track["rest"][1], track["walked_s"] = detection[0], detection[1], -np.inf
            motion.start(track["motion"], detection, tuning)
            _sight(track, history[slot], detection, frame, time_s)
            for part in range(PARTS):
                known[slot, part]["has_shape"] = known[slot, part]["has_colour"] = known[slot, part]["has_hue"] = 0
            absorb(known[slot], looks[index], max(elapsed_s, 1e-3), tuning.look_memory_s)


@kernel
def rejoin(
    tracks: np.ndarray,
    known: np.ndarray,
    history: Floats,
    times_s: Doubles,
    new_slot: int,
    old_slot: int,
    tuning: Tuning,
) -> None:
    """A new pedestrian turns out to be a missing one, who goes on from there with the time between filled in."""
    new, old = tracks[new_slot], tracks[old_slot]
    resumed = max(new["first_frame"], old["last_frame"] + 1)
    for frame in range(resumed, new["last_frame"] + 1):
        for field in range(3):
            history[old_slot, frame % HISTORY, field] = history[new_slot, frame % HISTORY, field]
    fill_gap(history[old_slot], times_s, old["last_frame"], resumed)
    absorb(known[old_slot], known[new_slot], tuning.naming_s, tuning.look_memory_s)
    for axis in range(motion.AXES):
        for field in range(5):
            old["motion"][axis, field] = new["motion"][axis, field]
    _sight(old, history[old_slot], history[new_slot, new["last_frame"] % HISTORY], new["last_frame"], new["seen_s"])
    old["state"], old["life_s"], new["state"] = new["state"], new["life_s"], FREE
