"""Scripted detections go through the tracker and a line counter, in situations that break counters in the field."""

import itertools

import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.counting.lines import LineCounter
from footfall.site.geometry import Line
from footfall.tracking.appearance import no_looks
from footfall.tracking.assignment import assign
from footfall.tracking.pool import MOST_TRACKS
from footfall.tracking.tracker import Tracker
from footfall.tracking.tuning import Tuning
from support.boxes import as_detections

SIZE = Size(640, 480)
MIDDLE = Line("middle", (0.5, 0.0), (0.5, 1.0))
RATES = [5, 10, 30]


def look(coat):
    found = no_looks(1)[0]
    found["has_colour"], found["histogram"][:, :, coat], found["mean"] = 1, 1, coat / 10
    return found


def person(*waypoints, coat=0, hidden=(0, 0), height=100, confidence=10, shift=(0, 0), rider=0, moving=0.6, clutter=0):
    """Waypoints are (time, x, y). Between the times in `hidden` they are not detected."""
    times, xs, ys = np.transpose(waypoints)

    def seen(time_s):
        if times[0] <= time_s <= times[-1] and not hidden[0] < time_s < hidden[1]:
            place = np.interp(time_s, times, xs), np.interp(time_s, times, ys)
            return (*place, height, confidence, *shift, 0, rider, 0, 0, moving, clutter), look(coat)
        return None

    return seen


def follow(people, seconds, fps=10, lines=(MIDDLE,), jitter_px=1.5):
    random, tracker, counter = np.random.default_rng(0), Tracker(SIZE), LineCounter(lines, SIZE)
    steps = []
    for frame in range(round(seconds * fps)):
        seen = [found for found in (each(frame / fps) for each in people) if found]
        detections, looks = as_detections(box for box, _ in seen), no_looks(len(seen))
        for axis, jitter in zip("xy", random.uniform(-jitter_px, jitter_px, (len(seen), 2)).T, strict=True):
            detections[axis] += jitter
        for index, (_, appearance) in enumerate(seen):
            looks[index] = appearance
        steps.append(tracker.step(frame / fps, 1 / fps, detections, looks))
    steps.append(tracker.finish())
    points = np.concatenate([paths.points for paths in steps])
    assert sorted(np.concatenate([paths.ended for paths in steps])) == sorted(set(points["track"]))
    for track in set(points["track"]):
        assert (np.diff(points["frame"][points["track"] == track]) == 1).all()
    return points, [crossing for paths in steps for crossing in counter.count(paths)]


def directions(crossings):
    return sorted(crossing.direction for crossing in crossings)


@pytest.mark.parametrize("fps", RATES)
def test_a_walker_is_labelled_from_their_first_frame_and_counted_when_they_met_the_line(fps):
    points, crossings = follow([person((1, 200, 300), (4, 440, 300))], 5, fps)
    assert points["frame"].tolist() == list(range(fps, 4 * fps + 1))
    np.testing.assert_allclose(points["x"], 200 + 80 * (points["time_s"] - 1), atol=2)
    assert crossings == [("middle", "in", pytest.approx(2.5, abs=0.03), 1)]


@pytest.mark.parametrize("fps", RATES)
def test_someone_who_dithers_on_the_line_for_a_minute_and_is_lost_once_counts_once(fps):
    waiter = person((0, 160, 300), (2, 320, 300), (62, 320, 300), (64, 480, 300), hidden=(30, 32.5))
    assert directions(follow([waiter], 65, fps, jitter_px=3)[1]) == ["in"]


def test_someone_who_stands_on_the_line_and_comes_back_with_another_id_counts_once():
    waiter = person((0, 160, 300), (2, 320, 300), (62, 320, 300), (64, 480, 300), hidden=(30, 45))
    assert directions(follow([waiter], 65, jitter_px=3)[1]) == ["in"]


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("stray_x", [340, 380])
def test_one_stray_box_across_the_line_is_no_crossing(fps, stray_x):
    waiter = person((0, 295, 300), (6, 295, 300), hidden=(2.99, 3.01))
    assert follow([waiter, person((2.99, stray_x, 300), (3.01, stray_x, 300))], 6, fps)[1] == []


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("confidence", [4, 10])
def test_two_boxes_that_alternate_on_opposite_sides_are_no_crossing(fps, confidence):
    def flicker(time_s):
        return (320 + (25 if round(time_s * fps) % 2 else -25), 300, 100, confidence), look(0)

    assert follow([flicker], 5, fps)[1] == []


@pytest.mark.parametrize("degrees", range(0, 360, 30))
def test_two_who_cross_in_opposite_directions_count_once_each_at_any_rotation(degrees):
    along = np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    across, centre = np.array([along[1], -along[0]]), np.array([320, 280])
    line = Line("turned", *(tuple((centre + side * 150 * along) / SIZE) for side in (-1, 1)))
    people = [
        person(
            (0, *(centre + side * (10 * along - 130 * across))),
            (5, *(centre + side * (10 * along + 130 * across))),
            coat=coat,
        )
        for side, coat in ((1, 0), (-1, 5))
    ]
    assert sorted((c.track, c.direction) for c in follow(people, 5, lines=[line])[1]) == [(1, "in"), (2, "out")]


@pytest.mark.parametrize(("y", "counted"), [(236, 1), (244, 0)])
def test_passing_just_beyond_the_end_of_a_line_is_no_crossing(y, counted):
    line = Line("short", (0.5, 0.1), (0.5, 0.5))
    assert len(follow([person((0, 200, y), (3, 440, y))], 3, lines=[line])[1]) == counted


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("coat", [0, 5], ids=["dressed alike", "dressed unlike"])
def test_a_walker_passing_in_front_of_a_bystander_is_the_only_one_counted(fps, coat):
    bystander = person((0, 345, 296), (6, 345, 296), hidden=(2.9, 3.7), coat=coat)
    points, crossings = follow([bystander, person((0, 80, 300), (6, 560, 300))], 6, fps)
    assert [(c.track, c.direction) for c in crossings] == [(2, "in")]
    assert set(points["track"]) == {1, 2}
    assert np.ptp(points["x"][points["track"] == 1]) < 6


@pytest.mark.parametrize("fps", RATES)
@pytest.mark.parametrize("hidden_s", [0.5, 1.5, 3])
def test_someone_who_crosses_behind_a_bus_counts_once(fps, hidden_s):
    walker = person((0, 80, 300), (6, 560, 300), hidden=(3 - hidden_s / 2, 3 + hidden_s / 2))
    assert follow([walker], 6, fps)[1] == [("middle", "in", pytest.approx(3, abs=0.05), 1)]


def test_after_an_occlusion_people_are_told_apart_by_their_clothes():
    turning = [
        person(
            (0, 320 - side * 200, 300),
            (3, 320 - side * 10, 300),
            (6, 320 - side * 200, 300),
            hidden=(2.2, 3.8),
            coat=coat,
        )
        for side, coat in ((1, 0), (-1, 5))
    ]
    points, crossings = follow(turning, 6)
    assert crossings == []
    assert set(points["track"]) == {1, 2}


def test_someone_who_stands_five_minutes_is_one_track_that_ends_when_they_leave():
    points, _ = follow([person((0, 60, 300), (2, 200, 300), (302, 200, 300), (304, 60, 300))], 315, fps=5)
    assert set(points["track"]) == {1}
    assert points["time_s"][-1] == pytest.approx(304, abs=1)


def test_a_couple_side_by_side_count_separately():
    couple = [person((0, 100 + gap, 300 + gap / 4), (5, 500 + gap, 300 + gap / 4)) for gap in (0, 24)]
    assert directions(follow(couple, 5)[1]) == ["in", "in"]


def test_a_line_beside_the_edge_counts_people_who_are_no_longer_detected_there():
    lines = [Line("west", (0.01, 0), (0.01, 1)), Line("east", (1.0, 0), (1.0, 1))]
    crossings = follow([person((1, 20, 300), (8.5, 620, 300))], 11, lines=lines)[1]
    assert [(c.line, c.direction) for c in crossings] == [("west", "in"), ("east", "in")]


def test_a_hundred_people_in_view_are_all_counted():
    rows = itertools.product(range(10), range(10))
    people = [person((0, 15 + 30 * i, 60 + 45 * j), (11, 345 + 30 * i, 60 + 45 * j), height=40) for i, j in rows]
    points, crossings = follow(people, 11, jitter_px=0.5)
    assert len(set(points["track"])) == len(crossings) == 100


def test_more_people_than_the_pool_holds_are_left_out_and_break_nothing():
    people = [
        person((0, 20 + 30 * i, 50 + 28 * j), (2, 20 + 30 * i, 50 + 28 * j), height=25)
        for i in range(20)
        for j in range(15)
    ]
    assert len(set(follow(people, 2, jitter_px=0)[0]["track"])) == MOST_TRACKS


@pytest.mark.parametrize("seed", range(20))
def test_assignment_is_the_cheapest_of_all(seed):
    costs = np.random.default_rng(seed).uniform(-2, 12, (3, 4))

    def total(matches):
        return sum(costs[row, column] - 8 for row, column in enumerate(matches) if column >= 0)

    assert total(assign(costs, 8.0)) == pytest.approx(
        min(map(total, itertools.permutations([0, 1, 2, 3, -1, -1, -1], 3)))
    )


@pytest.mark.parametrize("found_again_s", [44, 47.25])
def test_someone_lost_on_the_line_counts_once_even_if_they_are_next_seen_walking_off(found_again_s):
    waiter = person((0, 160, 300), (2, 320, 300), (47, 320, 300), (49, 480, 300), hidden=(30, found_again_s))
    assert directions(follow([waiter], 50)[1]) == ["in"]


def test_two_who_each_lose_their_id_on_the_line_and_turn_back_are_no_crossing():
    people = [
        person(
            (start, x, 300),
            (start + 2, 320, 300),
            (start + 14, 320, 300),
            (start + 16, x, 300),
            hidden=(start + 4, start + 12),
        )
        for start, x in ((0, 160), (20, 480))
    ]
    assert follow(people, 37)[1] == []


@pytest.mark.parametrize("age_s", [33.5, 34.5, 35.5])
def test_a_bystander_older_than_the_history_is_not_joined_to_a_walker_who_vanishes(age_s):
    doubtful, clear = (
        person((0, 350, 300), (age_s, 350, 300), confidence=5),
        person((age_s + 0.01, 350, 300), (40, 350, 300)),
    )
    assert follow([doubtful, clear, person((age_s - 3, 130, 300), (age_s - 1, 280, 300))], 40, fps=30)[1] == []


@pytest.mark.parametrize("fps", [60, 120, 240])
def test_a_fast_camera_also_counts_someone_who_crosses_behind_a_bus(fps):
    assert directions(follow([person((0, 80, 300), (6, 560, 300), hidden=(2.25, 3.75))], 6, fps)[1]) == ["in"]


@pytest.mark.parametrize("fps", RATES)
def test_someone_who_goes_through_a_door_short_of_a_line_by_the_edge_is_not_carried_over_it(fps):
    assert follow([person((0, 200, 300), (2, 40, 300))], 4, fps, lines=[Line("west", (0.03, 0), (0.03, 1))])[1] == []


def test_someone_is_counted_where_they_stand_and_keeps_their_box():
    level = Line("level", (0.0, 0.5), (1.0, 0.5))
    walker = person((0, 300, 140), (4, 300, 440), shift=(0.1, -0.5), hidden=(1.5, 1.9))
    points, crossings = follow([walker], 5, lines=[level], jitter_px=0)
    assert [crossing.time_s for crossing in crossings] == [pytest.approx(2, abs=0.05)]
    np.testing.assert_allclose(points["box_y"], 140 + 75 * points["time_s"], atol=2)
    np.testing.assert_allclose(points["x"] - points["box_x"], 10, atol=0.5)
    np.testing.assert_allclose(points["y"] - points["box_y"], -50, atol=0.5)


@pytest.mark.parametrize(("confidence", "clutter", "expected"), [(7, 0.2, []), (7, 0.04, ["in"]), (11, 0.2, ["in"])])
def test_a_box_on_something_larger_that_moves_must_be_clearly_a_person(confidence, clutter, expected):
    """The side of a car, and a ladder on a van's roof, were counted."""
    box = person((1, 200, 300), (4, 440, 300), confidence=confidence, clutter=clutter)
    assert directions(follow([box], 5)[1]) == expected


@pytest.mark.parametrize("fps", RATES)
def test_a_faint_box_is_a_pedestrian_only_if_it_walks(fps):
    faint = Tuning().confirm_confidence - Tuning().walked_credit / 2
    walker, poster = (
        person((0, 200, 300), (4, 440, 300), confidence=faint),
        person((0, 80, 150), (4, 80, 150), confidence=faint),
    )
    leaves = person((0, 440, 130), (4, 200, 130), confidence=faint, moving=0.1)
    points, crossings = follow([walker, poster, leaves], 5, fps)
    assert (set(points["track"]), directions(crossings)) == ({1}, ["in"])


@pytest.mark.parametrize("fps", RATES)
def test_a_track_that_merges_with_an_older_one_on_the_same_person_is_not_counted(fps):
    walker = person((0, 20, 300), (8, 420, 300))
    bag = person((0.6, 90, 300), (2, 125, 300), coat=5)
    faint_bag = person((2.01, 125, 300), (8, 425, 300), coat=5, confidence=Tuning().neutral_confidence + 0.3)
    assert directions(follow([walker, bag, faint_bag], 9, fps)[1]) == ["in"]


def test_from_above_someone_who_has_gone_by_is_not_joined_to_the_next_person_in_the_same_coat():
    first = person((0, 320, 150), (4, 320, 440), (5, 320, 425), height=200, shift=(0, -0.5))
    second = person((9.5, 320, 150), (11, 320, 170), (15, 320, 440), height=200, shift=(0, -0.5))
    crossings = follow([first, second], 16, lines=[Line("across", (0.0, 0.4), (1.0, 0.4))])[1]
    assert directions(crossings) == ["out", "out"]
