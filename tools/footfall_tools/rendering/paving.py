"""The bare ground: strips of paving, asphalt and grass, with kerbs, lines and a zebra crossing."""

import math
from random import Random
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Bytes, Floats
from footfall.kernels.jit import inlined, kernel
from footfall_tools.rendering.paints import from_hsv
from footfall_tools.rendering.textures import NOISE, tile_at

STRIP = np.dtype(
    [
        ("start_m", np.float32),  # across the street, from the middle of the view
        ("colour", np.float32, 3),
        ("slab_m", np.float32, 2),
        ("joints", np.float32),  # how much darker they are
        ("slab_spread", np.float32),  # how much slabs differ
        ("grain", np.float32),
        ("stains", np.float32),
    ]
)
JOINT_M = 0.025


class Layout(NamedTuple):
    middle_x: float
    middle_y: float
    heading: float  # of the strips
    zebra_half_m: float  # half the width of the crossing; 0 if there is none
    zebra_pitch_m: float
    paint: float  # the brightness of the stripes


def pave(ground_m: Floats, middle: tuple[float, float], heading: float, zebra: bool, random: Random) -> Bytes:
    """The crossing's stripes lie across `heading`, so that those who walk along it step from one to the next."""
    uniform = random.uniform
    strips, start_m = [_surface(-np.inf, random)], uniform(-12, 6)
    for _ in range(random.choice((0, 1, 2, 3, 5))):
        if random.random() < 0.6:  # a kerb or a painted line
            colour = from_hsv(0.13, random.choice((0.03, 0.03, 0.7)), uniform(0.3, 0.95))
            strips.append((start_m, colour, (uniform(1, 9), 9), 0.3, 0.05, 0.08, 0.1))
            start_m += uniform(0.1, 0.35)
        strips.append(_surface(start_m, random))
        start_m += uniform(0.6, 7)
    layout = Layout(*middle, heading, uniform(1.5, 6) * zebra, uniform(0.8, 1.3), uniform(150, 245))
    return _pave(ground_m, layout, np.array(strips, STRIP), NOISE)


def _surface(start_m: float, random: Random) -> tuple[object, ...]:
    uniform, kind = random.uniform, random.random()
    if kind < 0.1:
        grass = from_hsv(uniform(0.15, 0.33), uniform(0.35, 0.75), uniform(0.25, 0.6))
        return start_m, grass, (1, 1), 0, 0, uniform(0.08, 0.25), uniform(0.05, 0.2)
    hue = random.choice((uniform(0, 0.14), uniform(0, 0.14), uniform(0, 1)))
    colour = from_hsv(hue, uniform(0, 0.75) ** 3, random.triangular(0.12, 1.05, 0.5))
    if kind < 0.5:
        return start_m, colour, (1, 1), 0, 0, uniform(0.01, 0.09), uniform(0.01, 0.14)
    slab = random.lognormvariate(-0.7, 0.6)
    slabs = slab * random.choice((1, 1, 2)), slab
    return start_m, colour, slabs, uniform(0.05, 0.6), uniform(0, 0.38) ** 2, uniform(0.01, 0.06), uniform(0.01, 0.1)


@inlined
def _covered(position: float, pitch: float, width: float, blur: float) -> float:
    """How much of a pixel lies on a band that repeats. `blur` is the pixel's length on the ground."""
    offset = abs(position / pitch - math.floor(position / pitch) - 0.5) * pitch
    sharp = min(max((width / 2 - offset) / blur + 0.5, 0.0), min(width / blur, 1.0))
    return sharp + min(blur / pitch, 1.0) ** 2 * (width / pitch - sharp)


@kernel
def _pave(ground_m: Floats, layout: Layout, strips: np.ndarray, noise: Floats) -> Bytes:
    _, rows, columns = ground_m.shape
    picture = np.zeros((rows, columns, 3), np.uint8)
    cosine, sine = math.cos(layout.heading), math.sin(layout.heading)
    for row in range(rows):
        below = row + 1 if row + 1 < rows else row - 1
        for column in range(columns):
            x, y = ground_m[0, row, column] - layout.middle_x, ground_m[1, row, column] - layout.middle_y
            blur = abs(ground_m[1, below, column] - ground_m[1, row, column]) + 1e-4
            if not blur < 100:
                continue
            along, across = cosine * x + sine * y, cosine * y - sine * x
            index = len(strips) - 1
            while strips[index]["start_m"] > across:
                index -= 1
            strip = strips[index]
            grain, stain = (
                tile_at(noise, along / 3, across / 3) / (1 + 12 * blur),
                tile_at(noise, across / 23, along / 31),
            )
            shade = 1 + strip["grain"] * grain + strip["stains"] * stain
            if strip["joints"]:
                length, width = strip["slab_m"][0], strip["slab_m"][1]
                course = math.floor(across / width + 0.5)
                staggered = along + (course % 2) * (length - width)
                slab = tile_at(noise, 0.377 * math.floor(staggered / length + 0.5), 0.291 * course)
                joint = max(_covered(staggered, length, JOINT_M, blur), _covered(across, width, JOINT_M, blur))
                shade *= (1 + strip["slab_spread"] * slab / (1 + blur / width)) * (1 - strip["joints"] * joint)
            painted = 0.0
            if abs(across) < layout.zebra_half_m:
                painted = _covered(along, layout.zebra_pitch_m, layout.zebra_pitch_m / 2, blur)
                painted *= min(max(0.95 + 0.08 * (grain + stain), 0.0), 1.0)
            for channel in range(3):
                colour = strip["colour"][channel] * shade
                picture[row, column, channel] = min(max(colour + painted * (layout.paint - colour), 0), 255)
    return picture
