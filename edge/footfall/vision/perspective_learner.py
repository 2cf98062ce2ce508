"""Learns the camera from the people who walk by."""

from itertools import product

import numpy as np

from footfall.base.arrays import Bytes
from footfall.base.frame import Size
from footfall.kernels.jit import kernel
from footfall.site.geometry import Person
from footfall.vision.background import MOVING
from footfall.vision.boxes import Boxes, Detections, cells_of, set_box
from footfall.vision.camera_fit import SIGHTING, fit_camera, height_errors
from footfall.vision.clipping import MASK_CELL_PX
from footfall.vision.perspective import Perspective

CELLS = 16  # across and down; each keeps its latest few sightings, so that one busy spot cannot outvote the rest
SIGHTINGS_PER_CELL = 4
MEMORY = 300  # sightings; older ones are left out, since the camera may have been moved
LEAST_CELLS = 10
CLEAR_CONFIDENCE = 5.5
LEAST_FOREGROUND = 0.18
LEAST_TOLERANCE, MOST_TOLERANCE = 1.35, 2.0
HEIGHT_DOUBT = 0.05  # of a person's height, for each standard deviation away from where walkers were seen


class PerspectiveLearner:
    def __init__(self, size: Size) -> None:
        self._size = size
        self._sightings = np.zeros((CELLS, CELLS, SIGHTINGS_PER_CELL), SIGHTING)
        self._numbers = np.zeros(self._sightings.shape, np.int64)  # of the sightings, from 1
        self.count = 0

    def add(self, detections: Detections, foreground: Bytes) -> None:
        """Their confidences must owe nothing to the perspective, or a wrong one would confirm itself."""
        self.count = _add(detections, foreground, self._sightings, self._numbers, self.count)

    def perspective(self) -> Perspective | None:
        """None while the recent sightings are in too few places, as they are when one person has stood for long."""
        recent = self._numbers > max(self.count - MEMORY, 0)
        if np.count_nonzero(recent.any(axis=2)) < LEAST_CELLS:
            return None
        sightings = self._sightings[recent]
        camera = fit_camera(sightings, self._size, robust=True)
        errors = np.sort(np.abs(height_errors(camera, sightings)))
        tolerance = np.clip(1.15 + 2 * errors[len(errors) * 4 // 5], LEAST_TOLERANCE, MOST_TOLERANCE)
        doubt = HEIGHT_DOUBT * sightings["height"].mean() / (sightings["y"].std() + 1)
        return Perspective(camera, float(tolerance), float(sightings["y"].mean()), float(doubt))


def as_people(perspective: Perspective, size: Size) -> list[Person]:
    """Figures that give the camera again, in the form of `[scene] people`. The first is where walkers were seen.

    The rest cover the picture, since from above people are smallest in the middle and grow towards every side.
    """
    middle = min(max(perspective.known_y / size.height, 0.0), 0.8)
    people = [
        Person(x, y, max(float(perspective.height_px(x * size.width, y * size.height)) / size.height, 0.01))
        for x, y in ((0.5, middle), *product((0.1, 0.5, 0.9), repeat=2))
    ]
    return [person for person in people if person.height >= people[0].height / 3]  # the rest are near the horizon


@kernel
def _add(detections: Detections, foreground: Bytes, sightings: Boxes, numbers: np.ndarray, count: int) -> int:
    rows, columns = foreground.shape
    for box in detections:
        left, top, right, bottom = cells_of(box, MASK_CELL_PX, rows, columns)
        whole = 0 < left < right < columns and 0 < top < bottom < rows
        clear = box.confidence >= CLEAR_CONFIDENCE and box.rider < 0.5
        if whole and clear and foreground[top:bottom, left:right].mean() >= LEAST_FOREGROUND * MOVING:
            row, column = bottom * CELLS // rows, (left + right) // 2 * CELLS // columns
            oldest = numbers[row, column].argmin()
            count += 1
            sighting, numbers[row, column, oldest] = sightings[row, column, oldest], count
            set_box(sighting, box)
            sighting.shift_x, sighting.shift_y = box.shift_x, box.shift_y
    return count
