"""Every counter that reads the tracker's paths, and the geometry that they count with."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from footfall.base.frame import Size
from footfall.counting.activity import Activity
from footfall.counting.crossings import Crossing
from footfall.counting.flows import FlowCounter
from footfall.counting.ground import fit_ground
from footfall.counting.lines import LineCounter
from footfall.counting.outlines import Outlines, standing_outside
from footfall.counting.speed import SpeedCounter
from footfall.counting.zones import ZoneCounter
from footfall.site.geometry import Geometry, Line, Scene
from footfall.tracking.paths import Paths, Points
from footfall.vision.perspective import Perspective


class ClassOutcome(NamedTuple):
    points: Points
    crossings: list[Crossing]


class Counters:
    def __init__(self, lines: Sequence[Line], size: Size) -> None:
        self.zones = ZoneCounter(size)
        self.ignored: Outlines | None = None
        self._size, self._scene, self._drawn = size, Scene(), tuple(lines)
        self._lines = LineCounter(lines, size)
        self._flows = FlowCounter()
        self._speed = SpeedCounter()
        self._fit_ground = lru_cache(maxsize=1)(fit_ground)

    def redraw(self, geometry: Geometry) -> None:
        if geometry.lines != self._drawn:
            self._drawn, self._lines = geometry.lines, self._lines.redrawn(geometry.lines)
            self._flows = FlowCounter()
        self._scene, self._lines.ignored = geometry.scene, Outlines.of(geometry.ignore, self._size)
        self.ignored = self._lines.ignored if geometry.ignore else None
        self.zones.redraw(geometry.zones)

    def count(self, paths: Paths, time_s: float) -> tuple[ClassOutcome, ClassOutcome]:
        """Returns the pedestrians and then the cyclists. Zones, flows and speed are of pedestrians alone."""
        crossings, cyclists = self._lines.count(paths), ClassOutcome(paths.points[:0], [])
        if len(paths.riding):
            riding = (paths.points["track"][:, None] == paths.riding).any(axis=1)
            cyclists = ClassOutcome(paths.points[riding], [c for c in crossings if c.track in paths.riding])
            crossings = [c for c in crossings if c.track not in paths.riding]
            # A pedestrian who has mounted is a pedestrian no more.
            paths = paths._replace(points=paths.points[~riding], ended=np.append(paths.ended, paths.riding))
        if crossings or len(paths.ended):
            self._flows.count(crossings, paths.ended.tolist())
        pedestrians = ClassOutcome(paths.points, crossings)
        if self.ignored:
            paths = paths._replace(points=paths.points[standing_outside(paths.points, self.ignored, self._size)])
        self._speed.count(paths.points)
        self.zones.count(paths, time_s)
        return pedestrians, cyclists

    def take(self, perspective: Perspective | None) -> Activity:
        ground = self._fit_ground(perspective, self._scene, self._size) if perspective else None
        return Activity(self.zones.take(), self._flows.take(), *self._speed.take(ground))
