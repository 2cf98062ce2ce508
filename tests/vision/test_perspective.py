import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.site.geometry import Person
from footfall.vision.boxes import BOX, DETECTION
from footfall.vision.channels import Channels
from footfall.vision.cubes import NO_CUBES
from footfall.vision.perspective import FEET_NOISE, HEAD_NOISE, STATURE_SPREAD, Perspective, stated_perspective
from footfall.vision.perspective_learner import PerspectiveLearner, as_people
from footfall.vision.search import Search

SIZE = Size(640, 480)
MOVING, STILL = np.full((120, 160), 255, np.uint8), np.zeros((120, 160), np.uint8)


def sightings(random, truth, rows=(150, 470), count=150):
    x, y = random.uniform((60, rows[0]), (580, rows[1]), (count, 2)).T
    heights = truth.height_px(x, y) * random.normal(1, 0.06, count)
    return np.array([(*box, 12) for box in zip(x, y, heights, strict=True)], DETECTION)


def test_two_people_give_the_slope_and_no_sideways_tilt():
    plane = stated_perspective([Person(0.2, 0.3, 0.1), Person(0.2, 0.9, 0.25)], SIZE)
    assert plane.height_px(600, 0.6 * 480) == pytest.approx(0.175 * 480, rel=0.01)


@pytest.mark.parametrize("people", [[], [Person(0.5, 0.5, 0.2)], [Person(0.1, 0.5, 0.2), Person(0.9, 0.51, 0.25)]])
def test_people_at_one_distance_give_no_perspective(people):
    assert stated_perspective(people, SIZE) is None


@pytest.mark.parametrize("seed", range(8))
def test_the_plane_is_learned_from_walkers_among_false_boxes(seed):
    random, learner = np.random.default_rng(seed), PerspectiveLearner(SIZE)
    truth = Perspective(random.uniform(-0.02, 0.02), random.uniform(0.1, 0.6), 35)
    seen = sightings(random, truth)
    seen["height"][::4] = random.uniform(35, 140, len(seen[::4]))
    learner.add(seen, MOVING)
    remembered = stated_perspective(as_people(learner.perspective(), SIZE), SIZE)
    for plane in (learner.perspective(), remembered):
        assert plane.height_px([100, 500], [180, 450]) == pytest.approx(
            truth.height_px([100, 500], [180, 450]), rel=0.08
        )


def test_walkers_on_one_narrow_path_rule_out_no_height_far_from_it():
    learner, truth = PerspectiveLearner(SIZE), Perspective(0, 0.5, -40)
    learner.add(sightings(np.random.default_rng(0), truth, rows=(249, 251)), MOVING)
    assert learner.perspective().allows(320, 450, truth.height_px(320, 450))
    assert not learner.perspective().allows(320, 250, 2 * truth.height_px(320, 250))


def test_what_does_not_move_teaches_nothing():
    learner = PerspectiveLearner(SIZE)
    learner.add(sightings(np.random.default_rng(0), Perspective(0, 0.3, 20)), STILL)
    assert learner.perspective() is None


def test_a_view_that_has_changed_is_learned_although_nobody_walks_where_they_used_to():
    random, learner, new = np.random.default_rng(0), PerspectiveLearner(SIZE), Perspective(0, 0.14, 30)
    learner.add(sightings(random, Perspective(0, 0.4, 10), count=3000), MOVING)
    learner.add(sightings(random, new, rows=(350, 470), count=500), MOVING)
    assert learner.perspective().height_px(320, 400) == pytest.approx(new.height_px(320, 400), rel=0.05)


def test_stated_people_who_are_too_small_to_find_leave_the_perspective_to_be_learned():
    search = Search(SIZE, [Person(0.5, 0.2, 0.01), Person(0.5, 0.9, 0.01)], [], 0.2)
    assert search.learner is not None
    assert len(search.candidates(0.1, MOVING, NO_CUBES, Channels(SIZE).wanted).windows) > 1000


@pytest.mark.parametrize("slope", [0.2, 1.0, 1.7])
def test_a_box_settles_where_its_head_its_feet_and_the_perspective_are_likeliest(slope):
    plane = Perspective(0.01, slope, 100 - 300 * slope)
    boxes = plane.settled(np.array([(100, 300, 85)], BOX))
    spreads = np.array([HEAD_NOISE, FEET_NOISE, STATURE_SPREAD])
    equations, values = np.array([[1, 0], [0, 1], [-1, 1 - slope]]), np.array([215, 300, 1 + plane.origin_px])
    head, feet = np.linalg.lstsq(equations / spreads[:, None], values / spreads, rcond=None)[0]
    np.testing.assert_allclose(boxes.tolist(), [[100, feet, feet - head]])
