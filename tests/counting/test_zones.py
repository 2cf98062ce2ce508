import math

import cv2
import numpy as np
import pytest

from footfall.counting.outlines import Outlines, depth_px, outside, possibly_outside
from footfall.counting.zones import MOST_VISITORS, ZoneCounter
from footfall.site.geometry import Geometry, Line, Zone
from footfall.tracking.paths import Paths
from footfall.vision.boxes import HIT
from support.boxes import as_detections, as_points
from support.strolls import SIZE, count_strolls, stroll


def zone(*corners_px, name="stop"):
    return Zone(name, tuple((x / SIZE.width, y / SIZE.height) for x, y in corners_px))


def box(left, top, right, bottom, name="stop"):
    return zone((left, top), (right, top), (right, bottom), (left, bottom), name=name)


def use_of(area, people, seconds, **options):
    activity, occupancy = count_strolls(Geometry(zones=(area,)), people, seconds, **options)
    return activity.zones["stop"], [now["stop"] for now in occupancy]


def paths(rows, ended=()):
    """Rows of track, time, x and y."""
    points = as_points((track, 0, time_s, x, y, 80) for track, time_s, x, y in rows)
    return Paths(points, np.array(ended, np.int64))


STOP = box(200, 200, 440, 400)


@pytest.mark.parametrize("fps", [5, 10, 30])
def test_a_walk_through_is_one_visit_as_long_as_the_time_inside(fps):
    use, _ = use_of(STOP, [stroll((0, 80, 300), (8, 560, 300))], 20, fps=fps)
    assert (use.entered, use.left, use.max_occupancy) == (1, 1, 1)
    assert use.mean_dwell_s == pytest.approx(4, abs=0.21)
    assert use.mean_occupancy == pytest.approx(4 / 20, abs=0.012)


@pytest.mark.parametrize("degrees", range(0, 360, 25))
def test_two_who_cross_in_opposite_directions_are_two_visits_at_any_rotation(degrees):
    """Guards against a counter that only works for upright shapes."""

    def turned(x, y):
        place = complex(x, y) * np.exp(1j * math.radians(degrees))
        return 320 + place.real, 270 + place.imag

    square = zone(*(turned(x, y) for x, y in ((-60, -90), (60, -90), (60, 90), (-60, 90))))
    people = [stroll((0, *turned(-150 * way, 50 * way)), (10, *turned(150 * way, 50 * way))) for way in (1, -1)]
    use, _ = use_of(square, people, 12)
    assert (use.entered, use.left, use.max_occupancy) == (2, 2, 2)
    assert use.mean_dwell_s == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize("unseen", [(0, 0), (100, 102), (100, 104.9)])
def test_someone_who_waits_five_minutes_is_one_dwell_and_leaves_no_ghost(unseen):
    waiter = stroll((0, 140, 300), (3, 320, 300), (303, 320, 300), (307, 560, 300), unseen=unseen)
    use, occupancy = use_of(STOP, [waiter], 330, jitter_px=3)
    assert set(occupancy[4:305]) == {1} and set(occupancy[307:]) == {0}
    assert (use.entered, use.left, use.max_occupancy) == (1, 1, 1)
    assert use.mean_dwell_s == pytest.approx(304, abs=0.3)
    assert use.mean_occupancy == pytest.approx(304 / 330, abs=0.002)


def test_someone_who_stands_on_the_outline_and_then_goes_in_enters_once():
    use, _ = use_of(STOP, [stroll((0, 80, 300), (2, 200, 300), (62, 200, 300), (68, 560, 300))], 70, jitter_px=3)
    assert (use.entered, use.left) == (1, 1)


@pytest.mark.parametrize(
    ("walking", "moved_px", "gap_s", "visits"),
    [(True, 90, 3, 1), (True, 10, 15, 2), (False, 10, 15, 1), (False, 10, 25, 2), (False, 150, 3, 2)],
)
def test_a_visit_and_a_crossing_go_on_after_a_gap_exactly_when_the_track_does(walking, moved_px, gap_s, visits):
    """The zones and the lines once rejoined people by rules of their own, and could disagree."""
    before = stroll((0, 220, 300), (7 * walking, 220, 300), (7 * walking + 3, 300, 300), (10, 300, 300))
    after = stroll((10 + gap_s, 300 + moved_px, 300), (20 + gap_s, 600 + moved_px, 300))
    lines = (Line("first", (0.38, 0.0), (0.38, 1.0)), Line("last", (0.85, 0.0), (0.85, 1.0)))
    activity, _ = count_strolls(Geometry(lines=lines, zones=(box(0, 0, 640, 480),)), [before, after], 60)
    use = activity.zones["stop"]
    assert (use.entered, use.left, use.max_occupancy) == (visits, visits, 1)
    assert activity.flows == ({"first": {"last": 1}} if visits == 1 else {})


def test_nobody_is_counted_in_an_ignored_area_although_their_track_is_bridged_over_it():
    """A line inside such an area counted 3 of 14."""
    geometry = Geometry(
        lines=(Line("inside", (0.5, 0.0), (0.5, 1.0)), Line("beyond", (0.8, 0.0), (0.8, 1.0))),
        zones=(box(300, 200, 340, 400), box(0, 0, 640, 480, "all")),
        ignore=(box(280, 0, 360, 480),),
    )
    walker = stroll((0, 80, 300), (8, 560, 300), unseen=(3.3, 4.7))
    activity, _ = count_strolls(geometry, [walker], 20)
    assert (activity.zones["stop"].entered, activity.zones["all"].entered, activity.flows) == (0, 1, {})


def test_a_stray_track_that_comes_and_goes_within_a_second_is_no_visit():
    counter = ZoneCounter(SIZE)
    counter.redraw([STOP])
    for tick in range(400):
        counter.count(paths([(1, tick / 10, 300, 300)] * (50 <= tick < 55), [1] * (tick == 115)), tick / 10)
    use = counter.take()["stop"]
    assert (use.entered, use.left, use.max_occupancy) == (0, 0, 0)


def test_one_who_walks_out_of_the_picture_is_not_the_next_to_walk_in():
    people = [stroll((0, 400, 300), (4, 640, 300)), stroll((9, 640, 300), (13, 400, 300))]
    use, occupancy = use_of(box(500, 200, 640, 480), people, 15)
    assert (use.entered, use.left, occupancy[8]) == (2, 2, 0)


def test_feet_below_the_picture_are_in_a_zone_drawn_to_its_edge():
    use, _ = use_of(box(200, 380, 440, 477), [stroll((0, 80, 490), (8, 560, 490))], 10)
    assert use.mean_dwell_s == pytest.approx(4, abs=0.2)


def test_a_zone_thinner_than_the_dead_band_still_counts():
    assert use_of(box(316, 200, 326, 400), [stroll((0, 200, 300), (8, 440, 300))], 10)[0].entered == 1


def test_an_empty_street_is_watched_and_a_gap_between_frames_is_not():
    counter = ZoneCounter(SIZE)
    counter.redraw([STOP])
    for time_s in [*np.arange(0, 10, 0.1), *np.arange(86_400, 86_410, 0.1)]:
        counter.count(paths([]), 500 + time_s)
    counter.finish()
    use = counter.take()["stop"]
    assert (counter.occupancy(), use.watched_s, use.mean_occupancy, use.mean_dwell_s) == ({"stop": 0}, 19.9, 0, None)


def test_a_visit_goes_on_while_another_zone_is_drawn():
    def draw(time_s, counters):
        if time_s == 10:
            counters.redraw(Geometry(zones=(box(300, 280, 340, 320, "bench"), STOP)))

    waiter = stroll((0, 140, 300), (3, 320, 300), (20, 320, 300), (24, 560, 300))
    zones = count_strolls(Geometry(zones=(STOP,)), [waiter], 26, each_frame=draw)[0].zones
    assert (zones["stop"].entered, zones["stop"].mean_dwell_s) == (1, pytest.approx(21, abs=0.2))
    assert (zones["bench"].entered, zones["bench"].mean_dwell_s) == (1, pytest.approx(10.6, abs=0.5))


@pytest.mark.parametrize("seed", range(5))
def test_whatever_the_paths_everyone_who_entered_leaves_and_dwell_adds_up_to_occupancy(seed):
    rng, counter = np.random.default_rng(seed), ZoneCounter(SIZE)
    counter.redraw([STOP, zone((0, 0), (640, 100), (300, 200), (600, 480), name="odd")])
    count = 3 * MOST_VISITORS
    starts, lags, places = rng.integers(0, 3000, count), rng.integers(0, 25, count), rng.uniform(0, SIZE, (count, 2))
    for tick in range(3100):
        ages = tick - lags - starts
        live = np.flatnonzero((ages >= 0) & (ages < 50))
        places[live] += rng.normal(0, 8, (len(live), 2))
        rows = [(i + 1, (tick - lags[i]) / 10, *places[i]) for i in live]
        counter.count(paths(rows, np.flatnonzero(ages == 50) + 1), tick / 10)
    counter.finish()
    for use in counter.take().values():
        assert use.entered == use.left > 100
        assert use.dwell_ticks == sum(people * ticks for people, ticks in enumerate(use.ticks_holding))


def test_depth_agrees_with_opencv():
    rng = np.random.default_rng(2)
    for _ in range(20):
        spokes = rng.uniform(40, 200, 9) * np.exp(2j * np.pi * (np.arange(9) + rng.random(9)) / 9) + complex(320, 240)
        corners = np.column_stack([spokes.real, spokes.imag])
        outlines = Outlines.of([STOP, zone(*corners.tolist())], SIZE)
        for x, y in rng.uniform(0, SIZE, (50, 2)).tolist():
            expected = cv2.pointPolygonTest(corners.astype(np.float32), (x, y), True)
            assert depth_px(*outlines, 1, x, y, 1000.0) == pytest.approx(expected, abs=0.01)


def test_only_boxes_whose_feet_are_in_an_ignored_area_are_dropped():
    boxes = as_detections([(300, 300, 80, 1), (300, 420, 80, 2), (700, 500, 80, 3), (300, 420, 80, 4, 0, -1.5)])
    assert outside(boxes, Outlines.of([STOP, box(600, 400, 640, 480)], SIZE), SIZE).tolist() == [boxes[1].tolist()]


def test_a_hit_is_dropped_before_the_verifier_only_if_it_is_ignored_from_any_view():
    hits = np.array([(300, 380, 60, 1), (300, 220, 100, 1), (300, 100, 60, 1)], HIT)
    kept = possibly_outside(hits, Outlines.of([box(200, 200, 400, 400)], SIZE), SIZE)
    assert kept.tolist() == hits[1:].tolist()
