"""A pinhole camera over flat ground, and the box that a person has at each place in its picture.

A box is centred half way between the feet and the top of the head. From the side its height is the person's own.
From above, where head and feet coincide, it is about twice the width of their shoulders, so that it still holds them.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.kernels.jit import inlined, kernel

USUAL_STATURE_M = 1.7
# In statures: what the stride adds to a person's length as the view steepens, and a box's height from straight above.
STRIDE_DEPTH, HEIGHT_FROM_ABOVE = 0.12, 0.53
SHOULDER_LEVEL = 0.7  # of the stature; the width of a person is taken at this level
NEAREST_HEAD = 0.15  # of the distance to the feet; it keeps a head that is level with the lens in front of it


class CameraModel(NamedTuple):
    """On the ground, x runs across the view and y away from the camera, which is above the origin."""

    height_m: float
    tilt: float  # radians below the horizontal
    roll: float  # radians by which upright things lean to the right
    focal_px: float
    centre_x: float
    centre_y: float

    def axes(self) -> Doubles:
        """The picture's right, its down and the line of sight, as rows in the street's coordinates."""
        sine, cosine = math.sin(self.tilt), math.cos(self.tilt)
        level = np.array([[1, 0, 0], [0, -sine, -cosine], [0, cosine, -sine]])
        sine, cosine = math.sin(self.roll), math.cos(self.roll)
        return np.array([cosine * level[0] - sine * level[1], sine * level[0] + cosine * level[1], level[2]])

    def ground_m(self, x: Doubles, y: Doubles) -> Doubles:
        """The x and y of the ground at these pixels, stacked. They are NaN above the horizon."""
        across, down = (x - self.centre_x) / self.focal_px, (y - self.centre_y) / self.focal_px
        right, ahead, up = (across * a + down * b + c for a, b, c in self.axes().T)
        return np.array([right, ahead]) * (self.height_m / np.where(up < 0, -up, np.nan))

    def pixels(self, points_m: Doubles) -> Doubles:
        """The x, y and depth in metres of each row of x, y and z."""
        seen = (points_m - (0, 0, self.height_m)) @ self.axes().T
        seen[:, :2] = seen[:, :2] * self.focal_px / np.maximum(seen[:, 2:], 1e-6) + (self.centre_x, self.centre_y)
        return seen


@inlined
def up_direction(camera: CameraModel) -> tuple[float, float, float]:
    """Straight up, along the picture's right, its down and the line of sight."""
    level = math.cos(camera.tilt)
    return level * math.sin(camera.roll), -level * math.cos(camera.roll), -math.sin(camera.tilt)


@inlined
def _ray(camera: CameraModel, x: float, y: float) -> tuple[float, float]:
    return (x - camera.centre_x) / camera.focal_px, (y - camera.centre_y) / camera.focal_px


@inlined
def steepness_at(camera: CameraModel, up: tuple[float, float, float], x: float, y: float) -> float:
    """The sine of the angle at which the camera looks down through a pixel; 0 at and above the horizon."""
    across, down = _ray(camera, x, y)
    return max(-(across * up[0] + down * up[1] + up[2]), 0.0) / math.sqrt(across * across + down * down + 1)


@inlined
def box_height(length: float, stature: float, steepness: float) -> float:
    """For someone whose head is `length` from their feet in the picture, and `stature` if seen from the side."""
    along, across = length + STRIDE_DEPTH * stature * steepness, HEIGHT_FROM_ABOVE * stature * steepness
    return math.sqrt(along * along + across * across)


@inlined
def standing_at(
    camera: CameraModel, up: tuple[float, float, float], feet_x: float, feet_y: float, stature_m: float
) -> tuple[float, float, float]:
    """The x and y of the centre of a person's box, and its height, which is negative above the horizon."""
    across, down = _ray(camera, feet_x, feet_y)
    reach = -(across * up[0] + down * up[1] + up[2]) * stature_m / camera.height_m  # the stature over the distance
    head_depth = max(1 + reach * up[2], NEAREST_HEAD)
    rise_x = camera.focal_px * ((across + reach * up[0]) / head_depth - across)
    rise_y = camera.focal_px * ((down + reach * up[1]) / head_depth - down)
    x, y = feet_x + rise_x / 2, feet_y + rise_y / 2
    stature_px = camera.focal_px * abs(reach) / max(1 + SHOULDER_LEVEL * reach * up[2], NEAREST_HEAD)
    height = box_height(math.sqrt(rise_x * rise_x + rise_y * rise_y), stature_px, steepness_at(camera, up, x, y))
    return x, y, math.copysign(height, reach)


@inlined
def feet_under(
    camera: CameraModel, up: tuple[float, float, float], x: float, y: float, height_px: float
) -> tuple[float, float]:
    """Where someone stands whose box has this centre and height."""
    across, down = _ray(camera, x, y)
    rise_x, rise_y = up[0] - across * up[2], up[1] - down * up[2]
    scale = height_px / box_height(math.sqrt(rise_x * rise_x + rise_y * rise_y), 1.0, steepness_at(camera, up, x, y))
    return x - scale * rise_x / 2, y - scale * rise_y / 2


@kernel
def figures(camera: CameraModel, feet_px: Doubles, statures_m: Doubles) -> Doubles:
    """For each row of feet, the x and y of the middle of the box's bottom edge, and its height."""
    up, result = up_direction(camera), np.empty((len(feet_px), 3))
    for i in range(len(feet_px)):
        x, y, height = standing_at(camera, up, feet_px[i, 0], feet_px[i, 1], statures_m[i])
        result[i, 0], result[i, 1], result[i, 2] = x, y + height / 2, height
    return result
