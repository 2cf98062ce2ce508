"""The classifier grid (Sternig et al. 2 and 4.2): each place learns to tell a person from its own piece of street.

A place's classifier is on-line GradientBoost over Haar-like features. The person's side of every weak classifier is
fixed in the model and the street's side is learned from the median picture, never from a decision, so it cannot
drift. A classifier at every window would not fit a Pi: places share one pool of features, lie on a coarser lattice,
and exist only where the cascade has recently found something.
"""

import math
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Bytes, Doubles, Floats, Ints, Record
from footfall.kernels.jit import inlined, kernel
from footfall.vision.boxes import BOX, Box, Boxes, Detections, set_box
from footfall.vision.patch import cut_patch
from footfall.vision.planes import cell_px
from footfall.vision.pyramid import WINDOW_COLUMNS, WINDOW_ROWS

SELECTORS, CHOICES = 50, 30
MOST_PLACES = 256  # the least recently used is replaced
HEIGHT_STEP = 1.15  # between the lattice's levels
PLACE_STEP = 0.08  # between its places, in heights
UPDATES_PER_S = 14.0  # of places that exist already
MOST_UPDATES = 16  # in one frame, new places included; a detection past the budget gets no opinion
LEARNING_RATE = 0.2  # higher follows the median picture sooner, and forgets how it varies
LEAST_STREET_SPREAD = 0.35  # of a person's; the median picture is far steadier than any frame
FLAT_PATCH = 6.0  # grey levels added to a patch's spread, so that noise is not blown up
OPINIONS = (-1.0, -0.5, 0.0, 1.0)
WORTHS = (-8.0, -2.0, 0.0, 0.7)  # in confidence, at those opinions
# A young median picture has every bystander in it, so trust in it rises from none to full between these ages.
TRUST_FROM_S, TRUST_AT_S = 15.0, 45.0
LUMA_CELL_PX = cell_px(0)

f32 = np.float32


class PersonModel(NamedTuple):
    """The pool of features, each the difference of two rectangles' means, and its Gaussian over people."""

    rectangles: Ints  # (pool, 2, 4), in cells of the window
    mean: Floats
    spread: Floats
    choices: Ints  # (SELECTORS, CHOICES): the features among which each selector chooses


class Places(NamedTuple):
    keys: np.ndarray  # int64 position on the lattice, or -1
    last_used: np.ndarray  # int64 frame number
    boxes: Boxes
    street_mean: Floats  # (places, pool)
    street_variance: Floats
    mistakes: Floats  # (places, SELECTORS, CHOICES): the weighted share of street samples taken for a person
    weight: Floats  # (places, SELECTORS): the running sample weight that each selector has seen
    chosen: Ints  # (places, SELECTORS)
    boundary: Floats  # (places, SELECTORS)
    vote: Floats  # (places, SELECTORS): signed, so that a value above the boundary adds it


class Grid:
    def __init__(self, person: PersonModel) -> None:
        self._person = person
        pool, selectors = (MOST_PLACES, len(person.mean)), (MOST_PLACES, SELECTORS)
        self.places = Places(
            keys=np.full(MOST_PLACES, -1, np.int64),
            last_used=np.zeros(MOST_PLACES, np.int64),
            boxes=np.zeros(MOST_PLACES, BOX),
            street_mean=np.zeros(pool, f32),
            street_variance=np.zeros(pool, f32),
            mistakes=np.zeros((*selectors, CHOICES), f32),
            weight=np.zeros(selectors, f32),
            chosen=np.zeros(selectors, np.int32),
            boundary=np.zeros(selectors, f32),
            vote=np.zeros(selectors, f32),
        )
        self._frame = self._turn = 0
        self._updates_due = 0.0
        self._budget = MOST_UPDATES

    def opinions(self, boxes: Boxes, luma: Bytes, median: Bytes) -> Doubles:
        """For each box, from -1 where its place sees the street to 1 where it sees a person."""
        self._frame += 1
        opinions, self._budget = _opinions(self._person, self.places, boxes, luma, median, self._frame)
        return opinions

    def rescore(self, detections: Detections, luma: Bytes, median: Bytes, trust: Doubles) -> None:
        """`trust` is from 0 to 1 for each detection: how surely the median picture there is only street."""
        if len(detections):
            worth = np.interp(self.opinions(detections, luma, median), OPINIONS, WORTHS)
            detections["confidence"] += np.maximum(worth, trust * worth)

    def forget(self) -> None:
        """Each place will learn the median picture afresh when it is next asked."""
        self.places.keys[:] = -1

    def learn(self, elapsed_s: float, median: Bytes) -> None:
        """Show the median picture to the next few places in turn."""
        self._updates_due = min(self._updates_due + elapsed_s * UPDATES_PER_S, MOST_UPDATES)
        if count := min(int(self._updates_due), self._budget):
            self._turn = _learn_in_turn(self._person, self.places, median, self._turn, count)
            self._updates_due -= count


def trust_at(age_s: float) -> float:
    return min(max((age_s - TRUST_FROM_S) / (TRUST_AT_S - TRUST_FROM_S), 0.0), 1.0)


@kernel
def normalised_sums(luma: Bytes, box: Record) -> Floats:
    """The integral image of a box's patch, brought to unit spread."""
    patch = np.empty((WINDOW_ROWS, WINDOW_COLUMNS), np.uint8)
    cut_patch(luma, LUMA_CELL_PX, box, patch)
    total = squares = 0
    for pixel in patch.ravel():
        total += int(pixel)
        squares += int(pixel) * int(pixel)
    mean = total / patch.size
    scale = f32(1 / (math.sqrt(squares / patch.size - mean * mean) + FLAT_PATCH))
    sums = np.zeros((WINDOW_ROWS + 1, WINDOW_COLUMNS + 1), f32)
    for y in range(WINDOW_ROWS):
        row = 0
        for x in range(WINDOW_COLUMNS):
            row += int(patch[y, x])
            sums[y + 1, x + 1] = sums[y, x + 1] + f32(row) * scale
    return sums


@inlined
def _mean(sums: Floats, rectangles: Ints, feature: int, which: int) -> np.float32:
    left, top = np.uint32(rectangles[feature, which, 0]), np.uint32(rectangles[feature, which, 1])
    right, bottom = np.uint32(rectangles[feature, which, 2]), np.uint32(rectangles[feature, which, 3])
    return (sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]) / f32(
        np.int32((right - left) * (bottom - top))
    )


@inlined
def _haar(sums: Floats, rectangles: Ints, feature: int) -> np.float32:
    return _mean(sums, rectangles, feature, 0) - _mean(sums, rectangles, feature, 1)


@kernel
def pool_values(rectangles: Ints, luma: Bytes, box: Record) -> Floats:
    sums = normalised_sums(luma, box)
    values = np.empty(len(rectangles), f32)
    for feature in range(len(values)):
        values[feature] = _haar(sums, rectangles, feature)
    return values


@kernel
def _learn(person: PersonModel, places: Places, place: int, median: Bytes, rate: np.float32) -> None:
    """One negative update of on-line GradientBoost with the logistic loss. A rate of 1 starts the place afresh."""
    values = pool_values(person.rectangles, median, places.boxes[place])
    mean, variance = places.street_mean[place], places.street_variance[place]
    person_mean, person_spread, choices = person.mean, person.spread, person.choices
    boundary, missed, mistaken = np.empty_like(values), np.empty_like(values), np.empty_like(values)
    for i in range(len(values)):
        surprise = values[i] - mean[i]
        mean[i] += rate * surprise
        variance[i] = (f32(1) - rate) * (variance[i] + rate * surprise * surprise)
        spread = max(np.sqrt(variance[i]), f32(LEAST_STREET_SPREAD) * person_spread[i])
        apart = (person_mean[i] - mean[i]) / (spread + person_spread[i])  # the boundary, in spreads of either side
        boundary[i] = mean[i] + apart * spread
        tail = f32(1) + abs(apart) * (
            f32(0.196854) + abs(apart) * (f32(0.115194) + abs(apart) * abs(apart) * f32(0.019527))
        )
        missed[i] = f32(0.5) / (tail * tail * tail * tail)  # the normal tail: Abramowitz and Stegun 26.2.18
        mistaken[i] = f32((values[i] - boundary[i]) * apart > 0)
    mistakes, seen = places.mistakes[place], places.weight[place]
    margin = f32(0)
    for selector in range(SELECTORS):
        weight = f32(1) / (f32(1) + np.exp(min(margin, f32(10))))
        seen[selector] += rate * (weight - seen[selector])
        share = rate * weight / seen[selector]
        best, least = np.uint32(0), f32(np.inf)
        for choice in range(CHOICES):
            feature = np.uint32(choices[selector, choice])
            mistakes[selector, choice] += share * (mistaken[feature] - mistakes[selector, choice])
            error = (missed[feature] + mistakes[selector, choice]) / f32(2)
            best, least = (feature, error) if error < least else (best, least)
        strength = max(f32(1) - f32(2) * least, f32(0))
        places.chosen[place, selector], places.boundary[place, selector] = best, boundary[best]
        places.vote[place, selector] = strength if person_mean[best] > mean[best] else -strength
        margin += (-strength if mistaken[best] else strength) * f32(4 / SELECTORS)


@kernel
def _learn_in_turn(person: PersonModel, places: Places, median: Bytes, turn: int, count: int) -> int:
    for _ in range(MOST_PLACES):
        turn = (turn + 1) % MOST_PLACES
        if places.keys[turn] >= 0:
            _learn(person, places, turn, median, f32(LEARNING_RATE))
            count -= 1
            if not count:
                break
    return turn


@kernel
def _opinions(
    person: PersonModel, places: Places, boxes: Boxes, luma: Bytes, median: Bytes, frame: int
) -> tuple[Doubles, int]:
    opinions = np.zeros(len(boxes))
    keys, last_used, rectangles = places.keys, places.last_used, person.rectangles
    budget = MOST_UPDATES
    for i in range(len(boxes)):
        box = boxes[i]
        level = round(math.log(box.height) / math.log(HEIGHT_STEP))
        height = HEIGHT_STEP**level
        column, row = round(box.x / (PLACE_STEP * height)), round(box.y / (PLACE_STEP * height))
        key = (level & 0xFFFF) << 32 | (row & 0xFFFF) << 16 | column & 0xFFFF
        place = 0
        for other in range(MOST_PLACES):
            if keys[other] == key:
                place = other
                break
            if last_used[other] < last_used[place]:
                place = other
        if keys[place] != key:
            if not budget:
                continue
            budget -= 1
            keys[place] = key
            set_box(places.boxes[place], Box(column * PLACE_STEP * height, row * PLACE_STEP * height, height))
            _learn(person, places, place, median, f32(1))
        last_used[place] = frame
        sums = normalised_sums(luma, places.boxes[place])
        total, most = 0.0, 1e-6
        for selector in range(SELECTORS):
            vote = places.vote[place, selector]
            above = _haar(sums, rectangles, places.chosen[place, selector]) > places.boundary[place, selector]
            total += vote if above else -vote
            most += abs(vote)
        opinions[i] = total / most
    return opinions, budget
