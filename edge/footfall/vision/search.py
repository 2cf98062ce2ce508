"""Decides at which heights each frame is searched.

Until there is a perspective, that is every height. Then it is those that fit an adult, and in turn shares of those that
fit a child and of all the others, so that neither a wrong perspective nor a person of unusual height goes unseen.
"""

from collections.abc import Sequence

import numpy as np

from footfall.base.arrays import Bytes
from footfall.base.frame import Size
from footfall.site.geometry import Person
from footfall.vision.boxes import Boxes, Detections
from footfall.vision.clipping import Candidates, Clipper
from footfall.vision.cubes import NO_CUBES
from footfall.vision.perspective import Perspective, settled, stated_perspective, weigh
from footfall.vision.perspective_learner import LEAST_TOLERANCE, PerspectiveLearner
from footfall.vision.pyramid import build_pyramid, narrowed

# The frames in which a child's windows, and all windows, are searched once. Fewer find people sooner, and cost more.
CHILD_TURNS, TURNS = 7, 31
CHILD_STATURE, CHILD_TOLERANCE = 0.63, 1.18
SIGHTING_PERIOD_S = 0.3  # shorter learns sooner, and from fewer different people
REFIT_GROWTH, MOST_SIGHTINGS_PER_FIT = 1.5, 200  # a fit costs several frames, so they come ever more seldom
REMEMBERED_DOUBT = 1.0  # a camera from before a restart may rest on one narrow path; new walkers soon replace it


def usable_perspective(people: Sequence[Person], size: Size) -> Perspective | None:
    """The perspective that these people state, or None if it must be learned: they state none, or no window fits it."""
    stated = stated_perspective(people, size)
    return stated if stated and narrowed(build_pyramid(size), stated).window_count else None


class Search:
    def __init__(
        self, size: Size, people: Sequence[Person], learned: Sequence[Person], least_foreground: float
    ) -> None:
        self._everywhere = self._fitting = build_pyramid(size)
        self._child_runs = self._everywhere.runs[:0]
        self.levels = self._everywhere.levels
        self._clipper = Clipper(self._everywhere, least_foreground)
        self.perspective: Perspective | None = None
        self.learner: PerspectiveLearner | None = None  # only while the perspective is not stated
        self._turn, self._wait_s, self._fit_due = 0, 0.0, 0.0
        if stated := usable_perspective(people, size):
            self._narrow(stated)
            return
        self.learner = PerspectiveLearner(size)
        if remembered := stated_perspective(learned, size):
            known_y = learned[0].y * size.height
            self._narrow(remembered._replace(tolerance=LEAST_TOLERANCE, known_y=known_y, doubt=REMEMBERED_DOUBT))

    def candidates(self, foreground: Bytes, cubes: Boxes, wanted: Bytes, *, alternate: bool) -> Candidates:
        """With `alternate`, each frame takes every other line of windows, which is enough to find newcomers."""
        self._turn += 1
        runs = self._fitting.runs[self._turn % 2 :: 2] if alternate else self._fitting.runs
        others = self._everywhere.runs[self._turn % TURNS :: TURNS] if self.perspective else runs[:0]
        children = self._child_runs[self._turn % CHILD_TURNS :: CHILD_TURNS]
        return self._clipper.clip(foreground, cubes, wanted, np.concatenate([runs, children, others]))

    def every_candidate(self, foreground: Bytes, wanted: Bytes) -> Candidates:
        """All the windows that fit an adult or a child, whether or not anything moves in them."""
        pyramid = self._fitting._replace(runs=np.concatenate([self._fitting.runs, self._child_runs]))
        return Clipper(pyramid, 0.0, pyramid.window_count).clip(foreground, NO_CUBES, wanted)

    def learn(self, elapsed_s: float, detections: Detections, foreground: Bytes) -> None:
        self._wait_s -= elapsed_s
        if self.learner and self._wait_s <= 0 and len(detections):
            self._wait_s = SIGHTING_PERIOD_S
            self.learner.add(detections, foreground)
            if self.learner.count > self._fit_due:
                self.adopt(self.learner)

    def weigh(self, detections: Detections) -> None:
        if self.perspective:
            weigh(self.perspective, detections)

    def settled(self, detections: Detections) -> Detections:
        """The boxes for tracking. The stages that read pixels do better with the boxes as they were found."""
        return settled(self.perspective, detections) if self.perspective else detections

    def adopt(self, learner: PerspectiveLearner) -> None:
        self.learner = learner
        if perspective := learner.perspective():
            self._fit_due = min(REFIT_GROWTH * learner.count, learner.count + MOST_SIGHTINGS_PER_FIT)
            self._narrow(perspective)

    def _narrow(self, perspective: Perspective) -> None:
        self.perspective, self._fitting = perspective, narrowed(self._everywhere, perspective)
        child = perspective._replace(tolerance=CHILD_TOLERANCE, doubt=0.0)
        self._child_runs = narrowed(self._everywhere, child, CHILD_STATURE).runs
