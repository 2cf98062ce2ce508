"""Compiles or loads every kernel before the first frame, since one that compiles later stalls the count."""

import numpy as np

from footfall.base.frame import LEAST_SIDE_PX, Frame, Size
from footfall.model.structure import Model
from footfall.pipeline import Pipeline
from footfall.site.detector import Stages
from footfall.site.geometry import Geometry, Line, Person, Zone
from footfall.tracking.appearance import no_looks
from footfall.tracking.tracker import Tracker
from footfall.vision.boxes import BOX, DETECTION, HIT, overlaps
from footfall.vision.camera_fit import SIGHTING, height_errors
from footfall.vision.channels import Channels
from footfall.vision.clipping import Clipper
from footfall.vision.cubes import NO_CUBES
from footfall.vision.grid import Grid
from footfall.vision.merging import merge
from footfall.vision.perspective_learner import PerspectiveLearner, as_people
from footfall.vision.pyramid import build_pyramid
from footfall.vision.relighting import relight
from footfall.vision.search import Search
from footfall.vision.shape_verifier import ShapeVerifier
from footfall.vision.spots import Spots
from footfall.vision.street import Street
from footfall.vision.verifier import Picture, Verifier


def warm_up(model: Model) -> None:
    """An empty picture reaches only some kernels. The rest are called one by one."""
    size = Size(2 * LEAST_SIDE_PX, 2 * LEAST_SIDE_PX)
    frame = Frame(np.zeros(size, np.uint8), np.zeros((2, LEAST_SIDE_PX, LEAST_SIDE_PX), np.uint8), 0.0)
    pipeline = Pipeline(model, size, [Line("line", (0.5, 0.0), (0.5, 1.0))], stages=Stages(clipping=False))
    corner = (Zone("corner", ((0.0, 0.0), (0.5, 0.0), (0.0, 0.5))),)
    pipeline.redraw(Geometry(zones=corner, ignore=corner))
    for time_s in (0.0, 1.0):
        pipeline.step(frame._replace(time_s=time_s))
    samples = np.zeros(2, DETECTION)
    samples[["x", "y", "height", "confidence", "spread"]] = [(50, 100, 50, 20, 0.05), (50, 100, 50, 4, 0.05)]
    sure, doubtful = np.split(samples, 2)
    blank = np.zeros(size, np.uint8)
    PerspectiveLearner(size).add(sure, blank)
    search = Search(size, [Person(0.5, 0.5, 0.3), Person(0.5, 0.9, 0.5)], (), 0.0)
    search.weigh(search.settled(sure))
    assert search.perspective
    as_people(search.perspective, size)
    height_errors(search.perspective.camera, np.ones(1, SIGHTING))
    merge(np.empty(0, HIT))
    if model.verifier:
        verifier, picture = Verifier(model.verifier), Picture(blank, Street(frame).planes, 0.0)
        verifier.detect(picture, np.ones(1, BOX), np.empty(0, HIT))
        verifier.judge(picture, sure)
    overlaps(sure, sure)
    Spots().advance(0.5, np.ones(1, BOX), blank)
    Grid(model.person).opinions(sure, blank, blank)
    slope = np.tile(np.arange(size.width, dtype=np.uint8), (3, size.height, 1))
    relight(slope.copy(), 2 * slope)
    ShapeVerifier(model.mean_shape).verify(doubtful, np.empty(0, HIT), np.empty(0, BOX), blank)
    Clipper(build_pyramid(size), 0.0, most_windows=1).clip(blank, NO_CUBES, Channels(size).wanted)
    tracker = Tracker(size)
    for number in range(40):  # seen, lost, and found again
        seen = sure[: not 12 <= number < 24]
        tracker.step(number / 10, 0.1, seen, no_looks(len(seen)))
