"""Takes labelled windows from scenes, with the device's own code for every channel and feature."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from footfall.base.arrays import Bools, Bytes, Doubles, Floats, Ints
from footfall.base.frame import Size
from footfall.vision.boxes import Boxes, Hits, coordinates, from_rectangles, overlaps
from footfall.vision.cascade import Cascade
from footfall.vision.channels import Channels
from footfall.vision.clipping import Candidates, Clipper
from footfall.vision.cubes import NO_CUBES
from footfall.vision.features import measure
from footfall.vision.pyramid import MOST_CUT_ABOVE, MOST_CUT_BELOW, Pyramid, build_pyramid
from footfall.vision.street import Street
from footfall.vision.verifier import Picture
from footfall_tools.training.scenes import Scene

Result = TypeVar("Result")

POSITIVE_OVERLAP = 0.62  # the lattice's best window on a person nearly always has this much
NEGATIVE_OVERLAP = 0.36  # badly placed windows are negatives too, which teaches the cascade to centre
NEAR_OVERLAP = 0.42  # from here up, a window is taught its correction
IGNORED_OVERLAP, IGNORED_INSIDE = 0.25, 0.7
LEAST_HEIGHT_PX = 24
LEAST_VISIBLE = 0.45  # of a rendered person; lower teaches the cascade to guess
MOST_PEOPLE_PER_SCENE = 12  # more would let crowds of small people outweigh the rest
WINDOWS_PER_PERSON = 2
MOST_WINDOWS = 25_000  # that are searched in one scene
MOST_NEGATIVES_PER_SCENE = 25  # more would be copies of one another
UNCLIPPED_SHARE = 0.15  # of scenes: a cube can bring any window before the cascade
PLAUSIBLE_SHARE, PLAUSIBLE_RANGE = 0.45, 1.45  # a device seldom sees windows of quite the wrong height
BATCH = 16  # scenes made at a time


class View:
    """A scene as the device sees it, with every tile computed."""

    def __init__(self, scene: Scene, random: Generator) -> None:
        self.scene, self.random = scene, random
        self.street = Street(scene.empty)
        self.street.background.variance *= np.float32(random.uniform(1, 1.7) ** 2)
        self.street.look(scene.frame)
        self.picture = Picture(scene.frame.luma, self.street.planes, 0.0)
        self.pyramid, self._all_windows, self._all_boxes = _lattice(scene.frame.size)
        self.channels = Channels(scene.frame.size)
        self.channels.wanted[:] = 1
        self.channels.compute(scene.frame.luma, self.street.planes)
        boxes = from_rectangles(scene.people)
        (x, y, height), (width_px, height_px) = coordinates(boxes), scene.frame.size
        inside = (
            (x > 0) & (x < width_px) & (y > (1 - MOST_CUT_ABOVE) * height) & (y < height_px + MOST_CUT_BELOW * height)
        )
        upright = scene.people[:, 2] < 0.75 * height
        visible = scene.labels is None or scene.labels["visible"] >= LEAST_VISIBLE
        self.people = boxes[inside & upright & visible & (height >= LEAST_HEIGHT_PX)]

    def values(self, table: np.ndarray, windows: Ints) -> Floats:
        return measure(self.channels.integral, self.pyramid.levels, table, windows)

    def windows_on_people(self, least_overlap: float) -> tuple[Ints, Doubles]:
        """A few windows on each person, and the correction that takes each onto them."""
        some = self.random.permutation(len(self.people))[:MOST_PEOPLE_PER_SCENE]
        chosen, owners = [], []
        for person, row in zip(some, overlaps(self.people[some], self._all_boxes), strict=True):
            near = np.flatnonzero(row >= least_overlap)
            near = near[overlaps(self.people, self._all_boxes[near]).argmax(axis=0) == person]
            odds = (row[near] - least_overlap + 0.05) / (row[near] - least_overlap + 0.05).sum()
            for index in (
                self.random.choice(near, min(len(near), WINDOWS_PER_PERSON), replace=False, p=odds) if len(near) else []
            ):
                chosen.append(index)
                owners.append(person)
        boxes, people = self._all_boxes[chosen], self.people[owners]
        across, down = ((people[axis] - boxes[axis]) / boxes["height"] for axis in ("x", "y"))
        corrections = np.column_stack([across, down, np.log(people["height"] / boxes["height"])])
        return self._all_windows[chosen], corrections

    def false_positives(self, cascade: Cascade | None) -> Ints:
        """Windows on nobody that the cascade passes. The higher a window's score, the likelier it is to be chosen."""
        candidates = self._candidates()
        windows = candidates.windows
        if cascade:
            scores = cascade.scores(self.channels.integral, self.pyramid.levels, candidates)
            windows, scores = windows[scores > -np.inf], scores[scores > -np.inf]
        else:
            scores = np.zeros(len(windows), np.float32)
        windows = windows[
            np.argsort(-scores - self.random.gumbel(0, 1.5, len(scores)))[: 40 * MOST_NEGATIVES_PER_SCENE]
        ]
        return windows[self._on_nobody(self.pyramid.boxes(windows))][:MOST_NEGATIVES_PER_SCENE]

    def hits(self, cascade: Cascade) -> Hits:
        return cascade.scan(self.channels.integral, self.pyramid.levels, self._candidates())

    def _candidates(self) -> Candidates:
        windows = self._all_windows
        if self.random.random() > UNCLIPPED_SHARE:
            clipper = Clipper(self.pyramid, most_windows=len(windows))
            windows = clipper.clip(self.street.foreground, NO_CUBES, self.channels.wanted).windows
        if len(windows) > MOST_WINDOWS:
            windows = windows.take(np.flatnonzero(self.random.random(len(windows)) < MOST_WINDOWS / len(windows)), 0)
        if len(self.people) and self.random.random() < PLAUSIBLE_SHARE:
            windows = windows.compress(self._plausible(self.pyramid.boxes(windows)), axis=0)
        return Candidates(windows, np.zeros(len(windows), np.float32))

    def _plausible(self, boxes: Boxes) -> Bools:
        """Whether each box is about as tall as the person at the nearest row. This imitates a known perspective."""
        people = np.sort(self.people, order="y")
        ratio = (
            boxes["height"] / people["height"][np.searchsorted((people["y"][1:] + people["y"][:-1]) / 2, boxes["y"])]
        )
        return (ratio < PLAUSIBLE_RANGE) & (ratio > 1 / PLAUSIBLE_RANGE)

    def _on_nobody(self, boxes: Boxes) -> Bools:
        clear = overlaps(boxes, from_rectangles(self.scene.people)).max(axis=1, initial=0) < NEGATIVE_OVERLAP
        return clear & self.clear_of_ignored(boxes, IGNORED_OVERLAP)

    def clear_of_ignored(self, boxes: Boxes, most_overlap: float) -> Bools:
        ignored = self.scene.ignored
        clear = overlaps(boxes, from_rectangles(ignored)).max(axis=1, initial=0) < most_overlap
        x, y, height = coordinates(boxes[:, None])
        left, top, width, tall = ignored.T
        within = (
            (np.minimum(y, top + tall) - np.maximum(y - height, top) > IGNORED_INSIDE * height)
            & (x > left)
            & (x < left + width)
        )
        return clear & ~(within & ((height > 0.45 * tall) | (width > tall))).any(axis=1)


@lru_cache(maxsize=32)
def _lattice(size: Size) -> tuple[Pyramid, Ints, Boxes]:
    pyramid = build_pyramid(size)
    windows = np.repeat(pyramid.runs[:, :3], pyramid.runs[:, 3], axis=0)
    places = np.arange(len(windows)) - np.repeat(np.cumsum(pyramid.runs[:, 3]) - pyramid.runs[:, 3], pyramid.runs[:, 3])
    windows[:, 1] += places * pyramid.levels["step"][windows[:, 0]]
    return pyramid, windows, pyramid.boxes(windows)


class Quantiser(NamedTuple):
    """Brings each feature to a byte, so that a few hundred thousand samples fit the memory and sort by counting."""

    lowest: Floats
    step: Floats

    @classmethod
    def fitted(cls, values: Floats) -> "Quantiser":
        low, high = np.quantile(values, [0.002, 0.998], axis=0).astype(np.float32)
        return cls(low, np.maximum((high - low) / 255, np.float32(1e-6)))

    def codes(self, values: Floats) -> Bytes:
        return np.clip(np.ceil((values - self.lowest) / self.step), 0, 255).astype(np.uint8)

    def thresholds(self, feature: Ints, code: np.ndarray) -> Floats:
        """The value above which a feature's code is above `code`."""
        return (self.lowest[feature] + code * self.step[feature]).astype(np.float32)


class Sampler:
    """Each scene has a seed of its own, so the result does not depend on the number of threads."""

    def __init__(self, make_scene: Callable[[Generator, bool], Scene], seed: int, threads: ThreadPoolExecutor) -> None:
        self._make_scene, self._seed, self._threads = make_scene, seed, threads
        self._passes = count()

    def each(self, take: Callable[[View], Result], scenes: int, exhaustive: bool = False) -> Iterator[Result]:
        """Apply `take` to this number of new scenes. No earlier call has seen any of them."""
        this_pass = next(self._passes)

        def work(number: int) -> Result:
            random = np.random.default_rng([self._seed, this_pass, number])
            return take(View(self._make_scene(random, exhaustive), random))

        for first in range(0, scenes, BATCH):
            yield from self._threads.map(work, range(first, min(first + BATCH, scenes)))
