"""Scripted detections are classed as pedestrians, cyclists or motor vehicles."""

import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.counting.counters import Counters
from footfall.site.geometry import Geometry, Line, Zone
from footfall.tracking.appearance import no_looks
from footfall.tracking.tracker import Tracker
from support.boxes import as_detections

SIZE, HEIGHT_PX, PX_PER_M = Size(640, 480), 51, 30
LINES = (Line("first", (0.25, 0.0), (0.25, 1.0)), Line("last", (0.75, 0.0), (0.75, 1.0)))
GEOMETRY = Geometry(lines=LINES, zones=(Zone("all", ((0, 0), (1, 0), (1, 1), (0, 1))),))


def travel(*stretches, fps=15, stature=1.0, motor=0.05, seed=0):
    """Each stretch is seconds, metres a second and the chance of riding. Returns each class's lines, and the rest."""
    tracker, counters, random = Tracker(SIZE), Counters((), SIZE), np.random.default_rng(seed)
    counters.redraw(GEOMETRY)
    x, frame, outcomes = 10.0, 0, []
    for length_s, speed_m_s, rider in stretches:
        for _ in range(round(length_s * fps)):
            x, frame = x + speed_m_s * PX_PER_M / fps, frame + 1
            seen = as_detections([(x + random.normal(), 300, stature * HEIGHT_PX, 9)] * (x < SIZE.width))
            odds = np.log(rider / (1 - rider)) + random.normal()
            seen["rider"], seen["motor"] = 1 / (1 + np.exp(-odds)), motor
            seen["stature"], seen["steepness"], seen["moving"] = stature, 0.1, 0.6
            outcomes.append(counters.count(tracker.step(frame / fps, 1 / fps, seen, no_looks(len(seen))), frame / fps))
    outcomes.append(counters.count(tracker.finish(), frame / fps))
    counters.zones.finish()
    walked, rode = ([c.line for each in own for c in each.crossings] for own in zip(*outcomes, strict=True))
    return walked, rode, counters.take(None)


BOTH = ["first", "last"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("km_h", "rider", "walked", "rode"),
    [
        pytest.param(5, 0.008, BOTH, [], id="walker"),
        pytest.param(4, 0.1, BOTH, [], id="someone who wheels a bicycle"),
        pytest.param(15, 0.008, BOTH, [], id="runner"),
        pytest.param(20, 0.004, BOTH, [], id="sprinter"),
        pytest.param(5, 0.95, [], BOTH, id="slow cyclist"),
        pytest.param(18, 0.1, [], BOTH, id="scooter, which is hard to see"),
        pytest.param(30, 0.9, [], BOTH, id="fast cyclist"),
        pytest.param(40, 0.05, [], [], id="part of a car"),
        pytest.param(60, 0.9, [], [], id="motorcycle"),
    ],
)
def test_looks_and_speed_decide_together(km_h, rider, walked, rode, seed):
    assert travel((80 / km_h, km_h / 3.6, rider), fps=25, seed=seed)[:2] == (walked, rode)


@pytest.mark.parametrize("km_h", [10, 20, 35])
def test_a_moped_at_a_bicycles_speed_is_in_neither_class(km_h):
    assert travel((80 / km_h, km_h / 3.6, 0.9), motor=0.9, fps=25)[:2] == ([], [])


def test_the_motor_says_nothing_of_someone_on_foot():
    assert travel((15, 1.4, 0.008), motor=0.98)[:2] == (BOTH, [])


def test_a_small_child_who_runs_is_measured_in_metres_and_not_in_their_own_heights():
    assert travel((6, 4.0, 0.015), stature=0.55, fps=25)[:2] == (BOTH, [])


def test_a_crossing_waits_for_the_rest_of_a_track_that_is_unclear():
    assert travel((3.5, 2.0, 0.04), (4, 4.0, 0.98))[:2] == ([], BOTH)


def test_a_cyclist_who_waits_with_a_foot_down_stays_a_cyclist():
    assert travel((3, 3.0, 0.97), (20, 0.0, 0.02), (4, 3.0, 0.97))[:2] == ([], BOTH)


def test_a_cyclist_is_in_no_zone_or_flow():
    activity = travel((6, 4.0, 0.95))[2]
    assert (activity.zones["all"].entered, activity.flows) == (0, {})


def test_someone_who_mounts_leaves_the_zone_and_then_crosses_as_a_cyclist():
    walked, rode, activity = travel((4, 1.4, 0.01), (5, 3.0, 0.998))
    assert (walked, rode) == (["first"], ["last"])
    assert (activity.zones["all"].entered, activity.zones["all"].left, activity.flows) == (1, 1, {})
