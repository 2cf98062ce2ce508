"""Decides at which heights each frame is searched: by the stated perspective, a learned one, or all of them."""

from collections.abc import Sequence

from footfall.base.arrays import Bytes, Doubles
from footfall.base.frame import Size
from footfall.site.geometry import Person
from footfall.vision.clipping import Candidates, Clipper
from footfall.vision.merging import CONFIDENCE
from footfall.vision.perspective import Perspective, stated_perspective
from footfall.vision.perspective_learner import LEAST_CONFIDENCE, LEAST_TOLERANCE, PerspectiveLearner
from footfall.vision.pyramid import build_pyramid

# A frame is searched at every height this often, to go on learning. Such a frame costs about three others.
FIRST_LOOK_S, LATEST_LOOK_S = 0.3, 10.0
DOUBTED_LOOK_S = 1.0  # after a look in which most people did not fit
WALKERS_PER_SECOND_OF_WAIT = 150
LOOKS_PER_FIT = 4
REMEMBERED_DOUBT = 1.0  # a plane from before a restart may rest on one narrow path; new walkers soon replace it


class Search:
    def __init__(
        self, size: Size, people: Sequence[Person], learned: Sequence[Person], least_foreground: float
    ) -> None:
        self._size, self._least_foreground = size, least_foreground
        everywhere = build_pyramid(size)
        self.levels = everywhere.levels
        self._everywhere = self._plausible = Clipper(everywhere, least_foreground)
        self.perspective: Perspective | None = None
        self.walkers: PerspectiveLearner | None = None
        self._wait_s, self._looks = 0.0, 0
        stated = stated_perspective(people, size)
        if stated and build_pyramid(size, stated).window_count:
            self._narrow(stated)
        else:
            self.walkers = PerspectiveLearner(size)
            if remembered := stated_perspective(learned, size):
                self._narrow(
                    remembered._replace(
                        tolerance=LEAST_TOLERANCE, known_y=learned[0].y * size.height, doubt=REMEMBERED_DOUBT
                    )
                )

    @property
    def _looking_everywhere(self) -> bool:
        return self.walkers is not None and self._wait_s <= 0

    def candidates(self, elapsed_s: float, foreground: Bytes, cubes: Doubles, wanted: Bytes) -> Candidates:
        self._wait_s -= elapsed_s
        return (self._everywhere if self._looking_everywhere else self._plausible).clip(foreground, cubes, wanted)

    def plausible(self, detections: Doubles, foreground: Bytes) -> Doubles:
        """Learn from a search of all heights, and keep what the perspective allows."""
        if self.walkers is None or not self._looking_everywhere:
            return detections
        self._wait_s = min(FIRST_LOOK_S + self.walkers.seen.sum() / WALKERS_PER_SECOND_OF_WAIT, LATEST_LOOK_S)
        if len(detections):
            self.walkers.add(detections, foreground)
            self._looks += 1
            if self._looks % LOOKS_PER_FIT == 0:
                self.adopt(self.walkers)
        if self.perspective is None:
            return detections
        allowed, clear = self.perspective.allows(*detections[:, :3].T), detections[:, CONFIDENCE] >= LEAST_CONFIDENCE
        if (clear & ~allowed).sum() > (clear & allowed).sum():
            self._wait_s = min(self._wait_s, DOUBTED_LOOK_S)
        return detections[allowed]

    def settled(self, detections: Doubles) -> Doubles:
        """For tracking. The stages that look at pixels do better with the boxes as they were found."""
        boxes = detections.copy()
        if self.perspective:
            self.perspective.settle(boxes)
        return boxes

    def adopt(self, walkers: PerspectiveLearner) -> None:
        self.walkers = walkers
        if perspective := walkers.perspective():
            self._narrow(perspective)

    def _narrow(self, perspective: Perspective) -> None:
        self.perspective = perspective
        self._plausible = Clipper(build_pyramid(self._size, perspective), self._least_foreground)
