"""Shows the perspective as figures that stand about the picture."""

import math

from footfall.base.frame import Size
from footfall.site.geometry import SHORTEST_PERSON, Person
from footfall.vision.perspective import Perspective

NEAREST_ROW, FARTHEST_ROW, LEAST_STEP = 0.95, 0.15, 0.14
SHORTEST_DRAWN = 0.03
STEEP_TILT, STEEP_FAR_ROW = math.radians(40), 0.3
FIRST_GUESS = [Person(0.2, 0.9, 0.3), Person(0.8, 0.9, 0.3), Person(0.5, 0.45, 0.15)]


def figures(perspective: Perspective | None, size: Size) -> list[Person]:
    """Place figures in staggered rows, from the bottom of the picture up."""
    people: list[Person] = []
    y, staggered = NEAREST_ROW, False
    while perspective and y >= FARTHEST_ROW:
        row = [_standing(perspective, size, x, y) for x in ((0.3, 0.7) if staggered else (0.1, 0.5, 0.9))]
        people += [person for person in row if SHORTEST_DRAWN <= person.height < 1]
        y, staggered = y - max(min(row[0].height, 1) * 0.7, LEAST_STEP), not staggered
    return people


def to_correct(perspective: Perspective | None, size: Size) -> list[Person]:
    """Return figures for the installer to drag. They are far apart, so they fix the perspective well.

    There are three, or five for a steep camera, under which people grow towards the sides of the picture too. Those
    five are not symmetrical, since several cameras would then fit them.
    """
    if perspective is None or len(rows := {person.y for person in figures(perspective, size)}) < 2:
        return FIRST_GUESS
    near, far = max(rows), min(rows)
    far += (near - far) / 4  # where a figure is large enough for a finger
    places = [(0.2, near), (0.8, near), (0.5, far)]
    if perspective.camera.tilt > STEEP_TILT:
        places = [(0.1, near), (0.6, near), (0.4, STEEP_FAR_ROW), (0.9, STEEP_FAR_ROW), (0.5, 0.6)]
    return [_standing(perspective, size, x, y) for x, y in places]


def _standing(perspective: Perspective, size: Size, x: float, y: float) -> Person:
    height = float(perspective.height_px(x * size.width, y * size.height)) / size.height
    return Person(x, round(y, 3), round(min(max(height, SHORTEST_PERSON), 1), 3))
