"""Decides whether a track is a pedestrian, a cyclist or a motor vehicle, from all that has been seen of it."""

import math

import numpy as np

from footfall.base.arrays import Record
from footfall.kernels.jit import inlined
from footfall.tracking.motion import ground_speed
from footfall.tracking.pool import CYCLIST, ENDING, MOTOR, PEDESTRIAN, UNDECIDED
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import EVEN_CONFIDENCE
from footfall.vision.camera_model import USUAL_STATURE_M

LEAST_CHANCE = 1e-3  # one detection's word is never surer than this
STANDING_WORTH, WALKING_M_S = 0.1, 1.2  # a look counts wholly from this speed up, so that a long wait cannot outvote
SPEED_SIGHTINGS = 3  # before which a track's speed is mostly the filter's first guess
# What each speed adds to the look, and to the motor. The look's is nearly level where people run, and falls again
# where parts of cars outnumber riders.
SPEEDS_M_S = np.array([1.2, 2.3, 4.5, 6.5, 8.5, 11.0])
LOOK_SHIFTS, MOTOR_SHIFTS = np.array([0.8, 3.4, 3.8, 5.8, 6.0, 2.0]), np.array([1.2, 1.2, 1.2, 1.5, 2.0, 3.0])
FASTEST_RUNNER_M_S, FASTEST_CYCLIST_M_S = 7.8, 14.0  # both leave room for a wrong scale
LONGEST_DOUBT_S = 6.0  # longer decides more tracks on their whole length, and delays those tracks' counts


@inlined
def _log_odds(chance: float) -> float:
    chance = min(max(chance, LEAST_CHANCE), 1 - LEAST_CHANCE)
    return math.log(chance / (1 - chance))


@inlined
def _add(mean: Record, value: float, weight_s: float) -> None:
    if weight_s:
        mean.weight_s += weight_s
        mean.value += weight_s / mean.weight_s * (value - mean.value)


@inlined
def forget(travel: Record) -> None:
    for mean in (travel.look, travel.motor, travel.stature, travel.speed_m_s):
        mean.value = mean.weight_s = 0.0


@inlined
def observe(track: Record, detection: Record, credit_s: float, tuning: Tuning) -> None:
    """Take in one detection, after the track's speed has been corrected by it."""
    travel, stature = track.travel, detection.stature or 1.0
    speed_m_s = ground_speed(track, tuning) * USUAL_STATURE_M * (travel.stature.value or stature)
    timed = track.sightings >= SPEED_SIGHTINGS
    weight_s = credit_s * (min(STANDING_WORTH + speed_m_s / WALKING_M_S, 1.0) if timed else 1.0)
    weight_s /= 1 + math.exp(EVEN_CONFIDENCE + 1 - detection.confidence)
    _add(travel.look, _log_odds(detection.rider), weight_s)
    _add(travel.motor, _log_odds(detection.motor), weight_s * detection.rider)
    _add(travel.stature, stature, weight_s)
    _add(travel.speed_m_s, speed_m_s, weight_s * timed)


@inlined
def join(travel: Record, other: Record) -> None:
    """Take in what was seen of a track that turned out to be the same person."""
    for mean, more in (
        (travel.look, other.look),
        (travel.motor, other.motor),
        (travel.stature, other.stature),
        (travel.speed_m_s, other.speed_m_s),
    ):
        _add(mean, more.value, more.weight_s)


@inlined
def decide(track: Record, time_s: float, overdue: bool, tuning: Tuning) -> None:
    """Set the track's class if it is clear or can wait no longer. After that, only clear evidence changes it."""
    travel = track.travel
    speed_m_s = travel.speed_m_s.value
    riding = tuning.rider_look_worth * (travel.look.value + np.interp(speed_m_s, SPEEDS_M_S, LOOK_SHIFTS))
    motor = tuning.motor_look_worth * (travel.motor.value + np.interp(speed_m_s, SPEEDS_M_S, MOTOR_SHIFTS))
    sureness = min(riding, abs(motor)) if riding > 0 and track.kind != PEDESTRIAN else abs(riding)
    clear = sureness * min(travel.look.weight_s, 1.0) >= tuning.clear_riding_odds
    due = overdue or track.state == ENDING or time_s - track.confirmed_s >= LONGEST_DOUBT_S
    if clear or (due and track.kind == UNDECIDED):
        if riding > 0:
            track.kind = MOTOR if motor > 0 or speed_m_s > FASTEST_CYCLIST_M_S else CYCLIST
        else:
            track.kind = MOTOR if speed_m_s > FASTEST_RUNNER_M_S else PEDESTRIAN
