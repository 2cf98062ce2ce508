"""Fits a camera to people whose heights in the picture, and perhaps whose lean, are known."""

import math

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.frame import Size
from footfall.kernels.jit import kernel
from footfall.vision.boxes import BOX, Boxes
from footfall.vision.camera_model import USUAL_STATURE_M, CameraModel, feet_under, standing_at, up_direction

SIGHTING = np.dtype([*BOX.descr, ("shift_x", np.float64), ("shift_y", np.float64)])  # as in a detection

USUAL_FIELD_OF_VIEW_DEG = 64.0  # between those of the Pi's camera modules 2 and 3
LENS_UNCERTAINTY, ROLL_UNCERTAINTY = 0.5, 0.08  # as a logarithm of the focal length, and in radians
USUAL_TILT, TILT_UNCERTAINTY = 0.5, 0.8  # in radians; they decide only when people are of one size everywhere
KNOWN_LENS_UNCERTAINTY = 0.001
STATURE_SPREAD, LEAN_SPREAD = 0.07, 0.04  # in heights
MOST_WORTH = 40  # sightings; more of them share the same errors, and count for no more
STATED_WORTH = 10.0  # a figure that someone has placed is as good as so many sightings
OUTLIER, NO_OUTLIER = 1.5, 100.0  # in standard deviations
FIRST_TILTS = np.radians([3, 20, 45, 80])
STEPS = 12
NUDGE = 1e-4


def focal_length_px(size: Size, field_of_view_deg: float = USUAL_FIELD_OF_VIEW_DEG) -> float:
    return size.width / 2 / math.tan(math.radians(field_of_view_deg) / 2)


def fit_camera(sightings: Boxes, size: Size, focal_px: float | None = None, robust: bool = False) -> CameraModel:
    """With `focal_px` the lens is known. A `robust` fit passes over children and mistakes."""
    usual = CameraModel(1.0, 0.0, 0.0, focal_px or focal_length_px(size), size.width / 2, size.height / 2)
    worth, outlier = (min(MOST_WORTH / len(sightings), 1.0), OUTLIER) if robust else (STATED_WORTH, NO_OUTLIER)
    return _fit(sightings, usual, KNOWN_LENS_UNCERTAINTY if focal_px else LENS_UNCERTAINTY, worth, outlier)


@kernel
def height_errors(camera: CameraModel, sightings: Boxes) -> Doubles:
    """By what share of its height each box is too short for an adult who stands there."""
    up, errors = up_direction(camera), np.empty(len(sightings))
    for i, seen in enumerate(sightings):
        x, y = seen.x + seen.shift_x * seen.height, seen.y + seen.shift_y * seen.height
        errors[i] = standing_at(camera, up, x, y, USUAL_STATURE_M)[2] / seen.height - 1
    return errors


@kernel
def _camera_of(unknowns: Doubles, usual: CameraModel) -> CameraModel:
    """The first unknown is the logarithm of the focal length over the height, which the sizes fix best."""
    focal_px = usual.focal_px * math.exp(unknowns[3])
    return CameraModel(
        focal_px / math.exp(unknowns[0]), unknowns[1], unknowns[2], focal_px, usual.centre_x, usual.centre_y
    )


@kernel
def _misfits(unknowns: Doubles, usual: CameraModel, lens_uncertainty: float, sightings: Boxes) -> Doubles:
    """In standard deviations: three of the camera's own, then each sighting's height, and its lean both ways."""
    camera, misfits = _camera_of(unknowns, usual), np.zeros(3 + 3 * len(sightings))
    misfits[0], misfits[1] = (unknowns[1] - USUAL_TILT) / TILT_UNCERTAINTY, unknowns[2] / ROLL_UNCERTAINTY
    misfits[2] = unknowns[3] / lens_uncertainty
    up, errors = up_direction(camera), height_errors(camera, sightings)
    for i, seen in enumerate(sightings):
        misfits[3 + 3 * i] = errors[i] / STATURE_SPREAD
        if seen.shift_x or seen.shift_y:  # without a verifier, or when people are stated, there is no lean
            x, y = feet_under(camera, up, seen.x, seen.y - seen.height / 2, seen.height)
            misfits[4 + 3 * i] = ((x - seen.x) / seen.height - seen.shift_x) / LEAN_SPREAD
            misfits[5 + 3 * i] = ((y - seen.y) / seen.height - seen.shift_y) / LEAN_SPREAD
    return misfits


@kernel
def _fit(sightings: Boxes, usual: CameraModel, lens_uncertainty: float, worth: float, outlier: float) -> CameraModel:
    """Levenberg and Marquardt's method from several tilts, with Cauchy's loss past `outlier` standard deviations."""
    best, least = np.zeros(4), np.inf
    for tilt in FIRST_TILTS:
        unknowns, damping = np.array([math.log(usual.focal_px / 20), tilt, 0.0, 0.0]), 0.01
        typical = np.sort(height_errors(_camera_of(unknowns, usual), sightings))[len(sightings) // 2]
        unknowns[0] -= math.log(max(1 + typical, 0.02))
        misfits = _misfits(unknowns, usual, lens_uncertainty, sightings)
        loss = _loss(misfits, worth, outlier)
        for _ in range(STEPS):
            slopes = np.empty((4, len(misfits)))
            for unknown in range(4):
                nudged = unknowns.copy()
                nudged[unknown] += NUDGE
                for i, misfit in enumerate(_misfits(nudged, usual, lens_uncertainty, sightings)):
                    slopes[unknown, i] = (misfit - misfits[i]) / NUDGE
            tried = unknowns - _step(slopes, misfits, worth, outlier, damping)
            tried_misfits = _misfits(tried, usual, lens_uncertainty, sightings)
            tried_loss = _loss(tried_misfits, worth, outlier)
            if tried_loss < loss:
                unknowns, misfits, loss, damping = tried, tried_misfits, tried_loss, damping / 8
            else:
                damping *= 12
        if loss < least:
            best, least = unknowns, loss
    return _camera_of(best, usual)


@kernel
def _loss(misfits: Doubles, worth: float, outlier: float) -> float:
    total = 0.0
    for i, misfit in enumerate(misfits):
        total += misfit**2 if i < 3 else worth * outlier**2 * math.log1p((misfit / outlier) ** 2)
    return total


@kernel
def _step(slopes: Doubles, misfits: Doubles, worth: float, outlier: float, damping: float) -> Doubles:
    """Solves the normal equations by elimination, since numba's solver needs SciPy."""
    system = np.zeros((4, 5))
    for i, misfit in enumerate(misfits):
        weight = 1.0 if i < 3 else worth / (1 + (misfit / outlier) ** 2)
        for row in range(4):
            for column in range(5):
                system[row, column] += weight * slopes[row, i] * (slopes[column, i] if column < 4 else misfit)
    for row in range(4):
        system[row, row] = system[row, row] * (1 + damping) + 1e-9
    for pivot in range(4):
        for row in range(4):
            share = system[row, pivot] / system[pivot, pivot] * (row != pivot)
            for column in range(5):
                system[row, column] -= share * system[pivot, column]
    for row in range(4):
        system[row, 4] /= system[row, row]
    return system[:, 4].copy()
