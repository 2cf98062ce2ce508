"""Training scenes for one street: its whole picture at the device's scale, with its own people pasted into crowds.

The general scenes zoom, crop and tilt, so that a model works anywhere. These show only what will happen here.
"""

import numpy as np
from numpy.random import Generator

from footfall.base.arrays import Bools, Doubles
from footfall.base.errors import FootfallError
from footfall.base.frame import LONG_SIDE_PX, Size, working_size
from footfall.vision.boxes import ASPECT, Box, coordinates, from_rectangles
from footfall.vision.camera_fit import SIGHTING, fit_camera, height_errors
from footfall.vision.perspective import Perspective
from footfall_tools.training.library import Library, Picture
from footfall_tools.training.pasting import crowd, pick
from footfall_tools.training.scenes import Scene, filmed, reframed

LEAST_PEOPLE = 20  # who are seen from head to foot; fewer give no perspective
CROWD_SHARE = 0.6
ZOOM = 0.12  # as a logarithm, either way
FITTED_SHARE = 0.85  # of the boxes, which fit the perspective best; the rest are children and mistakes
PART_HEIGHT, PART_WIDTH = 0.75, 0.2  # in heights: a hidden person's box that is smaller holds only a part of them
LEAST_IN_PICTURE = 0.3  # of a person's width
LOOKING_DOWN = 0.5  # with a gentler slope of height, people at quite different rows hide one another


class Ground:
    """Where people stand in one clip, and how tall they are there."""

    def __init__(self, pictures: list[Picture]) -> None:
        self.size = Size(*pictures[0].image.shape[1::-1])
        boxes = from_rectangles(np.vstack([picture.people[~_feet_hidden(picture.people)] for picture in pictures]))
        self.seen = boxes = boxes[(boxes["y"] < self.size.height - 3) & (boxes["y"] - boxes["height"] > 2)]
        self.known = len(boxes) >= LEAST_PEOPLE
        if self.known:
            sightings = np.zeros(len(boxes), SIGHTING)
            sightings[["x", "y", "height"]] = boxes
            self.perspective = Perspective(fit_camera(sightings, self.size, robust=True))
            errors = np.abs(height_errors(self.perspective.camera, sightings))
            self.seen = boxes[errors <= np.quantile(errors, FITTED_SHARE)]

    def without_parts(self, picture: Picture) -> Picture:
        """Ignore boxes on part of a person. A teacher boxes what it sees, but the cascade must learn whole people."""
        (x, y, height), people = coordinates(from_rectangles(picture.people)), picture.people
        usual = np.maximum(self.perspective.height_px(x, y), self.seen["height"].min())
        part = _feet_hidden(people) & ((height < PART_HEIGHT * usual) | (people[:, 2] < PART_WIDTH * height))
        return picture._replace(people=people[~part], ignored=np.vstack([picture.ignored, people[part]]))

    def places(self, picture: Picture, random: Generator) -> list[Box]:
        """Feet and heights for pasted people, farthest first. None is behind someone real, as they are drawn on top."""
        places: list[Box] = []
        real_x, real_y, real_height = coordinates(from_rectangles(picture.people))
        for x, y, height in random.choice(self.seen, random.integers(2, 7)):
            x += random.normal(0, 0.6) * height
            if places and random.random() < 0.5:  # beside the last
                last = places[-1]
                x = last.x + random.normal(0, 0.25) * last.height
                if np.diff(self.perspective.height_px(x, [y, y + 1]))[0] < LOOKING_DOWN:
                    y = last.y + random.normal(0, 0.2) * last.height
            y += random.normal(0, 0.05) * height
            height = max(float(self.perspective.height_px(x, y)), 20) * random.uniform(0.92, 1.08)
            beside = np.abs(real_x - x) < ASPECT / 2 * (height + real_height)
            if not (beside & (real_y > y) & (real_y - real_height < y)).any():
                places.append(Box(x, y, height))
        return sorted(places, key=lambda place: place.y)


class OwnStreet:
    def __init__(self, library: Library) -> None:
        self._cutouts = library.cutouts
        self._pictures = [
            (ground.without_parts(picture) if ground.known else picture, ground)
            for pictures, ground in zip(library.clips, map(Ground, library.clips), strict=True)
            for picture in pictures
        ]
        if not any(ground.known for _, ground in self._pictures):
            raise FootfallError(f"no clip shows {LEAST_PEOPLE} people from head to foot: record at a busier time")

    def make_scene(self, random: Generator, _exhaustive: bool) -> Scene:
        picture, ground = pick(self._pictures, random)
        if ground.known and self._cutouts and random.random() < CROWD_SHARE:
            if picture.street is not None and random.random() < 0.5:
                picture = Picture(picture.street, street=picture.street)
            picture = crowd(picture, self._cutouts, random, ground.places(picture, random))
        scale = max(working_size(ground.size)) / max(ground.size) * np.exp(random.uniform(-ZOOM, ZOOM))
        largest = np.maximum(working_size(ground.size), 0.75 * LONG_SIDE_PX)
        picture = _cut_at_the_sides(reframed(picture, scale, random, largest))
        return Scene(*filmed(picture, random), picture.people, picture.ignored, exhaustive=True)


def _feet_hidden(people: Doubles) -> Bools:
    (x, y, _), (left, top, width, height) = coordinates(from_rectangles(people)[:, None]), people.T
    return ((x > left) & (x < left + width) & (y > top) & (y < top + height)).any(axis=1)


def _cut_at_the_sides(picture: Picture) -> Picture:
    """Cut boxes at the picture's sides, as the teacher does, so that pasted and real people are labelled alike."""
    people = picture.people.copy()
    left, right = np.clip([people[:, 0], people[:, 0] + people[:, 2]], 0, picture.image.shape[1])
    shown = right - left > LEAST_IN_PICTURE * people[:, 2]
    people[:, 0], people[:, 2] = left, right - left
    return picture._replace(people=people[shown], ignored=np.vstack([picture.ignored, picture.people[~shown]]))
