"""Moving pictures of a rendered street, with everyone's exact path."""

import math
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from footfall.base.frame import Frame, Size
from footfall.counting.lines import Crossing, LineCounter
from footfall.site.geometry import Line
from footfall.tracking.paths import POINT, Paths
from footfall.vision.boxes import Boxes, coordinates
from footfall.vision.perspective import Perspective
from footfall_tools.rendering.actors import Kind
from footfall_tools.rendering.conditions import any_conditions
from footfall_tools.rendering.crowd import Crowd
from footfall_tools.rendering.sensor import Sensor
from footfall_tools.rendering.stage import Stage

SIZES = (Size(640, 360), Size(640, 480))
RATES = (5, 7.5, 10, 10, 15, 25)  # frames a second
LEAST_HEIGHT_PX = 25  # anyone smaller is not expected to be found
LINE_HEIGHT_PX = 32  # lines are drawn where an adult is at least this tall
MOST_CUT = 0.55  # nor is anyone with more of their height outside the picture


class Wishes(NamedTuple):
    """What is not given is drawn at random."""

    tilt_deg: float | None = None
    person_px: float | None = None
    cover: float | None = None
    fps: float | None = None
    riders: float | None = None
    motorcycles: float = 0.0


class Footage:
    def __init__(self, seed: int, duration_s: float, wishes: Wishes = Wishes()) -> None:  # noqa: B008 (immutable)
        random = Random(f"footage {seed}")
        conditions = any_conditions(random.choice(SIZES), random, wishes.tilt_deg, wishes.person_px)
        riders = conditions.rider_share if wishes.riders is None else wishes.riders
        self.conditions = conditions._replace(
            cover=wishes.cover or conditions.cover / 2, rider_share=riders, motorcycles=wishes.motorcycles
        )
        self.fps = wishes.fps or random.choice(RATES)
        self.frame_count = max(round(duration_s * self.fps), 1)
        self._stage = Stage(self.conditions, random)
        self._crowd = Crowd(self._stage, random, duration_s)
        self._sensor = Sensor(np.random.default_rng(random.getrandbits(32)))
        self._drift_px, self._shake_px = random.choice((0, 0, 2, 6)), random.choice((0, 0, 0, 0.6))
        self._random = random
        self.lines = self._lines()

    def frames(self) -> Iterator[tuple[Frame, np.ndarray]]:
        """Each frame, with the labels of the people in it. It can be played once."""
        size, random = self.conditions.size, self._random
        bearing, flicker = random.uniform(0, 2 * math.pi), random.choice((0, 0.03, 0.1))
        for number in range(self.frame_count):
            time_s = number / self.fps
            image, labels = self._stage.shoot(self._crowd.at(time_s) + self._stage.swaying, time_s)
            across = self._drift_px * math.sin(0.17 * time_s + bearing) + random.gauss(0, self._shake_px)
            down = self._drift_px * math.cos(0.23 * time_s + bearing) + random.gauss(0, self._shake_px)
            if across or down:
                shift = np.array([[1, 0, across], [0, 1, down]])
                image = np.asarray(cv2.warpAffine(image, shift, size, borderMode=cv2.BORDER_REPLICATE), np.uint8)
                for field, moved in (("x", across), ("feet_x", across), ("y", down), ("feet_y", down)):
                    labels[field] += moved
            frame = self._sensor.film(image, 1 + flicker * math.sin(0.6 * time_s))
            x, y, height = coordinates(labels)
            in_picture = (
                (np.abs(x - size.width / 2) < size.width / 2 + height / 5) & (y > 0) & (y - height < size.height)
            )
            yield frame._replace(time_s=time_s), labels[in_picture]

    def _lines(self) -> list[Line]:
        """Two upright and two level, over the part of the picture in which people are large enough."""
        (width, height), rows = self.conditions.size, np.linspace(0.1, 1, 46)
        heights = Perspective(self.conditions.camera).height_px(width / 2, rows * height)
        top = min(float(rows[(heights >= min(LINE_HEIGHT_PX, heights.max())).argmax()]), 0.8)
        far, near = (round(top + share * (1 - top), 3) for share in (0.25, 0.6))
        return [
            Line("left", (0.35, round(top, 3)), (0.35, 1.0)),
            Line("right", (0.65, round(top, 3)), (0.65, 1.0)),
            Line("far", (0.05, far), (0.95, far)),
            Line("near", (0.05, near), (0.95, near)),
        ]


def findable(people: Boxes, size: Size, least_height_px: float = LEAST_HEIGHT_PX) -> np.ndarray:
    x, y, height = coordinates(people)
    inside = np.minimum(y, size.height) - np.maximum(y - height, 0)
    return (height >= least_height_px) & (x > 0) & (x < size.width) & (inside > (1 - MOST_CUT) * height)


def true_crossings(labels: list[np.ndarray], fps: float, lines: list[Line], size: Size) -> list[tuple[Crossing, str]]:
    """Where people's feet cross, each as a `pedestrian`, a `cyclist`, or `unsure` if they could not be found there."""
    everyone, found = np.concatenate(labels), []
    frames = np.repeat(np.arange(len(labels)), [len(each) for each in labels])
    for number in np.unique(everyone["number"][everyone["kind"] != Kind.MOTORCYCLIST]):
        own = everyone["number"] == number
        path, points = everyone[own], np.zeros(own.sum(), POINT)
        points["track"], points["time_s"] = number, frames[own] / fps
        points["x"], points["y"], points["height"] = path["feet_x"], path["feet_y"], path["height"]
        for crossing in LineCounter(lines, size).count(Paths(points, np.array([number]))):
            near = path[np.abs(points["time_s"] - crossing.time_s) < 0.5]
            clear = findable(near, size).all() and near["visible"].max(initial=0) > 0
            kind = "cyclist" if path["kind"][0] == Kind.RIDER else "pedestrian"
            found.append((crossing, kind if clear else "unsure"))
    return sorted(found, key=lambda pair: pair[0].time_s)
