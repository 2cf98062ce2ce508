"""Rectangle features on the channels (Seitner 3.2), scaled once for each size of window."""

from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Floats, Ints, Record, Words
from footfall.kernels.jit import inlined, kernel
from footfall.vision import channels
from footfall.vision.channels import ATLAS_COLUMNS, LANE_BITS, LANE_MASK, LANES, SQUARE_SHIFT, WORDS
from footfall.vision.pyramid import SCALES, WINDOW_COLUMNS, WINDOW_ROWS

# What a feature is divided by, measured over its window. The second is the thesis's variance normalisation (3.2.3).
PLAIN, BY_LUMA_SPREAD, BY_GRADIENT, BY_DIFFERENCE = range(4)
NORMALISERS = 4
NOISE_FLOOR = np.float32(4)  # added to each divisor, so that a blank window does not have its noise blown up

u64, f32 = np.uint64, np.float32


class Features(NamedTuple):
    """Each is the weighted sum of the means of two rectangles on one channel. A weight of 0 leaves one."""

    channel: Ints
    normaliser: Ints
    rectangles: Ints  # (n, 2, 4): left, top, right, bottom, in cells of the window at scale 1
    weights: Floats  # (n, 2)

    def take(self, indices: np.ndarray) -> "Features":
        return Features(*(array[indices] for array in self))


SCALED = np.dtype(
    [("corners", np.uint32, 8), ("weights", np.float32, 2), ("shift", np.uint32), ("normaliser", np.uint32)]
)

# One window on its way through the trees.
VISIT = np.dtype(
    [
        ("divisors", np.float32, NORMALISERS),
        ("origin", np.uint32),  # its place in the atlas
        ("window", np.uint32),
        ("total", np.float32),
        ("scale", np.uint16),
        ("node", np.uint16),
    ]
)


def scale_features(features: Features) -> np.ndarray:
    """A table of SCALED, by scale and feature, with corners as offsets into the atlas."""
    table = np.zeros((len(SCALES), len(features.channel)), SCALED)
    for scaled, scale in zip(table, SCALES, strict=True):
        left, top, right, bottom = np.rint(features.rectangles * scale).astype(int).transpose(2, 0, 1)
        # A rectangle that rounds to nothing grows to one cell, inside the window.
        left = np.minimum(left, round(WINDOW_COLUMNS * scale) - 1)
        top = np.minimum(top, round(WINDOW_ROWS * scale) - 1)
        right, bottom = np.maximum(right, left + 1), np.maximum(bottom, top + 1)
        corners = np.stack([y * ATLAS_COLUMNS + x for y in (top, bottom) for x in (left, right)], axis=2)
        scaled["corners"] = corners.reshape(-1, 8) * WORDS + features.channel[:, None] // LANES
        scaled["weights"] = features.weights / ((right - left) * (bottom - top))
        scaled["shift"] = features.channel % LANES * LANE_BITS
        scaled["normaliser"] = features.normaliser
    return table


@inlined
def _sum(integral: Words, origin: np.uint64, a: int, b: int, c: int, d: int, shift: int) -> np.float32:
    packed = (
        integral[origin + u64(d)] - integral[origin + u64(c)] - integral[origin + u64(b)] + integral[origin + u64(a)]
    )
    return f32(np.int32((packed >> u64(shift)) & LANE_MASK))


@inlined
def _window_mean(integral: Words, origin: np.uint64, level: Record, channel: int) -> np.float32:
    word, right, bottom = channel // LANES, level.columns * WORDS, level.rows * ATLAS_COLUMNS * WORDS
    total = _sum(
        integral, origin, word, word + right, word + bottom, word + bottom + right, channel % LANES * LANE_BITS
    )
    return total / f32(level.columns * level.rows)


@kernel
def enter_windows(integral: Words, levels: np.ndarray, windows: Ints) -> np.ndarray:
    """A VISIT for each window."""
    visits = np.empty(len(windows), VISIT)
    for i in range(len(windows)):
        visit, level = visits[i], levels[windows[i, 0]]
        origin = u64((windows[i, 2] * ATLAS_COLUMNS + windows[i, 1]) * WORDS)
        visit.window, visit.origin, visit.scale, visit.total = i, origin, level.scale, 0
        mean = _window_mean(integral, origin, level, channels.LUMA)
        mean_square = (_window_mean(integral, origin, level, channels.LUMA_SQUARED) + f32(0.5)) * f32(1 << SQUARE_SHIFT)
        visit.divisors[PLAIN] = 1
        visit.divisors[BY_LUMA_SPREAD] = np.sqrt(max(mean_square - mean * mean, f32(0))) + NOISE_FLOOR
        visit.divisors[BY_GRADIENT] = _window_mean(integral, origin, level, channels.GRADIENT) + NOISE_FLOOR
        visit.divisors[BY_DIFFERENCE] = _window_mean(integral, origin, level, channels.DIFFERENCE) + NOISE_FLOOR
    return visits


@inlined
def response(integral: Words, origin: np.uint64, feature: Record) -> np.float32:
    """A feature's value, before its division."""
    at, shift = feature.corners, feature.shift
    first = _sum(integral, origin, at[0], at[1], at[2], at[3], shift)
    second = _sum(integral, origin, at[4], at[5], at[6], at[7], shift)
    return feature.weights[0] * first + feature.weights[1] * second


@kernel
def measure(integral: Words, levels: np.ndarray, table: np.ndarray, windows: Ints) -> Floats:
    """Every feature's value in every window."""
    values = np.empty((len(windows), table.shape[1]), np.float32)
    for i, visit in enumerate(enter_windows(integral, levels, windows)):
        for j in range(table.shape[1]):
            feature = table[visit.scale, j]
            values[i, j] = response(integral, u64(visit.origin), feature) / visit.divisors[feature.normaliser]
    return values
