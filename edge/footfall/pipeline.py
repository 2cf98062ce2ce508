"""Turns frames into paths and crossings. It does no I/O, and its only clock is the frames' own times."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from footfall.base.frame import Frame, Size
from footfall.base.stopwatch import Stopwatch
from footfall.counting.activity import Activity
from footfall.counting.counters import Counters
from footfall.counting.crossings import Crossing
from footfall.counting.doubt import Cause
from footfall.counting.judge import Judge
from footfall.counting.outlines import outside, possibly_outside
from footfall.model.structure import Model
from footfall.site.detector import Stages
from footfall.site.geometry import Geometry, Line, Person
from footfall.tracking.appearance import describe, no_looks
from footfall.tracking.paths import FRACTION_POINT, Paths, Points, as_fractions
from footfall.tracking.tracker import Tracker
from footfall.vision.boxes import BOX, DETECTION, Boxes, Detections, plain_boxes
from footfall.vision.bystanders import Bystanders
from footfall.vision.cascade import Cascade
from footfall.vision.channels import Channels
from footfall.vision.clipping import LEAST_FOREGROUND
from footfall.vision.cubes import Cubes
from footfall.vision.grid import Grid, trust_at
from footfall.vision.merging import merge
from footfall.vision.movement import measure_movement
from footfall.vision.perspective import as_sightings
from footfall.vision.perspective_learner import PerspectiveLearner, as_people
from footfall.vision.search import Search
from footfall.vision.shape_verifier import ShapeVerifier
from footfall.vision.still_search import StillSearch
from footfall.vision.street import SETTLED_AGE_S, Street
from footfall.vision.verifier import Picture, Verifier


class Survey(NamedTuple):
    """What a device that had been running would already know."""

    empty: Frame  # the street without people; its `time_s` is for how long the street was watched
    learner: PerspectiveLearner | None = None
    standing: Boxes = np.empty(0, BOX)  # those who are in `empty` all the same


class Outcome(NamedTuple):
    """Someone who mounts or dismounts keeps their track, so one id can be among both classes."""

    points: Points  # pedestrians', of FRACTION_POINT
    crossings: list[Crossing]
    finished: list[int]  # tracks of either class that will get no more points
    cyclist_points: Points = np.empty(0, FRACTION_POINT)
    cyclist_crossings: Sequence[Crossing] = ()


class Classifiers:
    """The stages that depend on the model."""

    def __init__(self, model: Model) -> None:
        self.cascade = Cascade(model.detector)
        self.verifier = model.verifier and Verifier(model.verifier)
        self.grid = Grid(model.person)
        self.shape_verifier = ShapeVerifier(model.mean_shape)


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
        self._classifiers = Classifiers(model)
        self._cubes = Cubes()
        self._bystanders = Bystanders()
        self._tracker = Tracker(size)
        self._counters = Counters(lines, size)
        self._judge = Judge(lines, size)
        self._stopwatch = Stopwatch()
        self._time_s: float | None = None
        self.stage_s = self._stopwatch.totals_s
        self.detections, self.looks = np.empty(0, DETECTION), no_looks(0)  # the last frame's

    def step(self, frame: Frame) -> Outcome:
        elapsed_s = self._begin(frame)
        street = self._compare_with_street(frame)
        self._find_bystanders(street, frame)
        self._choose_windows(street, elapsed_s)
        self._compute_channels(street, frame)
        self.detections = self._detect(street, self._classifiers, in_shadow=False)
        self.looks = self._describe(street)
        paths = self._track(frame.time_s, elapsed_s, self.looks)
        self._learn_street(street, elapsed_s)
        self._judge_counts(elapsed_s)
        return self._count(paths)

    def look_again(self, classifiers: Classifiers) -> Detections:
        """What other classifiers detect in the last frame's windows. It changes nothing that is counted."""
        assert self._street
        return self._detect(self._street, classifiers, in_shadow=True)

    def finish(self) -> Outcome:
        """End every track."""
        self._stopwatch.start()
        outcome = self._count(self._tracker.finish())
        self._counters.zones.finish()
        self._judge.finish()
        return outcome

    @property
    def doubt(self) -> Cause | None:
        """Why the counts cannot be trusted now."""
        return self._judge.doubt

    @property
    def in_view(self) -> int:
        return len(self.pedestrians())

    def pedestrians(self) -> Boxes:
        """The boxes of everyone on foot in the last frame."""
        return self._tracker.pedestrians()

    def cyclists(self) -> Boxes:
        return self._tracker.cyclists()

    def occupancy(self) -> dict[str, int]:
        return self._counters.zones.occupancy()

    def take_activity(self) -> Activity:
        """Zones, flows, walking and doubt since the last call. Call it every second or so."""
        return replace(self._counters.take(self.search.perspective), doubted_ms=self._judge.take())

    def redraw(self, geometry: Geometry) -> None:
        """Count with this geometry from the next frame on. Tracks continue."""
        if geometry.scene.people != self._people:
            self._people, self._learned = geometry.scene.people, self.learned_people() or self._learned
            self.search = Search(self._size, self._people, self._learned, self._least_foreground)
        self._counters.redraw(geometry)
        self._judge.redraw(geometry.lines)

    def learned_people(self) -> list[Person]:
        """The perspective learned from walkers; empty until there is one, or if it was stated."""
        search = self.search
        return as_people(search.perspective, self._size) if search.learner and search.perspective else []

    def fixtures(self) -> list[Person]:
        """Things that look like people and have stayed too long to be any."""
        (width, height), boxes = self._size, self._bystanders.spots.fixtures.tolist()
        return [Person(round(x / width, 4), round(y / height, 4), round(tall / height, 4)) for x, y, tall in boxes]

    def remember_fixtures(self, fixtures: Sequence[Person]) -> None:
        self._bystanders.spots.fixtures = plain_boxes(as_sightings(fixtures, self._size))

    def adopt(self, survey: Survey) -> None:
        self._street = Street(survey.empty, max(survey.empty.time_s, SETTLED_AGE_S))
        if survey.learner and self.search.learner:
            self.search.adopt(survey.learner)
        self._bystanders.take_out_of(self._street, self._classifiers.grid, survey.standing, survey.standing)

    def still_people(self, frame: Frame) -> Boxes:
        """Those who can be told from the street in this one picture."""
        return still.find(frame) if (still := self._still_search()) else np.empty(0, BOX)

    def use_model(self, model: Model) -> None:
        """Detect with this model from the next frame on. Tracks continue."""
        self._classifiers = Classifiers(model)

    def _verifier(self, classifiers: Classifiers) -> Verifier | None:
        return classifiers.verifier if self._stages.network else None

    def _still_search(self) -> StillSearch | None:
        if verifier := self._verifier(self._classifiers):
            return StillSearch(self._classifiers.cascade, verifier.model, self.search, self._channels)
        return None

    def _begin(self, frame: Frame) -> float:
        """Returns the seconds since the last frame."""
        if frame.size != self._size:
            raise ValueError(f"a pipeline for {self._size} was given a frame of {frame.size}")
        last_s, self._time_s = self._time_s, frame.time_s
        self._stopwatch.start()
        self._elapsed_s = 0.0 if last_s is None else max(frame.time_s - last_s, 0.0)
        return self._elapsed_s

    def _compare_with_street(self, frame: Frame) -> Street:
        self._street = self._street or Street(frame)
        self._street.look(frame)
        if self._street.relit is not None:
            self._tracker.forget_colours(self._street.relit)
        self._stopwatch.lap("background")
        return self._street

    def _find_bystanders(self, street: Street, frame: Frame) -> None:
        if still := self._still_search():
            self._bystanders.search(street, self._classifiers.grid, frame, still)
        self._stopwatch.lap("background")

    def _choose_windows(self, street: Street, elapsed_s: float) -> None:
        if self._stages.cubes:
            self._cubes.advance(elapsed_s, self.detections)
        self._expected = self._bystanders.spots.with_held(self._tracker.expected(elapsed_s))
        followed = bool(self._verifier(self._classifiers))
        cubes, wanted = self._cubes.live, self._channels.wanted
        self._candidates = self.search.candidates(street.foreground, cubes, wanted, alternate=followed)
        self._stopwatch.lap("clipping")

    def _compute_channels(self, street: Street, frame: Frame) -> None:
        self._picture = Picture(frame.luma, street.planes, float(frame.time_s))
        self._channels.compute(frame.luma, street.planes)
        self._stopwatch.lap("channels")

    def _detect(self, street: Street, classifiers: Classifiers, *, in_shadow: bool) -> Detections:
        """Classifiers in shadow are left out of the stages' times, and do not teach the perspective."""
        lap = (Stopwatch() if in_shadow else self._stopwatch).lap
        candidates, expected, ignored = self._candidates, self._expected, self._counters.ignored
        if in_shadow:
            # With the cubes and tracks of the model in force, a cascade that finds nobody would pass its trial.
            candidates, expected = candidates._replace(slack=np.zeros_like(candidates.slack)), expected[:0]
        hits = classifiers.cascade.scan(self._channels.integral, self.search.levels, candidates)
        lap("cascade")
        if verifier := self._verifier(classifiers):
            if ignored:  # or a busy road would use up the verifier's budget
                hits = possibly_outside(hits, ignored, self._size)
            detections = verifier.detect(self._picture, expected, hits)
            lap("network")
        else:
            detections = merge(hits)
        if ignored:
            detections = outside(detections, ignored, self._size)
        if not in_shadow:
            self.search.learn(self._elapsed_s, detections, street.foreground)
        self.search.weigh(detections)
        self._bystanders.spots.support(detections)
        measure_movement(detections, street.foreground)
        lap("merging")
        if self._stages.grid:
            trust = self._bystanders.spots.street_trust(detections, trust_at(street.age_s))
            classifiers.grid.rescore(detections, street.luma, street.median_luma, trust)
            lap("grid")
        if self._stages.verification:
            classifiers.shape_verifier.verify(detections, hits, self._tracker.pedestrians(), street.luma)
            lap("verification")
        return detections

    def _describe(self, street: Street) -> np.ndarray:
        detections = self.detections
        looks = describe(street.planes[0], detections) if self._stages.appearance else no_looks(len(detections))
        self._stopwatch.lap("appearance")
        return looks

    def _track(self, time_s: float, elapsed_s: float, looks: np.ndarray) -> Paths:
        paths = self._tracker.step(time_s, elapsed_s, self.search.settled(self.detections), looks)
        self._stopwatch.lap("tracking")
        return paths

    def _learn_street(self, street: Street, elapsed_s: float) -> None:
        if self._stages.grid:
            self._classifiers.grid.learn(elapsed_s, street.median_luma)
            self._stopwatch.lap("grid")
        if self._bystanders.is_due(elapsed_s):
            self._bystanders.advance(street, self._classifiers.grid, self._tracker.waiting(), self._tracker.appeared())
        street.learn(elapsed_s, np.concatenate([self._tracker.walked_in(), self._bystanders.spots.held]))
        self._stopwatch.lap("background")

    def _judge_counts(self, elapsed_s: float) -> None:
        self._judge.look(self._picture, elapsed_s, self.detections, self._verifier(self._classifiers))
        self._stopwatch.lap("doubt")

    def _count(self, paths: Paths) -> Outcome:
        self._judge.add_points(paths.points)
        walking, riding = self._counters.count(paths, self._time_s or 0.0)
        points, cyclist_points = (as_fractions(each.points, *self._size) for each in (walking, riding))
        self._stopwatch.lap("counting")
        return Outcome(points, walking.crossings, paths.ended.tolist(), cyclist_points, riding.crossings)
