"""The life cycle of a track (Seitner 5.2 and 5.3), with life in seconds where the thesis counts frames."""

import numpy as np

from footfall.base.arrays import Record
from footfall.base.frame import Size
from footfall.kernels.jit import inlined, kernel
from footfall.tracking import motion, travel
from footfall.tracking.appearance import absorb
from footfall.tracking.motion import HEIGHT, SPEED, X, Y
from footfall.tracking.paths import MOST_NEIGHBOURS, fill_gap
from footfall.tracking.pool import ENDING, FREE, HISTORY, LOST, OBJECT, PERSON, UNDECIDED, Now, Pool
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import ASPECT, Boxes, Detections, breadth, broad_overlap, set_box, shared_area
from footfall.vision.movement import BICYCLE_BREADTH

# Lengths are in heights of the person.
LEAST_SIGHTINGS = 3  # to become a pedestrian; more drops flickering boxes, and people seen by a slow camera
LONGEST_CREDIT_S = 0.2  # one frame is no more evidence than this, however slow the camera
LEAST_WEIGHT_S = 1e-3  # lets a track learn from a frame that has the same time as the last
HIDDEN_SHARE = 0.4  # of a box, that nearer ones must cover to explain a miss; lower keeps more false tracks alive
HIDING_DEPTH = 0.1  # a detection whose feet are up to this much higher may still be in front, since feet are noisy
COLLIDING_DEPTH = 0.03  # the same for a track; more keeps neighbours out of a look, and learns less in a crowd
OUTSIDE_MARGIN = 0.2  # a track this far beyond a side has left; less ends it sooner, and loses those who turn back
CONFIDENCE_PER_VARIANCE = 2  # each such step below sure adds a box's variance again; lower follows weak boxes less
VERDICT_MEMORY_S = 0.3  # longer steadies where someone stands and how much of them moves, and lags under the camera
STRIDE = 0.5  # a track has walked once it is this far from where it rested; shorter takes jitter for walking
STOPPED_S = 2.0  # without a stride; a box also slows when its person walks out of the picture, or behind something
MOST_UNSEEN_FRAMES = HISTORY - 2 * MOST_NEIGHBOURS - 2  # its last sightings must still be in the ring


@kernel
def credited(detections: Detections, rider_credit: float) -> Detections:
    """A copy, with riders raised. A weaker box beside another gets nothing, since it may be on the same bicycle."""
    result = detections.copy()
    for box in result:
        alone = True
        for other in detections:
            alone &= other.confidence <= box.confidence or broad_overlap(box, other, 1 + BICYCLE_BREADTH) == 0
        box.confidence += alone * rider_credit * box.rider
    return result


@inlined
def _is_whole(box: Record, size: Size) -> bool:
    half_px = ASPECT / 2 * box.height
    return half_px < box.x < size.width - half_px and box.height < box.y < size.height


@kernel
def predict(pool: Pool, now: Now, size: Size) -> np.ndarray:
    """Move every track to this frame, retire those unseen too long, and return the slots of those still followed."""
    tracks, tuning = pool.tracks, pool.tuning[0]
    followed, count = np.empty(len(tracks), np.int64), 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track.state == FREE:
            continue
        track.first_frame = max(track.first_frame, now.frame - HISTORY + 1)  # older frames have left the ring
        if track.state == LOST and track.standing:
            set_box(track.box, track.last_box)
        else:
            motion.predict(track, now.elapsed_s, tuning)
            set_box(track.box, motion.estimate(track.motion))
        unseen_s, missed = now.time_s - track.seen_s, now.frame - track.last_frame - 1
        margin_px = OUTSIDE_MARGIN * track.box.height
        beyond_end = abs(track.box.y - track.box.height / 2 - size.height / 2) > (size.height + track.box.height) / 2
        left = beyond_end or not -margin_px < track.box.x < size.width + margin_px
        track.standing &= _is_whole(track.last_box, size)  # anyone else who vanishes has most likely left
        longest_s = tuning.most_waiting_s if track.standing else tuning.most_lost_s
        if unseen_s > longest_s or missed >= MOST_UNSEEN_FRAMES or (left and unseen_s > tuning.most_coast_s):
            track.state = FREE if track.state == OBJECT else ENDING
        elif (unseen_s > tuning.most_coast_s and missed) or track.life_s < 0:
            track.state = FREE if track.state == OBJECT else LOST
        if track.state in (OBJECT, PERSON):
            followed[count], count = slot, count + 1
    return followed[:count]


@inlined
def _credit_s(now: Now) -> float:
    return min(max(now.elapsed_s, LEAST_WEIGHT_S), LONGEST_CREDIT_S)


@inlined
def _life_gained(detection: Record, elapsed_s: float, tuning: Tuning) -> float:
    """Life gained from one detection (Seitner 5.5). Its confidence already includes the number of merged hits."""
    share = (detection.confidence - tuning.neutral_confidence) / (tuning.sure_confidence - tuning.neutral_confidence)
    return min(elapsed_s, LONGEST_CREDIT_S) * min(share, 1.0)


@inlined
def _absorb_verdict(track: Record, detection: Record, time_s: float, tuning: Tuning) -> None:
    """Take in what a detection says besides its box."""
    mean_share = 1 / (track.sightings + 1)
    share = min(max((time_s - track.seen_s) / VERDICT_MEMORY_S, mean_share), 1.0)
    track.shift_x += share * (detection.shift_x - track.shift_x)
    track.shift_y += share * (detection.shift_y - track.shift_y)
    track.moving += share * (detection.moving - track.moving)
    track.steepness = detection.steepness
    doubt = tuning.clutter_cost * max(detection.clutter - tuning.usual_clutter, 0.0)
    track.peak_confidence = max(track.peak_confidence, detection.confidence - doubt)


@inlined
def _record_sighting(track: Record, history: Boxes, seen: Record, frame: int, time_s: float, tuning: Tuning) -> None:
    past = history[frame % HISTORY]
    set_box(past, seen)
    past.shift_x, past.shift_y = track.shift_x, track.shift_y
    box = motion.estimate(track.motion)
    set_box(track.box, box)
    set_box(track.last_box, box)
    track.speed_x, track.speed_y = track.motion[X, SPEED], track.motion[Y, SPEED] + track.motion[HEIGHT, SPEED] / 2
    track.last_frame, track.seen_s, track.unhidden_s = frame, time_s, 0
    track.sightings += 1
    if np.hypot(box.x - track.rest_box.x, box.y - track.rest_box.y) > STRIDE * box.height:
        set_box(track.rest_box, box)
        track.walked_s = time_s
    rested = track.state > OBJECT and time_s - max(track.walked_s, track.confirmed_s) > STOPPED_S
    track.standing = rested and motion.ground_speed(track, tuning) < tuning.standing_speed


@inlined
def _confirm_if_ready(track: Record, time_s: float, tuning: Tuning) -> None:
    """An object becomes a person when it has lived long enough, and been seen clearly once."""
    walking = track.walked_s > -np.inf and track.moving >= tuning.least_moving
    clearest = track.peak_confidence + tuning.walked_credit * walking
    seen_well = track.sightings >= LEAST_SIGHTINGS and clearest >= tuning.confirm_confidence
    if seen_well and track.life_s >= tuning.pedestrian_life_s:
        track.state, track.confirmed_s = PERSON, time_s


@inlined
def _colliding(tracks: np.ndarray, followed: np.ndarray, slot: int, tuning: Tuning) -> bool:
    """Whether a pedestrian is close in front of this track (Seitner 5.9). The one in front is still seen whole."""
    box, found = tracks[slot].box, False
    for other in followed:
        near = tracks[other].box
        if other != slot and tracks[other].state == PERSON and near.y > box.y - COLLIDING_DEPTH * box.height:
            apart = (near.x - box.x) ** 2 + (near.y - near.height / 2 - box.y + box.height / 2) ** 2
            found |= apart < (tuning.collision_distance * ASPECT * (near.height + box.height)) ** 2
    return found


@inlined
def _ground_distance(first: Record, second: Record, tuning: Tuning) -> float:
    """Between where two tracks stand, in statures."""
    a, b, (across, along) = first.box, second.box, motion.ground_scales(second.steepness, tuning)
    apart_x = a.x + first.shift_x * a.height - b.x - second.shift_x * b.height
    apart_y = a.y + first.shift_y * a.height - b.y - second.shift_y * b.height
    return np.hypot(apart_x / across, apart_y / along) / max(a.height, b.height)


@inlined
def _doubles_another(tracks: np.ndarray, followed: np.ndarray, slot: int, tuning: Tuning) -> bool:
    """Two tracks on one person take turns at the detection, and each excuses the other's misses."""
    track, found = tracks[slot], False
    for other in followed:
        older = tracks[other]
        if older.state == PERSON and older.sightings > track.sightings and older.unhidden_s == 0:
            found |= _ground_distance(track, older, tuning) < tuning.double_distance
    return found


@inlined
def _hidden(box: Record, detections: Detections) -> bool:
    covered = 0.0
    for other in detections:
        if other.y > box.y - HIDING_DEPTH * box.height:
            covered += shared_area(box, other)
    return covered > HIDDEN_SHARE * ASPECT * box.height**2


@kernel
def update(
    pool: Pool, now: Now, followed: np.ndarray, matches: np.ndarray, detections: Detections, looks: np.ndarray
) -> np.ndarray:
    """Apply the matches. Returns the slots of the pedestrians who have no id yet."""
    tracks, track_looks, history, times_s, tuning = pool.tracks, pool.looks, pool.history, pool.times_s, pool.tuning[0]
    for row, slot in enumerate(followed):
        if matches[row] < 0:
            continue
        track, detection = tracks[slot], detections[matches[row]]
        before = track.last_frame
        doubt = 1 + max(tuning.sure_confidence - detection.confidence, 0) / CONFIDENCE_PER_VARIANCE
        motion.correct(track.motion, detection, doubt, tuning)
        _absorb_verdict(track, detection, now.time_s, tuning)
        _record_sighting(track, history[slot], detection, now.frame, now.time_s, tuning)
        travel.observe(track, detection, _credit_s(now), tuning)
        fill_gap(history[slot], times_s, before, now.frame)
        track.life_s = min(track.life_s + _life_gained(detection, now.elapsed_s, tuning), tuning.most_life_s)
        if track.state == OBJECT or not _colliding(tracks, followed, slot, tuning):
            weight_s = max(now.elapsed_s, LEAST_WEIGHT_S)
            absorb(track_looks[slot], looks[matches[row]], weight_s, tuning.look_memory_s)
        if track.state == OBJECT:
            _confirm_if_ready(track, now.time_s, tuning)
    for slot in followed:
        if _doubles_another(tracks, followed, slot, tuning):
            tracks[slot].life_s -= tuning.double_penalty * min(now.elapsed_s, LONGEST_CREDIT_S)
    without_id, count = np.empty(len(tracks), np.int64), 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track.state != FREE and track.last_frame < now.frame:
            hidden = _hidden(track.box, detections)
            track.unhidden_s += 0 if hidden else now.elapsed_s
            if track.state == OBJECT or not hidden:
                track.life_s -= tuning.miss_penalty * min(now.elapsed_s, LONGEST_CREDIT_S)
        if track.state > OBJECT and track.id == 0:
            without_id[count], count = slot, count + 1
    return without_id[:count]


@kernel
def start_objects(pool: Pool, now: Now, matches: np.ndarray, detections: Detections, looks: np.ndarray) -> None:
    """Each confident detection that no track took becomes an object, while there is room (Seitner 5.4)."""
    tracks, track_looks, history, tuning = pool.tracks, pool.looks, pool.history, pool.tuning[0]
    slot = 0
    for index, detection in enumerate(detections):
        new, broad = detection.confidence >= tuning.start_confidence, breadth(detection.shift_y)
        for taken in matches:
            new = new and (taken < 0 or broad_overlap(detection, detections[taken], broad) < tuning.start_overlap)
        while new and slot < len(tracks) and tracks[slot].state != FREE:
            slot += 1
        if new and slot < len(tracks):
            track, look = tracks[slot], track_looks[slot]
            track.state, track.id, track.sightings, track.walked_s = OBJECT, 0, 0, -np.inf
            track.life_s, track.peak_confidence = _life_gained(detection, now.elapsed_s, tuning), -np.inf
            track.first_frame, track.next_frame, track.kind = now.frame, -1, UNDECIDED
            set_box(track.rest_box, detection)
            motion.start(track.motion, detection, tuning)
            _absorb_verdict(track, detection, now.time_s, tuning)
            _record_sighting(track, history[slot], detection, now.frame, now.time_s, tuning)
            travel.forget(track.travel)
            travel.observe(track, detection, _credit_s(now), tuning)
            for part in range(len(look)):
                look[part].has_shape = look[part].has_colour = look[part].has_hue = 0
            absorb(look, looks[index], max(now.elapsed_s, LEAST_WEIGHT_S), tuning.look_memory_s)


@kernel
def rejoin(pool: Pool, new_slot: int, old_slot: int) -> None:
    """Continue a missing pedestrian's track with a new pedestrian's, and fill in the frames between them."""
    tracks, looks, history, times_s, tuning = pool.tracks, pool.looks, pool.history, pool.times_s, pool.tuning[0]
    new, old = tracks[new_slot], tracks[old_slot]
    resumed = max(new.first_frame, old.last_frame + 1)
    for frame in range(resumed, new.last_frame + 1):
        history[old_slot, frame % HISTORY] = history[new_slot, frame % HISTORY]
    fill_gap(history[old_slot], times_s, old.last_frame, resumed)
    absorb(looks[old_slot], looks[new_slot], tuning.id_delay_s, tuning.look_memory_s)
    for axis, quantity in np.ndindex(new.motion.shape):
        old.motion[axis, quantity] = new.motion[axis, quantity]
    old.shift_x, old.shift_y, old.steepness = new.shift_x, new.shift_y, new.steepness
    last = history[new_slot, new.last_frame % HISTORY]
    _record_sighting(old, history[old_slot], last, new.last_frame, new.seen_s, tuning)
    travel.join(old.travel, new.travel)
    old.state, old.life_s, new.state = new.state, new.life_s, FREE
