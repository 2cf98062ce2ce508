"""Compares counted crossings with the true ones, which are listed or are made by the labelled tracks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.frame import Size
from footfall.counting.crossings import Crossing
from footfall.counting.lines import LineCounter
from footfall.site.geometry import Line
from footfall.tracking.paths import POINT, Paths
from footfall.vision.boxes import Boxes, from_rectangles
from footfall.vision.camera_fit import SIGHTING, fit_camera
from footfall.vision.camera_model import feet_under, up_direction
from footfall_tools.clips import FRAME, IDENTITY, RECTANGLE

TOLERANCE_S = 1.0
STEEP_TILT = np.radians(30)  # in a lower view, the bottom of a label is a better guide to the feet than a camera is
MOST_FITTED = 400  # labelled boxes; more take longer, and give much the same camera


class LineScore(NamedTuple):
    line: str
    direction: str
    true: int
    counted: int  # less those that match only an unsure crossing
    matched: int  # counted within the tolerance of a true one


def true_crossings(people: Doubles, times_s: Doubles, lines: Sequence[Line], size: Size) -> list[Crossing]:
    if not len(people):
        return []
    people = people[np.lexsort((people[:, FRAME], people[:, IDENTITY]))]
    boxes, frames = from_rectangles(people[:, RECTANGLE]), people[:, FRAME].astype(int) - 1
    points = np.zeros(len(people), POINT)
    points["frame"], points["time_s"], points["height"] = frames, times_s[frames], boxes["height"]
    points["x"], points["y"] = _feet(boxes, size).T
    crossings = []
    for number, track in enumerate(np.split(points, np.flatnonzero(np.diff(people[:, IDENTITY])) + 1), 1):
        track["track"] = number
        crossings += LineCounter(lines, size).count(Paths(track, np.array([number])))
    return crossings


def _feet(boxes: Boxes, size: Size) -> Doubles:
    """From above, people stand inside their box. The camera is fitted to the labels, so no model can sway the truth."""
    sample = boxes[:: 1 + len(boxes) // MOST_FITTED]
    sightings = np.zeros(len(sample), SIGHTING)
    sightings[["x", "y", "height"]] = sample
    camera = fit_camera(sightings, size, robust=True)
    if camera.tilt < STEEP_TILT:
        return np.column_stack([boxes["x"], boxes["y"]])
    up = up_direction(camera)
    return np.array([feet_under(camera, up, x, y - height / 2, height) for x, y, height in boxes.tolist()])


def score_lines(
    counted: list[Crossing], truth: list[Crossing], lines: Sequence[Line], unsure: Sequence[Crossing] = ()
) -> list[LineScore]:
    """Each line and direction on its own, so that errors cannot cancel between them."""
    scores = []
    for key in ((line.name, direction) for line in lines for direction in ("in", "out")):
        ours, true, excusing = (_times_s(group, key) for group in (counted, truth, unsure))
        extra = _without_partner(ours, true)
        matched = len(ours) - len(extra)
        scores.append(LineScore(*key, len(true), matched + len(_without_partner(extra, excusing)), matched))
    return scores


def unspent(unsure: Sequence[Crossing], counted: list[Crossing], truth: list[Crossing]) -> list[Crossing]:
    """The unsure crossings that excuse none of these counts, and so can still excuse one of another class."""
    left = []
    for key in dict.fromkeys((crossing.line, crossing.direction) for crossing in unsure):
        extra = _without_partner(_times_s(counted, key), _times_s(truth, key))
        left += [Crossing(*key, time_s, 0) for time_s in _without_partner(_times_s(unsure, key), extra)]
    return left


def _times_s(crossings: Sequence[Crossing], line_and_direction: tuple[str, str]) -> list[float]:
    return sorted(one.time_s for one in crossings if (one.line, one.direction) == line_and_direction)


def _without_partner(times_s: list[float], partners_s: list[float]) -> list[float]:
    """Both are in order. Each time takes the earliest free partner within the tolerance, which pairs the most."""
    alone, position = [], 0
    for time_s in times_s:
        while position < len(partners_s) and partners_s[position] < time_s - TOLERANCE_S:
            position += 1
        if position < len(partners_s) and partners_s[position] <= time_s + TOLERANCE_S:
            position += 1
        else:
            alone.append(time_s)
    return alone


def count_error(scores: list[LineScore]) -> float | None:
    true = sum(score.true for score in scores)
    return 100 * sum(abs(score.counted - score.true) for score in scores) / true if true else None


def crossing_f1(scores: list[LineScore]) -> float | None:
    both = sum(score.true + score.counted for score in scores)
    return 200 * sum(score.matched for score in scores) / both if any(score.true for score in scores) else None
