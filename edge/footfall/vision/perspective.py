"""A camera, and how far people may differ from the heights that it gives them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from footfall.base.arrays import Doubles, Record
from footfall.base.frame import Size
from footfall.kernels.jit import inlined, kernel
from footfall.site.geometry import Person
from footfall.vision.boxes import Box, Boxes, Detections
from footfall.vision.camera_fit import SIGHTING, fit_camera
from footfall.vision.camera_model import (
    USUAL_STATURE_M,
    CameraModel,
    feet_under,
    figures,
    standing_at,
    steepness_at,
    up_direction,
)

TOLERANCE = 1.3  # how much taller or shorter than expected a window may be; wider costs time and false boxes
# Confidence that a detection loses for each e-fold beyond the tolerance, and at most. With no limit, a wrong camera
# would hide the people who could correct it.
MISFIT_COST, MOST_MISFIT_COST = 12.0, 3.0
SMALLEST_CHILD = 0.52  # of an adult's height
CHILD_COST = 2.5  # the most that anyone from there up loses; lower finds more children, and more legs and bags
# In heights. A lower spread of stature steadies boxes more, and stretches children.
HEAD_NOISE, FEET_NOISE, STATURE_SPREAD = 0.04, 0.05, 0.08
LEAST_DEPTH = 0.05  # of the picture's height; stated people must be this far apart to give a tilt


class Perspective(NamedTuple):
    camera: CameraModel
    tolerance: float = TOLERANCE
    known_y: float = 0.0  # away from this row, a height may be wrong by `doubt` for each pixel
    doubt: float = 0.0

    def height_px(self, x: ArrayLike, y: ArrayLike) -> Doubles:
        """Of the box of an adult whose feet are there. It is negative above the horizon."""
        feet = np.stack(np.broadcast_arrays(x, y), axis=-1).astype(float)
        statures_m = np.full(feet.size // 2, USUAL_STATURE_M)
        return figures(self.camera, feet.reshape(-1, 2), statures_m)[:, 2].reshape(feet.shape[:-1])


@inlined
def _expected_px(camera: CameraModel, up: tuple[float, float, float], box: Record) -> float:
    x, y = feet_under(camera, up, box.x, box.y - box.height / 2, box.height)
    return standing_at(camera, up, x, y, USUAL_STATURE_M)[2]


@inlined
def misfit(perspective: Perspective, up: tuple[float, float, float], box: Record) -> float:
    """The factor by which a box is too tall or too short, beyond the tolerance. Up to 1, it fits."""
    expected = _expected_px(perspective.camera, up, box)
    margin = perspective.doubt * abs(box.y - perspective.known_y)
    return max((expected - margin) / box.height, box.height / max(expected + margin, 1e-3)) / perspective.tolerance


@kernel
def weigh(perspective: Perspective, detections: Detections) -> None:
    """Lower the confidence of those that do not fit, and note how tall each is and how steeply it is seen."""
    up = up_direction(perspective.camera)
    for box in detections:
        expected = _expected_px(perspective.camera, up, box)
        cost = MISFIT_COST * math.log(max(misfit(perspective, up, box), 1.0))
        if box.height < expected:
            cost = min(cost, CHILD_COST + MISFIT_COST * math.log(max(SMALLEST_CHILD * expected / box.height, 1.0)))
        box.confidence -= min(cost, MOST_MISFIT_COST)
        box.stature = min(max(box.height / max(expected, 1e-3), SMALLEST_CHILD), TOLERANCE)
        box.steepness = steepness_at(perspective.camera, up, box.x, box.y - box.height / 2)


@kernel
def settled(perspective: Perspective, detections: Detections) -> Detections:
    """A copy, with the head and feet of each box that fits moved part of the way to the height expected there.

    Feet are often hidden, and the tracker needs their distance from the camera to tell neighbours apart.
    """
    result, camera = detections.copy(), perspective.camera
    up = up_direction(camera)
    for box in result:
        if misfit(perspective, up, box) > 1:
            continue
        expected = _expected_px(camera, up, box)
        gain = 1 - (_expected_px(camera, up, Box(box.x, box.y + 1, box.height)) - expected)  # from lowering the feet
        stature_variance = STATURE_SPREAD**2 + (perspective.doubt * (box.y - perspective.known_y) / box.height) ** 2
        pull = (expected - box.height) / (HEAD_NOISE**2 + (gain * FEET_NOISE) ** 2 + stature_variance)
        lower_feet, higher_head = pull * gain * FEET_NOISE**2, pull * HEAD_NOISE**2
        box.y, box.height = box.y + lower_feet, max(box.height + lower_feet + higher_head, box.height / 2)
    return result


def as_sightings(people: Sequence[Person], size: Size) -> Boxes:
    return np.array([(p.x * size.width, p.y * size.height, p.height * size.height, 0, 0) for p in people], SIGHTING)


def stated_perspective(people: Sequence[Person], size: Size) -> Perspective | None:
    """None if the people are too few, or too nearly at one distance, to show how height changes."""
    sightings = as_sightings(people, size)
    if len(sightings) < 2 or np.ptp(sightings["y"]) < LEAST_DEPTH * size.height:
        return None
    camera = fit_camera(sightings, size)
    # No camera fits a street that slopes or steps, and the stated heights must be searched all the same.
    worst = _worst_misfit(Perspective(camera, tolerance=1.0), sightings)
    return Perspective(camera, min(max(TOLERANCE, 1.15 * worst), 2 * TOLERANCE))


@kernel
def _worst_misfit(perspective: Perspective, boxes: Boxes) -> float:
    up, worst = up_direction(perspective.camera), 1.0
    for box in boxes:
        worst = max(worst, misfit(perspective, up, box))
    return worst
