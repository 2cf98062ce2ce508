"""The tracking features of each body part, with their reliability flags (Seitner 4.2 and 4.3).

Of the thesis's 26 features, the whole body's position and size are in the Kalman filter. The other 24 are here.
"""

import numpy as np

from footfall.base.arrays import Bytes, Record
from footfall.kernels.jit import inlined, kernel
from footfall.tracking.parts import CELL_PX, COLUMNS, PARTS, ROWS, own_pixels, sample_x, sample_y, split
from footfall.vision.background import HUE, SATURATION, VALUE
from footfall.vision.boxes import ASPECT, Boxes
from footfall.vision.colour import hsv, hue_turn
from footfall.vision.planes import U, V, Y

BINS = 10
LEAST_SIDE_PX = 6
LEAST_SAMPLES = 18  # the thesis asks for 25 pixels; a head has about 30 samples
FULL_COLOUR = 0.12  # the chroma at which a sample counts wholly for its hue; the rest of it counts as grey
LEAST_COLOUR = 0.3  # the coloured share of a part, below which it has no mean hue
DARK = 0.15  # added to the value that saturation is divided by, since the saturation of black is noise

f32 = np.float32

# One body part. A `has_` field is 0 where a feature is unreliable; in a track it is the time spent learning it.
PART = np.dtype(
    [
        ("position", f32, 2),  # of its centre, as shares of the box
        ("size", f32, 2),
        ("histogram", f32, (3, BINS)),  # by hue, saturation and value; grey is 1 less the sum of the hue bins
        ("mean", f32, 3),
        ("spread", f32, 3),
        ("has_shape", f32),
        ("has_colour", f32),
        ("has_hue", f32),
    ]
)


def no_looks(count: int) -> np.ndarray:
    return np.zeros((count, PARTS), PART)


def describe(planes: Bytes, boxes: Boxes) -> np.ndarray:
    """Each box's look: a PART for its head, upper body and lower body."""
    looks = no_looks(len(boxes))
    _describe(planes, boxes, looks)
    return looks


@kernel
def _describe(planes: Bytes, boxes: Boxes, looks: np.ndarray) -> None:
    own, bounds = np.empty((ROWS, COLUMNS), np.bool_), np.empty((PARTS, 4), np.int32)
    for index in range(len(boxes)):
        box = boxes[index]
        own_pixels(planes, boxes, index, own)
        split(own, bounds)
        for number in range(PARTS):
            part = looks[index, number]
            left, top, right, bottom = bounds[number, 0], bounds[number, 1], bounds[number, 2], bounds[number, 3]
            part.position[0], part.position[1] = (left + right) / 2 / COLUMNS, (top + bottom) / 2 / ROWS
            part.size[0], part.size[1] = (right - left) / COLUMNS, (bottom - top) / ROWS
            part.has_shape = min(part.size[0] * ASPECT, part.size[1]) * box.height >= LEAST_SIDE_PX
            histogram, mean, spread = part.histogram, part.mean, part.spread
            samples = 0
            for row in range(top, bottom):
                y = int(sample_y(box, row) / CELL_PX)
                for column in range(left, right):
                    if own[row, column]:
                        x = int(sample_x(box, column) / CELL_PX)
                        hue, saturation, value = hsv(planes[Y, y, x], planes[U, y, x], planes[V, y, x])
                        chroma = saturation * value
                        samples += 1
                        _add_sample(histogram, HUE, hue * BINS, min(chroma / f32(FULL_COLOUR), f32(1)))
                        for channel, level in ((SATURATION, f32(chroma / (value + DARK))), (VALUE, np.sqrt(value))):
                            _add_sample(histogram, channel, level * (BINS - 1), f32(1))
                            mean[channel] += level
                            spread[channel] += level * level
            if samples >= LEAST_SAMPLES:
                _summarise(part, samples)


@inlined
def _add_sample(histogram: np.ndarray, channel: int, place: np.floating, weight: np.float32) -> None:
    """Share a sample between two bins, so that a small change of light is a small change of histogram."""
    lower = int(place)
    share = f32(place - lower)
    histogram[channel, lower % BINS] += weight * (f32(1) - share)
    histogram[channel, (lower + 1) % BINS] += weight * share


SINES, COSINES = (function(2 * np.pi * np.arange(BINS) / BINS) for function in (np.sin, np.cos))


@inlined
def _summarise(part: Record, samples: int) -> None:
    histogram, mean, spread = part.histogram, part.mean, part.spread
    sine = cosine = colour = 0.0
    for index in range(BINS):
        for channel in range(3):
            histogram[channel, index] /= samples
        colour += histogram[HUE, index]
        sine += histogram[HUE, index] * SINES[index]
        cosine += histogram[HUE, index] * COSINES[index]
    for channel in (SATURATION, VALUE):
        mean[channel] /= samples
        spread[channel] = np.sqrt(max(spread[channel] / samples - mean[channel] ** 2, 0))
    part.has_colour, part.has_hue = 1, colour >= LEAST_COLOUR
    if part.has_hue:  # the mean direction and the circular standard deviation (2.2)
        mean[HUE] = np.arctan2(sine, cosine) / (2 * np.pi) % 1
        spread[HUE] = np.sqrt(-np.log(min(max((sine**2 + cosine**2) / colour**2, 1e-6), 1))) / (2 * np.pi)


@inlined
def _learned(old_s: float, new: float, weight_s: float, memory_s: float) -> tuple[float, float]:
    """A feature's new time of learning, and the share that the new value gets."""
    if not new:
        return old_s, 0.0
    total_s = min(old_s + weight_s, max(memory_s, weight_s))
    return total_s, weight_s / total_s


@kernel
def absorb(known: np.ndarray, seen: np.ndarray, weight_s: float, memory_s: float) -> None:
    """Blend a look's reliable features into a track's (5.3.1). The thesis overwrites them, and keeps any mistake."""
    for number in range(PARTS):
        old, new = known[number], seen[number]
        old.has_shape, share = _learned(old.has_shape, new.has_shape, weight_s, memory_s)
        for axis in range(2):
            old.position[axis] += share * (new.position[axis] - old.position[axis])
            old.size[axis] += share * (new.size[axis] - old.size[axis])
        old.has_colour, share = _learned(old.has_colour, new.has_colour, weight_s, memory_s)
        for channel in range(3):
            for index in range(BINS):
                old.histogram[channel, index] += share * (new.histogram[channel, index] - old.histogram[channel, index])
        for channel in (SATURATION, VALUE):
            old.mean[channel] += share * (new.mean[channel] - old.mean[channel])
            old.spread[channel] += share * (new.spread[channel] - old.spread[channel])
        old.has_hue, share = _learned(old.has_hue, new.has_hue, weight_s, memory_s)
        old.mean[HUE] = (old.mean[HUE] + share * hue_turn(old.mean[HUE], new.mean[HUE])) % 1
        old.spread[HUE] += share * (new.spread[HUE] - old.spread[HUE])
