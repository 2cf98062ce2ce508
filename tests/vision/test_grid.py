from statistics import NormalDist

import numpy as np
import pytest

from footfall.model.bundle import load_model
from footfall.vision import grid
from footfall.vision.boxes import BOX, HIT
from footfall.vision.grid import Grid, pool_values
from footfall.vision.patch import cut_patch
from footfall.vision.shape_verifier import ShapeVerifier
from support.boxes import as_detections
from support.walkers import draw_person, street_pictures

MODEL = load_model()
PERSON = np.array([(200, 300, 120)], BOX)


def half_size_luma(person_at=None):
    picture = next(street_pictures([], 1))
    if person_at:
        draw_person(picture, person_at, 300, 120, (40, 40, 40), 1.0)
    return np.ascontiguousarray(picture[::2, ::2, 1])


def test_a_patch_is_the_window_around_its_box_and_repeats_the_border():
    plane, patch = np.random.default_rng(0).integers(256, size=(100, 60), dtype=np.uint8), np.empty((32, 16), np.uint8)
    (box,) = np.array([(20, 2 * 57.6 + 40, 102.4)], BOX)  # 32 x 64 cells, from column -6 and row 20
    cut_patch(plane, 2, box, patch)
    window = np.pad(plane, ((0, 0), (6, 0)), mode="edge")[20:84, :32]
    assert (patch == window.reshape(32, 2, 16, 2).sum(axis=(1, 3)) // 4).all()


def test_pool_values_are_differences_of_means_over_the_spread():
    luma, patch = half_size_luma(200), np.empty((32, 16), np.uint8)
    cut_patch(luma, 2, PERSON[0], patch)
    means = np.array([[patch[t:b, left:r].mean() for left, t, r, b in pair] for pair in MODEL.person.rectangles])
    expected = (means[:, 0] - means[:, 1]) / (patch.std() + grid.FLAT_PATCH)
    np.testing.assert_allclose(pool_values(MODEL.person.rectangles, luma, PERSON[0]), expected, atol=1e-3)


def test_each_selector_takes_the_feature_that_best_tells_its_street_from_a_person():
    median, person, places = half_size_luma(190), MODEL.person, Grid(MODEL.person)
    places.opinions(PERSON, median, median)
    street = pool_values(person.rectangles, median, places.places.boxes[0])
    errors = np.array(
        [NormalDist().cdf(-abs(z)) for z in (person.mean - street) / (person.spread * (1 + grid.LEAST_STREET_SPREAD))]
    )
    np.testing.assert_allclose(errors[places.places.chosen[0]], errors[person.choices].min(axis=1), atol=2e-3)
    np.testing.assert_allclose(abs(places.places.vote[0]), 1 - errors[person.choices].min(axis=1), atol=2e-3)


def test_a_place_tells_a_person_from_its_street_even_if_the_street_looks_like_one():
    empty, someone = half_size_luma(), half_size_luma(200)
    assert Grid(MODEL.person).opinions(PERSON, someone, empty)[0] > 0.3
    assert Grid(MODEL.person).opinions(PERSON, empty, empty)[0] == pytest.approx(-1)
    assert Grid(MODEL.person).opinions(PERSON, someone // 2, someone)[0] < -0.9  # a poster, when a cloud comes


def test_a_place_unlearns_what_becomes_part_of_the_street_and_does_not_drift():
    empty, poster, places = half_size_luma(), half_size_luma(200), Grid(MODEL.person)
    first = places.opinions(PERSON, poster, empty)[0]
    for median, expected in ((poster, -1), (empty, first)):
        for _ in range(200):
            places.learn(0.1, median)
        assert places.opinions(PERSON, poster, median)[0] == pytest.approx(expected, abs=0.05)


def test_the_grid_keeps_to_its_budgets_of_time_and_memory():
    median, places = half_size_luma(), Grid(MODEL.person)
    crowd = np.array([(x, y, 60) for x in range(20, 620, 20) for y in range(80, 480, 20)], BOX)
    assert np.count_nonzero(places.opinions(crowd, median, median)) == grid.MOST_UPDATES
    for group in np.array_split(crowd, 60):
        assert places.opinions(group, median, median) == pytest.approx(-1)
    assert sum(array.nbytes for array in places.places) < 16e6


def test_a_centred_person_has_the_mean_shape_and_a_blank_street_does_not():
    verifier, someone = ShapeVerifier(MODEL.mean_shape), half_size_luma(200)
    assert verifier.likeness(someone, PERSON[0]) > 0.45
    assert verifier.likeness(half_size_luma(), PERSON[0]) < 0.2


def test_verification_takes_the_better_of_two_boxes_and_checks_only_new_and_doubtful_ones():
    verifier, someone = ShapeVerifier(MODEL.mean_shape), half_size_luma(200)
    detections = as_detections([(215, 300, 120, 4), (400, 300, 120, 9), (500, 300, 120, 4)])
    verifier.verify(detections, np.array([(215, 300, 120, 4), (200, 300, 120, 3)], HIT), detections[2:], someone)
    assert detections["x"][0] == 200
    assert detections["confidence"][0] > 4
    assert detections["confidence"][1:].tolist() == [9, 4]
