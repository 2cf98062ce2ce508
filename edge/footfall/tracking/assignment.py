"""Optimal assignment of detections to tracks, and of new pedestrians to lost ones.

The thesis gives a detection to any object within a threshold (Seitner 5.1), which fails as soon as two are near.
"""

import lap
import numpy as np

from footfall.base.arrays import Doubles
from footfall.kernels.jit import inlined, kernel
from footfall.tracking.distance import look_distance
from footfall.tracking.motion import ground_scales, haste, surprise
from footfall.tracking.paths import line_at
from footfall.tracking.pool import HISTORY, OBJECT, Pool
from footfall.vision.boxes import Detections

NEVER = 1e3  # the cost of a pair that is ruled out
LONGEST_JUMP = 2.0  # in statures, across plus down; longer suits slower cameras, and has more pairs to cost
NEWCOMER_S = 3.0  # an object that is older may be a faint bystander, whose box a passing pedestrian must not take
MOST_LOOK_CREDIT = 3.0  # likeness can make up for this much surprise, and no more
# Someone who appears more statures than this from where another was lost must be going on, at this share of the pace
# that it took to get there. Otherwise they are the next person on that way.
LONGEST_STEP, LEAST_PACE = 1.0, 0.3
FIRST_SPEED_S = 0.4  # over which a new pedestrian's speed is measured
# How a lost person may differ when found again. Higher values allow for more change, and join more strangers.
HEIGHT_DRIFT_PER_S = 0.05  # of the logarithm of the height
SPEED_VARIANCE, SPEED_VARIANCE_PER_S = 0.25, 0.25  # in squared heights a second
SPREAD_COST = 1.5  # for each e-fold of the spread of their position; higher prefers those who were lost last


def assign(costs: Doubles, most_cost: float) -> np.ndarray:
    """Each row's column, or -1, at the least total cost when leaving a pair apart costs `most_cost`."""
    if not costs.size:
        return np.full(len(costs), -1, np.int32)
    return lap.lapjv(costs, extend_cost=True, cost_limit=most_cost, return_cost=False)[0]


@inlined
def _look_cost(first: np.ndarray, second: np.ndarray, scale: float, usual: float) -> float:
    distance, share = look_distance(first, second)
    return max(scale * share * (distance - usual), -MOST_LOOK_CREDIT)


@kernel
def following_costs(pool: Pool, frame: int, followed: np.ndarray, detections: Detections, looks: np.ndarray) -> Doubles:
    """How badly each detection continues each followed track."""
    tracks, track_looks, tuning = pool.tracks, pool.looks, pool.tuning[0]
    costs = np.full((len(followed), len(detections)), NEVER)
    for row, slot in enumerate(followed):
        track = tracks[slot]
        reach = LONGEST_JUMP * ground_scales(track.steepness, tuning)[0]
        newcomer = track.state == OBJECT and track.seen_s - pool.times_s[track.first_frame % HISTORY] < NEWCOMER_S
        unbroken = track.last_frame == frame - 1
        for column, box in enumerate(detections):
            if abs(box.x - track.box.x) + abs(box.y - track.box.y) > reach * box.height:
                continue
            doubt = max(tuning.sure_confidence - box.confidence, 0)
            cost = surprise(track.motion, box, tuning) + tuning.doubt_cost * doubt + tuning.object_cost * newcomer
            if cost < tuning.most_cost + MOST_LOOK_CREDIT:
                look_cost = _look_cost(track_looks[slot], looks[column], tuning.look_cost, tuning.usual_look_distance)
                if look_cost > 0 and unbroken:  # it only nears its limit, so the more alike of two is still preferred
                    look_cost = tuning.most_look_cost * np.tanh(look_cost / tuning.most_look_cost)
                costs[row, column] = cost + look_cost
    return costs


@kernel
def rejoining_costs(pool: Pool, found: np.ndarray, missing: np.ndarray) -> Doubles:
    """How badly each new pedestrian continues each missing one. Their paths must line up, and their looks agree."""
    tracks, looks, history, times_s, tuning = pool.tracks, pool.looks, pool.history, pool.times_s, pool.tuning[0]
    costs = np.full((len(found), len(missing)), NEVER)
    for row, new_slot in enumerate(found):
        new = tracks[new_slot]
        first, speed = line_at(history[new_slot], times_s, new, new.first_frame, FIRST_SPEED_S)
        first_s = times_s[new.first_frame % HISTORY]
        for column, old_slot in enumerate(missing):
            old = tracks[old_slot]
            last, gap_s, together_s = old.last_box, max(first_s - old.seen_s, 0.0), max(old.seen_s - first_s, 0.0)
            if old.last_frame >= new.last_frame or together_s > FIRST_SPEED_S:
                continue
            unhidden_s = old.unhidden_s
            if old.standing:
                gap_s, unhidden_s = min(gap_s, tuning.standing_gap_s), min(unhidden_s, tuning.standing_gap_s)
            hurry = 1 + haste(old, tuning) / tuning.walking_speed
            drift = tuning.rejoin_drift * hurry
            height = min(first.height, last.height)
            squares = (np.log(first.height / last.height) / (tuning.rejoin_noise + HEIGHT_DRIFT_PER_S * gap_s)) ** 2
            spread = tuning.rejoin_noise + drift * gap_s
            across, along = ground_scales(old.steepness, tuning)
            step_x, step_y = (first.x - last.x) / across, (first.y - last.y) / along
            forwards = step_x * speed.x / across + step_y * speed.y / along
            step = np.hypot(step_x, step_y)
            if step > LONGEST_STEP * height and forwards < LEAST_PACE * step**2 / max(gap_s, FIRST_SPEED_S):
                continue
            for moved, old_speed, new_speed, scale in (
                (first.x - last.x, old.speed_x, speed.x, across),
                (first.y - last.y, old.speed_y, speed.y, along),
            ):
                expected = (old_speed + new_speed) / 2 * (gap_s - together_s)
                squares += ((moved - expected) / (height * (tuning.rejoin_noise + scale * drift * gap_s))) ** 2
                swerve = (new_speed - old_speed) / (height * across * hurry)
                squares += swerve**2 / (SPEED_VARIANCE + SPEED_VARIANCE_PER_S * gap_s)
            cost = squares / 2 + SPREAD_COST * np.log(spread / tuning.rejoin_noise)
            cost += tuning.unhidden_cost_per_s * unhidden_s
            cost += _look_cost(looks[old_slot], looks[new_slot], tuning.rejoin_look_cost, tuning.rejoin_look_distance)
            apart = np.hypot(first.x - last.x, first.y - last.y) / height
            if apart < tuning.close_distance and not together_s:
                cost = min(cost, tuning.rejoin_cost - (tuning.close_distance - apart))
            costs[row, column] = min(cost, NEVER)
    return costs
