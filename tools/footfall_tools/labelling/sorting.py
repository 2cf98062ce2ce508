"""Decides which of a teacher's boxes are pedestrians to learn from."""

from enum import Enum
from typing import NamedTuple

import cv2
import numpy as np

from footfall.base.arrays import Bytes, Doubles

LEAST_SCORE = 0.3  # a weaker box counts as street; lower hides more of the street from training
SURE_SCORE = 0.85  # lower teaches more people, and more mistakes
CHANGED_LEVELS, LEAST_CHANGED_SHARE = 20, 0.1
SAME_PATTERN = 0.9  # a correlation, which a change of light does not lower
RIDER_SHARE = 0.25  # a person rides if this share of their box lies within a bicycle's


class Found(NamedTuple):
    """Rows of left, top, width, height and score, in the picture's pixels."""

    people: Doubles
    cycles: Doubles


class Kind(Enum):
    PEDESTRIAN = "pedestrian"
    RIDER = "rider"
    DOUBTFUL = "doubtful"
    STILL = "never moves"


class Label(NamedTuple):
    rectangle: Doubles
    kind: Kind


def sort_boxes(found: Found, picture: Bytes, street: Bytes) -> list[Label]:
    """`street` is the median of the whole recording."""
    labels = []
    for rectangle, score in ((row[:4], row[4]) for row in found.people if min(row[2:4]) >= 1):
        if _never_moves(rectangle, picture, street):
            kind = Kind.STILL
        elif any(_rides(rectangle, cycle) for cycle in found.cycles):
            kind = Kind.RIDER
        else:
            kind = Kind.PEDESTRIAN if score >= SURE_SCORE else Kind.DOUBTFUL
        labels.append(Label(rectangle, kind))
    return labels


def _never_moves(rectangle: Doubles, picture: Bytes, street: Bytes) -> bool:
    left, top, width, height = rectangle
    x0, x1, y0, y1 = (max(0, round(at)) for at in (left + 0.2 * width, left + 0.8 * width + 1, top, top + height))
    now, usual = picture[y0:y1, x0:x1], street[y0:y1, x0:x1]
    if not now.size or (cv2.absdiff(now, usual).max(axis=2) > CHANGED_LEVELS).mean() < LEAST_CHANGED_SHARE:
        return True
    first, second = (patch - patch.mean(axis=(0, 1)) for patch in (now, usual))
    return bool((first * second).sum() > SAME_PATTERN * np.sqrt((first**2).sum() * (second**2).sum()))


def _rides(person: Doubles, cycle: Doubles) -> bool:
    shared = np.minimum(person[:2] + person[2:], cycle[:2] + cycle[2:4]) - np.maximum(person[:2], cycle[:2])
    feet_above_wheels = person[1] + person[3] <= cycle[1] + cycle[3]
    return bool(feet_above_wheels and np.maximum(shared, 0).prod() > RIDER_SHARE * person[2:].prod())
