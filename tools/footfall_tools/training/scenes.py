"""Makes training scenes: a frame, the empty street that a device would have learned for it, and its labels."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from footfall.base.arrays import Bytes, Doubles
from footfall.base.frame import LEAST_SIDE_PX, SIDE_STEP_PX, Frame
from footfall_tools.rendering.sensor import Sensor
from footfall_tools.training.library import Library, Picture
from footfall_tools.training.pasting import add_traffic, crowd, pick

LARGEST_SCENE = np.array([512, 384])  # a crop, since more scenes teach more than larger ones
CLIP_SHARE, STILL_SHARE, BACKDROP_SHARE = 0.42, 0.38, 0.2
RIDER_SHARE = 0.1  # beside those; higher learns the few real riders by heart
EMPTY_CLIP_WORTH = 60  # in labelled people; clips of traffic have none, and have the hardest negatives


class Scene(NamedTuple):
    frame: Frame
    empty: Frame
    people: Doubles  # left, top, width, height
    ignored: Doubles
    exhaustive: bool  # whether everyone in it is labelled, so that the rest are negatives
    labels: np.ndarray | None = None  # for each of the people, if they were rendered
    riding: bool = False  # whether the people all ride, if they were not rendered


def make_scene(library: Library, random: Generator, exhaustive: bool) -> Scene:
    """With `exhaustive`, only the kinds of scene that negatives can be taken from."""
    shares = np.array(
        [
            CLIP_SHARE * bool(library.clips),
            BACKDROP_SHARE * bool(library.backdrops),
            STILL_SHARE * bool(library.stills and not exhaustive),
            RIDER_SHARE * bool(library.riders and not exhaustive),
        ]
    )
    make = (_from_clip, _from_backdrop, _from_still, _from_riders)[random.choice(4, p=shares / shares.sum())]
    picture = make(library, random)
    frame, empty = filmed(picture, random)
    return Scene(
        frame, empty, picture.people, picture.ignored, make in (_from_clip, _from_backdrop), riding=make is _from_riders
    )


def _from_clip(library: Library, random: Generator) -> Picture:
    weights = np.sqrt([sum(len(picture.people) for picture in clip) + EMPTY_CLIP_WORTH for clip in library.clips])
    clip = library.clips[random.choice(len(weights), p=weights / weights.sum())]
    picture = pick(clip, random)
    if random.random() < 0.12:  # just after a start, when the street is one frame with its people in it
        picture = picture._replace(street=pick(clip, random).image)
    scale = 640 / max(picture.image.shape) * np.exp(random.uniform(np.log(0.75), np.log(1.9)))
    picture = reframed(picture, scale, random)
    return crowd(picture, library.cutouts, random) if library.cutouts and random.random() < 0.45 else picture


def _from_backdrop(library: Library, random: Generator) -> Picture:
    picture = pick(library.backdrops, random)
    picture = reframed(picture, random.uniform(380, 640) / max(picture.image.shape), random)
    image = street = picture.image
    chance = random.random()
    if chance < 0.3:
        street = _unrelated(image, library, random)
    elif chance < 0.5:
        heights = np.exp(random.uniform(np.log(45), np.log(220), 8))
        corners = random.uniform(-0.1, 0.85, (8, 2)) * image.shape[1::-1]
        street = _erased(image, np.column_stack([corners, 0.41 * heights, heights]))
    elif chance < 0.65 and library.cutouts:  # ghosts
        street = crowd(picture, library.cutouts, random).image
    picture = Picture(add_traffic(image, library.backdrops, random), street=street)
    if library.cutouts and random.random() < 0.6:
        picture = crowd(picture._replace(street=image), library.cutouts, random)._replace(street=street)
    return picture


def _from_still(library: Library, random: Generator) -> Picture:
    return _around_people(pick(library.stills, random), library, random)


def _from_riders(library: Library, random: Generator) -> Picture:
    return _around_people(pick(library.riders, random), library, random)


def _around_people(picture: Picture, library: Library, random: Generator) -> Picture:
    """A still has no empty street, so it is given one of three kinds.

    They are the still with its people painted over; an unrelated picture, which imitates a crowd; and the still itself,
    which imitates people who have never moved.
    """
    height_px = np.exp(random.uniform(np.log(42), np.log(170)))
    picture = reframed(picture, min(height_px / np.median(picture.people[:, 3]), 2.0), random)
    if picture.street is not None:
        return picture
    chance = random.random()
    if chance < 0.6:
        # Some are painted over widely enough to hide a bicycle. Walkers are too, or the width would mean a rider.
        everyone, extra = np.vstack([picture.people, picture.ignored]), max(random.uniform(-1, 1.5), 0)
        widened = everyone + extra * everyone[:, 2:3] * (-0.5, 0, 1, 0)
        return picture._replace(street=_erased(picture.image, widened))
    return picture._replace(street=_unrelated(picture.image, library, random) if chance < 0.9 else picture.image)


def _unrelated(image: Bytes, library: Library, random: Generator) -> Bytes:
    other = pick(library.backdrops or pick(library.clips, random), random).image
    return np.asarray(cv2.resize(other, image.shape[1::-1]), np.uint8)


def _erased(image: Bytes, rectangles: Doubles) -> Bytes:
    """Paint over each rectangle with a blend of what lies to its left and right."""
    erased = image.copy()
    for left, top, width, height in rectangles:
        x0, x1 = np.clip([round(left - 0.15 * width), round(left + 1.15 * width)], 0, image.shape[1] - 1)
        y0, y1 = np.clip([round(top - 0.04 * height), round(top + 1.04 * height)], 0, image.shape[0])
        if x1 > x0 and y1 > y0:
            erased[y0:y1, x0:x1] = cv2.resize(cv2.blur(erased[y0:y1, [x0, x1]], (1, 5)), (x1 - x0, y1 - y0))
    return erased


def reframed(picture: Picture, scale: float, random: Generator, largest: np.ndarray = LARGEST_SCENE) -> Picture:
    """Scale, stretch, crop and perhaps mirror. A crop is drawn towards a person, if there is one."""
    scales = scale * np.array([random.uniform(0.9, 1.12), 1])
    full = np.array(picture.image.shape[1::-1]) * scales
    size = np.clip(full // SIDE_STEP_PX * SIDE_STEP_PX, LEAST_SIDE_PX, largest).astype(int)
    centre = pick(list(picture.people), random)[:2] * scales if len(picture.people) else random.uniform(0, full)
    corner = np.clip(centre - random.uniform(0.05, 0.9, 2) * size, 0, np.maximum(full - size, 0))
    mirror = random.random() < 0.5
    shift = (scales - 1) / 2 - corner
    warp = np.array([[scales[0], 0, shift[0]], [0, scales[1], shift[1]]])

    def moved(image: Bytes) -> Bytes:
        smooth = cv2.GaussianBlur(image, (0, 0), 0.4 / scale) if scale < 0.7 else image
        result = cv2.warpAffine(smooth, warp, tuple(size), borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cv2.flip(result, 1) if mirror else result, np.uint8)

    def placed(rectangles: Doubles) -> Doubles:
        result = rectangles * np.tile(scales, 2) - [*corner, 0, 0]
        if mirror:
            result[:, 0] = size[0] - result[:, 0] - result[:, 2]
        return result

    street = None if picture.street is None else moved(picture.street)
    return Picture(moved(picture.image), placed(picture.people), placed(picture.ignored), street)


def filmed(picture: Picture, random: Generator, sensor: Sensor | None = None) -> tuple[Frame, Frame]:
    """Film the picture and its empty street with one simulated camera, which may have moved a little between them."""
    assert picture.street is not None
    sensor, street = sensor or Sensor(random), picture.street
    if random.random() < 0.3:
        shake = np.column_stack([np.eye(2), random.normal(0, random.choice((0.7, 1.5, 4)), 2)])
        shaken = cv2.warpAffine(street, shake, street.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        share = min(random.uniform(0.4, 2), 1)  # the median of a drifting camera's pictures is smeared
        street = np.asarray(cv2.addWeighted(shaken, share, street, 1 - share, 0), np.uint8)
    return sensor.film(picture.image, np.exp(random.normal(0, 0.05))), sensor.film(street, settled=True)
