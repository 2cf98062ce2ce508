"""Converts places in the picture to metres on flat ground.

How a person's height changes down the picture gives the camera's tilt and its height, for a given lens. Distances
across the view then rest on the typical height alone, but distances along it grow with the focal length too.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.frame import Size
from footfall.site.geometry import Basis, Distance, Scene
from footfall.vision.perspective import Perspective

EXACTNESS: dict[Basis, str] = {
    "height": "scaled by a typical height and a guessed lens, so it may be a third out",
    "lens": "scaled by a typical height and the stated lens, so it may be 15% out",
    "distance": "scaled by a measured distance, so it may be 10% out",
}

USUAL_FIELD_OF_VIEW_DEG = 64.0  # between those of the Pi's camera modules 2 and 3
# Relative uncertainties. They decide how much a measured distance corrects the scale, and how much the focal length.
HEIGHT_UNCERTAINTY, LENS_UNCERTAINTY = 0.06, 0.5
TILTS = np.radians(np.arange(-30, 80, 0.5))
# The camera is fitted at two rows: a near one, and the one where people have FAR_HEIGHT of their height there.
NEAR_ROW, FARTHEST_ROW, FAR_HEIGHT = 0.85, 0.15, 0.55


class Ground(NamedTuple):
    size: Size
    focal_px: float
    tilt: float  # radians below the horizontal
    roll: float
    camera_height_m: float

    def places_m(self, x: Doubles, y: Doubles) -> Doubles:
        """Return two rows, the metres across and along the view, for feet at these pixels. NaN is above the horizon."""
        x, y = x - self.size.width / 2, y - self.size.height / 2
        across = x * math.cos(self.roll) - y * math.sin(self.roll)
        down = x * math.sin(self.roll) + y * math.cos(self.roll)
        drop = down * math.cos(self.tilt) + self.focal_px * math.sin(self.tilt)
        ahead = self.focal_px * math.cos(self.tilt) - down * math.sin(self.tilt)
        return np.array([across, ahead]) * self.camera_height_m / np.where(drop > 0, drop, np.nan)

    def lengths_m(self, steps: Doubles) -> Doubles:
        """Return the length of each step. A row starts with the x and y of one end, and then those of the other."""
        places = self.places_m(steps[:, 0:4:2], steps[:, 1:4:2])
        return np.hypot(*(places[..., 1] - places[..., 0]))


def fit_ground(perspective: Perspective, scene: Scene, size: Size) -> Ground | None:
    """Return None if people do not grow down the picture, as from overhead, or the distance is off the ground."""
    focal_px = size.width / 2 / math.tan(math.radians(scene.field_of_view_deg or USUAL_FIELD_OF_VIEW_DEG) / 2)
    if scene.distance is None:
        return _fit_camera(perspective, size, focal_px, scene.typical_height_m)
    fits = []
    for stretch in [0.0] if scene.field_of_view_deg else np.linspace(-1.2, 1.2, 25):
        ground = _fit_camera(perspective, size, focal_px * math.exp(stretch), scene.typical_height_m)
        if ground and (scale := _scale(ground, scene.distance)) > 0:
            cost = (stretch / LENS_UNCERTAINTY) ** 2 + (math.log(scale) / HEIGHT_UNCERTAINTY) ** 2
            fits.append((cost, ground._replace(camera_height_m=scale * ground.camera_height_m)))
    return min(fits)[1] if fits else None


def _scale(ground: Ground, distance: Distance) -> float:
    return distance.metres / float(
        ground.lengths_m(np.array([[*distance.start, *distance.end]]) * (ground.size * 2))[0]
    )


def _fit_camera(perspective: Perspective, size: Size, focal_px: float, person_m: float) -> Ground | None:
    """Each tilt makes a person at some row a certain share of the camera's height. At the true one, two rows agree."""
    middle_px = float(perspective.height_px(size.width / 2, size.height / 2))
    slope, near = math.hypot(perspective.across, perspective.down), (NEAR_ROW - 0.5) * size.height
    near_px = middle_px + slope * near
    if perspective.down <= 0 or near_px <= 0:
        return None
    rows = np.array([[near], [max(near - (1 - FAR_HEIGHT) * near_px / slope, (FARTHEST_ROW - 0.5) * size.height)]])
    feet, heads = (TILTS + np.arctan(row / focal_px) for row in (rows, rows - middle_px - slope * rows))
    on_ground = ((feet > 0) & (feet < math.pi / 2)).all(axis=0)
    tilts, shares = TILTS[on_ground], 1 - np.tan(heads[:, on_ground]) / np.tan(feet[:, on_ground])
    gaps = 1 / shares[0] - 1 / shares[1]
    roots = np.flatnonzero((gaps[:-1] > 0) & (gaps[1:] <= 0))
    if not len(roots):
        return None
    root = roots[0]
    between = gaps[root] / (gaps[root] - gaps[root + 1])
    tilt, camera_height_m = (a + between * (b - a) for a, b in (tilts[root:][:2], person_m / shares[0, root:][:2]))
    return Ground(size, focal_px, float(tilt), math.atan2(perspective.across, perspective.down), float(camera_height_m))
