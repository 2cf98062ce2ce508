"""Training scenes from rendered stills. Each still gives many, with another crop, empty street and sensor."""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from random import Random

import cv2
import numpy as np
from numpy.random import Generator
from rich.progress import Progress

from footfall.base.arrays import Bytes, Floats
from footfall.camera.decoder import configure_opencv
from footfall.vision.boxes import rectangles
from footfall_tools.rendering.sensor import Sensor
from footfall_tools.rendering.stills import STILL_SIZE, Stills, render_stills, unpacked
from footfall_tools.rendering.textures import smooth_field
from footfall_tools.training.library import Picture
from footfall_tools.training.pasting import add_traffic, pick
from footfall_tools.training.scenes import Scene, filmed

LEAST_VISIBLE = 0.25  # anyone more hidden is neither a person to find nor a mistake
LEAST_DETAILS = 17  # nor is anyone whose height is fewer of the finest details that the sensor keeps
UNSEEN = 0.1  # anyone more hidden than this is not there at all
NOBODY_SHARE = 0.12  # of the scenes, in which only patches of other streets move
STREETS_PER_JOB = 10


def render_streets(count: int, seed: int, progress: Progress, *, wheels: bool = False) -> list[Stills]:
    """In processes, since most of a crowd is built in Python. The first street compiles the kernels for them."""
    render = partial(render_stills, seed, wheels=wheels)
    first = render(0)
    with ProcessPoolExecutor(os.cpu_count(), get_context("spawn"), configure_opencv) as processes:
        others = processes.map(render, range(1, count), chunksize=STREETS_PER_JOB)
        return [first, *progress.track(others, total=count - 1, description="Rendering")]


def rendered_scene(streets: list[Stills], random: Generator) -> Scene:
    stills = pick(streets, random)
    own, other = random.permutation(len(stills.crowded))[:2]
    image, street, labels = unpacked(stills.crowded[own]), unpacked(stills.empty), stills.labels[own].copy()
    shapes, chance = Random(int(random.integers(2**32))), random.random()
    if random.random() < NOBODY_SHARE:
        textures = [Picture(unpacked(pick(streets, random).empty))]
        image, labels = add_traffic(street, textures, random), labels[:0]
        street = textures[0].image if random.random() < 0.15 else street
    if chance < 0.2:  # ghosts of people who have gone, or a crowd that never clears
        street = _blended(street, unpacked(stills.crowded[other]), _patches(shapes) * shapes.uniform(0.2, 1))
    elif chance < 0.32:  # bystanders, whom the street has begun to absorb
        street = _blended(street, image, _patches(shapes) * min(shapes.uniform(0.5, 1.3), 1))
    if random.random() < 0.15:  # a cloud's shadow, or headlights
        light = 1 + shapes.uniform(-0.45, 0.5) * _patches(shapes)
        street = np.asarray(cv2.convertScaleAbs(street * light[..., None]), np.uint8)

    zoom = random.uniform(1.25, 2.2) if random.random() < 0.15 else random.uniform(1, 1.25)
    scales = zoom * np.array([random.choice((-1, 1)) * random.uniform(1, 1.15), random.uniform(1, 1.1)])
    shift = STILL_SIZE * ((scales < 0) * np.abs(scales) - random.random(2) * (np.abs(scales) - 1))
    warp = np.column_stack([np.diag(scales), shift + (scales - 1) / 2])
    image, street = (
        np.asarray(cv2.warpAffine(picture, warp, STILL_SIZE, borderMode=cv2.BORDER_REPLICATE), np.uint8)
        for picture in (image, street)
    )
    for fields, scale, offset in zip((("x", "feet_x"), ("y", "feet_y")), scales, shift, strict=True):
        for field in fields:
            labels[field] = labels[field] * scale + offset
    labels["height"] *= scales[1]
    sensor = Sensor(random)
    clear = (labels["visible"] >= LEAST_VISIBLE) & (labels["height"] >= LEAST_DETAILS * sensor.detail_px)
    seen, hidden = labels[clear], labels[~clear & (labels["visible"] > UNSEEN)]
    frame, empty = filmed(Picture(image, street=street), random, sensor)
    return Scene(frame, empty, rectangles(seen), rectangles(hidden), exhaustive=True, labels=seen)


def _patches(random: Random) -> Floats:
    """1 over some parts of a still and 0 over the rest, or 1 everywhere."""
    field = smooth_field(STILL_SIZE, random.randint(2, 8), random) + random.uniform(-0.6, 1.5)
    return np.clip(field * np.float32(random.uniform(1, 12)), 0, 1)


def _blended(first: Bytes, second: Bytes, share: Floats) -> Bytes:
    return np.asarray(cv2.blendLinear(first, second, 1 - share, share), np.uint8)
