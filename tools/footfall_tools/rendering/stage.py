"""One street as one camera sees it. It draws the actors that it is given, and labels the people among them."""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from footfall.base.arrays import Bytes, Doubles, Floats
from footfall.kernels.jit import kernel
from footfall.vision.camera_model import USUAL_STATURE_M, figures
from footfall_tools.rendering import raster
from footfall_tools.rendering.actors import Actor, Kind, Placed
from footfall_tools.rendering.bicycles import Bicycle
from footfall_tools.rendering.conditions import Conditions
from footfall_tools.rendering.motorcycles import Motorcycle
from footfall_tools.rendering.parts import PART, Parts
from footfall_tools.rendering.paving import pave
from footfall_tools.rendering.textures import FOLDS, PATTERN_TILES, clutter, smooth_field
from footfall_tools.rendering.things import Flag, Furniture, Tree, Vehicle

FINE = 2  # things are drawn at this many times the size, to smooth their edges
SMALLEST_PX = 16  # nobody is placed where an adult would be smaller
LARGEST = 1.3  # or taller than this many pictures
SPOTS = 600
# What stands in a street, and how common each is.
STANDING_THINGS: dict[Callable[[Random], Actor], float] = {
    Furniture: 12,
    Bicycle: 1.4,
    Motorcycle: 0.8,
    Vehicle: 0.4,
    Tree: 3,
    Flag: 1.2,
}

LABEL = np.dtype(
    [
        ("number", np.int64),
        ("kind", np.int8),
        ("x", np.float64),  # the middle of the box's bottom edge
        ("y", np.float64),
        ("height", np.float64),
        ("feet_x", np.float64),
        ("feet_y", np.float64),
        ("visible", np.float64),  # of what lies inside the picture, the share that nothing hides
    ]
)


class Shot(NamedTuple):
    image: Bytes  # BGR
    labels: np.ndarray  # of LABEL


class Stage:
    def __init__(self, conditions: Conditions, random: Random) -> None:
        self.conditions, self._random = conditions, random
        camera, size = conditions.camera, conditions.size
        columns, rows = (np.arange(side, dtype=np.float64) + 0.5 for side in size)
        self._ground_m = camera.ground_m(columns[None], rows[:, None]).astype(np.float32)
        self.spots_m, self.spot_heights_px = self._spots()
        self.middle_m = np.median(self.spots_m, axis=0)
        self._lens = self._lens_at(1)
        self._lighting = self._light()
        self._bare = self._pave()
        self._softness = random.uniform(0.5, 1.6) if conditions.sun > 0.2 else random.uniform(2, 5)
        self._contact = random.uniform(0.05, 0.5)
        self._blur = _streak(conditions.motion_blur_px, random)
        self._lamps = self._lamplight()

        count = round(random.choice((0, 0.3, 1)) * min((420 / np.median(self.spot_heights_px)) ** 1.4, 16))
        makers = random.choices(list(STANDING_THINGS), list(STANDING_THINGS.values()), k=count)
        things = [Placed(make(random), *self.any_spot(), random.uniform(0, 2 * math.pi)) for make in makers]
        self.swaying = [thing for thing in things if isinstance(thing.actor, Tree | Flag)]
        self.fixed = [thing for thing in things if not isinstance(thing.actor, Tree | Flag)]
        self._shade = self._shade_of_buildings()
        batch = self._batch(self.fixed, 0.0)
        raster.cast_shadows(self._shade, self._ground_m, self._lens, batch.parts, conditions.sun_slant)
        canvas = _canvas(np.full((FINE * size.height, FINE * size.width), np.inf, np.float32))
        raster.draw(canvas, self._lens_at(FINE), self._lighting, batch)
        self._fixed_depth_m, self._fixed_layer = canvas.depth_m, self._shrunk(canvas)

    def any_spot(self) -> tuple[float, float]:
        """A place on the ground in or near the picture."""
        x_m, y_m = self.spots_m[self._random.randrange(len(self.spots_m))]
        return float(x_m), float(y_m)

    def shoot(self, actors: Sequence[Placed], time_s: float) -> Shot:
        actors = self._near_the_picture(actors)
        batch, canvas = self._batch(actors, time_s), _canvas(self._fixed_depth_m.copy())
        areas = raster.draw(canvas, self._lens_at(FINE), self._lighting, batch)
        seen = FINE**2 * np.bincount(canvas.owner[::FINE, ::FINE].ravel(), minlength=len(areas))
        layer = self._shrunk(canvas)
        if self._blur is not None:
            layer = np.asarray(cv2.filter2D(layer, -1, self._blur), np.uint8)
        image = self._bare.copy()
        if self.conditions.wetness:
            _lay(image, self._reflections(batch), self.conditions.wetness)
        _dim(image, self._daylight(batch))
        for over in (self._fixed_layer, layer):
            _lay(image, over, 1.0)
        _dim(image, self._lamps)
        return Shot(image, self._labels(actors, np.minimum(seen / np.maximum(areas, 1), 1)[1:]))

    def _spots(self) -> tuple[Doubles, Doubles]:
        """Places that are spread evenly over the picture and its margin, and an adult's height at each."""
        camera, size = self.conditions.camera, self.conditions.size
        draws = np.random.default_rng(self._random.getrandbits(32)).random((SPOTS, 2))
        feet = (draws * (1, 1.04 + 0.2 * math.cos(camera.tilt) ** 8)) * size
        heights = figures(camera, feet, np.full(SPOTS, USUAL_STATURE_M))[:, 2]
        fitting = (heights >= min(SMALLEST_PX, heights.max())) & (heights <= LARGEST * size.height)
        return camera.ground_m(*feet[fitting].T).T, heights[fitting]

    def _lens_at(self, scale: int) -> raster.Lens:
        camera = self.conditions.camera
        in_pixels = scale * camera.focal_px, scale * camera.centre_x, scale * camera.centre_y
        return raster.Lens(camera.axes().astype(np.float32), camera.height_m, *in_pixels)

    def _light(self) -> raster.Lighting:
        (x, y), sun, axes = self.conditions.sun_slant, self.conditions.sun, self._lens.axes
        towards = axes @ (np.array([-x, -y, 1]) / math.hypot(x, y, 1)).astype(np.float32)
        level = self._random.uniform(0.6, 1.15)
        direct, ambient = level * (1.25 * sun + 0.12), level * (1 - 0.9 * sun)
        return raster.Lighting(towards, axes[:, 2].copy(), direct, ambient, PATTERN_TILES, FOLDS)

    def _pave(self) -> Bytes:
        """The ground, with clutter where buildings would stand behind the farthest people."""
        conditions, random = self.conditions, self._random
        if random.random() < 0.12:
            return clutter(conditions.size, random)
        picture = pave(
            self._ground_m, (self.middle_m[0], self.middle_m[1]), conditions.heading, conditions.zebra, random
        )
        askew = random.gauss(0, 0.5)
        front_m = float(np.quantile(self.spots_m[:, 1] + askew * self.spots_m[:, 0], random.uniform(0.8, 1)))
        if conditions.camera.tilt > 0.5 and random.random() < 0.6:
            front_m = np.inf
        built = ~(self._ground_m[1] + np.float32(askew) * self._ground_m[0] < front_m)
        if built.any():
            cv2.copyTo(clutter(conditions.size, random), built.view(np.uint8), picture)
        return picture

    def _shade_of_buildings(self) -> Bytes:
        size, random = self.conditions.size, self._random
        if self.conditions.sun < 0.2 or random.random() < 0.55:
            return np.zeros((size.height, size.width), np.uint8)
        field = smooth_field(size, 2, random) + random.uniform(0, 0.8) * smooth_field(size, 24, random)
        return 255 * (field > random.uniform(0, 1)).astype(np.uint8)

    def _lamplight(self) -> Floats:
        """What the whole picture is multiplied by: pools of light at night, and a little unevenness by day."""
        night, random = self.conditions.night, self._random
        unevenness = random.uniform(0.2, 0.55) if night else random.uniform(0, 0.15)
        level = random.uniform(0.22, 0.65) if night else 1.0
        return level * np.exp(unevenness * smooth_field(self.conditions.size, 3, random))

    def _near_the_picture(self, actors: Sequence[Placed]) -> list[Placed]:
        if not actors:
            return []
        camera, size = self.conditions.camera, self.conditions.size
        x, y, depth_m = camera.pixels(np.array([(placed.x_m, placed.y_m, 0.8) for placed in actors])).T
        margin = np.array([2 + placed.actor.radius_m for placed in actors]) * camera.focal_px / np.maximum(depth_m, 0.1)
        near = (np.abs(x - size.width / 2) < size.width / 2 + margin) & (
            np.abs(y - size.height / 2) < size.height / 2 + margin
        )
        near &= (depth_m > 0.6) & (camera.focal_px * USUAL_STATURE_M > depth_m * SMALLEST_PX / 2)
        return [actors[index] for index in np.flatnonzero(near)[np.argsort(depth_m[near])]]

    def _batch(self, actors: Sequence[Placed], time_s: float) -> raster.Batch:
        each = [np.empty(0, PART)]
        for placed in actors:
            placed.actor.draw(parts := Parts(), placed.walked_m, placed.speed_m_s, time_s)
            each.append(parts.array())
        owners = np.repeat(np.arange(len(each), dtype=np.int32), [len(own) for own in each])
        joined = np.concatenate([own.view(np.float32) for own in each]).view(PART)
        places = np.array([(0, 0, 0)] + [(placed.x_m, placed.y_m, placed.heading) for placed in actors], float)
        points, (x_m, y_m, heading) = joined["points"], places[owners].T[..., None]
        turned = (points[..., 0] + 1j * points[..., 1]) * np.exp(1j * heading)
        points[..., 0], points[..., 1] = turned.real + x_m, turned.imag + y_m
        feet = self.conditions.camera.pixels(places * (1, 1, 0))[:, :2]
        column, row = np.clip(feet, 0, np.subtract(self.conditions.size, 1)).astype(int).T
        return raster.Batch(joined, owners, (1 - self._shade[row, column] / 255).astype(np.float32))

    def _shrunk(self, canvas: raster.Canvas) -> Bytes:
        return np.asarray(cv2.resize(canvas.colour, self.conditions.size, interpolation=cv2.INTER_AREA), np.uint8)

    def _reflections(self, batch: raster.Batch) -> Bytes:
        mirrored = batch.parts.copy()
        mirrored["points"][..., 2] *= -1
        canvas = _canvas(np.full(self._shade.shape, np.inf, np.float32))
        raster.draw(canvas, self._lens, self._lighting, batch._replace(parts=mirrored))
        return np.asarray(
            cv2.GaussianBlur(canvas.colour, (0, 0), self._softness / 2.5, sigmaY=self._softness), np.uint8
        )

    def _daylight(self, batch: raster.Batch) -> Floats:
        """The share of the light that reaches the ground, past the sun's shadows and the dimness under each thing."""
        cast, under = self._shade.copy(), np.zeros_like(self._shade)
        raster.cast_shadows(cast, self._ground_m, self._lens, batch.parts, self.conditions.sun_slant)
        raster.cast_shadows(under, self._ground_m, self._lens, batch.parts, (0.0, 0.0))
        reach = 1 + 2 * round(0.07 * np.median(self.spot_heights_px))
        soft, faint = cv2.GaussianBlur(cast, (0, 0), self._softness), cv2.blur(under, (reach, reach // 2 + 1))
        dimmed = cv2.addWeighted(soft, -self.conditions.sun / 255, faint, -self._contact / 255, 1, dtype=cv2.CV_32F)
        return np.maximum(dimmed, np.float32(0.15))

    def _labels(self, actors: Sequence[Placed], visible: Doubles) -> np.ndarray:
        chosen = [index for index, placed in enumerate(actors) if placed.actor.kind != Kind.THING]
        people, camera = [actors[index] for index in chosen], self.conditions.camera
        feet = camera.pixels(np.array([(placed.x_m, placed.y_m, 0.0) for placed in people]).reshape(-1, 3))[
            :, :2
        ].copy()
        labels = np.zeros(len(people), LABEL)
        labels["number"] = [placed.number for placed in people]
        labels["kind"] = [placed.actor.kind for placed in people]
        statures_m = np.array([placed.actor.stature_m for placed in people], float)
        labels["x"], labels["y"], labels["height"] = figures(camera, feet, statures_m).T
        labels["feet_x"], labels["feet_y"], labels["visible"] = *feet.T, visible[chosen]
        return labels[labels["height"] > 0]


def _canvas(depth_m: Floats) -> raster.Canvas:
    colour = np.zeros((*depth_m.shape, 4), np.uint8)
    return raster.Canvas(colour, depth_m, np.zeros(depth_m.shape, np.int16), np.zeros(depth_m.shape, np.int16))


def _streak(length_px: float, random: Random) -> Floats | None:
    if length_px < 1.5:
        return None
    reach, turn = math.ceil(length_px / 2), random.gauss(0, 0.6)
    streak = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    for offset in np.linspace(-length_px / 2, length_px / 2, 16):
        streak[reach + round(offset * math.sin(turn)), reach + round(offset * math.cos(turn))] += 1 / 16
    return streak


@kernel
def _lay(image: Bytes, layer: Bytes, strength: float) -> None:
    """The layer's colours are already multiplied by its opacity."""
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if layer[y, x, 3]:
                kept = 1 - strength * layer[y, x, 3] / 255
                for channel in range(3):
                    image[y, x, channel] = min(kept * image[y, x, channel] + strength * layer[y, x, channel] + 0.5, 255)


@kernel
def _dim(image: Bytes, light: Floats) -> None:
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            for channel in range(3):
                image[y, x, channel] = min(image[y, x, channel] * light[y, x] + np.float32(0.5), np.float32(255))
