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
# What each speed adds to the look. It is nearly level where people run, and falls again where most wheels have a motor.
SPEEDS_M_S, LOOK_SHIFTS = np.array([1.2, 2.3, 4.5, 6.5, 8.5, 11.0]), np.array([1.3, 3.3, 3.5, 5.0, 5.0, 1.5])
FASTEST_RUNNER_M_S, FASTEST_CYCLIST_M_S = 7.8, 14.0  # both leave room for a wrong scale
LONGEST_DOUBT_S = 6.0  # longer decides more tracks on their whole length, and delays those tracks' counts


@inlined
def forget(travel: Record) -> None:
    travel.seen_s = travel.look = travel.stature = travel.timed_s = travel.speed_m_s = 0.0


@inlined
def observe(track: Record, detection: Record, credit_s: float, tuning: Tuning) -> None:
    """Take in one detection, after the track's speed has been corrected by it."""
    travel, stature = track.travel, detection.stature or 1.0
    speed_m_s = ground_speed(track, tuning) * USUAL_STATURE_M * (travel.stature or stature)
    timed = track.sightings >= SPEED_SIGHTINGS
    weight_s = credit_s * (min(STANDING_WORTH + speed_m_s / WALKING_M_S, 1.0) if timed else 1.0)
    weight_s /= 1 + math.exp(EVEN_CONFIDENCE + 1 - detection.confidence)
    chance = min(max(detection.rider, LEAST_CHANCE), 1 - LEAST_CHANCE)
    travel.seen_s += weight_s
    travel.look += weight_s / travel.seen_s * (math.log(chance / (1 - chance)) - travel.look)
    travel.stature += weight_s / travel.seen_s * (stature - travel.stature)
    if timed:
        travel.timed_s += weight_s
        travel.speed_m_s += weight_s / travel.timed_s * (speed_m_s - travel.speed_m_s)


@inlined
def join(travel: Record, other: Record) -> None:
    """Take in what was seen of a track that turned out to be the same person."""
    travel.seen_s, travel.timed_s = travel.seen_s + other.seen_s, travel.timed_s + other.timed_s
    travel.look += other.seen_s / travel.seen_s * (other.look - travel.look)
    travel.stature += other.seen_s / travel.seen_s * (other.stature - travel.stature)
    if other.timed_s:
        travel.speed_m_s += other.timed_s / travel.timed_s * (other.speed_m_s - travel.speed_m_s)


@inlined
def riding_odds(travel: Record, tuning: Tuning) -> float:
    """The log-odds that someone rides. Runners are as fast as many cyclists, so speed alone does not decide."""
    return tuning.rider_look_worth * (travel.look + np.interp(travel.speed_m_s, SPEEDS_M_S, LOOK_SHIFTS))


@inlined
def decide(track: Record, time_s: float, overdue: bool, tuning: Tuning) -> None:
    """Set the track's class if it is clear or can wait no longer. After that, only clear evidence changes it."""
    travel = track.travel
    odds = riding_odds(travel, tuning)
    clear = abs(odds) * min(travel.seen_s, 1.0) >= tuning.clear_riding_odds
    due = overdue or track.state == ENDING or time_s - track.confirmed_s >= LONGEST_DOUBT_S
    if clear or (due and track.kind == UNDECIDED):
        fastest_m_s = FASTEST_CYCLIST_M_S if odds > 0 else FASTEST_RUNNER_M_S
        track.kind = MOTOR if travel.speed_m_s > fastest_m_s else CYCLIST if odds > 0 else PEDESTRIAN
