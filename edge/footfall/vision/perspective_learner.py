"""Learns the perspective from the people who walk by."""

import numpy as np

from footfall.base.arrays import Bytes
from footfall.base.frame import Size
from footfall.kernels.jit import kernel
from footfall.site.geometry import Person
from footfall.vision.background import MOVING
from footfall.vision.boxes import BOX, Boxes, Detections, cells_of, coordinates, set_box
from footfall.vision.clipping import MASK_CELL_PX
from footfall.vision.perspective import Perspective, fit_plane

CELLS = 16  # across and down; each keeps its latest few sightings, so that one busy spot cannot outvote the rest
SIGHTINGS_PER_CELL = 6
MEMORY = 500  # sightings; older ones are left out, since the camera may have been moved
LEAST_CELLS = 10
CLEAR_CONFIDENCE = 6.0
LEAST_FOREGROUND = 0.25
TRIALS = 64
SCATTER = (0.754878, 0.569840)  # multiples of these two, modulo 1, choose evenly spread pairs of sightings
AGREEMENT = 0.15  # the relative error of height up to which a walker supports a plane
LEAST_TOLERANCE, MOST_TOLERANCE = 1.35, 2.0
HEIGHT_DOUBT = 0.05  # of a person's height, for each standard deviation away from where walkers were seen

SIGHTING = np.dtype([*BOX.descr, ("number", np.int64)])  # numbered from 1


class PerspectiveLearner:
    def __init__(self, size: Size) -> None:
        self._size = size
        self._sightings = np.zeros((CELLS, CELLS, SIGHTINGS_PER_CELL), SIGHTING)
        self.seen = np.zeros((CELLS, CELLS), np.int64)

    def add(self, detections: Detections, foreground: Bytes) -> None:
        """The detections must come from a search of all heights, or a wrong perspective would confirm itself."""
        _add(detections, foreground, self._sightings, self.seen)

    def perspective(self) -> Perspective | None:
        """The slope through two walkers that most others agree with, refined by reweighted least squares."""
        if np.count_nonzero(self.seen) < LEAST_CELLS:
            return None
        boxes = self._sightings[self._sightings["number"] > max(self.seen.sum() - MEMORY, 0)]
        x, y, height = coordinates(boxes)
        first, second = (np.outer(SCATTER, np.arange(TRIALS)) % 1 * len(boxes)).astype(int)[..., None]
        rise = y[second] - y[first]
        slope = (height[second] - height[first]) * rise / (rise**2 + 1)
        errors = (height[first] + slope * (y - y[first])) / height - 1
        error = errors[np.minimum(np.abs(errors), AGREEMENT).sum(axis=1).argmin()]
        for _ in range(4):
            trust = 1 / (1 + (error / AGREEMENT) ** 2) ** 2
            plane = fit_plane(boxes, trust / height, self._size)
            error = plane.height_px(x, y) / height - 1
        _, known_y, usual_height = np.average(np.column_stack([x, y, height]), axis=0, weights=trust)
        spread_y = np.sqrt(np.average((y - known_y) ** 2, weights=trust))
        tolerance = np.clip(1.15 + 2 * np.sort(np.abs(error))[len(error) * 4 // 5], LEAST_TOLERANCE, MOST_TOLERANCE)
        doubt = HEIGHT_DOUBT * usual_height / (spread_y + 1)
        return plane._replace(tolerance=float(tolerance), known_y=float(known_y), doubt=float(doubt))


def as_people(perspective: Perspective, size: Size) -> list[Person]:
    """Three figures that describe the plane, in the form of `[scene] people`."""
    middle = min(max(perspective.known_y / size.height, 0.0), 0.8)
    places = ((0.25, middle), (0.75, middle), (0.5, middle + 0.2))
    return [
        Person(x, y, max(float(perspective.height_px(x * size.width, y * size.height)) / size.height, 0.01))
        for x, y in places
    ]


@kernel
def _add(detections: Detections, foreground: Bytes, sightings: Boxes, seen: np.ndarray) -> None:
    rows, columns = foreground.shape
    for box in detections:
        left, top, right, bottom = cells_of(box, MASK_CELL_PX, rows, columns)
        whole = 0 < left < right < columns and 0 < top < bottom < rows
        if (
            whole
            and box.confidence >= CLEAR_CONFIDENCE
            and foreground[top:bottom, left:right].mean() >= LEAST_FOREGROUND * MOVING
        ):
            row, column = bottom * CELLS // rows, (left + right) // 2 * CELLS // columns
            sighting = sightings[row, column, seen[row, column] % SIGHTINGS_PER_CELL]
            set_box(sighting, box)
            sighting.number = seen.sum() + 1
            seen[row, column] += 1
