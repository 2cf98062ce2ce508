"""Stills of many streets, to train on. Each street is drawn empty, and with a few different crowds."""

from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from footfall.base.arrays import Bytes
from footfall.base.frame import Size
from footfall_tools.rendering.conditions import Conditions, any_conditions
from footfall_tools.rendering.crowd import Crowd
from footfall_tools.rendering.stage import Stage

STILL_SIZE = Size(480, 360)
CROWDS_PER_STREET = 3
QUALITY = 93  # of the JPEG in which a still is held, in a tenth of the memory


class Stills(NamedTuple):
    empty: Bytes
    crowded: list[Bytes]
    labels: list[np.ndarray]


def render_stills(seed: int, number: int, *, wheels: bool = False) -> Stills:
    random = Random(f"stills {seed} {number}")
    conditions = any_conditions(STILL_SIZE, random)
    stage = Stage(_with_more_wheels(conditions, random) if wheels else conditions, random)
    shots = [
        stage.shoot(Crowd(stage, random).at(0) + stage.swaying, random.uniform(0, 60)) for _ in range(CROWDS_PER_STREET)
    ]
    empty = stage.shoot(stage.swaying, 0).image
    return Stills(_packed(empty), [_packed(shot.image) for shot in shots], [shot.labels for shot in shots])


def _with_more_wheels(conditions: Conditions, random: Random) -> Conditions:
    """Riders, and everyone who may be taken for one, are too rare in an ordinary street to be learned."""
    return conditions._replace(
        rider_share=random.choice((0.05, 0.1, 0.2, 0.45)),
        runner_share=0.07,
        wheeling_share=random.choice((0.05, 0.1, 0.2)),
        motorcycles=random.choice((0, 0, 1, 3)),
    )


def _packed(image: Bytes) -> Bytes:
    return np.asarray(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1], np.uint8)


def unpacked(still: Bytes) -> Bytes:
    return np.asarray(cv2.imdecode(still, cv2.IMREAD_COLOR), np.uint8)
