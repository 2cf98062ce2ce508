"""Pastes people, their shadows and other moving things into a picture, and keeps its labels true."""

from collections.abc import Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from footfall.base.arrays import Bytes, Doubles, Floats
from footfall.vision.boxes import Box
from footfall_tools.training.cutouts import Cutout
from footfall_tools.training.library import Picture

Item = TypeVar("Item")

LEAST_VISIBLE = 0.5  # a person more hidden than this is ignored; lower teaches the cascade to guess
MOST_LABELLED = 200  # any more are ignored, since labelled and pasted people together are numbered in a byte
UNSEEN = 0.2  # a person of whom less than this is visible gets no label at all


def pick(items: Sequence[Item], random: Generator) -> Item:
    return items[int(random.integers(len(items)))]


def crowd(picture: Picture, cutouts: list[list[Cutout]], random: Generator, places: list[Box] | None = None) -> Picture:
    """Add people at `places`, or in groups on a ground of random tilt, and then things that they pass behind."""
    image = picture.image.copy()
    rows, columns = image.shape[:2]
    owner = np.zeros((rows, columns), np.uint8)  # whose pixel each is
    rectangles = list(picture.people[:MOST_LABELLED])
    for number, (left, top, width, height) in enumerate(rectangles, 1):
        trunk = owner[
            max(round(top), 0) : max(round(top + height), 0),
            max(round(left + width / 4), 0) : max(round(left + 3 * width / 4), 0),
        ]
        trunk[trunk == 0] = number
    areas = list(np.bincount(owner.ravel(), minlength=256)[1 : len(rectangles) + 1])
    shade, sun = random.uniform(0.45, 1.2), random.uniform(-1.5, 1.5, 2) * (1, 0.25)
    light = np.clip((np.mean(cv2.mean(image[::8, ::8])[:3]) / 125) ** 0.5, 0.5, 1.2)
    for x, y, height in _places(columns, rows, random) if places is None else places:
        colours, opacity = _posed(pick(pick(cutouts, random), random), height, light, random)
        left, top = round(x - opacity.shape[1] / 2), round(y - opacity.shape[0])
        if shade < 0.95:
            _cast_shadow(image, opacity, x, y, sun, shade)
        if covered := _blend(image, colours, opacity, left, top):
            region, solid = covered
            rectangles.append(np.array([left, top, opacity.shape[1], opacity.shape[0]], float))
            owner[region][solid] = len(rectangles)
            areas.append(solid.sum())
    if picture.street is not None:
        for _ in range(random.integers(4)):
            _put_in_front(image, picture.street, owner, random)
    everyone = np.array(rectangles).reshape(-1, 4)
    visible = np.bincount(owner.ravel(), minlength=256)[1 : len(areas) + 1] / np.maximum(areas, 1)
    ignored = np.vstack(
        [picture.ignored, picture.people[MOST_LABELLED:], everyone[(visible < LEAST_VISIBLE) & (visible > UNSEEN)]]
    )
    return Picture(image, everyone[visible >= LEAST_VISIBLE], ignored, picture.street)


def add_traffic(image: Bytes, textures: list[Picture], random: Generator) -> Bytes:
    """Add patches of other pictures, and of shade and light, so that movement alone does not mean a person."""
    image = image.copy()
    for _ in range(random.integers(2, 7)):
        height = round(np.exp(random.uniform(np.log(30), np.log(260))))
        width = round(height * np.exp(random.uniform(np.log(0.3), np.log(2.5))))
        corners = random.uniform(0, 1, (random.integers(5, 14), 2)) * (width, height)
        outline = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), cv2.convexHull(corners.astype(np.int32)), 1)
        opacity = np.asarray(cv2.blur(outline.astype(np.float32), (3, 3)), np.float32)
        texture = pick(textures, random).image
        top, left = (random.integers(side // 2) for side in texture.shape[:2])
        colours = cv2.resize(texture[top : top + height, left : left + width], (width, height))
        if random.random() < 0.25:
            colours, opacity = (
                np.full_like(colours, random.choice([0, 255])),
                opacity * np.float32(random.uniform(0.2, 0.6)),
            )
        left, top = random.integers(image.shape[1]) - width // 2, random.integers(image.shape[0]) - height // 2
        _blend(image, colours, opacity, left, top)
    return image


def _places(columns: int, rows: int, random: Generator) -> list[Box]:
    """Feet and heights, the farthest first."""
    middle_px = np.exp(random.uniform(np.log(45), np.log(230)))
    slope = random.choice([random.uniform(0.05, 0.3), random.uniform(0.5, 1.3)])
    places = []
    for _ in range(random.integers(2, 4 + min(5, int(400 / middle_px)))):
        y = np.clip(0.65 * rows + random.uniform(-0.6, 0.7) * middle_px / slope, 0.2 * rows, 1.12 * rows)
        height = max(middle_px + slope * (y - 0.65 * rows), 36)
        x = random.uniform(0, columns)
        for _ in range(random.choice([1, 1, 2, 2, 3, 4])):
            nearer = random.normal(0, 0.14) * height
            places.append(Box(x, y + nearer, max(height + slope * nearer, 34) * random.uniform(0.92, 1.08)))
            x += random.uniform(0.12, 0.42) * height
    return sorted(places, key=lambda place: place.y)


def _posed(cutout: Cutout, height_px: float, light: float, random: Generator) -> tuple[np.ndarray, Floats]:
    width_px = cutout.shape[1] * height_px / cutout.shape[0] * random.uniform(0.88, 1.25)
    size = max(round(width_px), 2), round(height_px)
    posed = cv2.resize(cutout, size, interpolation=cv2.INTER_AREA if height_px < len(cutout) else cv2.INTER_LINEAR)
    lean = random.normal(0, 0.04)
    mirror = random.choice([-1, 1])
    shear = np.array([[mirror, lean, (size[0] - 1) * (mirror < 0) - lean * size[1] / 2], [0, 1, 0]])
    posed = cv2.warpAffine(posed, shear, size)
    colours = posed[..., :3] * np.float32(light * random.uniform(0.55, 1.1)) + np.float32(random.uniform(0, 22))
    opacity = np.clip(cv2.GaussianBlur(posed[..., 3], (3, 3), 0.6) * np.float32(1.3 / 255) - np.float32(0.3), 0, 1)
    return np.minimum(colours, 255), opacity


def _cast_shadow(image: Bytes, opacity: Floats, x: float, y: float, sun: Doubles, shade: float) -> None:
    rows, columns = opacity.shape
    width, height = round(columns + 2 * abs(sun[0]) * rows), round(rows * (2 * abs(sun[1]) + 0.2))
    reach = np.copysign(abs(sun[1]) + 0.06, sun[1])
    flatten = np.array([[1, -sun[0], (width - columns) / 2 + sun[0] * rows], [0, -reach, height / 2 + reach * rows]])
    shadow = cv2.blur(cv2.warpAffine(opacity, flatten, (width, height)), (5, 5)) * np.float32(1 - shade)
    _blend(
        image, np.zeros((height, width, 3), np.uint8), shadow, round(x - width / 2), round(y - 0.02 * rows - height / 2)
    )


def _put_in_front(image: Bytes, street: Bytes, owner: Bytes, random: Generator) -> None:
    """Show the empty street again in the shape of a pole or a low wall."""
    rows, columns = owner.shape
    width, height = (random.integers(3, 14), rows // 2) if random.random() < 0.6 else random.integers(15, (90, 45))
    left, top = random.integers(columns), random.integers(rows)
    region = np.s_[top : top + height, left : left + width]
    image[region], owner[region] = street[region], 0


def _blend(
    image: Bytes, colours: np.ndarray, opacity: np.ndarray, left: int, top: int
) -> tuple[tuple[slice, slice], np.ndarray] | None:
    """Returns the region that was drawn on, and which of its pixels are now mostly covered."""
    x0, y0 = max(left, 0), max(top, 0)
    x1, y1 = min(left + opacity.shape[1], image.shape[1]), min(top + opacity.shape[0], image.shape[0])
    if x1 <= x0 or y1 <= y0:
        return None
    region, own = np.s_[y0:y1, x0:x1], np.s_[y0 - top : y1 - top, x0 - left : x1 - left]
    share = np.ascontiguousarray(opacity[own], np.float32)
    image[region] = cv2.blendLinear(colours[own].astype(np.uint8), image[region], share, 1 - share)
    return region, share > 0.5
