"""The tracking features of each body part, with their reliability flags (Seitner 4.2 and 4.3).

Of the thesis's 26 features, the whole body's position and size are in the Kalman filter. The other 24 are here.
"""

import numpy as np

from footfall.arrays import Bytes, Doubles
from footfall.jit import inlined, kernel
from footfall.tracking.parts import CELL_PX, COLUMNS, PARTS, ROWS, own_pixels, sample_x, sample_y, split
from footfall.vision.background import HUE, SATURATION, VALUE
from footfall.vision.boxes import ASPECT
from footfall.vision.colour import hsv, hue_turn
from footfall.vision.planes import U, V, Y

BINS = 10
LEAST_SIDE_PX = 6
LEAST_SAMPLES = 18  # the thesis asks for 25 pixels; a head has about 30 samples
LEAST_COLOUR = 0.04  # mean chroma, below which a part has no hue
DARK = 0.15  # added to the value that saturation is divided by, since black has every saturation

f32 = np.float32

# One body part. A `has_` field is 0 where a feature is unreliable; in a track it is the time spent learning it.
PART = np.dtype(
    [
        ("position", f32, 2),  # of its centre, as shares of the box
        ("size", f32, 2),
        ("histogram", f32, (3, BINS)),  # by hue, saturation and value
        ("mean", f32, 3),
        ("spread", f32, 3),
        ("has_shape", f32),
        ("has_colour", f32, 3),
    ]
)


def no_looks(count: int) -> np.ndarray:
    return np.zeros((count, PARTS), PART)


def describe(planes: Bytes, boxes: Doubles) -> np.ndarray:
    """Each box's look: a PART for its head, upper body and lower body."""
    looks = no_looks(len(boxes))
    _describe(planes, boxes, looks)
    return looks


@kernel
def _describe(planes: Bytes, boxes: Doubles, looks: np.ndarray) -> None:
    own, bounds = np.empty((ROWS, COLUMNS), np.bool_), np.empty((PARTS, 4), np.int32)
    for index in range(len(boxes)):
        box = boxes[index]
        own_pixels(planes, boxes, index, own)
        split(own, bounds)
        for number in range(PARTS):
            part = looks[index, number]
            left, top, right, bottom = bounds[number, 0], bounds[number, 1], bounds[number, 2], bounds[number, 3]
            part["position"][0], part["position"][1] = (left + right) / 2 / COLUMNS, (top + bottom) / 2 / ROWS
            part["size"][0], part["size"][1] = (right - left) / COLUMNS, (bottom - top) / ROWS
            part["has_shape"] = min(part["size"][0] * ASPECT, part["size"][1]) * box[2] >= LEAST_SIDE_PX
            histogram, mean, spread = part["histogram"], part["mean"], part["spread"]
            samples, colour = 0, f32(0)
            for row in range(top, bottom):
                y = int(sample_y(box, row) / CELL_PX)
                for column in range(left, right):
                    if own[row, column]:
                        x = int(sample_x(box, column) / CELL_PX)
                        hue, saturation, value = hsv(planes[Y, y, x], planes[U, y, x], planes[V, y, x])
                        chroma = saturation * value
                        samples, colour = samples + 1, colour + chroma
                        _tally(histogram, HUE, hue * BINS, chroma)
                        for channel, level in ((SATURATION, f32(chroma / (value + DARK))), (VALUE, np.sqrt(value))):
                            _tally(histogram, channel, level * (BINS - 1), f32(1))
                            mean[channel] += level
                            spread[channel] += level * level
            if samples >= LEAST_SAMPLES:
                _summarise(part, samples, colour)


@inlined
def _tally(histogram: np.ndarray, channel: int, place: float, weight: np.float32) -> None:
    """Share a sample between two bins, so that a small change of light is a small change of histogram."""
    lower = int(place)
    share = f32(place - lower)
    histogram[channel, lower % BINS] += weight * (f32(1) - share)
    histogram[channel, (lower + 1) % BINS] += weight * share


SINES, COSINES = (function(2 * np.pi * np.arange(BINS) / BINS) for function in (np.sin, np.cos))


@inlined
def _summarise(part: np.ndarray, samples: int, colour: np.float32) -> None:
    histogram, mean, spread = part["histogram"], part["mean"], part["spread"]
    for channel in (SATURATION, VALUE):
        for index in range(BINS):
            histogram[channel, index] /= samples
        mean[channel] /= samples
        spread[channel] = np.sqrt(max(spread[channel] / samples - mean[channel] ** 2, 0))
        part["has_colour"][channel] = 1
    if colour >= LEAST_COLOUR * samples:
        sine = cosine = 0.0
        for index in range(BINS):
            histogram[HUE, index] /= colour
            sine += histogram[HUE, index] * SINES[index]
            cosine += histogram[HUE, index] * COSINES[index]
        # The mean direction and the circular standard deviation (2.2).
        mean[HUE] = np.arctan2(sine, cosine) / (2 * np.pi) % 1
        spread[HUE] = np.sqrt(-np.log(min(max(sine**2 + cosine**2, 1e-6), 1))) / (2 * np.pi)
        part["has_colour"][HUE] = 1


@kernel
def absorb(known: np.ndarray, seen: np.ndarray, weight_s: float, memory_s: float) -> None:
    """Blend a look's reliable features into a track's (5.3.1). The thesis overwrites them, and so keeps any mistake."""
    for number in range(PARTS):
        old, new = known[number], seen[number]
        if new["has_shape"]:
            old["has_shape"] = min(old["has_shape"] + weight_s, max(memory_s, weight_s))
            share = weight_s / old["has_shape"]
            for axis in range(2):
                old["position"][axis] += share * (new["position"][axis] - old["position"][axis])
                old["size"][axis] += share * (new["size"][axis] - old["size"][axis])
        for channel in range(3):
            if new["has_colour"][channel]:
                old["has_colour"][channel] = min(old["has_colour"][channel] + weight_s, max(memory_s, weight_s))
                share = weight_s / old["has_colour"][channel]
                for index in range(BINS):
                    old["histogram"][channel, index] += share * (
                        new["histogram"][channel, index] - old["histogram"][channel, index]
                    )
                old["spread"][channel] += share * (new["spread"][channel] - old["spread"][channel])
                if channel == HUE:
                    old["mean"][HUE] = (old["mean"][HUE] + share * hue_turn(old["mean"][HUE], new["mean"][HUE])) % 1
                else:
                    old["mean"][channel] += share * (new["mean"][channel] - old["mean"][channel])
