"""The camera, the weather and the crowd of one street, drawn at random."""

import math
from random import Random
from typing import NamedTuple

import numpy as np

from footfall.base.frame import Size
from footfall.vision.camera_model import USUAL_STATURE_M, CameraModel, figures

# Bands of tilt in degrees, and their shares of the streets.
TILTS = {(0, 12): 0.17, (12, 35): 0.3, (35, 60): 0.31, (60, 80): 0.11, (80, 90): 0.11}
LOWEST_M, LOWEST_STEEP_M = 1.0, 2.6
ROAD_SHARE = 0.14  # of the streets, which have many vehicles and few people


class Conditions(NamedTuple):
    size: Size
    camera: CameraModel
    heading: float  # of the street, along which most people walk
    sun: float  # the share of the light that is direct
    sun_slant: tuple[float, float]  # how far a shadow falls for each metre of height
    wetness: float
    night: bool
    zebra: bool
    motion_blur_px: float
    cover: float  # the share of the picture that people's boxes would fill if none overlapped
    umbrella_share: float
    dark_share: float  # of clothes
    traffic: float  # vehicles in view
    rider_share: float = 0.075  # of the groups
    runner_share: float = 0.038  # of the other groups
    wheeling_share: float = 0.049  # of the other groups: with a bicycle, a pram or a wheelchair
    motorcycles: float = 0.0  # in view, beside those among the traffic


def any_conditions(
    size: Size, random: Random, tilt_deg: float | None = None, person_px: float | None = None
) -> Conditions:
    """`person_px` is the height of an adult's box in the middle of the picture."""
    uniform, chance = random.uniform, random.random
    if tilt_deg is None:
        tilt_deg = uniform(*random.choices(list(TILTS), list(TILTS.values()))[0])
    road = chance() < ROAD_SHARE
    usual_px = 100 if tilt_deg < 12 else 64
    person_px = person_px or min(max(random.lognormvariate(math.log(usual_px), 0.48), 26), 0.6 * size.height)
    weather, bearing, slant = chance(), uniform(0, 2 * math.pi), random.lognormvariate(-0.1, 0.55)
    raining = weather < 0.17
    return Conditions(
        size,
        _camera(size, math.radians(tilt_deg), person_px, random),
        heading=uniform(0, 2 * math.pi),
        sun=uniform(0.3, 0.7) if weather > 0.62 else uniform(0, 0.15),
        sun_slant=(slant * math.cos(bearing), slant * math.sin(bearing)),
        wetness=uniform(0.15, 0.6) if raining or chance() < 0.08 else 0.0,
        night=chance() < 0.12,
        zebra=chance() < 0.25,
        motion_blur_px=uniform(0.02, 0.09) * person_px if chance() < 0.2 else 0.0,
        cover=0.01 if road else random.choice((uniform(0.04, 0.15), uniform(0.1, 0.3), uniform(0.2, 0.6))),
        umbrella_share=uniform(0.3, 0.9) if raining else random.choice((0, 0, 0.05)),
        dark_share=uniform(0.15, 0.8),
        traffic=uniform(2, 7) if road else uniform(0.5, 4) * (chance() < 0.3),
    )


def _camera(size: Size, tilt: float, person_px: float, random: Random) -> CameraModel:
    """The lens is drawn at random, and the camera is raised until people have the wanted size."""
    focal_px = 320 / math.tan(math.radians(random.triangular(20, 110, 62)) / 2)
    camera = CameraModel(1.0, tilt, random.gauss(0, 0.035), focal_px, size.width / 2, size.height / 2)
    feet = np.array([[size.width / 2, size.height * (0.55 + 0.2 * max(1 - tilt / 0.3, 0))]])
    lowest_m = LOWEST_M + (LOWEST_STEEP_M - LOWEST_M) * min(tilt / 0.4, 1)
    for height_m in np.geomspace(lowest_m, 120, 100):
        camera = camera._replace(height_m=float(height_m))
        if figures(camera, feet, np.array([USUAL_STATURE_M]))[0, 2] <= person_px:
            break
    return camera
