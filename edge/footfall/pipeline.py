"""Frames in; paths and crossings out. It does no I/O, and knows no time but the frames' own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.frame import LEAST_SIDE_PX, Frame, Size
from footfall.base.stopwatch import Stopwatch
from footfall.counting.activity import Activity
from footfall.counting.counters import Counters
from footfall.counting.crossings import Crossing
from footfall.counting.outlines import Outlines, outside
from footfall.model.structure import Model
from footfall.site.detector import Stages
from footfall.site.geometry import Geometry, Line, Person, Zone
from footfall.tracking.appearance import describe, no_looks
from footfall.tracking.paths import as_fractions
from footfall.tracking.tracker import Paths, Tracker
from footfall.vision.cascade import Cascade
from footfall.vision.channels import Channels
from footfall.vision.clipping import LEAST_FOREGROUND, Clipper
from footfall.vision.cubes import NO_CUBES, Cubes
from footfall.vision.grid import Grid
from footfall.vision.merging import merge
from footfall.vision.perspective import Perspective
from footfall.vision.perspective_learner import PerspectiveLearner, as_people
from footfall.vision.planes import FOREGROUND, Y
from footfall.vision.pyramid import build_pyramid
from footfall.vision.relighting import relight
from footfall.vision.search import Search
from footfall.vision.street import SETTLED_AGE_S, Street
from footfall.vision.verification import Verifier


class Survey(NamedTuple):
    """What a device that had been running would already know."""

    empty: Frame  # its time is how long was watched
    walkers: PerspectiveLearner | None = None


class Outcome(NamedTuple):
    points: Doubles  # track, frame from 0, time_s, then left, top, width and height as fractions of the picture
    crossings: list[Crossing]
    finished: list[int]  # tracks that will get no more points


class Classifiers:
    """The stages that a model decides."""

    def __init__(self, model: Model) -> None:
        self.cascade = Cascade(model.detector)
        self.grid = Grid(model.person)
        self.verifier = Verifier(model.mean_shape)


class Pipeline:
    def __init__(
        self,
        model: Model,
        size: Size,
        lines: Sequence[Line],
        people: Sequence[Person] = (),
        stages: Stages | None = None,
        learned: Sequence[Person] = (),
    ) -> None:
        self._size, self._stages = size, stages or Stages()
        self._street: Street | None = None
        self._people, self._least_foreground = tuple(people), LEAST_FOREGROUND if self._stages.clipping else 0.0
        self._learned = learned  # kept while a stated perspective is in force
        self.search = Search(size, people, learned, self._least_foreground)
        self._channels = Channels(size)
        self._experts = Classifiers(model)
        self._cubes = Cubes()
        self._tracker = Tracker(size)
        self._counters = Counters(lines, size)
        self._ignored: Outlines | None = None
        self._watch = Stopwatch()
        self._time_s: float | None = None
        self.stage_s = self._watch.totals_s
        self.detections = np.empty((0, 5))  # the last frame's

    @property
    def in_view(self) -> int:
        return len(self.pedestrians())

    def pedestrians(self) -> Doubles:
        """The boxes of everyone in view, in the last frame."""
        return self._tracker.pedestrians()

    def occupancy(self) -> dict[str, int]:
        return self._counters.zones.occupancy()

    def take_activity(self) -> Activity:
        """Zones, flows and walking since the last call. Call it every second or so."""
        return self._counters.take(self.search.perspective)

    def redraw(self, geometry: Geometry) -> None:
        """Count with this geometry from the next frame on. Tracks go on."""
        if geometry.scene.people != self._people:
            self._people, self._learned = geometry.scene.people, self.learned_people() or self._learned
            self.search = Search(self._size, self._people, self._learned, self._least_foreground)
        self._ignored = Outlines.of(geometry.ignore, self._size) if geometry.ignore else None
        self._counters.redraw(geometry)

    def learned_people(self) -> list[Person]:
        """The perspective learned from walkers; empty until there is one, or if it was stated."""
        search = self.search
        return as_people(search.perspective, self._size) if search.walkers and search.perspective else []

    def adopt(self, survey: Survey) -> None:
        self._street = Street(survey.empty, max(survey.empty.time_s, SETTLED_AGE_S))
        if survey.walkers and self.search.walkers:
            self.search.adopt(survey.walkers)

    def use_model(self, model: Model) -> None:
        """Between frames. Tracks go on."""
        self._experts = Classifiers(model)

    def look_again(self, experts: Classifiers) -> Doubles:
        """What other experts detect in the last frame's windows. It changes nothing that is counted."""
        assert self._street
        luma = self._street.planes[0][Y]
        hits = experts.cascade.scan(self._channels.integral, self.search.levels, self._candidates)
        detections = self._merged(hits)
        if self._stages.grid:
            experts.grid.rescore(detections, luma, self._street.median.picture[Y], self._street.age_s)
        if self._stages.verification:
            experts.verifier.verify(detections, hits, self._tracker.pedestrians(), luma)
        return detections

    def step(self, frame: Frame) -> Outcome:
        if frame.size != self._size:
            raise ValueError(f"a pipeline for {self._size} was given a frame of {frame.size}")
        elapsed_s = 0.0 if self._time_s is None else max(frame.time_s - self._time_s, 0.0)
        self._time_s, stages, lap = frame.time_s, self._stages, self._watch.lap
        self._watch.start()

        street = self._street = self._street or Street(frame)
        street.look(frame)
        planes, foreground, median = street.planes[0], street.planes[1][FOREGROUND], street.median.picture[Y]
        lap("background")
        if stages.cubes:
            self._cubes.advance(elapsed_s, self.detections)
        self._candidates = self.search.candidates(elapsed_s, foreground, self._cubes.live, self._channels.wanted)
        lap("clipping")
        self._channels.compute(frame.luma, street.planes)
        lap("channels")
        hits = self._experts.cascade.scan(self._channels.integral, self.search.levels, self._candidates)
        lap("cascade")
        self.detections = self.search.plausible(self._merged(hits), foreground)
        lap("merging")
        if stages.grid:
            self._experts.grid.rescore(self.detections, planes[Y], median, street.age_s)
            self._experts.grid.learn(elapsed_s, median)
            lap("grid")
        if stages.verification:
            self._experts.verifier.verify(self.detections, hits, self._tracker.pedestrians(), planes[Y])
            lap("verification")
        looks = describe(planes, self.detections) if stages.appearance else no_looks(len(self.detections))
        lap("appearance")
        paths = self._tracker.step(frame.time_s, elapsed_s, self.search.settled(self.detections), looks)
        lap("tracking")
        street.learn(elapsed_s, self._tracker.walked_in())
        lap("background")
        outcome = self._count(paths)
        lap("counting")
        return outcome

    def finish(self) -> Outcome:
        """End every track."""
        outcome = self._count(self._tracker.finish())
        self._counters.zones.finish()
        return outcome

    def _merged(self, hits: Doubles) -> Doubles:
        return outside(merge(hits), *self._ignored, *self._size) if self._ignored else merge(hits)

    def _count(self, paths: Paths) -> Outcome:
        crossings = self._counters.count(paths, self._time_s or 0.0)
        return Outcome(as_fractions(paths.points, *self._size), crossings, paths.ended.tolist())


def warm_up(model: Model) -> None:
    """Compile or load every kernel, including those that only a walker would reach."""
    size = Size(2 * LEAST_SIDE_PX, 2 * LEAST_SIDE_PX)
    frame = Frame(np.zeros(size, np.uint8), np.zeros((2, LEAST_SIDE_PX, LEAST_SIDE_PX), np.uint8), 0.0)
    pipeline = Pipeline(model, size, [Line("line", (0.5, 0.0), (0.5, 1.0))], stages=Stages(clipping=False))
    corner = (Zone("corner", ((0.0, 0.0), (0.5, 0.0), (0.0, 0.5))),)
    pipeline.redraw(Geometry(zones=corner, ignore=corner))
    for time_s in (0.0, 1.0):
        pipeline.step(frame._replace(time_s=time_s))
    someone, blank = np.array([[50.0, 100.0, 50.0, 20.0, 1.0]]), np.zeros(size, np.uint8)
    PerspectiveLearner(size).add(someone, blank)
    Perspective(0.0, 0.5, 0.0).settle(someone)
    Grid(model.person).opinions(someone, blank, blank)
    slope = np.tile(np.arange(size.width, dtype=np.uint8), (3, size.height, 1))
    relight(slope.copy(), 2 * slope)
    Verifier(model.mean_shape).verify(someone * (1, 1, 1, 0.2, 1), someone[:, :4].copy(), np.empty((0, 3)), blank)
    Clipper(build_pyramid(size), 0.0, most_windows=1).clip(blank, NO_CUBES, Channels(size).wanted)
    tracker = Tracker(size)
    for number in range(40):  # seen, lost, and found again
        seen = someone[: not 12 <= number < 24]
        tracker.step(number / 10, 0.1, seen, no_looks(len(seen)))
