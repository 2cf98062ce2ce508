import msgspec
import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.service.preview import Still
from footfall.site.geometry import Person
from footfall.vision import search as searching
from footfall.vision.channels import Channels
from footfall.vision.cubes import NO_CUBES
from footfall.vision.perspective import (
    FEET_NOISE,
    HEAD_NOISE,
    MOST_MISFIT_COST,
    STATURE_SPREAD,
    Perspective,
    settled,
    stated_perspective,
    weigh,
)
from footfall.vision.perspective_learner import PerspectiveLearner, as_people
from footfall.vision.pyramid import build_pyramid
from footfall.vision.search import Search
from support.boxes import SIZE, as_detections, camera_at, seen_by

MOVING, STILL = np.full((120, 160), 255, np.uint8), np.zeros((120, 160), np.uint8)
NEAR, FAR = Perspective(camera_at(4, 28)), Perspective(camera_at(11, 35))


def sightings(random, truth, rows=(150, 470), count=150):
    feet = random.uniform((60, rows[0]), (580, rows[1]), (count, 2))
    return seen_by(truth.camera, feet, 1.7 * random.normal(1, 0.06, count))


def fits(perspective, y, height):
    detections = as_detections([(320, y, height, 0)])
    weigh(perspective, detections)
    return detections["confidence"][0] == 0


def test_two_people_give_the_heights_between_them_and_no_sideways_tilt():
    perspective = stated_perspective([Person(0.2, 0.3, 0.1), Person(0.2, 0.9, 0.25)], SIZE)
    assert perspective.height_px(128, [0.3 * 480, 0.9 * 480]) == pytest.approx([48, 120], rel=0.02)
    assert perspective.height_px(600, 0.6 * 480) == pytest.approx(0.175 * 480, rel=0.07)


def test_stated_people_whom_no_camera_fits_are_still_searched_for():
    people = [Person(0.5, 0.4, 0.15), Person(0.5, 0.65, 0.12), Person(0.5, 0.9, 0.25)]
    assert all(fits(stated_perspective(people, SIZE), 480 * person.y, 480 * person.height) for person in people)


@pytest.mark.parametrize("people", [[], [Person(0.5, 0.5, 0.2)], [Person(0.1, 0.5, 0.2), Person(0.9, 0.51, 0.25)]])
def test_people_at_one_distance_give_no_perspective(people):
    assert stated_perspective(people, SIZE) is None


@pytest.mark.parametrize("tilt_deg", [15, 20, 25, 30, 45, 60, 75, 90])
def test_the_camera_is_learned_from_walkers_among_false_boxes_and_is_remembered(tilt_deg):
    random, learner = np.random.default_rng(tilt_deg), PerspectiveLearner(SIZE)
    truth = Perspective(camera_at(random.uniform(5, 8), tilt_deg, random.uniform(50, 80), random.uniform(-2, 2)))
    seen = sightings(random, truth)
    seen["height"][::4] = random.uniform(35, 140, len(seen[::4]))
    learner.add(seen, MOVING)
    remembered = stated_perspective(as_people(learner.perspective(), SIZE), SIZE)
    for perspective in (learner.perspective(), remembered):
        assert perspective.height_px([100, 500], [220, 450]) == pytest.approx(
            truth.height_px([100, 500], [220, 450]), rel=0.08
        )


def test_a_learned_perspective_reaches_the_set_up_page_unchanged():
    learner = PerspectiveLearner(SIZE)
    learner.add(sightings(np.random.default_rng(0), Perspective(camera_at(6, 90))), MOVING)
    remembered = Search(SIZE, [], as_people(learner.perspective(), SIZE), 0.2).perspective
    for perspective in (learner.perspective(), remembered):
        still = Still(0.0, SIZE, b"", b"", [], {}, perspective)
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(still), type=Still) == still


def test_walkers_on_one_narrow_path_rule_out_no_height_far_from_it():
    learner, truth = PerspectiveLearner(SIZE), Perspective(camera_at(3.2, 17))
    learner.add(sightings(np.random.default_rng(0), truth, rows=(249, 251)), MOVING)
    assert fits(learner.perspective(), 450, truth.height_px(320, 450))
    assert not fits(learner.perspective(), 250, 2 * truth.height_px(320, 250))


def test_someone_who_stands_for_minutes_does_not_erase_the_camera():
    random, search = np.random.default_rng(0), Search(SIZE, [], [], 0.2)
    search.learn(1.0, sightings(random, NEAR), MOVING)
    for _ in range(1000):
        search.learn(1.0, seen_by(NEAR.camera, [(320, 300)], 1.5), MOVING)
    assert search.perspective.height_px(320, 400) == pytest.approx(NEAR.height_px(320, 400), rel=0.05)
    assert not fits(search.perspective, 400, 2 * NEAR.height_px(320, 400))


@pytest.mark.parametrize("known_y", [100.0, 240.0, 400.0])
def test_an_overhead_camera_is_remembered_wherever_its_walkers_were(known_y):
    people = as_people(Perspective(camera_at(5, 88), known_y=known_y), SIZE)
    assert np.degrees(stated_perspective(people, SIZE).camera.tilt) == pytest.approx(88, abs=2)


def test_what_does_not_move_teaches_nothing():
    learner = PerspectiveLearner(SIZE)
    learner.add(sightings(np.random.default_rng(0), NEAR), STILL)
    assert learner.perspective() is None


def test_a_view_that_has_changed_is_learned_although_nobody_walks_where_they_used_to():
    random, learner = np.random.default_rng(0), PerspectiveLearner(SIZE)
    learner.add(sightings(random, NEAR, count=3000), MOVING)
    learner.add(sightings(random, FAR, rows=(350, 470), count=500), MOVING)
    assert learner.perspective().height_px(320, 400) == pytest.approx(FAR.height_px(320, 400), rel=0.05)


def test_a_wrong_learned_perspective_is_corrected_by_the_people_who_do_not_fit_it():
    random, search = np.random.default_rng(0), Search(SIZE, [], [], 0.2)
    for truth, rounds in ((NEAR, 30), (FAR, 70)):
        for _ in range(rounds):
            search.learn(2 * searching.SIGHTING_PERIOD_S, sightings(random, truth, count=8), MOVING)
        assert search.perspective.height_px(320, 400) == pytest.approx(truth.height_px(320, 400), rel=0.06)


def test_a_box_that_does_not_fit_loses_only_so_much_confidence():
    detections = as_detections([(320, 400, NEAR.height_px(320, 400), 9), (320, 400, 26, 9), (320, 20, 400, 9)])
    weigh(NEAR, detections)
    assert detections["confidence"].tolist() == [9, 9 - MOST_MISFIT_COST, 9 - MOST_MISFIT_COST]


def test_the_windows_that_do_not_fit_the_perspective_are_searched_in_turn():
    size = Size(320, 240)  # so that the budget of windows is not reached
    search, wanted = Search(size, as_people(NEAR._replace(known_y=240.0), SIZE), [], 0.0), Channels(size).wanted
    turns = [
        search.candidates(MOVING[:60, :80], NO_CUBES, wanted, alternate=False).windows.copy()
        for _ in range(searching.TURNS)
    ]
    everywhere = build_pyramid(size).window_count
    assert max(map(len, turns)) < 0.4 * everywhere
    assert len(np.unique(np.vstack(turns) @ (1 << 40, 1 << 20, 1))) == everywhere


def test_two_frames_that_alternate_search_every_window_between_them():
    size = Size(160, 120)
    search, wanted = Search(size, [], [], 0.0), Channels(size).wanted
    turns = [search.candidates(MOVING[:30, :40], NO_CUBES, wanted, alternate=True).windows.copy() for _ in range(2)]
    assert sum(map(len, turns)) == len(np.unique(np.vstack(turns), axis=0)) == build_pyramid(size).window_count


def test_stated_people_who_are_too_small_to_find_leave_the_perspective_to_be_learned():
    search = Search(SIZE, [Person(0.5, 0.2, 0.01), Person(0.5, 0.9, 0.01)], [], 0.2)
    assert search.learner is not None
    assert len(search.candidates(MOVING, NO_CUBES, Channels(SIZE).wanted, alternate=False).windows) > 1000


@pytest.mark.parametrize("height_m", [1.0, 1.7, 8.0])
def test_a_box_settles_where_its_head_its_feet_and_the_perspective_are_likeliest(height_m):
    """For a level camera with a long lens, heights grow in proportion to the distance below the horizon."""
    slope = 1.7 / height_m
    horizon = 300 - 100 / slope
    perspective = Perspective(camera_at(height_m, 0, view_deg=2)._replace(centre_y=horizon))
    boxes = settled(perspective, as_detections([(100, 300, 90), (100, 300, 30)]))[["x", "y", "height"]]
    spreads = np.array([HEAD_NOISE, FEET_NOISE, STATURE_SPREAD])
    equations, values = np.array([[1, 0], [0, 1], [-1, 1 - slope]]), np.array([210, 300, -slope * horizon])
    head, feet = np.linalg.lstsq(equations / spreads[:, None], values / spreads, rcond=None)[0]
    np.testing.assert_allclose(boxes.tolist(), [[100, feet, feet - head], [100, 300, 30]], atol=0.3)
