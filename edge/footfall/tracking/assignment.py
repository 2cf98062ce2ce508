"""Optimal assignment of detections to tracks, and of new pedestrians to lost ones.

The thesis gives a detection to any object within a threshold (Seitner 5.1), which fails as soon as two are near.
"""

import lap
import numpy as np

from footfall.base.arrays import Doubles, Floats
from footfall.kernels.jit import inlined, kernel
from footfall.tracking.distance import look_distance
from footfall.tracking.motion import surprise
from footfall.tracking.paths import line_at
from footfall.tracking.pool import HISTORY, OBJECT
from footfall.tracking.tuning import Tuning
from footfall.vision.merging import CONFIDENCE

NEVER = 1e3
MOST_LOOK_CREDIT = 3.0  # likeness can make up for this much surprise, and no more
FIRST_SPEED_S = 0.4  # over which a new pedestrian's speed is measured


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
def following_costs(
    tracks: np.ndarray, known: np.ndarray, followed: np.ndarray, detections: Doubles, looks: np.ndarray, tuning: Tuning
) -> Doubles:
    costs = np.full((len(followed), len(detections)), NEVER)
    for row, slot in enumerate(followed):
        track = tracks[slot]
        for column in range(len(detections)):
            box = detections[column]
            if abs(box[0] - track["box"][0]) + abs(box[1] - track["box"][1]) > 1.5 * box[2]:
                continue
            cost = surprise(track["motion"], box, tuning) + tuning.doubt_cost * max(tuning.sure - box[CONFIDENCE], 0)
            cost += tuning.object_cost * (track["state"] == OBJECT)
            if cost < tuning.most_cost + MOST_LOOK_CREDIT:
                costs[row, column] = cost + _look_cost(
                    known[slot], looks[column], tuning.look_cost, tuning.usual_look_distance
                )
    return costs


@kernel
def rejoining_costs(
    tracks: np.ndarray,
    known: np.ndarray,
    history: Floats,
    times_s: Doubles,
    found: np.ndarray,
    missing: np.ndarray,
    tuning: Tuning,
) -> Doubles:
    """How badly each new pedestrian continues each missing one: both must head for the other, and look alike."""
    costs = np.full((len(found), len(missing)), NEVER)
    first, speed = np.empty(3), np.empty(3)
    for row, new_slot in enumerate(found):
        new = tracks[new_slot]
        line_at(
            history[new_slot],
            times_s,
            new["first_frame"],
            new["first_frame"],
            new["last_frame"],
            FIRST_SPEED_S,
            first,
            speed,
        )
        for column, old_slot in enumerate(missing):
            old = tracks[old_slot]
            gap_s = max(times_s[new["first_frame"] % HISTORY] - old["seen_s"], 0.0)
            together_s = max(old["seen_s"] - times_s[new["first_frame"] % HISTORY], 0.0)
            if old["last_frame"] >= new["last_frame"] or together_s > FIRST_SPEED_S:
                continue
            height = min(first[2], old["last_box"][2])
            squares = (np.log(first[2] / old["last_box"][2]) / (tuning.rejoin_noise + 0.05 * gap_s)) ** 2
            spread = tuning.rejoin_noise + tuning.rejoin_drift * gap_s
            for axis in range(2):
                expected = (old["last_speed"][axis] + speed[axis]) / 2 * (gap_s - together_s)
                scale = height * (spread if axis == 0 else (spread + tuning.rejoin_noise) / 2)
                squares += ((first[axis] - old["last_box"][axis] - expected) / scale) ** 2
                squares += ((speed[axis] - old["last_speed"][axis]) / height) ** 2 / (0.25 + 0.25 * gap_s)
            cost = squares / 2 + 1.5 * np.log(spread / tuning.rejoin_noise) + tuning.open_cost_per_s * old["open_s"]
            costs[row, column] = min(
                cost
                + _look_cost(known[old_slot], known[new_slot], tuning.rejoin_look_cost, tuning.rejoin_look_distance),
                NEVER,
            )
    return costs
