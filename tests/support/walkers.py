"""A drawn street with drawn walkers, who are lifelike enough for the bundled model."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from support.videos import ffmpeg

FPS = 10
SKIN, HAIR, TROUSERS = (125, 150, 200), (25, 30, 40), (55, 40, 35)


class Walker(NamedTuple):
    """Walks across the picture while the video lasts. Places and height are fractions of the picture."""

    from_x: float
    to_x: float
    y: float
    height: float
    coat: tuple[int, int, int]


def draw_person(picture, x, feet, height, coat, phase):
    def at(across, up):
        return round(x + across * height), round(feet - up * height)

    def limb(start, end, colour, width):
        cv2.line(picture, at(*start), at(*end), colour, max(1, round(width * height)), cv2.LINE_AA)

    swing = 0.11 * math.sin(phase)
    for side in (-1, 1):
        limb((0.04 * side, 0.48), (side * swing + 0.03 * side, 0.03), TROUSERS, 0.075)
        limb((0.09 * side, 0.78), (0.12 * side - side * swing / 4, 0.48), coat, 0.055)
    limb((0, 0.74), (0, 0.54), coat, 0.2)
    limb((0, 0.93), (0, 0.89), SKIN, 0.095)
    limb((0, 0.955), (0, 0.95), HAIR, 0.09)


def street_pictures(walkers, frames, size=(640, 480)):
    width, height = size
    rng = np.random.default_rng(1)
    paving = cv2.resize(rng.normal(160, 5, (height // 8, width // 8)), size)[..., None].repeat(3, axis=2)
    for frame in range(frames):
        picture = paving.astype(np.uint8)
        for walker in walkers:
            x = np.interp(frame, (0, frames - 1), (walker.from_x, walker.to_x))
            draw_person(picture, x * width, walker.y * height, walker.height * height, walker.coat, 0.6 * frame)
        yield cv2.GaussianBlur(picture, (0, 0), 0.8)


def film_street(path, walkers, frames, size=(640, 480)):
    raw = b"".join(picture.tobytes() for picture in street_pictures(walkers, frames, size))
    source = ("-f", "rawvideo", "-pix_fmt", "bgr24", "-s", "{}x{}".format(*size), "-r", FPS, "-i", "-")
    ffmpeg(*source, "-pix_fmt", "yuv420p", "-preset", "ultrafast", "-movflags", "+faststart", path, input=raw)
    return path
