"""The camera by which walking is measured in metres.

Distances across the view rest on the typical height alone, but distances along it grow with the focal length too,
which people's heights show poorly. A stated lens or a measured distance therefore refines the camera.
"""

import math

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.frame import Size
from footfall.site.geometry import Scene
from footfall.vision.camera_fit import LENS_UNCERTAINTY, SIGHTING, fit_camera, focal_length_px
from footfall.vision.camera_model import USUAL_STATURE_M, CameraModel
from footfall.vision.perspective import Perspective

HEIGHT_UNCERTAINTY = (
    0.06  # a measured distance is shared out between the scale and the lens by this and LENS_UNCERTAINTY
)
STRETCHES = np.linspace(-1.2, 1.2, 25)  # of the focal length, as logarithms
LEAST_SHARE = 0.4  # of the tallest figure's height; the camera is refitted where people are at least this tall


def lengths_m(camera: CameraModel, steps: Doubles) -> Doubles:
    """For rows that start with the x and y of one end and then of the other. It is NaN above the horizon."""
    places = camera.ground_m(steps[:, 0:4:2], steps[:, 1:4:2])
    return np.hypot(*(places[..., 1] - places[..., 0]))


def fit_ground(perspective: Perspective, scene: Scene, size: Size) -> CameraModel | None:
    """None if the measured distance is not on the ground."""
    camera, scale = perspective.camera, scene.typical_height_m / USUAL_STATURE_M
    if scene.field_of_view_deg:
        camera = _with_lens(perspective, size, focal_length_px(size, scene.field_of_view_deg))
    if scene.distance is None:
        return camera._replace(height_m=scale * camera.height_m)
    ends, fits = np.array([[*scene.distance.start, *scene.distance.end]]) * (size * 2), []
    for stretch in [0.0] if scene.field_of_view_deg else STRETCHES:
        tried = _with_lens(perspective, size, camera.focal_px * math.exp(stretch)) if stretch else camera
        if (needed := scene.distance.metres / float(lengths_m(tried, ends)[0])) > 0:
            surprise = (stretch / LENS_UNCERTAINTY) ** 2 + (math.log(needed / scale) / HEIGHT_UNCERTAINTY) ** 2
            fits.append((surprise, tried._replace(height_m=needed * tried.height_m)))
    return min(fits)[1] if fits else None


def _with_lens(perspective: Perspective, size: Size, focal_px: float) -> CameraModel:
    """The camera with this lens that gives people most nearly the same heights."""
    sightings = np.zeros((8, 3), SIGHTING)
    sightings["x"], sightings["y"] = (
        np.array([0.25, 0.5, 0.75]) * size.width,
        np.linspace([0.15], [0.9], 8) * size.height,
    )
    heights = sightings["height"] = perspective.height_px(sightings["x"], sightings["y"])
    return fit_camera(sightings[heights >= min(LEAST_SHARE * heights.max(), heights.max())], size, focal_px)
