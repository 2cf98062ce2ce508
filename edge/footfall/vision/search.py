"""Decides at which heights each frame is searched: by the stated perspective, a learned one, or all of them."""

from collections.abc import Sequence

from footfall.base.arrays import Bytes
from footfall.base.frame import Size
from footfall.site.geometry import Person
from footfall.vision.boxes import Boxes, Detections, coordinates
from footfall.vision.clipping import Candidates, Clipper
from footfall.vision.perspective import Perspective, stated_perspective
from footfall.vision.perspective_learner import CLEAR_CONFIDENCE, LEAST_TOLERANCE, PerspectiveLearner
from footfall.vision.pyramid import build_pyramid

# A full search covers every height, so that learning can go on. It costs about three ordinary frames, so the wait
# between two of them grows with the number of sightings.
SHORTEST_WAIT_S, LONGEST_WAIT_S = 0.3, 10.0
SIGHTINGS_PER_SECOND_OF_WAIT = 150
MISFIT_WAIT_S = 1.0  # after a full search in which most people did not fit the perspective
SEARCHES_PER_FIT = 4
REMEMBERED_DOUBT = 1.0  # a plane from before a restart may rest on one narrow path; new walkers soon replace it


def usable_perspective(people: Sequence[Person], size: Size) -> Perspective | None:
    """The perspective that these people state, or None if it must be learned: they state none, or no window fits it."""
    stated = stated_perspective(people, size)
    return stated if stated and build_pyramid(size, stated).window_count else None


class Search:
    def __init__(
        self, size: Size, people: Sequence[Person], learned: Sequence[Person], least_foreground: float
    ) -> None:
        self._size, self._least_foreground = size, least_foreground
        everywhere = build_pyramid(size)
        self.levels = everywhere.levels
        self._full_clipper = self._clipper = Clipper(everywhere, least_foreground)
        self.perspective: Perspective | None = None
        self.learner: PerspectiveLearner | None = None  # only while the perspective is not stated
        self._wait_s, self._searches = 0.0, 0
        if stated := usable_perspective(people, size):
            self._narrow(stated)
            return
        self.learner = PerspectiveLearner(size)
        if remembered := stated_perspective(learned, size):
            known_y = learned[0].y * size.height
            self._narrow(remembered._replace(tolerance=LEAST_TOLERANCE, known_y=known_y, doubt=REMEMBERED_DOUBT))

    @property
    def _is_full_search(self) -> bool:
        return self.learner is not None and self._wait_s <= 0

    def candidates(self, elapsed_s: float, foreground: Bytes, cubes: Boxes, wanted: Bytes) -> Candidates:
        self._wait_s -= elapsed_s
        return (self._full_clipper if self._is_full_search else self._clipper).clip(foreground, cubes, wanted)

    def learn_and_filter(self, detections: Detections, foreground: Bytes) -> Detections:
        """After a full search, learn the perspective from its detections, and keep those that fit it."""
        if self.learner is None or not self._is_full_search:
            return detections
        self._wait_s = min(SHORTEST_WAIT_S + self.learner.seen.sum() / SIGHTINGS_PER_SECOND_OF_WAIT, LONGEST_WAIT_S)
        if len(detections):
            self.learner.add(detections, foreground)
            self._searches += 1
            if self._searches % SEARCHES_PER_FIT == 0:
                self.adopt(self.learner)
        if self.perspective is None:
            return detections
        allowed, clear = self.perspective.allows(*coordinates(detections)), detections["confidence"] >= CLEAR_CONFIDENCE
        if (clear & ~allowed).sum() > (clear & allowed).sum():
            self._wait_s = min(self._wait_s, MISFIT_WAIT_S)
        return detections[allowed]

    def settled(self, detections: Detections) -> Detections:
        """The boxes for tracking. The stages that read pixels do better with the boxes as they were found."""
        return self.perspective.settled(detections) if self.perspective else detections

    def adopt(self, learner: PerspectiveLearner) -> None:
        self.learner = learner
        if perspective := learner.perspective():
            self._narrow(perspective)

    def _narrow(self, perspective: Perspective) -> None:
        self.perspective = perspective
        self._clipper = Clipper(build_pyramid(self._size, perspective), self._least_foreground)
