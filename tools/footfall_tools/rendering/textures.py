"""Square tiles that repeat without a seam, and pictures of clutter."""

from random import Random

import cv2
import numpy as np

from footfall.base.arrays import Bytes, Floats
from footfall.base.frame import Size
from footfall.kernels.jit import inlined
from footfall_tools.rendering.paints import any_colour, scaled

TILE = 256


def _noise(seed: int, slope: float, coarsest: float) -> Floats:
    """It has unit spread, and its power falls with frequency from `coarsest` cycles a tile."""
    frequency = TILE * np.hypot(*np.meshgrid(np.fft.rfftfreq(TILE), np.fft.fftfreq(TILE)))
    white = np.fft.rfft2(np.random.default_rng(seed).normal(size=(TILE, TILE)))
    noise = np.fft.irfft2(white * (frequency > 0) / np.maximum(frequency, coarsest) ** slope)
    return (noise / noise.std()).astype(np.float32)


def _patterns() -> Floats:
    """The share of a paint's second colour, for each of the patterns in `parts`."""
    bands = np.tile(np.arange(TILE) // 16 % 2, (TILE, 1))
    blotches, speckles = _noise(1, 2.5, 3) > 0.3, np.clip(_noise(2, 1.5, 10) + 0.5, 0, 1)
    return np.array([0 * bands, bands.T, bands, (bands + bands.T) / 2, blotches, speckles], np.float32)


NOISE, FOLDS, PATTERN_TILES = _noise(3, 1.15, 2), _noise(4, 2.2, 5), _patterns()


@inlined
def tile_at(tile: Floats, x: float, y: float) -> np.float32:
    """`x` and `y` are in tiles."""
    return tile[np.uintp(int(y * TILE + 65536) & (TILE - 1)), np.uintp(int(x * TILE + 65536) & (TILE - 1))]


def smooth_field(size: Size, cells: int, random: Random) -> Floats:
    """Gentle hills of about unit height, with so many across the picture."""
    coarse = np.array([[random.gauss(0, 1) for _ in range(cells + 1)] for _ in range(cells)], np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)


def clutter(size: Size, random: Random) -> Bytes:
    """Overlapping shapes of every size, which have the edges of fronts, windows, signs and bushes."""
    palette = [any_colour(random, 0.2) for _ in range(random.randint(3, 12))]
    picture = np.full((size.height, size.width, 3), palette[0], np.uint8)
    upright_share, slope = random.uniform(0.4, 1), random.gauss(0, 0.12)
    finest = random.uniform(5, 16)
    reaches = sorted((min(finest / random.random() ** 0.7, 300) for _ in range(random.randint(100, 600))), reverse=True)
    for reach in reaches:
        x, y, stretch = random.uniform(0, size.width), random.uniform(0, size.height), random.lognormvariate(0.1, 0.7)
        across, down = reach / stretch, reach * stretch
        colour = scaled(random.choice(palette), random.uniform(0.6, 1.3))
        if random.random() < upright_share:
            corners = [(x + a * across, y + b * down + slope * a * across) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]
            cv2.fillConvexPoly(picture, np.array(corners, np.int32), colour)
        else:
            cv2.ellipse(picture, ((x, y), (across, down), random.uniform(0, 180)), colour, -1)
    grain = cv2.resize(NOISE, size)[..., None] * np.float32(random.uniform(0.02, 0.14))
    return np.asarray(cv2.convertScaleAbs(cv2.GaussianBlur(picture, (3, 3), 0.7) * (1 + grain)), np.uint8)
