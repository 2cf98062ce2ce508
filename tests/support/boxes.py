"""Arrays of boxes, and cameras, from the few numbers that a test cares about."""

import math

import numpy as np

from footfall.base.frame import Size
from footfall.tracking.paths import POINT
from footfall.vision.boxes import DETECTION
from footfall.vision.camera_fit import focal_length_px
from footfall.vision.camera_model import USUAL_STATURE_M, CameraModel, figures

SIZE = Size(640, 480)


def _filled(rows, kind):
    return np.array([(*row, *[0] * (len(kind) - len(row))) for row in rows], kind)


def as_detections(rows):
    """Rows of x, y, height and confidence. Later fields may follow, and are otherwise zero."""
    return _filled(rows, DETECTION)


def as_points(rows):
    """Rows of track, frame, time, x, y and height, for people who stand at the bottom of their boxes."""
    return np.array([(*row, *row[3:5]) for row in rows], POINT)


def camera_at(height_m, tilt_deg, view_deg=64, roll_deg=0, size=SIZE):
    angles = math.radians(tilt_deg), math.radians(roll_deg)
    return CameraModel(float(height_m), *angles, focal_length_px(size, view_deg), size.width / 2, size.height / 2)


def seen_by(camera, feet_px, statures_m=USUAL_STATURE_M, confidence=12):
    """What a perfect verifier detects of people who stand at these pixels."""
    feet_px = np.array(feet_px, float)
    boxes = figures(camera, feet_px, np.full(len(feet_px), statures_m, float))
    shifts = (feet_px - boxes[:, :2]) / boxes[:, 2:]
    return as_detections((*box, confidence, *shift) for box, shift in zip(boxes, shifts, strict=True))
