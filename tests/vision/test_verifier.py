import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.vision import verifier
from footfall.vision.boxes import BOX, EVEN_CONFIDENCE, HIT
from footfall.vision.street import Street
from footfall.vision.verifier import MOST_EXPECTED, MOST_PROPOSALS, OFFSET_UNIT, RETRY_S, SCORE, Picture, Verifier
from support.networks import constant_verifier
from support.pictures import random_frame

FRAME = random_frame(np.random.default_rng(0), Size(640, 480))
PICTURE = Picture(FRAME.luma, Street(FRAME).planes, 0.0)
PLACES = [(x, y, 30) for y in range(30, 480, 30) for x in range(10, 640, 15)]  # no two overlap
NO_BOXES, NO_HITS = np.empty(0, BOX), np.empty(0, HIT)
SURE = constant_verifier({SCORE: 5})


def hits_at(places):
    """Their scores fall in order."""
    return np.array([(*place, -rank) for rank, place in enumerate(places)], HIT)


def places_of(detections):
    return detections[list(BOX.names)].tolist()


def test_the_outputs_move_the_box_about_its_centre_and_say_where_the_person_stands():
    outputs = {verifier.ACROSS: 0.1, verifier.DOWN: -0.2, verifier.GROWTH: np.log(1.5), verifier.SHIFT_Y: -0.4}
    model = constant_verifier({SCORE: 2} | {number: value / OFFSET_UNIT for number, value in outputs.items()})
    (found,) = Verifier(model).detect(PICTURE, NO_BOXES, hits_at([(300, 200, 100)]))
    assert found.tolist()[:8] == pytest.approx((310, 205, 150, EVEN_CONFIDENCE + 2, 0, -0.4, verifier.SPREAD_UNIT, 0.5))


def test_a_frame_has_a_budget_that_goes_to_tracks_and_then_to_the_best_hits():
    expected, hits = np.array(PLACES[:5], BOX), np.random.default_rng(0).permutation(hits_at(PLACES[5:]))
    assert places_of(Verifier(SURE).verify(PICTURE, expected, hits)) == PLACES[:MOST_PROPOSALS]


def test_past_the_budget_tracks_take_turns_and_leave_room_for_new_people():
    judge, tracks, seen = Verifier(SURE), PLACES[: 3 * MOST_EXPECTED - 7], set()
    for frame in range(3):
        found = places_of(
            judge.verify(PICTURE._replace(time_s=9.0 * frame), np.array(tracks, BOX), hits_at(PLACES[-1:]))
        )
        assert (len(found), found[-1]) == (MOST_EXPECTED + 1, PLACES[-1])
        seen.update(found[:-1])
    assert seen == set(tracks)


def test_hits_that_were_just_tried_give_way_to_the_rest_and_are_tried_again_later():
    judge, hits = Verifier(SURE), hits_at(PLACES)
    first, second, later = (
        places_of(judge.verify(PICTURE._replace(time_s=time_s), NO_BOXES, hits))
        for time_s in (0.0, RETRY_S / 2, 2 * RETRY_S)
    )
    assert first + second == PLACES[: 2 * MOST_PROPOSALS]
    assert later == first


def test_a_hit_on_someone_who_is_already_found_costs_nothing():
    found = Verifier(SURE).verify(PICTURE, np.array([(300, 200, 100)], BOX), hits_at([(302, 201, 98), (400, 200, 100)]))
    assert places_of(found) == [(300, 200, 100), (400, 200, 100)]


@pytest.mark.parametrize(("same_person", "people"), [(20, 2), (-20, 3)])
def test_overlapping_detections_are_one_person_if_the_model_says_so(same_person, people):
    expected = np.array([(300, 200, 100), (315, 200, 100), (400, 200, 100)], BOX)
    assert len(Verifier(constant_verifier({SCORE: 5}, same_person)).detect(PICTURE, expected, NO_HITS)) == people


@pytest.mark.parametrize("outputs", [{SCORE: -10}, {SCORE: np.nan}, {SCORE: 5, verifier.GROWTH: 1e6}])
def test_an_unlikely_or_absurd_verdict_finds_nobody(outputs):
    assert not len(Verifier(constant_verifier(outputs)).detect(PICTURE, NO_BOXES, hits_at([(300, 200, 100)])))


@pytest.mark.parametrize(("shift_y", "people"), [(0, 2), (-0.5, 1)])
def test_from_above_two_boxes_side_by_side_may_be_one_person(shift_y, people):
    model = constant_verifier({SCORE: 5, verifier.SHIFT_Y: shift_y / OFFSET_UNIT}, same_person=20)
    assert len(Verifier(model).detect(PICTURE, np.array([(300, 200, 100), (350, 200, 100)], BOX), NO_HITS)) == people
