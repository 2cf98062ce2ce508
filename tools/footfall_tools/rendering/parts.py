"""Everything that is drawn is made of tapered rods and flat triangles.

A thing's own coordinates are in metres: x is ahead of it, y to its left and z up from the ground.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

Point = tuple[float, float, float]
Colour = tuple[float, float, float]  # blue, green and red, from 0 to 255

ROD, TRIANGLE = 0, 1
PLAIN, STRIPES, UPRIGHT_STRIPES, CHECKS, BLOTCHES, SPECKLES = range(6)  # how a paint's two colours are mixed
PATTERNS = 6

PART = np.dtype(
    [
        ("shape", np.float32),
        ("points", np.float32, (3, 3)),  # a rod uses the first two
        ("radii", np.float32, 2),
        ("colour", np.float32, 3),
        ("second", np.float32, 3),
        ("pattern", np.float32),
        ("repeat_m", np.float32),
        ("folds", np.float32),
        ("gloss", np.float32),
    ]
)


class Paint(NamedTuple):
    colour: Colour
    second: Colour = (0, 0, 0)
    pattern: int = PLAIN
    repeat_m: float = 1.0
    folds: float = 0.1  # how much the brightness varies over the surface
    gloss: float = 0.0


def between(first: Point, second: Point, share: float) -> Point:
    x, y, z = first
    return x + share * (second[0] - x), y + share * (second[1] - y), z + share * (second[2] - z)


def moved(point: Point, ahead: float = 0.0, left: float = 0.0, up: float = 0.0) -> Point:
    return point[0] + ahead, point[1] + left, point[2] + up


def circle(centre: Point, radius: float, corners: int = 10) -> list[Point]:
    """An upright one, as of a wheel."""
    turns = (2 * math.pi * corner / corners for corner in range(corners))
    return [moved(centre, radius * math.cos(turn), 0, radius * math.sin(turn)) for turn in turns]


class Parts:
    def __init__(self) -> None:
        self._numbers: list[float] = []

    def array(self) -> np.ndarray:
        return np.array(self._numbers, np.float32).view(PART)

    def rod(self, start: Point, end: Point, radius: float, end_radius: float, paint: Paint) -> None:
        self._numbers += (ROD, *start, *end, *end, radius, end_radius, *paint[0], *paint[1], *paint[2:])

    def ball(self, centre: Point, radius: float, paint: Paint) -> None:
        self.rod(centre, moved(centre, up=0.01), radius, radius, paint)

    def tube(self, points: Sequence[Point], radius: float, paint: Paint) -> None:
        for start, end in pairwise(points):
            self.rod(start, end, radius, radius, paint)

    def ring(self, centre: Point, radius: float, thickness: float, paint: Paint) -> None:
        rim = circle(centre, radius)
        self.tube([*rim, rim[0]], thickness, paint)

    def face(self, corners: Sequence[Point], paint: Paint) -> None:
        """A convex polygon."""
        for second, third in pairwise(corners[1:]):
            self._numbers += (TRIANGLE, *corners[0], *second, *third, 0, 0, *paint[0], *paint[1], *paint[2:])

    def shell(self, lower: Sequence[Point], upper: Sequence[Point], sides: Paint, top: Paint | None) -> None:
        """The faces between two outlines, and the one that closes the upper outline."""
        for i in range(len(lower)):
            self.face([lower[i - 1], lower[i], upper[i], upper[i - 1]], sides)
        if top:
            self.face(upper, top)

    def block(self, base: Point, length: float, width: float, height: float, paint: Paint) -> None:
        lower = oblong(base, length, width)
        self.shell(lower, [moved(corner, up=height) for corner in lower], paint, paint)


def oblong(centre: Point, length: float, width: float) -> list[Point]:
    return [moved(centre, a * length / 2, b * width / 2) for a, b in ((1, 1), (1, -1), (-1, -1), (-1, 1))]
