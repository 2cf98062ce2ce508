import numpy as np
import pytest

from footfall.tracking import distance, motion
from footfall.tracking.appearance import absorb, describe, no_looks
from footfall.tracking.distance import look_distance
from footfall.tracking.paths import line_at
from footfall.tracking.pool import HISTORY, PAST_BOX, TRACK
from footfall.tracking.tuning import Tuning
from footfall.vision.boxes import BOX
from footfall.vision.street import Street
from support.boxes import as_detections
from support.pictures import as_frame

PERSON = (120, 200, 160)
RED, BLUE, GREEN, BLACK = (30, 30, 200), (200, 60, 30), (40, 170, 40), (20, 20, 20)


def looks_of(*rectangles, boxes=(PERSON,)):
    picture = np.full((240, 240, 3), 150)
    street = Street(as_frame(picture))
    for left, top, right, bottom, colour in rectangles:
        picture[top:bottom, left:right] = colour
    street.look(as_frame(picture))
    return describe(street.planes[0], np.array(list(boxes), BOX))


def dressed(coat, trousers=BLACK):
    return (108, 40, 132, 80, (120, 150, 200)), (92, 80, 148, 140, coat), (100, 140, 140, 200, trousers)


def test_parts_shrink_to_the_foreground():
    look = looks_of(*dressed(RED))[0]
    np.testing.assert_allclose(look["size"] * (65.6, 160), [(24, 40), (56, 60), (40, 60)], atol=5.5)
    np.testing.assert_allclose(look["position"], [(0.5, 0.125), (0.5, 0.4375), (0.5, 0.8125)], atol=0.045)


def test_hue_is_averaged_round_the_circle_and_black_has_none():
    look = looks_of(*dressed((60, 20, 220)), (92, 110, 148, 140, (20, 60, 220)))[0]
    assert abs((look["mean"][1, 0] + 0.5) % 1 - 0.5) < 0.015
    assert look["spread"][1, 0] < 0.08
    assert look["has_hue"].tolist() == [1, 1, 0]
    np.testing.assert_allclose(look["histogram"][:, 1:].sum(axis=2), 1, atol=1e-5)


def test_a_shadow_on_the_ground_is_no_part_of_the_legs():
    plain, shaded = looks_of(*dressed(RED)), looks_of((60, 170, 180, 200, (115, 115, 115)), *dressed(RED))
    assert look_distance(plain[0], shaded[0])[0] < 0.01


def test_what_is_behind_a_nearer_person_is_unreliable():
    nearer = (120, 330, 220)
    behind, _ = looks_of(*dressed(RED), (80, 110, 160, 240, GREEN), boxes=(PERSON, nearer))
    assert behind["has_colour"].tolist() == [1, 1, 0]
    assert behind["histogram"][1, 0, 3] == 0  # no green


def test_distance_is_small_for_the_same_clothes_and_rests_only_on_reliable_features():
    red, dimmer, blue = (looks_of(*dressed(coat))[0] for coat in (RED, (28, 28, 185), BLUE))
    assert look_distance(red, dimmer)[0] < 0.1 < 0.17 < look_distance(red, blue)[0]
    assert look_distance(red, no_looks(1)[0]) == (0, 0)


@pytest.mark.parametrize("seed", range(5))
def test_distance_is_the_weighted_mean_of_the_thesis(seed):
    random, (a, b) = np.random.default_rng(seed), no_looks(2)
    for look in (a, b):
        for name in ("position", "size", "mean", "spread"):
            look[name] = random.uniform(0, 0.6, look[name].shape)
        look["histogram"] = random.dirichlet(np.ones(11), (3, 3))[..., :10]
        for name in ("has_shape", "has_colour", "has_hue"):
            look[name] = [True, *(random.random(2) < 0.7)]
    whole = [np.dstack([h, 1 - h.sum(axis=2)]) for h in (a["histogram"], b["histogram"])]
    gaps = abs(a["mean"] - b["mean"])
    gaps[:, 0] = np.minimum(gaps[:, 0], 1 - gaps[:, 0])
    distances = np.column_stack(
        [
            *(np.linalg.norm(a[name] - b[name], axis=1) for name in ("position", "size")),
            np.sqrt(1 - np.sqrt(whole[0] * whole[1]).sum(axis=2)),
            np.minimum(gaps / (2 * np.maximum(np.minimum(a["spread"], b["spread"]), distance.LEAST_SPREAD)), 1),
        ]
    )
    shape, colour, hue = (a[name] * b[name] for name in ("has_shape", "has_colour", "has_hue"))
    weights = np.outer(
        distance.PART_WEIGHTS, [distance.SHAPE_WEIGHT] * 2 + [*distance.HISTOGRAM_WEIGHTS, *distance.MEAN_WEIGHTS]
    )
    reliable = np.column_stack([shape, shape, colour, colour, colour, colour * hue, colour, colour])
    expected = np.average(distances, weights=weights * reliable), (weights * reliable).sum() / weights.sum()
    assert look_distance(a, b) == pytest.approx(expected, abs=1e-4)


def test_a_track_keeps_the_mean_of_its_reliable_looks():
    known, red, blue = no_looks(1)[0], looks_of(*dressed(RED))[0], looks_of(*dressed(BLUE))[0]
    for look in (red, no_looks(1)[0], red, red, blue):
        absorb(known, look, 0.1, 3.0)
    np.testing.assert_allclose(known["histogram"], 0.75 * red["histogram"] + 0.25 * blue["histogram"], atol=1e-5)


def test_the_filter_is_the_textbook_kalman_filter():
    random, tuning, (track,) = np.random.default_rng(0), Tuning(), np.zeros(1, TRACK)
    track["last_box"]["height"], track["steepness"], state = 100, 0.8, track["motion"]
    (box,) = as_detections([(50, 200, 100)]).view(np.recarray)
    box.spread, box.steepness = 0.05, 0.8
    motion.start(state, box, tuning)
    noise = (100 * tuning.box_noise_x) ** 2 * (1 + (tuning.spread_gain * box.spread) ** 2)
    stature_px = 100 * motion.ground_scales(box.steepness, tuning)[0]
    mean, covariance = np.array([50.0, 0]), np.diag([noise, (stature_px * tuning.first_speed) ** 2])
    for dt in random.uniform(0.03, 0.5, 20):
        x, move = mean[0] + random.normal(10, 5), np.array([[1, dt], [0, 1]])
        box.x = x
        motion.predict(track, dt, tuning)
        motion.correct(state, box, 1.0, tuning)
        drift = (stature_px * tuning.drift) ** 2 * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        mean, covariance = move @ mean, move @ covariance @ move.T + drift
        gain = covariance[0] / (covariance[0, 0] + noise)
        mean, covariance = mean + gain * (x - mean[0]), covariance - np.outer(gain, covariance[0])
        np.testing.assert_allclose(state[0], [*mean, *covariance[np.triu_indices(2)]])


@pytest.mark.parametrize("frame", [1012, 1023, 1032])
def test_smoothing_is_a_weighted_straight_line_across_the_end_of_the_ring(frame):
    random, frames = np.random.default_rng(frame), np.arange(1012, 1033)
    history, times_s, (track,) = np.zeros(HISTORY, PAST_BOX), np.zeros(HISTORY), np.zeros(1, TRACK)
    boxes = random.uniform(50, 60, (21, 3))
    history[frames % HISTORY] = [(*box, 0, 0) for box in boxes]
    times_s[frames % HISTORY] = random.uniform(0.05, 0.1, 21).cumsum()
    track["first_frame"], track["last_frame"] = 1012, 1032
    box, speed = line_at(history, times_s, track, frame, 0.3)
    offsets = times_s[frames % HISTORY] - times_s[frame % HISTORY]
    expected = np.polyfit(offsets, boxes, 1, w=np.maximum(1 - (offsets / 0.6) ** 2, 0))
    np.testing.assert_allclose([speed, box], expected, rtol=0.01, atol=0.02)
