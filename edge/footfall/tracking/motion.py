"""A constant-velocity Kalman filter, where the thesis has a straight line through two points (Seitner 5.3.2).

Its three axes are independent: the x and y of the box's centre, and its height.
"""

import math

import numpy as np

from footfall.base.arrays import Doubles, Record
from footfall.kernels.jit import inlined
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import Box, breadth
from footfall.vision.camera_model import box_height

AXES = 3
X, Y, HEIGHT = range(AXES)
POSITION, SPEED, POSITION_VARIANCE, COVARIANCE, SPEED_VARIANCE = range(5)
LEAST_HEIGHT_PX = 8.0
USUAL_STEEPNESS = 0.55  # until the camera is known
HEAVY_TAILS = 5.0  # degrees of freedom; a box on a half-hidden person is often far out


@inlined
def _measured(box: Record) -> tuple[float, float, float]:
    return box.x, box.y - box.height / 2, box.height


@inlined
def _noise(box: Record, tuning: Tuning) -> tuple[float, float, float]:
    """In heights. From above, a person is wider than their box, and its height is only a guess."""
    broad, doubt = breadth(box.shift_y), math.hypot(1, tuning.spread_gain * box.spread)
    across, height = broad**tuning.steep_noise_x, broad**tuning.steep_noise_height
    return doubt * across * tuning.box_noise_x, doubt * tuning.box_noise_y, doubt * height * tuning.box_noise_height


@inlined
def estimate(state: Doubles) -> Box:
    height = max(state[HEIGHT, POSITION], LEAST_HEIGHT_PX)
    return Box(state[X, POSITION], state[Y, POSITION] + height / 2, height)


@inlined
def ground_scales(steepness: float, tuning: Tuning) -> tuple[float, float]:
    """How many heights of their box someone moves by going one stature across the view, and one along it."""
    steepness = steepness or USUAL_STEEPNESS
    across = 1 / box_height(np.sqrt(max(1 - steepness**2, 0.0)), 1.0, steepness)
    return across, across * min(np.hypot(steepness, tuning.least_depth), 1.0)


@inlined
def ground_speed(track: Record, tuning: Tuning) -> float:
    """In statures a second, when the track was last seen."""
    across, along = ground_scales(track.steepness, tuning)
    return math.hypot(track.speed_x / across, track.speed_y / along) / track.last_box.height


@inlined
def haste(track: Record, tuning: Tuning) -> float:
    """By how much a track is faster than a walker. The same turn changes its velocity that much more."""
    return max(ground_speed(track, tuning) - tuning.walking_speed, 0.0)


@inlined
def start(state: Doubles, box: Record, tuning: Tuning) -> None:
    across, along = ground_scales(box.steepness, tuning)
    speed = tuning.first_speed + box.rider * (tuning.first_speed_riding - tuning.first_speed)
    speeds = across * speed, along * speed, tuning.first_speed_height
    for axis in range(AXES):
        state[axis, POSITION], state[axis, SPEED], state[axis, COVARIANCE] = _measured(box)[axis], 0, 0
        state[axis, POSITION_VARIANCE] = (_noise(box, tuning)[axis] * box.height) ** 2
        state[axis, SPEED_VARIANCE] = (speeds[axis] * box.height) ** 2


@inlined
def predict(track: Record, elapsed_s: float, tuning: Tuning) -> None:
    state, height_px = track.motion, track.last_box.height
    across, along = ground_scales(track.steepness, tuning)
    drift = tuning.drift + tuning.drift_per_speed * haste(track, tuning)
    drifts = across * drift, along * drift, tuning.drift_height
    for axis in range(AXES):
        added = (drifts[axis] * height_px) ** 2 * elapsed_s
        state[axis, POSITION] += state[axis, SPEED] * elapsed_s
        state[axis, POSITION_VARIANCE] += elapsed_s * (
            2 * state[axis, COVARIANCE] + elapsed_s * (state[axis, SPEED_VARIANCE] + added / 3)
        )
        state[axis, COVARIANCE] += elapsed_s * (state[axis, SPEED_VARIANCE] + added / 2)
        state[axis, SPEED_VARIANCE] += added


@inlined
def surprise(state: Doubles, box: Record, tuning: Tuning) -> float:
    """The negative log-likelihood of a box. It is 0 for a box exactly where a certain track expects it."""
    squares, vagueness = 0.0, 1.0
    height_px = min(box.height, max(state[HEIGHT, POSITION], LEAST_HEIGHT_PX))
    for axis, spread in enumerate(_noise(box, tuning)):
        noise = (spread * height_px) ** 2
        squares += (_measured(box)[axis] - state[axis, POSITION]) ** 2 / (state[axis, POSITION_VARIANCE] + noise)
        vagueness *= 1 + state[axis, POSITION_VARIANCE] / noise
    return (HEAVY_TAILS + AXES) / 2 * np.log1p(squares / HEAVY_TAILS) + np.log(vagueness) / 2


@inlined
def correct(state: Doubles, box: Record, doubt: float, tuning: Tuning) -> None:
    """`doubt` multiplies the box's variance."""
    for axis, spread in enumerate(_noise(box, tuning)):
        total = state[axis, POSITION_VARIANCE] + doubt * (spread * box.height) ** 2
        position_gain, speed_gain = state[axis, POSITION_VARIANCE] / total, state[axis, COVARIANCE] / total
        error = _measured(box)[axis] - state[axis, POSITION]
        state[axis, POSITION] += position_gain * error
        state[axis, SPEED] += speed_gain * error
        state[axis, SPEED_VARIANCE] -= speed_gain * state[axis, COVARIANCE]
        state[axis, COVARIANCE] *= 1 - position_gain
        state[axis, POSITION_VARIANCE] *= 1 - position_gain
