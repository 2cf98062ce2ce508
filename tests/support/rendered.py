"""A rendered street with nothing in it, and walkers to put on it."""

from itertools import count
from random import Random

import numpy as np

from footfall.base.frame import Size
from footfall_tools.rendering.actors import Placed
from footfall_tools.rendering.conditions import any_conditions
from footfall_tools.rendering.people import Walker
from footfall_tools.rendering.stage import Stage

SIZE = Size(480, 272)
SPEED_M_S = 1.3


def plain_stage(tilt_deg):
    """By day, dry and overcast. An adult in the middle is 56 pixels tall."""
    conditions = any_conditions(SIZE, Random(0), tilt_deg, 56)
    conditions = conditions._replace(sun=0.0, wetness=0.0, night=False, zebra=False, motion_blur_px=0.0)
    stages = (Stage(conditions, Random(seed)) for seed in count())
    return next(stage for stage in stages if not stage.fixed + stage.swaying)


def walker(stage, seed, feet_px, heading=0.0, time_s=0.0):
    x_m, y_m = stage.conditions.camera.ground_m(*np.array(feet_px, float))
    return Placed(Walker(Random(seed), 0.9, 0), x_m, y_m, heading, SPEED_M_S, SPEED_M_S * time_s, seed + 1)
