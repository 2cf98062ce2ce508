"""Random pools of rectangle features, for boosting to choose from."""

import numpy as np
from numpy.random import Generator

from footfall.base.arrays import Ints
from footfall.vision import channels
from footfall.vision.features import BY_DIFFERENCE, BY_GRADIENT, BY_LUMA_SPREAD, PLAIN, Features
from footfall.vision.pyramid import WINDOW_COLUMNS, WINDOW_ROWS

WINDOW = np.array([WINDOW_COLUMNS, WINDOW_ROWS])

# The thesis's seven types (Seitner 3.2.1), as two rectangles on a small lattice.
HAAR_TYPES = np.array(
    [
        [(0, 0, 1, 1), (1, 0, 2, 1)],  # edges
        [(0, 0, 1, 1), (0, 1, 1, 2)],
        [(1, 1, 2, 2), (0, 0, 3, 3)],  # centre and surround
        [(1, 0, 2, 1), (0, 0, 3, 1)],  # lines
        [(0, 1, 1, 2), (0, 0, 1, 3)],
        [(0, 0, 1, 1), (1, 1, 2, 2)],  # diagonal pairs
        [(1, 0, 2, 1), (0, 1, 1, 2)],
    ]
)

# Channel: its share of the pool, the share of its features that compare two rectangles, and its normaliser.
CHANNEL_MIX = {
    channels.LUMA: (2.0, 0.95, BY_LUMA_SPREAD),
    channels.BLUENESS: (0.4, 0.9, PLAIN),
    channels.REDNESS: (0.5, 0.9, PLAIN),
    channels.GRADIENT: (1.2, 0.6, BY_GRADIENT),
    channels.UPRIGHT: (1.4, 0.5, BY_GRADIENT),
    channels.RISING: (1.0, 0.4, BY_GRADIENT),
    channels.LEVEL: (1.2, 0.5, BY_GRADIENT),
    channels.FALLING: (1.0, 0.4, BY_GRADIENT),
    channels.DIFFERENCE: (1.5, 0.7, BY_DIFFERENCE),
    channels.NEW_EDGE: (1.5, 0.6, BY_GRADIENT),
    channels.FOREGROUND: (0.7, 0.6, PLAIN),
}


def haar_rectangles(random: Generator, least_cells: int = 1) -> Ints:
    pattern = HAAR_TYPES[random.integers(len(HAAR_TYPES))]
    extent = pattern[:, 2:].max(axis=0)
    largest = np.minimum(WINDOW // extent, (10, 18))
    unit = np.exp(random.uniform(np.log(least_cells + 0.3), np.log(largest + 1))).astype(int)
    # The mean of two draws favours the middle of the window, where the person is.
    corner = np.rint(
        random.uniform(0, WINDOW - unit * extent, (2, 2)).mean(axis=0)
        if random.random() < 0.5
        else random.uniform(0, WINDOW - unit * extent)
    )
    return (pattern * np.tile(unit, 2) + np.tile(corner, 2)).astype(np.int32)


def haar_pool(count: int, random: Generator) -> Features:
    """The thesis's features: on brightness, with variance normalisation."""
    rectangles = np.array([haar_rectangles(random) for _ in range(count)])
    channel, normaliser = (np.full(count, value, np.int32) for value in (channels.LUMA, BY_LUMA_SPREAD))
    return Features(channel, normaliser, rectangles, np.tile(np.array([1, -1], np.float32), (count, 1)))


def channel_pool(count: int, random: Generator) -> Features:
    """Single rectangles, Haar-like pairs and distant pairs, on every channel."""
    pool = haar_pool(count, random)
    shares = np.array([share for share, _, _ in CHANNEL_MIX.values()])
    pool.channel[:] = random.choice(list(CHANNEL_MIX), count, p=shares / shares.sum())
    for i, channel in enumerate(pool.channel):
        _, paired, normaliser = CHANNEL_MIX[channel]
        pool.normaliser[i] = normaliser if random.random() < 0.7 else PLAIN
        first = pool.rectangles[i, 0]
        if random.random() > paired:
            pool.rectangles[i, 1], pool.weights[i, 1] = first, 0
        elif random.random() < 0.35:  # against another part of the same rows, such as the ground beside a leg
            pool.rectangles[i, 1] = first + np.array([1, 0, 1, 0]) * random.integers(
                -first[0], WINDOW_COLUMNS - first[2] + 1
            )
    return pool
