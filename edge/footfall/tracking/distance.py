"""The weighted distance between two looks, over the features that are reliable in both (Seitner 4.4.2)."""

import numpy as np

from footfall.base.arrays import Record
from footfall.kernels.jit import inlined, kernel
from footfall.tracking.appearance import BINS
from footfall.tracking.parts import PARTS
from footfall.vision.background import HUE
from footfall.vision.colour import hue_turn

PART_WEIGHTS = (0.2, 0.4, 0.4)
SHAPE_WEIGHT = 0.1  # of a part's position, and of its size; they change with every stride
HISTOGRAM_WEIGHTS = (2.0, 0.7, 1.5)  # by hue, saturation and value
MEAN_WEIGHTS = (0.2, 0.2, 0.3)
WHOLE_WEIGHT = 2 * SHAPE_WEIGHT + sum(HISTOGRAM_WEIGHTS) + sum(MEAN_WEIGHTS)
LEAST_SPREAD = 0.05  # a plain coat has almost none, and every change of light would be many spreads


@inlined
def _histogram_distance(a: Record, b: Record, channel: int) -> float:
    """Hellinger's distance. It is the square root of Seitner 4.10, and unlike that it obeys the triangle inequality."""
    shared, rest_of_a, rest_of_b = np.float32(0), np.float32(1), np.float32(1)
    for index in range(BINS):
        shared += np.sqrt(a.histogram[channel, index] * b.histogram[channel, index])
        rest_of_a -= a.histogram[channel, index]
        rest_of_b -= b.histogram[channel, index]
    return np.sqrt(max(1 - shared - np.sqrt(abs(rest_of_a * rest_of_b)), 0))


@inlined
def _mean_distance(a: Record, b: Record, channel: int) -> np.floating:
    """The gap between two means, in spreads (Seitner 4.11). For hue it is measured round the circle."""
    gap = hue_turn(a.mean[HUE], b.mean[HUE]) if channel == HUE else a.mean[channel] - b.mean[channel]
    return np.minimum(abs(gap) / (2 * max(min(a.spread[channel], b.spread[channel]), LEAST_SPREAD)), 1)


@kernel
def look_distance(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The distance from 0 to 1 (Seitner 4.16), and the weighted share of the features that were reliable in both."""
    total = weight = 0.0
    for number in range(PARTS):
        a, b = first[number], second[number]
        if a.has_shape and b.has_shape:
            apart = np.sqrt((a.position[0] - b.position[0]) ** 2 + (a.position[1] - b.position[1]) ** 2)
            unlike = np.sqrt((a.size[0] - b.size[0]) ** 2 + (a.size[1] - b.size[1]) ** 2)
            total += PART_WEIGHTS[number] * SHAPE_WEIGHT * (min(apart, 1) + min(unlike, 1))
            weight += PART_WEIGHTS[number] * SHAPE_WEIGHT * 2
        if not (a.has_colour and b.has_colour):
            continue
        for channel in range(3):
            total += PART_WEIGHTS[number] * HISTOGRAM_WEIGHTS[channel] * _histogram_distance(a, b, channel)
            weight += PART_WEIGHTS[number] * HISTOGRAM_WEIGHTS[channel]
            if channel != HUE or (a.has_hue and b.has_hue):
                total += PART_WEIGHTS[number] * MEAN_WEIGHTS[channel] * float(_mean_distance(a, b, channel))
                weight += PART_WEIGHTS[number] * MEAN_WEIGHTS[channel]
    return (total / weight if weight else 0.0), weight / WHOLE_WEIGHT
